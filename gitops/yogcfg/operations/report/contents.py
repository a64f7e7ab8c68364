"""Gather what the report shows. What several workspaces have alike is held once, with all of them.

A page has to stay small, so each part keeps what matters most, and counts what it leaves out.
"""

import functools
import heapq
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from yogcfg.claims.staleness import Staleness
from yogcfg.claims.views import ClaimDetail, Held, detailed
from yogcfg.errors import RefusedError, YogcfgError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.providers import Grants
from yogcfg.ledger import lookup
from yogcfg.ledger.views import LedgerSummary, serve, summarise
from yogcfg.operations.know.bank import ListedTerm, listed_term
from yogcfg.operations.status.results import WorkspaceStatus
from yogcfg.operations.status.shared_claims import Among, Topic, members
from yogcfg.operations.status.status import Statuses
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store import history
from yogcfg.store.patch import patch
from yogcfg.store.repository import Commit

T = TypeVar("T")

LEDGERS_EACH = 5
_CLAIMS_EACH = 20
_COMMITS = 200


class Shared(NamedTuple, Generic[T]):
    among: Among  # bit n stands for the nth of the page's rows
    item: T


class Part(Generic[T]):
    """The `cap` items of the highest rank. An item is made only if it is among them."""

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._seen: set[int] = set()
        self._kept: dict[Hashable, tuple[tuple[Any, int], Among, Callable[[], T]]] = {}

    def add(self, key: Hashable, among: Among, rank: Any, make: Callable[[], T]) -> None:
        """Equal keys are one item, with one rank. Of equal ranks, the earlier comes first."""
        if key in self._kept:
            order, others, make = self._kept[key]
            self._kept[key] = (order, others | among, make)
        elif hash(key) not in self._seen:
            self._seen.add(hash(key))
            self._kept[key] = ((rank, -len(self._seen)), among, make)
            if len(self._kept) > 2 * self._cap:
                self._kept = {key: self._kept[key] for key in self._best()}

    @property
    def omitted(self) -> int:
        return max(len(self._seen) - self._cap, 0)

    @functools.cached_property
    def shown(self) -> list[Shared[T]]:
        return [Shared(self._kept[key][1], self._kept[key][2]()) for key in self._best()]

    def _best(self) -> list[Hashable]:
        return heapq.nlargest(self._cap, self._kept, key=lambda key: self._kept[key][0])


@dataclass(frozen=True)
class Change:
    """A diff, with the newest commit that made it. One that is pending has none."""

    reasons: tuple[str, ...]
    diff: str
    commit: Commit | None = None


@dataclass(frozen=True)
class Story:
    """One subject and predicate: its terms in the bank, and its newest claims, oldest first."""

    terms: list[ListedTerm]
    claims: list[ClaimDetail]
    earlier: int


class Contents:
    def __init__(self, staleness: Staleness) -> None:
        self._staleness = staleness
        self.rows: list[WorkspaceStatus] = []
        self.grants = Part[Grants | None](200)  # None if they cannot be read
        self.pending = Part[Change](50)
        self.convergences = Part[Change](20)
        self.handoffs = Part[LedgerSummary](100)  # no more than a summary if withheld whole
        self.topics = Part[Story](500)
        self._left_out: Counter[str] = Counter()

    @property
    def omitted(self) -> dict[str, int]:
        parts = {name: part.omitted for name, part in vars(self).items() if isinstance(part, Part)}
        return dict(+(Counter(parts) + self._left_out))

    def add(self, statuses: Statuses) -> None:
        """Take in one repository. What cannot be read becomes an error of its workspace's row."""
        bits = {name: 1 << place for place, name in enumerate(statuses.checked, len(self.rows))}
        holders: dict[tuple[Entry, bool], list[str]] = defaultdict(list)
        for name, snapshot in statuses.snapshots.items():
            with statuses.blaming(name):
                self._add_config(statuses, name, bits[name])
                if ledgers := snapshot.entry(layout.LEDGERS):
                    holders[ledgers, statuses.is_strict(name)].append(name)
        for (_, strict), names in holders.items():
            with statuses.blaming(*names):
                among = _union(bits[name] for name in names)
                self._add_ledgers(statuses.snapshots[names[0]], among, strict)
        with statuses.blaming(*statuses.snapshots):
            self._add_convergences(statuses, bits)
        self.rows += statuses.rows(self._noting_topics(statuses, bits))

    def _add_config(self, statuses: Statuses, name: str, bit: Among) -> None:
        found, checked = readable_grants(statuses.snapshots[name]), statuses.checked[name]
        grants = None if isinstance(found, YogcfgError) else found
        key = grants if grants is None else frozenset((r, frozenset(t)) for r, t in grants.items())
        self.grants.add(key, bit, 0, lambda: grants)
        if checked.diff:
            reasons = tuple(reason for change in checked.changes for reason in change.reasons)
            self.pending.add(checked.diff, bit, 0, functools.partial(Change, reasons, checked.diff))

    def _add_convergences(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        store = statuses.session.store
        tips = {snapshot.commit for snapshot in statuses.snapshots.values() if snapshot.commit}
        ids = history.made_by(store, "converge", tips)
        self._left_out["older_convergences"] += len(ids[_COMMITS:])
        for commit in map(store.commit, ids[:_COMMITS]):
            if not commit.parents or not store.has(commit.parents[0]):
                self._left_out["older_convergences"] += 1  # the edge of a shallow clone
                continue
            before, after = store.snapshot(commit.parents[0]), store.snapshot(commit.id)
            # Anyone can write our trailer, and a record in the diff would show withheld text.
            files = [
                file
                for file in before.diff(after)
                if not any(layout.is_under(file.path, folder) for folder in layout.RECORDS)
            ]
            name, _, what = commit.subject.removeprefix("converge ").partition(": ")
            change = Change((what or commit.subject,), patch(before, after, files), commit)
            self.convergences.add(change.diff, bits.get(name, 0), commit.time, _constant(change))

    def _add_ledgers(self, snapshot: Snapshot, among: Among, strict: bool) -> None:
        newest = lookup.first(LEDGERS_EACH + 1, lookup.newest_first(snapshot, None))
        self._left_out["workspaces_with_older_handoffs"] += among.bit_count() * bool(
            newest[LEDGERS_EACH:]
        )
        for filed in newest[:LEDGERS_EACH]:
            stored, project = lookup.read(snapshot, filed.path), self._staleness.project()
            view: LedgerSummary
            try:
                view = serve(stored, project, strict=strict)
            except RefusedError:
                view = summarise(stored, project, strict=True)
            key = (view.id, view.withheld_whole)
            self.handoffs.add(key, among, view.created_at, _constant(view))

    def _noting_topics(
        self, statuses: Statuses, bits: dict[str, Among]
    ) -> Iterator[tuple[Among, Topic | YogcfgError]]:
        """The workspaces' topics, passed on so that its counts need no second reading."""
        readable = [bits[name] for name in statuses.snapshots]
        placed = functools.cache(lambda among: _union(readable[n] for n in members(among)))
        for among, topic in statuses.topics():
            if isinstance(topic, Topic):
                standing, terms = topic
                claims = standing.ordered
                awaits = tuple(term.awaits for term in terms)
                key = (awaits, *((c.id, standing.state(c), standing.decision(c)) for c in claims))
                newest = max(claim.time or "" for claim in claims)
                rank = (any(term.contested for term in terms), any(awaits), newest)
                self.topics.add(key, placed(among), rank, functools.partial(self._story, topic))
            yield among, topic

    def _story(self, topic: Topic) -> Story:
        claims = topic.standing.ordered
        return Story(
            [listed_term(term, self._staleness) for term in topic.terms],
            [detailed(Held(c, topic.standing), self._staleness) for c in claims[-_CLAIMS_EACH:]],
            len(claims[:-_CLAIMS_EACH]),
        )


def _union(sets: Iterable[Among]) -> Among:
    return functools.reduce(operator.or_, sets, 0)


def _constant(item: T) -> Callable[[], T]:
    return lambda: item
