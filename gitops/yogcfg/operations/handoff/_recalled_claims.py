"""The claims that a briefing tells of: all that are approved, and the newest of the others.

Approved terms are found from the decisions alone, so the rest of the bank is never read.
"""

from typing import NamedTuple

from yogcfg.claims.knowledge import Knowledge
from yogcfg.claims.standing import Review, Trust
from yogcfg.claims.views import CitedClaim, ClaimInContext, cited
from yogcfg.errors import YogcfgError


class Recalled(NamedTuple):
    claims: list[CitedClaim]  # one for each live value, newest first
    is_all: bool
    errors: list[YogcfgError]


def recall(knowledge: Knowledge, limit: int, about: str) -> Recalled:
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
    claims.sort(key=lambda claim: (claim.subject, claim.predicate))
    claims.sort(key=lambda claim: claim.time or "", reverse=True)
    return Recalled(claims, recent.is_all, recent.errors)


def canon(claims: list[CitedClaim]) -> tuple[CitedClaim, ...]:
    """Those that `ask --approved` answers with."""
    answers = (claim for claim in claims if claim.trust in (Trust.CURRENT, Trust.UNVERIFIED))
    approved = (claim for claim in answers if claim.decision is Review.APPROVED and not claim.until)
    return tuple(sorted(approved, key=lambda c: (c.subject, c.predicate, c.value or "", c.since)))
