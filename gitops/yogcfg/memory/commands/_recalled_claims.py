"""The claims that a briefing tells of: all that are approved, and the newest of the others.

Approved terms are found from the decisions alone, so the rest of the bank is never read.
"""

import sys
from typing import NamedTuple

from yogcfg.errors import YogcfgError
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.standing import Review, Trust
from yogcfg.memory.claims.views import CitedClaim, ClaimInContext, cited


class Recalled(NamedTuple):
    claims: list[CitedClaim]  # one for each live value, newest first
    is_all: bool
    errors: list[YogcfgError]


def recall(knowledge: Knowledge, limit: int, about: str, *, check: bool) -> Recalled:
    """With `check`, also the older ones that are stale or cannot be checked."""
    recent = knowledge.recent(limit, about)
    standings = {standing.topic: standing for standing in recent.standings}
    for topic in knowledge.decisions.decided():
        if topic not in standings and not knowledge.is_derived(*topic):
            standings[topic] = knowledge.stored(*topic)
    claims = [
        cited(ClaimInContext(claim, standing), knowledge.staleness)
        for standing in standings.values()
        for claim in standing.statements()
    ]
    errors = recent.errors
    if check and not recent.is_all:
        everything = knowledge.recent(sys.maxsize - 1)
        errors = everything.errors
        claims += (
            cited(ClaimInContext(claim, standing), knowledge.staleness)
            for standing in everything.standings
            for claim in (() if standing.topic in standings else standing.statements())
            if standing.trust(claim) in (Trust.STALE, Trust.UNVERIFIED)
        )
    claims.sort(key=lambda claim: (claim.subject, claim.predicate))
    claims.sort(key=lambda claim: claim.time or "", reverse=True)
    return Recalled(claims, recent.is_all, errors)


def canon(claims: list[CitedClaim]) -> tuple[CitedClaim, ...]:
    """Those that `ask --approved` answers with."""
    answers = (claim for claim in claims if claim.trust in (Trust.CURRENT, Trust.UNVERIFIED))
    approved = (claim for claim in answers if claim.decision is Review.APPROVED and not claim.until)
    return tuple(sorted(approved, key=lambda c: (c.subject, c.predicate, c.value or "", c.since)))
