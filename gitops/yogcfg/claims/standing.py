"""How each claim on one subject and predicate stands, once the decisions are counted.

A claim stands on three axes: its sources (`Freshness`), its `Lifecycle`, and its `Review`. Every
reader takes them from `Standing`, and `Standing.trust` sums them up.

Approving and declining are bound to a value, so they hold when it is stated again. Setting aside
is bound to the claims that the operator saw, so a new dissent is heard.
"""

import bisect
import enum
import functools
from collections.abc import Callable, Iterable, Sequence

from yogcfg.claims.chains import Chains
from yogcfg.claims.decisions import Decision
from yogcfg.claims.record import Claim
from yogcfg.claims.staleness import Staleness


class Lifecycle(enum.StrEnum):
    """What the other claims have made of one."""

    CURRENT = "current"
    CONTRADICTED = "contradicted"
    WITHDRAWN = "withdrawn"
    HISTORICAL = "historical"


class Review(enum.StrEnum):
    """What the operator has made of a claim."""

    APPROVED = "approved"
    DECLINED = "declined"
    SET_ASIDE = "set-aside"


class Trust(enum.StrEnum):
    """Source, lifecycle and review in one word. Only `current` and `unverified` are answers."""

    CURRENT = "current"
    UNVERIFIED = "unverified"  # its sources lie in a project that is not at hand
    CONTRADICTED = "contradicted"
    STALE = "stale"
    OVERRULED = "overruled"  # superseded, withdrawn, declined or set aside


class Standing(Chains):
    """`multi` says whether the predicate holds several values. Most reads never need to ask."""

    def __init__(
        self,
        claims: Iterable[Claim],
        staleness: Staleness,
        multi: Callable[[], bool],
        decisions: Sequence[Decision] = (),
    ) -> None:
        super().__init__(claims, staleness)
        self._multi = multi
        self.decisions = decisions
        declines = (d for d in decisions if d.verdict == "declined")
        self._declined = {(decision.window, decision.value) for decision in declines}
        # Of two decisions made unaware of each other, the one that signs nothing wins.
        self.approvals = [d for d in decisions if (d.window, d.value) not in self._declined]
        self._approved = {(decision.window, decision.value) for decision in self.approvals}
        self._aside = {id for decision in self.approvals for id in decision.set_aside}

    @property
    def multi(self) -> bool:
        return self._multi()

    @property
    def topic(self) -> tuple[str, str]:
        """The subject and the predicate. There must be a claim."""
        return self.ordered[0].subject, self.ordered[0].predicate

    def including(self, claim: Claim) -> "Standing":
        return Standing([*self.ordered, claim], self.staleness, self._multi, self.decisions)

    def is_live(self, claim: Claim) -> bool:
        """What another checkout put in the place of a claim that holds here is not."""
        if not super().is_live(claim):
            return False
        return claim.id not in self._after_restored or not self.staleness.is_stale(claim)

    def trust(self, claim: Claim) -> Trust:
        """How a claim's value stands, by all the claims that say the same.

        This is the one rule that `ask`, `resume`, `status`, the bank and the report go by.
        """
        support = self.support(claim)
        if not support:
            return Trust.OVERRULED
        if all(map(self.staleness.is_stale, support)):
            return Trust.STALE
        if self._is_contradicted(support[0]):
            return Trust.CONTRADICTED
        return Trust.CURRENT if any(map(self.staleness.is_current, support)) else Trust.UNVERIFIED

    def support(self, like: Claim) -> list[Claim]:
        """The claims that count, and say the same."""
        return self._statements.get((like.value, like.window), [])

    def statements(self) -> list[Claim]:
        """One claim for each value that counts: of those with the soundest sources, the newest."""

        def soundness(claim: Claim) -> tuple[bool, bool]:
            return self.staleness.is_current(claim), not self.staleness.is_stale(claim)

        return [max(reversed(same), key=soundness) for same in self._statements.values()]

    def decision(self, claim: Claim) -> Review | None:
        if not claim.value:
            return None
        if (claim.window, claim.value) in self._declined:
            return Review.DECLINED
        if (claim.window, claim.value) in self._approved:
            return Review.APPROVED
        return Review.SET_ASIDE if claim.id in self._aside else None

    def counts(self, claim: Claim) -> bool:
        """Whether a claim is live and positive, and no decision keeps it out."""
        admitted = self.decision(claim) in (None, Review.APPROVED)
        return admitted and bool(claim.value) and self.is_live(claim)

    def is_canon(self, claim: Claim) -> bool:
        approved = self.decision(claim) is Review.APPROVED
        return approved and self.state(claim) is Lifecycle.CURRENT

    def state(self, claim: Claim) -> Lifecycle:
        if not self.is_live(claim):
            return Lifecycle.HISTORICAL
        if not claim.value:
            return Lifecycle.WITHDRAWN
        return Lifecycle.CONTRADICTED if self._is_contradicted(claim) else Lifecycle.CURRENT

    @functools.cached_property
    def counting(self) -> list[Claim]:
        return [claim for claim in self.live if self.counts(claim)]

    @functools.cached_property
    def _statements(self) -> dict[tuple[str, tuple[int, int]], list[Claim]]:
        found: dict[tuple[str, tuple[int, int]], list[Claim]] = {}
        for claim in self.counting:
            found.setdefault((claim.value, claim.window), []).append(claim)
        return found

    @functools.cached_property
    def _after_restored(self) -> set[str]:
        return self.onwards(self.restored) if self.restored else set()

    def _is_contradicted(self, claim: Claim) -> bool:
        if self._statements.keys() <= {(claim.value, claim.window)} or self.multi:
            return False
        starts, furthest = self._reaches
        reaching = furthest[bisect.bisect_right(starts, claim.end)]
        return any(value != claim.value and end >= claim.since for value, end in reaching)

    @functools.cached_property
    def _reaches(self) -> tuple[list[int], list[list[tuple[str, float]]]]:
        """The windows' starts in order, and of the first n, the two values that reach furthest.

        One of two differs from any given value, so no claim is compared with all the others.
        """
        claims = sorted(self.counting, key=lambda claim: claim.since)
        furthest: list[list[tuple[str, float]]] = [[]]
        for claim in claims:
            ends = dict(furthest[-1])
            ends[claim.value] = max(claim.end, ends.get(claim.value, 0))
            furthest.append(sorted(ends.items(), key=lambda item: -item[1])[:2])
        return [claim.since for claim in claims], furthest
