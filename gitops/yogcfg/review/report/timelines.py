"""The claims on the page, by subject and predicate. No contradiction is ever left out."""

import heapq
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from yogcfg.errors import YogcfgError
from yogcfg.memory.claims.views import ClaimDetail, ClaimInContext, detailed
from yogcfg.memory.commands.bank import ListedTerm, listed_term
from yogcfg.review.report.sharing import fingerprint, union
from yogcfg.review.status.shared_claims import Among, Topic, members
from yogcfg.review.status.status import Statuses

_TOPICS = 500
_REPLACED_EACH = 20
_REPLACED = 2_000


class _Rank(NamedTuple):
    stale: bool
    awaits: bool
    newest: str
    order: int


@dataclass
class _Candidate:
    rank: _Rank
    topic: Topic
    among: Among


@dataclass(frozen=True)
class TopicHistory:
    """Every live claim and the newest replaced ones, oldest first. `earlier` counts the rest."""

    link: str
    among: Among
    terms: list[ListedTerm]
    claims: list[ClaimDetail]
    earlier: int

    @property
    def states(self) -> list[str]:
        """In the words that the filter takes."""
        signs = {
            "contradictions": (term.contested for term in self.terms),
            "stale": (term.stale for term in self.terms),
            "unchecked": (claim.trust == "unverified" for claim in self.claims),
            "unreviewed": (term.awaits for term in self.terms),
            "approved": (term.status == "approved" for term in self.terms),
        }
        return [word for word, found in signs.items() if any(found)]


class Timelines:
    """A store may hold 100,000 topics, so those that cannot be chosen are dropped on the way."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._contested: dict[Hashable, _Candidate] = {}
        self._others: dict[Hashable, _Candidate] = {}
        self.with_more: Among = 0  # workspaces that have a topic which is left out

    def noting(
        self, statuses: Statuses, bits: dict[str, Among]
    ) -> Iterator[tuple[Among, Topic | YogcfgError]]:
        """The workspaces' topics, passed on so that status needs no second reading."""
        readable = [bits[name] for name in statuses.snapshots]
        placed: dict[Among, Among] = {}
        for among, topic in statuses.topics():
            if isinstance(topic, Topic):
                if among not in placed:
                    placed[among] = union(readable[n] for n in members(among))
                self._add(topic, placed[among])
            yield among, topic

    def _add(self, topic: Topic, among: Among) -> None:
        standing, terms = topic
        awaits = tuple(term.awaits for term in terms)
        key = (awaits, *((c.id, standing.state(c), standing.decision(c)) for c in standing.ordered))
        is_contested = any(term.contested for term in terms)
        kept = self._contested if is_contested else self._others
        if key in kept:
            kept[key].among |= among
        elif hash(key) not in self._seen:
            self._seen.add(hash(key))
            is_stale = any(term.stale_values for term in terms)
            newest = max(claim.time or "" for claim in standing.ordered)
            rank = _Rank(is_stale, any(awaits), newest, -len(self._seen))
            kept[key] = _Candidate(rank, topic, among)
            if len(self._others) > 2 * _TOPICS:
                self._cut()

    def _cut(self) -> None:
        best = _best(self._others, _TOPICS)
        self.with_more |= union(each.among for key, each in self._others.items() if key not in best)
        self._others = best

    def chosen(self) -> tuple[list[TopicHistory], int]:
        """Those that most need attention first, and how many are left out."""
        self._cut()
        candidates = _best(self._contested, len(self._contested)) | self._others
        shown, room = [], _REPLACED
        for key, candidate in candidates.items():
            standing, terms = candidate.topic
            replaced = [claim.id for claim in standing.ordered if not standing.is_live(claim)]
            kept = min(len(replaced), _REPLACED_EACH, room)
            room -= kept
            dropped = set(replaced[: len(replaced) - kept])
            claims = [
                detailed(ClaimInContext(claim, standing), standing.staleness)
                for claim in standing.ordered
                if claim.id not in dropped
            ]
            listed = [listed_term(term, standing.staleness) for term in terms]
            shown.append(
                TopicHistory(fingerprint(key), candidate.among, listed, claims, len(dropped))
            )
        return shown, len(self._seen) - len(shown)


def _best(candidates: dict[Hashable, _Candidate], count: int) -> dict[Hashable, _Candidate]:
    return dict(heapq.nlargest(count, candidates.items(), key=lambda item: item[1].rank))
