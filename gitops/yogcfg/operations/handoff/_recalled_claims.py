"""The claims that a briefing tells of: all that are approved, and the newest of the others.

Approved terms are found from the decisions alone, so the rest of the bank is never read.
"""

from dataclasses import dataclass
from typing import NamedTuple

from yogcfg.bank.terms import joined
from yogcfg.claims.knowledge import Knowledge
from yogcfg.claims.standing import ClaimDecision, Trust
from yogcfg.claims.views import CitedClaim, Held, cited
from yogcfg.errors import YogcfgError


@dataclass(frozen=True)
class CanonTerm:
    """`unverified` is set if the value is bound to a project that is not at hand."""

    subject: str
    predicate: str
    value: str
    unverified: bool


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
        cited(Held(claim, standing), knowledge.staleness)
        for standing in standings.values()
        for claim in standing.statements()
    ]
    claims.sort(key=lambda claim: (claim.subject, claim.predicate))
    claims.sort(key=lambda claim: claim.time or "", reverse=True)
    return Recalled(claims, recent.is_all, recent.errors)


def is_canon(claim: CitedClaim) -> bool:
    """Whether `ask --approved` answers with it."""
    is_answer = claim.trust in (Trust.CURRENT, Trust.UNVERIFIED)
    return is_answer and claim.decision is ClaimDecision.APPROVED and not claim.until


def canon(claims: list[CitedClaim]) -> tuple[CanonTerm, ...]:
    terms: dict[tuple[str, str], list[CitedClaim]] = {}
    for claim in filter(is_canon, claims):
        terms.setdefault((claim.subject, claim.predicate), []).append(claim)
    return tuple(
        CanonTerm(
            *topic,
            joined(claim.value or "" for claim in terms[topic]),
            any(claim.trust is Trust.UNVERIFIED for claim in terms[topic]),
        )
        for topic in sorted(terms)
    )
