"""Exchange workspaces with a remote: fetch, take each in, and push them together.

A push that loses a race starts again from the fetch. A workspace that is refused is neither
changed nor pushed, and holds back only its new children.
"""

import itertools
import random
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

from yogcfg.base.options import Writes
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, InvalidInputError, YogcfgError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.lineage.commands import _merging
from yogcfg.lineage.commands._sync_parents import PARENT_REFUSED, Parents
from yogcfg.lineage.commands._sync_plan import SyncAction, Taking, plan_take, refuse_other_standard
from yogcfg.lineage.commands._sync_retirements import Retirement, Retirements
from yogcfg.lineage.file_merge import Choices
from yogcfg.lineage.names import folded
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.backends.moves import Move
from yogcfg.store.names import exact_name
from yogcfg.store.transport import Rejection, Remote, RemoteRefs
from yogcfg.workspace.context import Context, operation
from yogcfg.write.guards import inside_agent, is_inside_agent
from yogcfg.write.writer import Writer, Written

_RACE_SECONDS = 60
_STILL_TRIES = 5  # a push that keeps failing while the remote stands still has lost no race
_PUSH_BATCH = 2000  # workspaces; more might not fit on git's command line


@dataclass(frozen=True, kw_only=True)
class WorkspaceSync:
    """`commit` is the new local tip, if there is one. In a dry run, `pushed` is what would be."""

    name: str
    took: SyncAction = SyncAction.NOTHING
    commit: str | None = None
    pushed: bool = False
    retired: bool = False
    grants: tuple[GrantChange, ...] = ()
    settled: tuple[str, ...] = ()
    error: Failure | None = None
    servers: tuple[ServerChange, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Synced:
    """`error` is the push's failure, or else the first workspace's. What was taken stays taken."""

    remote: str
    changed: bool
    workspaces: tuple[WorkspaceSync, ...]
    warnings: tuple[str, ...]
    error: Failure | None


@operation
def sync(
    context: Context,
    remote: str | None = None,
    *,
    push: bool = True,
    ours: _merging.Paths = (),
    theirs: _merging.Paths = (),
    **_shared: Unpack[Writes],
) -> Synced:
    """Fast-forward or merge every workspace from `remote`, and push what it lacks.

    The remote is `origin` by default, or the only one. A conflict at a path in `ours` keeps the
    local version, and one in `theirs` takes the remote's.
    """
    if is_inside_agent():
        raise inside_agent("sync")
    peer, choices = Remote(context.store, remote), _merging.choices_of(ours, theirs)
    writer = Writer(context)
    run = _Run(context, writer, peer, choices, context.options.dry_run)
    there = peer.look() if context.options.dry_run else peer.fetch()
    failure = None
    try:
        run.exchange(there, push)
    except YogcfgError as error:  # the grants that were taken before it must still be listed
        failure = Failure.of(error)
    rows = tuple(run.rows[name] for name in _ordered(run.rows))
    unused = _merging.unused_choices(choices, (path for row in rows for path in row.settled))
    errors = sorted(
        (row.error for row in rows if row.error), key=lambda e: e.code == PARENT_REFUSED
    )
    return Synced(
        remote=peer.name,
        changed=any(row.pushed or row.took is not SyncAction.NOTHING for row in rows),
        workspaces=rows,
        warnings=(*dict.fromkeys(run.warnings), *unused),
        error=failure or next(iter(errors), None),
    )


def _ordered(names: Collection[str]) -> list[str]:
    """`default` goes first, because the others converge under its policy."""
    return sorted(map(exact_name, names), key=lambda name: (name != layout.DEFAULT, name))


class _Run:
    def __init__(
        self, context: Context, writer: Writer, remote: Remote, choices: Choices, dry_run: bool
    ) -> None:
        self.rows: dict[str, WorkspaceSync] = {}
        self.warnings: list[str] = []
        self._context = context
        self._store = context.store
        self._writer = writer
        self._remote = remote
        self._choices = choices
        self._dry_run = dry_run
        self._outgoing: dict[str, list[Move]] = {}
        self._foreseen: Snapshot | None = None  # what a dry run would make of `default`
        self._untaken: str | None = None  # the remote's `default`, if it was refused

    def exchange(self, there: RemoteRefs, push: bool) -> None:
        deadline, still = time.monotonic() + _RACE_SECONDS, 0
        for attempt in itertools.count(1):
            parents = self._take_all(there)
            rejection = self._push(parents) if push else None
            if rejection is None:
                return
            if not rejection.may_be_a_race or still == _STILL_TRIES:
                raise rejection.error
            if time.monotonic() > deadline:
                cause = f"others kept pushing to {self._remote.name} for {_RACE_SECONDS} seconds"
                raise ConflictError("contention", cause, "try again")
            time.sleep(random.uniform(0, 0.05 * min(attempt, 10)))
            before, there = there, self._remote.fetch()
            still = still + 1 if there == before else 0

    def _push(self, parents: Parents) -> Rejection | None:
        for name in [*self._outgoing]:
            if waiting := parents.waiting_to_leave(name, self._is_refused):
                del self._outgoing[name]
                self._fail(name, waiting)
        names = iter(self._outgoing)
        while batch := list(itertools.islice(names, _PUSH_BATCH)):
            moves = [move for name in batch for move in self._outgoing[name]]
            if not self._dry_run and (rejection := self._remote.push(moves)):
                return rejection
            for name in batch:
                self._note(name, pushed=True)
        return None

    def _take_all(self, there: RemoteRefs) -> Parents:
        refs = self._store.refs
        here = RemoteRefs(refs.under(layout.BRANCHES), refs.under(layout.RETIRED))
        retirements = Retirements(self._store, self._remote.name, here, there)
        going = {each.name: each.branch for each in retirements.due if each.branch}
        heirs: dict[str | None, dict[str, str]] = {}
        for name, tip in going.items():
            heirs.setdefault(retirements.heir(name), {})[name] = tip
        clashes = _name_clashes(here, there)
        self._outgoing, self._untaken = {}, None
        names = _ordered({*here.branches, *there.branches} - retirements.names)
        parents = Parents(self._store, names, here.branches, there.branches)
        for name in sorted(names, key=parents.depth):
            self._note(name, error=None)
            theirs = there.branches.get(name)
            if name in clashes:
                cause = f"the name differs only by case from {clashes[name]}, on the other side"
                hint = (
                    f"rename the local one with {self._store.suggest_git('branch', '-m')}, "
                    f"and record its parent with {suggest('lineage adopt')}"
                )
                self._fail(name, ConflictError("lineage-conflict", cause, hint))
            elif waiting := parents.waiting_to_arrive(name, self._is_refused):
                self._fail(name, waiting)
            elif here.branches.get(name) != theirs:
                for retired in self._take(name, theirs, heirs.get(name, {})):
                    del going[retired]
            if name == layout.DEFAULT and self.rows[name].error:
                self._untaken = theirs
        for each in retirements.due:
            try:
                retirements.refuse_if_needed(each)
                self._retire(each, going.get(each.name))
            except YogcfgError as error:
                retirements.refused[each.name] = error
        for name, refusal in retirements.refused.items():
            self._fail(name, refusal)
        return parents

    def _is_refused(self, name: str) -> bool:
        return name in self.rows and self.rows[name].error is not None

    def _take(self, name: str, theirs: str | None, retires: Mapping[str, str]) -> Mapping[str, str]:
        """Take one workspace, and return the retirements that went with it.

        A join and the retirement that followed it land together, as they did on the remote, since
        either one alone would hold or strand the child's agents.
        """

        def plan(ours: Snapshot) -> tuple[Plan, Taking]:
            remote = self._remote.name
            planned, taking = plan_take(
                self._context, name, ours, remote, theirs, self._choices, self._merging_in
            )
            if any(self._store.refs.get(layout.BRANCHES + n) != t for n, t in retires.items()):
                raise ConflictError("tip-moved", "a retiring child has just moved")
            return replace(planned, retires=retires), taking

        try:
            written = self._writer.transact(name, plan, start=Snapshot(self._store))
        except YogcfgError as error:
            if retires:
                return self._take(name, theirs, {})
            self._fail(name, error)
            return {}
        self._report(name, written)
        if self._dry_run and name == layout.DEFAULT:
            self._foreseen = written.after
        tip = written.after.commit
        if tip != theirs:
            self._outgoing[name] = [Move(layout.BRANCHES + name, theirs, tip)]
        return retires

    def _merging_in(self) -> Context:
        context = self._context.pinned(default=self._foreseen)
        if self._untaken:
            ours = self._context.read(layout.DEFAULT)[1]
            theirs = self._store.snapshot(self._untaken)
            refuse_other_standard(context, ours, theirs, self._remote.name)
        return context

    def _report(self, name: str, written: Written[Taking]) -> None:
        taking, row = written.value, self.rows[name]
        self.warnings += (*written.warnings, *(taking.merged.warnings if taking.merged else ()))
        if taking.took is SyncAction.NOTHING:
            return
        before = Snapshot(self._store) if taking.took is SyncAction.BRANCH else written.before
        grants: tuple[GrantChange, ...] = ()
        try:
            grants = grant_changes(before, written.after)
        except InvalidInputError as error:
            self.warnings.append(f"{error.within(name)}; so its grants cannot be listed")
        self._note(
            name,
            took=row.took if row.took in (SyncAction.BRANCH, SyncAction.MERGE) else taking.took,
            commit=written.commit,
            grants=(*row.grants, *grants),
            servers=(*row.servers, *server_changes(before, written.after)),
            settled=(*row.settled, *(taking.merged.settled if taking.merged else ())),
        )

    def _retire(self, each: Retirement, branch: str | None) -> None:
        """`branch` is the local one, if it has yet to be removed."""
        name = each.name

        def plan(ours: Snapshot) -> tuple[Plan, None]:
            if ours.commit != branch:
                raise ConflictError("tip-moved", "it moved during the sync", "sync again")
            return Plan("sync", "", retires={name: ours.commit or ""}), None

        if branch:
            self.warnings += self._writer.transact(name, plan).warnings
        kept = self._writer.keep_retired(name, each.tips[-1])
        self._note(name, retired=True, error=None)
        if each.branch or kept != each.kept:
            self._note(name, took=SyncAction.RETIREMENT)
        moves = [
            Move(layout.RETIRED + name, each.remote_kept, kept),
            Move(layout.BRANCHES + name, each.remote_branch, None),
        ]
        if changing := [move for move in moves if move.old != move.new]:
            self._outgoing[name] = changing

    def _note(self, name: str, **fields: Any) -> None:
        self.rows[name] = replace(self.rows.get(name) or WorkspaceSync(name=name), **fields)

    def _fail(self, name: str, error: YogcfgError) -> None:
        self._note(name, error=Failure.of(error.within(name)))


def _name_clashes(here: RemoteRefs, there: RemoteRefs) -> dict[str, str]:
    """The names on one side only that differ by case alone from one on the other side only."""
    ours, theirs = ({*side.branches, *side.retired} for side in (here, there))
    local = {folded(name): name for name in ours - theirs}
    pairs = {name: local[folded(name)] for name in theirs - ours if folded(name) in local}
    return pairs | {other: name for name, other in pairs.items()}
