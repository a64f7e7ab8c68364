"""Revoke tools, from one role of one workspace or from many at once.

Each workspace gets a commit of its own, so that the revocation is its own and lasts. The commits of
one command share a trailer, by which `revert` finds them.
"""

import functools
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

from yogcfg.base.options import WritesWorkspace
from yogcfg.base.results import Failure
from yogcfg.calls.limits import is_limited, renamed, tool_of
from yogcfg.errors import NotFoundError, RefusedError, YogcfgError, near_matches
from yogcfg.grants.changes import GrantChange
from yogcfg.grants.commands.grant import GrantEdit, Outcome, grant_edit, tool_names, with_guess
from yogcfg.grants.findings import Finding
from yogcfg.grants.globs import Globs, is_glob
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.server_merge import regrant
from yogcfg.policy import granting
from yogcfg.policy.commands.checker import Checker
from yogcfg.snapshot.plan import BATCH_TRAILER, Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force
from yogcfg.workspace.selection import select
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class WorkspaceEdit:
    """What happened in one of the workspaces that a glob chose. With an `error`, nothing did."""

    name: str
    changed: bool = False
    commit: str | None = None
    grants: tuple[GrantChange, ...] = ()
    problems: tuple[Finding, ...] = ()
    error: Failure | None = None


@dataclass(frozen=True, kw_only=True)
class Revocation(GrantEdit):
    """If `workspace` is a glob, the commits and grants are in `workspaces`."""

    workspaces: tuple[WorkspaceEdit, ...] = ()


@operation
def revoke(
    context: Context,
    role: str,
    tools: str | Sequence[str],
    *,
    message: str | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> Revocation:
    """Take tools from a role. The role, the tools and the workspace may each be a glob.

    A tool that nobody had gets a warning. Where a glob chose it, a workspace that is refused gets
    an `error`, and the others go on.
    """
    writer, branches, workspace = Writer(context), context.branches, context.options.workspace
    batch = uuid.uuid4().hex if is_glob(workspace) else ""
    revoking = _Revoking(context, role, tool_names(tools), message, batch)
    if not batch:
        name = branches.tip(workspace).name
        edit = grant_edit(
            context, writer.transact(name, functools.partial(revoking.plan, name)), role
        )
        return Revocation(**vars(replace(edit, warnings=(*edit.warnings, *revoking.unmatched()))))

    names, warnings, rows = select(branches, workspace), list[str](), {}
    planners = ((name, functools.partial(revoking.plan, name)) for name in names)
    for name, outcome in writer.transact_each(planners, branches):
        if isinstance(outcome, YogcfgError):
            rows[name] = WorkspaceEdit(name=name, error=Failure.of(outcome))
            continue
        edit = grant_edit(context, outcome, role)
        warnings += edit.warnings
        rows[name] = WorkspaceEdit(
            name=name,
            changed=edit.changed,
            commit=edit.commit,
            grants=edit.grants,
            problems=edit.problems,
        )
    ordered = tuple(rows[name] for name in names)
    if not any(row.error for row in ordered):
        warnings += revoking.unmatched()
    return Revocation(
        workspace=workspace,
        changed=any(row.changed for row in ordered),
        commit=None,
        warnings=tuple(dict.fromkeys(warnings)),
        role=role,
        grants=(),
        described=(),
        problems=tuple(found for row in ordered for found in row.problems),
        workspaces=ordered,
    )


@dataclass
class _Revoking:
    """Plans each workspace, and remembers what it saw, so that a typo does not pass for success."""

    context: Context
    role: str
    patterns: list[str]
    message: str | None
    batch: str
    _roles: set[str] = field(default_factory=set)
    _tools: set[str] = field(default_factory=set)
    _matched: set[str] = field(default_factory=set)

    def plan(self, name: str, snapshot: Snapshot) -> tuple[Plan, Outcome]:
        checker, grants = Checker(self.context), grants_of(snapshot)
        host = policy_in_force(self.context, name, snapshot).host
        self._roles.update(grants)
        removed: dict[str, list[str]] = {}
        for role in self._chosen(grants) if self.batch or is_glob(self.role) else [self.role]:
            matches = {
                each: granting.granted_matching(snapshot, host, role, each)
                for each in self.patterns
            }
            removed[role] = list(dict.fromkeys(tool for each in matches.values() for tool in each))
            for each in filter(is_limited, self.patterns):
                left = [host.canonical(t) for t in grants[role] if t not in removed[role]]
                names = host.globs([tool_of(each)])
                named = {tool for tool in map(tool_of, left) if tool in names}
                if any(host.covered(renamed(each, tool), left) for tool in named):
                    cause = f"{role} would keep {each} through a wider grant"
                    hint = "grant the limits that it may keep, or deny these calls in the policy"
                    raise RefusedError("wider-grant", cause, hint)
            self._tools.update(grants[role])
            self._matched.update(each for each in matches if matches[each])
        losers = [role for role in removed if removed[role]]
        kept = {role: [t for t in grants[role] if t not in removed[role]] for role in losers}
        files = regrant(snapshot, kept) if kept else {}
        after = snapshot.changed(files)
        planned = checker.plan(name, after)
        for role, tools in removed.items():
            unwanted = [*map(host.canonical, tools), *self.patterns]
            granting.refuse_undone(after, planned, role, unwanted, granted=False)
        reasons = [self.message] if self.message else []
        reasons += [f"revoke {tool} from {role}" for role in losers for tool in removed[role]]
        lost = dict.fromkeys(tool for tools in removed.values() for tool in tools)
        summary = f"{' '.join(lost)} from {', '.join(losers)}"
        plan = Plan("revoke", summary, files, reasons, planned.policy, {BATCH_TRAILER: self.batch})
        return plan, Outcome((), [])

    def unmatched(self) -> list[str]:
        """A warning for each tool that no chosen role had. To match no role is an error."""
        if not self._chosen(self._roles):
            known = sorted(self._roles)
            hint = near_matches(self.role, known) or f"the roles are: {', '.join(known) or 'none'}"
            raise NotFoundError("unknown-role", f"no role matches {self.role}", hint)
        who = "no role that matches was" if is_glob(self.role) else f"{self.role} was not"
        return [
            with_guess(f"{who} granted {each}", each, sorted(self._tools))
            for each in self.patterns
            if each not in self._matched
        ]

    def _chosen(self, roles: Collection[str]) -> list[str]:
        glob = Globs.of([self.role])
        return [self.role] if self.role in roles else [role for role in roles if role in glob]
