"""The claims on one subject and predicate, and what supersedes what.

A claim is live when nothing supersedes it. It is also live in a checkout that has its files as they
were, if it was replaced only because they had changed. Time only orders claims for showing.
"""

import functools
import heapq
from collections.abc import Collection, Iterable

from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.staleness import Staleness


class Chains:
    """Claims that are equal in time keep the order in which they are given.

    `kept` holds the ids of those that are live whatever supersedes them.
    """

    def __init__(
        self, claims: Iterable[Claim], staleness: Staleness, kept: Collection[str] = ()
    ) -> None:
        self._kept = kept
        self.by_id = {claim.id: claim for claim in claims}
        self.staleness = staleness
        self._successors: dict[str, list[Claim]] = {}
        for claim in self.by_id.values():
            for earlier in dict.fromkeys(claim.supersedes):
                self._successors.setdefault(earlier, []).append(claim)

    def is_live(self, claim: Claim) -> bool:
        is_last = claim.id not in self._successors
        return is_last or claim.id in self.restored or claim.id in self._kept

    @functools.cached_property
    def unrevoked(self) -> set[str]:
        """The ids of the claims that nothing replaced, other than because their files changed.

        A revision or withdrawal anywhere after a claim ends it for every checkout.
        """
        found: set[str] = set()
        for claim in reversed(self.ordered):
            if all(claim.id in c.outdates and c.id in found for c in self.successors(claim)):
                found.add(claim.id)
        return found

    @functools.cached_property
    def restored(self) -> set[str]:
        """The ids of the superseded claims that hold in this checkout."""
        restored: set[str] = set()
        # For each claim that was only ever outdated: what holds here, from it onwards.
        holding: dict[str, set[tuple[object, ...]]] = {}
        any_outdated = any(claim.outdates for claim in self.by_id.values())
        for claim in reversed(self.ordered) if any_outdated else ():
            if claim.id not in self.unrevoked:
                continue
            later = self.successors(claim)
            said = holding[claim.id] = {value for each in later for value in holding[each.id]}
            statement = claim.value, claim.window
            if claim.value and statement not in said and self.staleness.is_as_stated(claim):
                said.add(statement)
                restored.update([claim.id] if later else [])
        return restored

    def successors(self, claim: Claim) -> list[Claim]:
        return self._successors.get(claim.id, [])

    @functools.cached_property
    def live(self) -> list[Claim]:
        return [claim for claim in self.ordered if self.is_live(claim)]

    @functools.cached_property
    def ordered(self) -> list[Claim]:
        """Oldest first, and whatever the clocks said, each after all that it supersedes."""
        keys = {id: (c.time or "", n, id) for n, (id, c) in enumerate(self.by_id.items())}
        waiting = {id: len(keys.keys() & set(c.supersedes)) for id, c in self.by_id.items()}
        ready = sorted(keys[id] for id, count in waiting.items() if not count)
        ordered: list[Claim] = []
        while ready:
            ordered.append(self.by_id[heapq.heappop(ready)[2]])
            for later in self.successors(ordered[-1]):
                waiting[later.id] -= 1
                if not waiting[later.id]:
                    heapq.heappush(ready, keys[later.id])
        return ordered

    def ends(self, starts: Iterable[Claim]) -> list[Claim]:
        """The live claims that the chains through `starts` end in."""
        reached = self.onwards(claim.id for claim in starts)
        return [claim for claim in self.live if claim.id in reached]

    def onwards(self, ids: Iterable[str]) -> set[str]:
        """These ids, and those of all the claims that came to supersede them."""
        reached = set(ids)
        for claim in self.ordered:
            if not reached.isdisjoint(claim.supersedes):
                reached.add(claim.id)
        return reached
