"""Judge trees against the policy, once for each distinct config."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TypeVar

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.grants.findings import Finding, note
from yogcfg.grants.globs import is_glob, nearly_matches
from yogcfg.lineage.held_agents import Holds
from yogcfg.policy.convergence import Convergence, paths_read, plan_convergence
from yogcfg.policy.results import WorkspaceDrift
from yogcfg.policy.toolbox import PinnedDefinitions
from yogcfg.policy.unmatched import unmatched_notes
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.history import contains
from yogcfg.store.patch import patch
from yogcfg.store.workspaces import Tip
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force

Row = TypeVar("Row", bound=WorkspaceDrift)


class Checker:
    """Makes the rows of one report. Trees that are alike share one plan."""

    def __init__(self, context: Context, *, diff: bool = False) -> None:
        self.context, self.store, self.branches = context, context.store, context.branches
        self._diff = diff
        self._holds = Holds(context.store)
        self._planned: dict[object, Convergence] = {}
        self._absent: dict[str, bool] = {}

    def plan(
        self, name: str, snapshot: Snapshot, pins: PinnedDefinitions | None = None
    ) -> Convergence:
        policy = policy_in_force(self.context, name, snapshot)
        key = (policy, *map(snapshot.entry_or_link, paths_read(policy)))
        if key not in self._planned:
            try:
                self._planned[key] = plan_convergence(snapshot, policy, pins)
            except (InvalidInputError, RefusedError) as error:
                if error.path and not error.hint:
                    error.hint = "fix it: " + suggest(
                        "file edit", error.path, workspace=as_argument(error.workspace or name)
                    )
                raise
        return self._planned[key]

    def row(
        self,
        kind: type[Row],
        name: str,
        snapshot: Snapshot,
        tip: Tip | None = None,
        pins: PinnedDefinitions | None = None,
    ) -> Row:
        """The report on `snapshot` as the content of `name`, with what concerns only a `tip`."""
        planned = self.plan(name, snapshot, pins)
        findings = [*planned.findings, *(self._branch_findings(tip, snapshot) if tip else ())]
        findings += self._misspellings(name, snapshot)
        if name == layout.DEFAULT:
            findings += unmatched_notes(
                policy_in_force(self.context, name, snapshot), self._trees(snapshot)
            )
        diff = _patch(snapshot, snapshot.changed(planned.files)) if self._diff else None
        return kind.of(name, self.store.root, snapshot.commit, planned.policy, findings, diff)

    def _trees(self, default: Snapshot) -> Iterator[Snapshot]:
        yield default
        for name in self.branches.names():
            if name != layout.DEFAULT:
                yield self.store.snapshot(self.branches.tip(name).commit)

    def _misspellings(self, name: str, snapshot: Snapshot) -> Iterator[Finding]:
        """A note wherever the policy names no workspace, and seems to mean this one."""
        for pattern in policy_in_force(self.context, name, snapshot).whole.workspaces:
            is_near = nearly_matches(pattern, name)
            if not is_glob(pattern):
                is_near = self._is_absent(pattern) and (is_near or _resembles(pattern, name))
            if is_near:
                message = f"the policy names the workspace {pattern}; did you mean {name}?"
                yield note("no-effect", message)

    def _is_absent(self, name: str) -> bool:
        if name not in self._absent:
            self._absent[name] = not (self.branches.tracked(name) or self.branches.find(name))
        return self._absent[name]

    def _branch_findings(self, tip: Tip, snapshot: Snapshot) -> list[Finding]:
        findings = [*self._holds.findings(tip.name, tip.commit, snapshot)] if tip.local else []
        if self.branches.doubt:
            findings.append(note("maybe-single-branch", self.branches.doubt))
        for remote, commit in self.branches.tracked(tip.name).items() if tip.local else ():
            contained = contains(self.store, tip.commit, commit)
            if not contained:
                verb = "is" if contained is False else "may be"
                message = f"the local branch {verb} behind {remote}, whose tip was not checked"
                findings.append(note("behind-remote", f"{message} (see --remote {remote})"))
        return findings


def _patch(before: Snapshot, after: Snapshot) -> str:
    from yogcfg.servers.concealing import change_mask  # slow to load, and seldom needed

    return change_mask(before, after).known(patch(before, after))


def _resembles(one: str, other: str) -> bool:
    return one != other and bool(get_close_matches(one, [other], cutoff=0.8))
