"""How each claim on one subject and predicate stands, once the decisions are counted.

A claim stands on three axes: its sources (`Freshness`), its `Lifecycle`, and its `Review`. Every
reader takes them from `Standing`, and `Standing.trust` sums them up.

Approving and declining are bound to a value, so they hold when it is stated again. Setting aside
is bound to the claims that the operator saw, so a new dissent is heard. An agent's dissent from an
approved value waits for review, for as long as that value's sources are unchanged.
"""

import bisect
import enum
import functools
from collections.abc import Callable, Iterable, Sequence

from yogcfg.memory.claims.chains import Chains
from yogcfg.memory.claims.decisions import Decision
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.staleness import Staleness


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
    PENDING = "pending"  # an agent stated it against an approved value


class Trust(enum.StrEnum):
    """Source, lifecycle and review in one word. Only `current` and `unverified` are answers."""

    CURRENT = "current"
    UNVERIFIED = "unverified"  # its sources lie in a project that is not at hand
    CONTRADICTED = "contradicted"
    STALE = "stale"
    PENDING = "pending"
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
        """A stale claim is not, where another state of the code has a claim that holds here."""
        return self._is_unreplaced(claim) and not self._is_outdone(claim)

    def trust(self, claim: Claim) -> Trust:
        """How a claim's value stands, by all the claims that say the same.

        This is the one rule that `ask`, `resume`, `status`, the bank and the report go by.
        """
        support = self.support(claim)
        if not support:
            waits = any(each.repeats(claim) for each in self.pending)
            return Trust.PENDING if waits else Trust.OVERRULED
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
        return self._decided(claim) or (Review.PENDING if self._waits(claim) else None)

    def is_dormant(self, approval: Decision) -> bool:
        """Whether it was given on another state of the code, where it still holds."""
        claims = self._claims_of(approval)
        return all(map(self._is_elsewhere, claims)) and any(c.id in self.unrevoked for c in claims)

    @functools.cached_property
    def pending(self) -> list[Claim]:
        return [claim for claim in self.live if self.decision(claim) is Review.PENDING]

    @functools.cached_property
    def stale_repeats(self) -> set[str]:
        """The ids of the claims with no source whose value is stale by every claim that has one.

        A value that was approved without a source is spared, and so is a revision that dropped it.
        """
        signed = (claim for each in self.approvals for claim in self._claims_of(each))
        spared = {claim.gist for claim in signed if not claim.sources}
        bound: dict[tuple[str, tuple[int, int]], list[Claim]] = {}
        for claim in self.ordered:
            if claim.value and claim.sources and claim.gist not in spared:
                bound.setdefault(claim.gist, []).append(claim)
        found = set()
        for claim in self.ordered:
            if not claim.sources and not self.successors(claim):
                same = bound.get(claim.gist, ())
                same = [each for each in same if claim.id not in self.onwards([each.id])]
                if same and all(map(self.staleness.is_stale, same)):
                    found.add(claim.id)
        return found

    @functools.cached_property
    def protected(self) -> set[str]:
        """The ids of the approved claims that stay live, since only agents have replaced them."""
        found: set[str] = set()
        if not self.approvals or not any(claim.by_agent for claim in self.ordered):
            return found
        signed = {id for approval in self.approvals for id in approval.claims}
        said = set()
        for claim in reversed(self.ordered):
            if self._decided(claim) is not Review.APPROVED or self._is_elsewhere(claim):
                continue
            if super().is_live(claim):
                said.add((claim.value, claim.window))
            elif (claim.value, claim.window) not in said:
                later = self.onwards([claim.id])
                ending = [c for c in self.ordered if later & {*c.supersedes} - {*c.outdates}]
                if ending and all(c.by_agent and c.id not in signed for c in ending):
                    said.add((claim.value, claim.window))
                    found.add(claim.id)
        return found

    def _decided(self, claim: Claim) -> Review | None:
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

    def _is_unreplaced(self, claim: Claim) -> bool:
        """What another checkout put in the place of a claim that holds here is replaced too."""
        if not super().is_live(claim):
            return claim.id in self.protected
        if claim.id in self.stale_repeats:
            return False
        return claim.id not in self._after_restored or not self.staleness.is_stale(claim)

    def _is_outdone(self, claim: Claim) -> bool:
        """Whether it is stale, and another value was read from the files as they are."""
        if not claim.value or not claim.sources or len(self.by_id) == 1:
            return False
        return self.staleness.is_stale(claim) and self._has_rival(claim, self._verified)

    def _waits(self, claim: Claim) -> bool:
        if not (claim.by_agent and claim.value and self.approvals and self._is_unreplaced(claim)):
            return False
        return claim.id in self._after_protected or self._has_rival(claim, self._canon)

    def _has_rival(self, claim: Claim, others: Iterable[Claim]) -> bool:
        differs = any(each.value != claim.value and each.overlaps(claim) for each in others)
        return differs and not self.multi

    def _is_elsewhere(self, claim: Claim) -> bool:
        """Whether its files differ here or, if they cannot be seen, were seen to have changed."""
        if self.staleness.is_current(claim):
            return False
        was_outdated = any(claim.id in each.outdates for each in self.successors(claim))
        return was_outdated or self.staleness.is_stale(claim)

    def _claims_of(self, approval: Decision) -> list[Claim]:
        return [self.by_id[id] for id in approval.claims if id in self.by_id]

    @functools.cached_property
    def _approved(self) -> set[tuple[tuple[int, int], str]]:
        """Of values approved on different states of the code: this state's, else the newest."""

        def is_away(approval: Decision) -> bool:
            claims = self._claims_of(approval)
            return bool(claims) and all(map(self._is_elsewhere, claims))

        def yields(one: Decision) -> bool:
            rivals = [d for d in self.approvals if d.value != one.value and d.overlaps(one)]
            if not rivals or not is_away(one) or self.multi:
                return False
            return any(rival.time > one.time or not is_away(rival) for rival in rivals)

        return {(each.window, each.value) for each in self.approvals if not yields(each)}

    @functools.cached_property
    def _sound(self) -> list[Claim]:
        unreplaced = (claim for claim in self.ordered if claim.value and self._is_unreplaced(claim))
        return [claim for claim in unreplaced if not self.staleness.is_stale(claim)]

    @functools.cached_property
    def _canon(self) -> list[Claim]:
        return [claim for claim in self._sound if self._decided(claim) is Review.APPROVED]

    @functools.cached_property
    def _verified(self) -> list[Claim]:
        seen = (c for c in self._sound if c.sources and self.staleness.is_current(c))
        return [claim for claim in seen if self.decision(claim) in (None, Review.APPROVED)]

    @functools.cached_property
    def _after_protected(self) -> set[str]:
        return self.onwards(self.protected)

    def _is_contradicted(self, claim: Claim) -> bool:
        """A stale value neither contradicts nor is contradicted."""
        if self._statements.keys() <= {(claim.value, claim.window)} or self.multi:
            return False
        if not self.counts(claim) or all(map(self.staleness.is_stale, self.support(claim))):
            return False
        starts, furthest = self._reaches
        reaching = furthest[bisect.bisect_right(starts, claim.end)]
        return any(value != claim.value and end >= claim.since for value, end in reaching)

    @functools.cached_property
    def _reaches(self) -> tuple[list[int], list[list[tuple[str, float]]]]:
        """The windows' starts in order, and of the first n, the two values that reach furthest.

        One of two differs from any given value, so no claim is compared with all the others.
        """
        claims = sorted(filter(self.counts, self._sound), key=lambda claim: claim.since)
        furthest: list[list[tuple[str, float]]] = [[]]
        for claim in claims:
            ends = dict(furthest[-1])
            ends[claim.value] = max(claim.end, ends.get(claim.value, 0))
            furthest.append(sorted(ends.items(), key=lambda item: -item[1])[:2])
        return [claim.since for claim in claims], furthest
