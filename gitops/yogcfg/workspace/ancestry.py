"""Decide which lineage records to believe.

A record is believed if the workspace's history holds the commit that wrote these very bytes on
the commit that the record names, and the parent's history holds the fork point. Nothing else
gives one workspace authority over another.
"""

import enum
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from yogcfg.base.suggestions import as_argument, suggest, suggest_git
from yogcfg.errors import ConflictError, InvalidInputError, RefusedError, StoreError, YogcfgError
from yogcfg.lineage.record import LineageRecord, own_record, read_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import graph
from yogcfg.store.names import exact_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.session import Session

MAX_ANCESTORS = 1000
ADOPT = "lineage-adopt"


@dataclass(frozen=True)
class Parentage:
    parent: str
    fork_commit: str
    commit: str  # the one that wrote the record


class Registration(enum.StrEnum):
    ROOT = "root"  # `default`, without a record
    BELIEVED = "believed"
    UNREGISTERED = "unregistered"  # made with plain git
    DISBELIEVED = "disbelieved"
    UNPROVEN = "unproven"  # a shallow clone cannot tell


@dataclass(frozen=True)
class Verdict:
    registration: Registration
    parentage: Parentage | None = None
    reason: str | None = None  # why there is no parentage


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
        self._contains = history.contains if history else functools.partial(graph.contains, store)
        self._tips = tips

    def last_tip(self, name: str) -> str | None:
        """The tip of a workspace, living or retired."""
        if self._tips is not None:
            return self._tips.get(name)
        tip = self._branches.find(name)
        return tip.commit if tip else self._store.refs.get(layout.RETIRED + name)

    def judge(self, name: str, snapshot: Snapshot) -> Verdict:
        try:
            record = read_record(snapshot)
        except InvalidInputError as error:
            return Verdict(Registration.DISBELIEVED, reason=f"{error.path}: {error.cause}")
        if record is None:
            kind = Registration.ROOT if name == layout.DEFAULT else Registration.UNREGISTERED
            return Verdict(kind, reason="it has no lineage record")
        if record.workspace != name:
            reason = f"its lineage record is that of {record.workspace}"
            return Verdict(Registration.UNREGISTERED, reason=reason)
        if record.parent == name:
            return Verdict(Registration.DISBELIEVED, reason="its lineage record points to itself")
        return self._borne_out(record, snapshot)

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
        for name in branches.names():
            if record := own_record(self._store.snapshot(branches.tip(name).commit), name):
                by_parent.setdefault(record.parent, []).append(name)
        return by_parent

    def _borne_out(self, record: LineageRecord, snapshot: Snapshot) -> Verdict:
        store, fork = self._store, record.fork_commit
        commit, parent_tip = writing_commit(store, record, snapshot), self.last_tip(record.parent)
        sure = not store.is_shallow
        if commit is None:
            reason = "its lineage record was edited, or is not borne out by its history"
            sure = sure or any(graph.made_on(store, snapshot.commit or fork, fork))
        elif parent_tip is None:
            reason = f"its parent {record.parent} is not in this repository"
        else:
            answers = [self._contains(parent_tip, fork)]
            if record.adopted_at:
                answers.append(graph.contains(store, commit, fork))
            if all(answers):
                parentage = Parentage(exact_name(record.parent), fork, commit)
                return Verdict(Registration.BELIEVED, parentage)
            reason = f"it does not share its fork point {fork[:7]} with {record.parent}"
            sure = False in answers
        if sure:
            return Verdict(Registration.DISBELIEVED, reason=reason)
        return Verdict(Registration.UNPROVEN, reason="this shallow clone cannot prove its ancestry")


def writing_commit(store: Store, record: LineageRecord, snapshot: Snapshot) -> str | None:
    """The commit in a snapshot's history that wrote its record, unless that was an edit."""
    entry, base = snapshot.entry(layout.LINEAGE), record.written_on
    for commit in graph.made_on(store, snapshot.commit, base) if snapshot.commit else ():
        if store.snapshot(commit).entry(layout.LINEAGE) != entry:
            continue
        replaces = store.has(base) and own_record(store.snapshot(base), record.workspace)
        if not replaces or store.commit(commit).trailers.get(OPERATION_TRAILER) == ADOPT:
            return commit
    return None


def intact_record(store: Store, name: str, snapshot: Snapshot) -> LineageRecord | None:
    """A workspace's record if its own history bears it out, whatever has become of its parent."""
    record = own_record(snapshot, name)
    return record if record and writing_commit(store, record, snapshot) else None


def believed_parent(
    session: Session, workspace: str, snapshot: Snapshot | None = None
) -> Parentage | None:
    """A workspace's direct parent, at its tip or as of a committed `snapshot` of it."""
    if snapshot is None:
        workspace, snapshot = session.read(workspace)
    if snapshot.entry(layout.LINEAGE) is None:
        return None
    return Lineages(session.store).parentage(workspace, snapshot)


def ancestor_names(session: Session, workspace: str, snapshot: Snapshot | None = None) -> list[str]:
    """A workspace's believed ancestors, nearest first, at its tip or as of `snapshot`."""
    if snapshot is None:
        workspace, snapshot = session.read(workspace)
    if snapshot.entry(layout.LINEAGE) is None:
        return []
    return [step.parent for step in Lineages(session.store).ancestors(workspace, snapshot)]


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
        f"with git, remove {layout.LINEAGE} from the workspace that should be the root",
    )
