"""Decide which lineage records to believe.

A record is believed if the workspace's history holds the commit that wrote these very bytes on
the commit that the record names, and the parent's history holds the fork point. Nothing else
gives one workspace authority over another. A rebase moves that commit to a later one of the
parent's, which is then the fork point.
"""

import enum
import functools
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from yogcfg.base.suggestions import as_argument, suggest, suggest_git
from yogcfg.errors import ConflictError, InvalidInputError, RefusedError, StoreError, YogcfgError
from yogcfg.lineage.record import LineageRecord, own_entry, own_record, read_record, shared_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import graph
from yogcfg.store.history import changing, commits, contains, paths_ever
from yogcfg.store.names import exact_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context

MAX_ANCESTORS = 1000
ADOPT = "lineage-adopt"


class Parentage(Struct, frozen=True):
    parent: str
    fork_commit: str
    commit: str  # the one that wrote the record


class Registration(enum.StrEnum):
    ROOT = "root"  # `default`, without a record
    BELIEVED = "believed"
    OVERWRITTEN = "overwritten"  # a Git merge put another's record at the shared path
    UNREGISTERED = "unregistered"  # made with plain git
    INVALID = "disbelieved"
    UNPROVEN = "unproven"  # a shallow clone cannot tell


class Verdict(Struct, frozen=True):
    registration: Registration
    parentage: Parentage | None = None
    reason: str | None = None  # why there is no parentage, or what overwrote the record


class Lineages:
    """The lineages as they are now. Whoever asks about all supplies their `tips` and `history`."""

    def __init__(
        self,
        store: Store,
        history: graph.Graph | None = None,
        tips: Mapping[str, str] | None = None,
    ) -> None:
        self._store = store
        self._branches = Branches(store)
        self._contains = history.contains if history else functools.partial(contains, store)
        self._tips = tips

    def last_tip(self, name: str) -> str | None:
        """The tip of a workspace, living or retired."""
        if self._tips is not None:
            return self._tips.get(name)
        tip = self._branches.find(name)
        return tip.commit if tip else self._store.refs.get(layout.RETIRED + name)

    def judge(self, name: str, snapshot: Snapshot) -> Verdict:
        try:
            record = read_record(snapshot, name)
        except InvalidInputError as error:
            return Verdict(Registration.INVALID, reason=f"{error.path}: {error.cause}")
        if (record is None or record.workspace != name) and self._lost_record(name, snapshot):
            return Verdict(Registration.INVALID, reason="its lineage record was deleted")
        if record is None:
            kind = Registration.ROOT if name == layout.DEFAULT else Registration.UNREGISTERED
            return Verdict(kind, reason="it has no lineage record")
        if record.workspace != name:
            return self._with_foreign_record(name, snapshot, record.workspace)
        if record.parent == name:
            return Verdict(Registration.INVALID, reason="its lineage record points to itself")
        return self._borne_out(record, snapshot)

    def recorded(self, name: str, snapshot: Snapshot) -> Snapshot:
        """`snapshot`, or the commit with the workspace's record if a merge has overwritten that."""
        tip, store = snapshot.commit, self._store
        if not tip or name == layout.DEFAULT or own_entry(snapshot, name):
            return snapshot
        if shared_record(snapshot) is None:
            return snapshot
        if self._tips is None or self._tips.get(name) != tip:
            writes = _shared_writes(store, [tip])
        else:
            writes = self._shared_writes
        reached = (commit for commit in writes.get(name, ()) if contains(store, tip, commit))
        return next(map(store.snapshot, reached), snapshot)

    def parentage(self, name: str, snapshot: Snapshot | None = None) -> Parentage | None:
        """What is believed of a workspace, living or retired."""
        if snapshot is None or snapshot.commit is None:  # a planned tree has its tip's history
            tip = self.last_tip(name)
            snapshot = self._store.snapshot(tip) if tip else Snapshot(self._store)
        verdict = self.judge(name, snapshot)
        if verdict.registration is Registration.UNPROVEN:
            raise too_shallow("prove its ancestry").within(name)
        return verdict.parentage

    def required_parent(self, name: str, snapshot: Snapshot, code: str) -> str:
        """The believed parent, or a refusal with `code` that says why there is none."""
        if parentage := self.parentage(name, snapshot):
            return parentage.parent
        cause = f"it has no parent: {self.judge(name, snapshot).reason}"
        hint = "record one: " + suggest("lineage adopt", as_argument(name), "--parent", "NAME")
        raise RefusedError(code, cause, None if name == layout.DEFAULT else hint).within(name)

    def ancestors(
        self, name: str, snapshot: Snapshot | None = None, limit: int = MAX_ANCESTORS
    ) -> Iterator[Parentage]:
        """Each step up from a workspace, nearest first."""
        seen = {name}
        step = self.parentage(name, snapshot)
        while step:
            if step.parent in seen:
                raise cycle(step.parent).within(name)
            if len(seen) > limit:
                cause = f"its chain of ancestors is longer than the bound of {limit:,}"
                hint = "raise the bound: " + suggest(
                    "lineage ancestors", as_argument(name), "--max", "N"
                )
                raise RefusedError("traversal-limit", cause, hint).within(name)
            seen.add(step.parent)
            yield step
            step = self.parentage(step.parent)

    def children(self, name: str) -> list[str]:
        """The living workspaces whose believed parent is `name`."""
        return [child for child in self._claimants.get(name, ()) if self.parentage(child)]

    @functools.cached_property
    def _claimants(self) -> dict[str, list[str]]:
        by_parent: dict[str, list[str]] = {}
        branches = Branches(self._store)  # a listing would freeze the tips of `self._branches`
        tips = {name: branches.tip(name).commit for name in branches.names()}
        fleet = Lineages(self._store, tips=tips)
        for name, tip in tips.items():
            if record := own_record(fleet.recorded(name, self._store.snapshot(tip)), name):
                by_parent.setdefault(record.parent, []).append(name)
        return by_parent

    @functools.cached_property
    def _shared_writes(self) -> dict[str, list[str]]:
        return _shared_writes(self._store, (self._tips or {}).values())

    @functools.cached_property
    def _paths_ever(self) -> set[str]:
        return paths_ever(self._store, (self._tips or {}).values(), layout.LINEAGES)

    def _lost_record(self, name: str, snapshot: Snapshot) -> bool:
        """Whether it once had a record. Only those who ask about all need to know that."""
        store, tip, path = self._store, snapshot.commit, layout.lineage_path(name)
        if not (tip and self._tips) or name == layout.DEFAULT or snapshot.entry(path):
            return False
        if snapshot.entry(layout.SHARED_LINEAGE) is None:
            if any(contains(store, tip, each) for each in self._shared_writes.get(name, ())):
                return True
        elif self.recorded(name, snapshot) is not snapshot:
            return False  # it is only overwritten
        return path in self._paths_ever and bool(changing(store, [tip], path))

    def _with_foreign_record(self, name: str, snapshot: Snapshot, other: str) -> Verdict:
        reason = f"a Git merge gave it the lineage record of {other}"
        if name == layout.DEFAULT and own_entry(snapshot, name) is None:
            return Verdict(Registration.OVERWRITTEN, reason=reason)
        if (earlier := self.recorded(name, snapshot)) is not snapshot:
            verdict = self.judge(name, earlier)
            if verdict.parentage:
                return Verdict(Registration.OVERWRITTEN, verdict.parentage, reason)
            return verdict
        return Verdict(Registration.UNREGISTERED, reason=f"its lineage record is that of {other}")

    def _borne_out(self, record: LineageRecord, snapshot: Snapshot) -> Verdict:
        store, fork = self._store, record.fork_commit
        written, parent_tip = _writing(store, record, snapshot), self.last_tip(record.parent)
        sure = not store.is_shallow
        if written is None:
            reason = "its lineage record was edited, or is not borne out by its history"
            sure = sure or any(graph.made_on(store, snapshot.commit or fork, fork))
        elif parent_tip is None:
            reason = f"its parent {record.parent} is not in this repository"
        else:
            commit, fork = written
            answers = [self._contains(parent_tip, fork)]
            if record.adopted_at:
                answers.append(contains(store, commit, fork))
            if all(answers):
                parentage = Parentage(exact_name(record.parent), fork, commit)
                return Verdict(Registration.BELIEVED, parentage)
            reason = f"it does not share its fork point {fork[:7]} with {record.parent}"
            sure = False in answers
        if sure:
            return Verdict(Registration.INVALID, reason=reason)
        return Verdict(Registration.UNPROVEN, reason="this shallow clone cannot prove its ancestry")


def _shared_writes(store: Store, tips: Iterable[str]) -> dict[str, list[str]]:
    """For each workspace, the commits that put its record at the shared path, newest first."""
    writes: dict[str, list[str]] = {}
    for commit in changing(store, tips, layout.SHARED_LINEAGE):
        if record := shared_record(store.snapshot(commit)):
            writes.setdefault(record.workspace, []).append(commit)
    return writes


def _writing(store: Store, record: LineageRecord, snapshot: Snapshot) -> tuple[str, str] | None:
    """The commit that wrote a snapshot's record, unless that was an edit, and the fork point."""
    if snapshot.commit is None:
        return None
    name = record.workspace
    entry = own_entry(snapshot, name)

    def holds(commit: str) -> bool:
        return store.has(commit) and own_entry(store.snapshot(commit), name) == entry

    def is_adoption(commit: str) -> bool:
        return store.commit(commit).trailers.get(OPERATION_TRAILER) == ADOPT

    base = record.written_on
    for commit in filter(holds, graph.made_on(store, snapshot.commit, base)):
        replaces = store.has(base) and own_record(store.snapshot(base), name)
        if not replaces or is_adoption(commit):
            return commit, record.fork_commit

    commit = snapshot.commit  # it may have been rebased
    while earlier := next(filter(holds, parents := store.commit(commit).parents), None):
        commit = earlier
    if len(parents) != 1 or not store.has(base := parents[0]):
        return None
    if not contains(store, base, record.fork_commit):
        return None
    if record.adopted_at:
        return (commit, record.fork_commit) if is_adoption(commit) else None
    return None if own_entry(store.snapshot(base), name) else (commit, base)


def intact_record(store: Store, name: str, snapshot: Snapshot) -> LineageRecord | None:
    """A workspace's record if its own history bears it out, whatever has become of its parent."""
    snapshot = Lineages(store).recorded(name, snapshot)
    record = own_record(snapshot, name)
    return record if record and _writing(store, record, snapshot) else None


def made_in(store: Store, commit: str, tips: Mapping[str, str]) -> str | None:
    """Of these workspaces, the one from whose own line of commits `commit` is least far.

    A tree holds the records of its ancestors and of the forks that it took in, so it cannot tell.
    """
    snapshot = store.snapshot(commit)
    records = {name: record for name in tips if (record := own_record(snapshot, name))}
    if not records:
        return None
    steps = {id: number for number, id in enumerate(commits(store, commit))}
    far = {}
    for name in tips.keys() & {*records, *(record.parent for record in records.values())}:
        at: str | None = tips[name]
        while at and at not in steps:
            at = next(filter(store.has, store.commit(at).parents[:1]), None)
            if at and name in records and not own_entry(store.snapshot(at), name):
                at = None
        if at:
            far[name] = steps[at]
    nearest = sorted(name for name in far if far[name] == min(far.values()))
    # After a fast-forward, a fork's line is its parent's too.
    return next((n for n in nearest if n not in records or records[n].parent not in nearest), None)


def believed_parent(
    context: Context, workspace: str, snapshot: Snapshot | None = None
) -> Parentage | None:
    """A workspace's direct parent, at its tip or as of a committed `snapshot` of it."""
    if snapshot is None:
        workspace, snapshot = context.read(workspace)
    if not _has_records(snapshot):
        return None
    return Lineages(context.store).parentage(workspace, snapshot)


def ancestor_names(context: Context, workspace: str, snapshot: Snapshot | None = None) -> list[str]:
    """A workspace's believed ancestors, nearest first, at its tip or as of `snapshot`."""
    if snapshot is None:
        workspace, snapshot = context.read(workspace)
    if not _has_records(snapshot):
        return []
    return [step.parent for step in Lineages(context.store).ancestors(workspace, snapshot)]


def _has_records(snapshot: Snapshot) -> bool:
    return bool(snapshot.entry(layout.LINEAGES) or snapshot.entry(layout.SHARED_LINEAGE))


def too_shallow(to: str) -> StoreError:
    return StoreError(
        "shallow-clone", f"this clone is too shallow to {to}", suggest_git("fetch", "--unshallow")
    )


def unrelated(store: Store, other: str) -> YogcfgError:
    if store.is_shallow:
        return too_shallow(f"find what it shares with {other}")
    return ConflictError("unrelated-histories", f"it shares no commit with {other}")


def cycle(through: str) -> RefusedError:
    return RefusedError(
        "traversal-limit",
        f"the lineage records form a cycle through {through}",
        "in the workspace that should be the root, git rm the lineage record that names it",
    )
