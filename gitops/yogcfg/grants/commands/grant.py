"""Grant tools. A grant and its description land in one commit."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

from yogcfg import formats
from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.disk import Disk
from yogcfg.base.options import WritesWorkspace
from yogcfg.base.results import WriteResult
from yogcfg.calls.limits import Limits, is_limited, limit, tool_of
from yogcfg.errors import InvalidInputError, YogcfgError, near_matches
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.grants.descriptions import Schema, checked_tool_name
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.grants.providers import grants_of
from yogcfg.policy import granting
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.results import WorkspaceDrift
from yogcfg.policy.tool_sources import disk_files
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.memory_server import MEMORY
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.workspaces import Tip
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Writer, Written

_HELD = "held-agent"


@dataclass(frozen=True, kw_only=True)
class GrantEdit(WriteResult):
    """`described` names the descriptions written, and `problems` is what still needs a person."""

    role: str
    grants: tuple[GrantChange, ...]
    described: tuple[str, ...]
    problems: tuple[Finding, ...]

    @property
    def reached_all(self) -> bool:
        """Whether no held agent is left with a tool that the workspace has taken away."""
        return not any(
            found.code == _HELD or found.kind is FindingKind.ERROR for found in self.problems
        )


class Outcome(NamedTuple):
    described: tuple[str, ...]
    warnings: list[str]


@operation
def grant(
    context: Context,
    role: str,
    tools: str | Sequence[str] = (),
    *,
    memory: bool = False,
    schema: StrPath | Mapping[str, Any] | None = None,
    read_only: bool = False,
    where: str | Sequence[str] = (),
    path: str | Sequence[str] = (),
    domain: str | Sequence[str] = (),
    max: str | Sequence[str] = (),
    message: str | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> GrantEdit:
    """Let a role call tools, given by name or glob. A new role is made, if the host allows.

    `schema`, a file or a mapping, describes the input of a single tool. `read_only` takes only
    the tools that are annotated so. `where`, `path`, `domain` and `max` limit a pinned tool's
    arguments, each as `FIELD=VALUE`. `memory` adds the tools of yogcfg's own server, and enters
    that server if the workspace lacks it.
    """
    patterns = tool_names([*one_or_many(tools), *[f"mcp__{MEMORY.name}__*"] * memory])
    limits = _limits(where=where, path=path, domain=domain, max=max)
    if memory and (limits or schema is not None):
        cause = "--memory takes no limit and no --schema"
        raise InvalidInputError("usage", cause, "grant the memory first, and then limit its tools")
    for pattern in patterns:
        checked_tool_name(tool_of(pattern))
    if schema is not None and (limits or is_limited(patterns[0])):
        raise InvalidInputError("usage", "a tool that needs --schema cannot be limited")
    if schema is not None and (len(patterns) > 1 or read_only):
        cause = "--schema describes one tool, which has no annotations"
        raise InvalidInputError("usage", cause, "grant it alone, and without --read-only")
    given = None if schema is None else _read_schema(schema)
    name = context.tip().name
    if memory:
        from yogcfg.grants.commands import _memory  # it loads the MCP client

        offer = _memory.memory_offer(context.read()[1])

    def planner(tip: Snapshot) -> tuple[Plan, Outcome]:
        entered = _memory.memory_files(tip, offer) if memory else {}
        checker, snapshot = Checker(context), tip.changed(entered) if entered else tip
        toolbox = Toolbox(policy_in_force(context, name, snapshot), snapshot)
        wanted, warnings = (
            (patterns, [])
            if given
            else granting.chosen_tools(toolbox, role, patterns, limits, read_only=read_only)
        )
        files = granting.plan_grant(toolbox, role, wanted, given)
        after = snapshot.changed(files)
        planned = checker.plan(name, after)
        granting.refuse_undone(after, planned, role, wanted, granted=True)
        changes = grant_changes(snapshot, after)
        replaced = [tool for change in changes for tool in change.removed]
        granting.refuse_undone(after, planned, role, replaced, granted=False)
        if given:
            granting.refuse_overwritten(planned, wanted[0])
        if role not in (roles := grants_of(snapshot)):
            warnings.append(with_guess(f"{role} is a new role", role, roles))
        added = [tool for change in changes for tool in change.added]
        described = tuple(
            tool
            for tool in wanted
            if layout.description_path(tool) in files or toolbox.host.text_path(tool) in files
        )
        summary = f"{' '.join(added)} to {role}" if added else f"describe {' '.join(described)}"
        summary = summary if added or described else f"limit {' '.join(replaced)} of {role}"
        reasons = [message] if message else []
        reasons += [f"grant {tool} to {role}" for tool in added]
        reasons += [f"this takes the place of {tool}" for tool in replaced]
        reasons += [f"describe {tool}" for tool in described]
        if memory:
            summary = f"{' '.join(['memory', *patterns[:-1]])} to {role}"
            reasons += ["pin the tools of yogcfg's own server"] * bool(entered)
        plan = Plan("grant", summary, {**entered, **files}, reasons, planned.policy)
        return plan, Outcome(described, warnings)

    written = Writer(context).transact(name, planner)
    return grant_edit(context, written, role)


def with_guess(warning: str, name: str, known: Iterable[str]) -> str:
    return "; ".join(filter(None, (warning, near_matches(name, known))))


def tool_names(tools: str | Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(one_or_many(tools)))
    if not names:
        raise InvalidInputError("usage", "no tool is named")
    return names


def _limits(**given: str | Sequence[str]) -> Limits:
    try:
        return tuple(limit(kind, each) for kind in given for each in one_or_many(given[kind]))
    except ValueError as error:
        raise InvalidInputError("invalid-limit", str(error)) from None


def _read_schema(schema: StrPath | Mapping[str, Any]) -> Schema:
    if isinstance(schema, Mapping):
        return granting.given_schema(Schema(dict(schema)).data, "schema.json")
    path = os.fspath(schema)
    data = disk_files(Disk()).read(path, formats.MAX_BYTES)
    if data is None:
        raise InvalidInputError("unreadable-file", "there is no such file", path=path)
    return granting.given_schema(data, path)


def grant_edit(context: Context, written: Written[Outcome], role: str) -> GrantEdit:
    name = written.workspace
    tip = Tip(name, written.commit or written.before.commit or "", local=True)
    try:
        row = Checker(context).row(WorkspaceDrift, name, written.after, tip)
    except YogcfgError as error:  # the commit has landed, and must still be reported
        row = WorkspaceDrift.failed(name, context.store.root, tip.commit, error)
    serious = (FindingKind.PROBLEM, FindingKind.ERROR)
    return GrantEdit(
        **replace(written, warnings=(*written.warnings, *written.value.warnings)).fields(),
        role=role,
        grants=grant_changes(written.before, written.after),
        described=written.value.described,
        problems=tuple(found for found in row.findings if found.kind in serious),
    )
