"""Trace a grant back through history, by the trees and never by a message.

Workspaces share most of their history, and most commits leave the grants alone. So history is
read in *stretches* of commits that agree on the grants and the lineage, and each only once.
"""

import functools
from datetime import datetime
from typing import NamedTuple

from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import readable_grants
from yogcfg.hosts.interface import Host
from yogcfg.lineage.ancestry import too_shallow
from yogcfg.lineage.record import own_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER, is_subject_of
from yogcfg.snapshot.tree import Entry
from yogcfg.store.history import contains
from yogcfg.store.repository import Commit, Store

Grant = tuple[str, str]  # a role and a tool, by no alias


class _Stretch(NamedTuple):
    first: Commit
    grants: frozenset[Grant] | None  # None if they cannot be read


class Origins:
    """Each answer is None where a shallow clone lacks the commits that would tell."""

    def __init__(self, store: Store, host: Host) -> None:
        self._canonical = host.canonical
        self._store = store
        self._stretches: dict[str, _Stretch] = {}
        self._granted: dict[tuple[str, Grant], Commit | None] = {}
        # Asked once for each grant, and one commit may make thousands.
        self._forks = functools.cache(self._is_fork)
        self._own_parents = functools.cache(functools.partial(own_parents, store))

    def tips_at(self, tip: str, workspace: str, time: datetime) -> list[str]:
        """What the workspace's tip was then. There are several if machines had yet to sync."""
        found, pending, seen = [], [tip], set()
        while pending:
            if (id := pending.pop()) in seen:
                continue
            seen.add(id)
            if self._is_absent(id):
                raise too_shallow("look back that far")
            commit = self._store.commit(id)
            if commit.time <= time:
                found.append(id)
            elif not self._forks(commit, workspace):
                pending += self._own_parents(commit, workspace)
        return [a for a in found if not any(a != b and contains(self._store, b, a) for b in found)]

    def granted(self, tip: str, grant: Grant) -> Commit | None:
        """The commit that made the grant, in whichever workspace."""
        passed, commit = [], self._stretch(tip).first
        while (key := (commit.id, grant)) not in self._granted:
            passed.append(key)
            if earlier := self._granted_before(commit, grant):
                commit = earlier
            else:
                self._granted[key] = None if self._is_cut(commit) else commit
        self._granted |= dict.fromkeys(passed, self._granted[key])
        return self._granted[key]

    def arrived(self, tip: str, grant: Grant, workspace: str) -> Commit | None:
        """The commit of the workspace's own since which it has had the grant."""
        commit = self._stretch(tip).first
        while not self._forks(commit, workspace):
            earlier = self._granted_before(commit, grant, within=workspace)
            if earlier is None:
                return None if self._is_cut(commit) else commit
            commit = earlier
        return commit

    def _granted_before(self, commit: Commit, grant: Grant, *, within: str = "") -> Commit | None:
        """The start of a stretch just before `commit` that holds the grant.

        One whose grants cannot be read is looked through, so that the fixing of a typo is not
        taken for the grant.
        """
        pending, seen = [commit], set()
        while pending:
            child = pending.pop(0)
            for parent in self._own_parents(child, within) if within else child.parents:
                if parent in seen or self._is_absent(parent):
                    continue
                seen.add(parent)
                stretch = self._stretch(parent)
                if stretch.grants is None:
                    pending.append(stretch.first)
                elif grant in stretch.grants:
                    return stretch.first
        return None

    def _stretch(self, id: str) -> _Stretch:
        passed, at = [], id
        marks = None if id in self._stretches else self._marks(id)
        while at not in self._stretches:
            passed.append(at)
            commit = self._store.commit(at)
            parent = next(iter(commit.parents), None)
            if parent and not self._is_absent(parent) and self._marks(parent) == marks:
                at = parent
            else:
                self._stretches[at] = _Stretch(commit, self._grants(at))
        self._stretches |= dict.fromkeys(passed, self._stretches[at])
        return self._stretches[id]

    def _marks(self, id: str) -> tuple[Entry | None, ...]:
        root = self._store.snapshot(id).list()
        ours = root.get(layout.OURS)
        records = self._store.tree(ours.id) if ours and ours.is_folder else {}
        lineage = (path.rpartition("/")[2] for path in (layout.LINEAGES, layout.SHARED_LINEAGE))
        return root.get(layout.PROVIDERS), *map(records.get, lineage)

    def _grants(self, id: str) -> frozenset[Grant] | None:
        found = readable_grants(self._store.snapshot(id))
        if isinstance(found, InvalidInputError):
            return None
        return frozenset((role, self._canonical(t)) for role, tools in found.items() for t in tools)

    def _is_fork(self, commit: Commit, workspace: str) -> bool:
        record = own_record(self._store.snapshot(commit.id), workspace)
        if record is None or commit.parents == (record.fork_commit,):
            return record is not None
        is_rebased = len(commit.parents) == 1 and not (record.adopted_at or self._is_cut(commit))
        return is_rebased and not own_record(self._store.snapshot(commit.parents[0]), workspace)

    def _is_cut(self, commit: Commit) -> bool:
        return any(map(self._is_absent, commit.parents))

    def _is_absent(self, id: str) -> bool:
        return id not in self._stretches and not self._store.has(id) and self._store.is_shallow


def own_parents(store: Store, commit: Commit, workspace: str) -> tuple[str, ...]:
    """The parents that are the workspace's own history: the first, and both sides of a sync.

    After `git pull`, or a fast-forward to a fork that had merged it, that lies in the second too.
    """
    operation = commit.trailers.get(OPERATION_TRAILER)
    if operation == "sync" or (
        operation == "inherit" and commit.subject.endswith(f": merge {workspace}")
    ):
        return commit.parents
    others = map(store.commit, filter(store.has, () if operation else commit.parents[1:]))
    own = (
        each.id
        for each in others
        if is_subject_of(each.subject, each.trailers.get(OPERATION_TRAILER, ""), workspace)
    )
    return (*commit.parents[:1], *own)
