"""Claims as results show them. This is the one place where a stale value or quote is withheld."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from yogcfg.base.bindings import Source
from yogcfg.memory.claims.index import term_id
from yogcfg.memory.claims.record import Claim, ClaimStatus
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Lifecycle, Review, Standing, Trust

MAX_EVIDENCE = 50


class ClaimInContext(NamedTuple):
    """A claim, with the others that decide how it stands."""

    claim: Claim
    standing: Standing


@dataclass(frozen=True)
class CitedClaim:
    """`value` is empty in a withdrawal, and null when it is withheld because it is stale."""

    id: str
    subject: str
    predicate: str
    value: str | None
    state: Lifecycle
    decision: Review | None
    stale: bool
    since: int
    until: int
    supersedes: tuple[str, ...]
    sources: tuple[Source, ...]
    agent: str | None
    workspace: str | None
    time: str | None
    commit: str | None  # of a claim that is derived from the config
    foreign_id: str | None
    trust: Trust  # of its value, by all the claims that say the same

    @property
    def label(self) -> str:
        """Its state for people, to whom a stale or declined claim is not current."""
        if self.state is not Lifecycle.HISTORICAL and self.decision not in (None, Review.APPROVED):
            return str(self.decision)
        return "stale" if self.stale and self.state is Lifecycle.CURRENT else self.state


@dataclass(frozen=True)
class ClaimDetail(CitedClaim):
    """A claim in full. `term` is null if it is derived from the config."""

    term: str | None
    kind: str | None
    aliases: tuple[str, ...]
    value_entity: str | None
    value_kind: str | None
    quotes: tuple[str, ...]
    confidence: float | None
    status: ClaimStatus
    origin: str


@dataclass(frozen=True)
class Evidence:
    """One quote of a claim. It is null if the claim has none, or is withheld."""

    claim: str
    quote: str | None
    sources: tuple[Source, ...]
    agent: str | None
    time: str | None
    commit: str | None


def window(since: int, until: int) -> str:
    return f" [{since or ''}..{until or ''}]" if since or until else ""


def in_context(standings: Iterable[Standing]) -> list[ClaimInContext]:
    return [ClaimInContext(claim, standing) for standing in standings for claim in standing.ordered]


def cited(entry: ClaimInContext, staleness: Staleness) -> CitedClaim:
    return CitedClaim(**_fields(entry, staleness))


def detailed(entry: ClaimInContext, staleness: Staleness) -> ClaimDetail:
    claim, withheld = entry.claim, staleness.withholds(entry.claim)
    return ClaimDetail(
        **_fields(entry, staleness),
        term=None if claim.commit else term_id(claim.subject, claim.predicate, *claim.window),
        kind=claim.kind,
        aliases=claim.aliases,
        value_entity=None if withheld else claim.value_entity,
        value_kind=claim.value_kind,
        quotes=() if withheld else claim.quotes,
        confidence=claim.confidence,
        status=claim.status,
        origin=claim.origin,
    )


def evidence_for(claims: Sequence[Claim], staleness: Staleness) -> tuple[tuple[Evidence, ...], int]:
    """The evidence that fits, and how much there is. Claims take turns, so every side is heard."""
    quotes = [
        [(claim, quote) for quote in (not staleness.withholds(claim) and claim.quotes) or (None,)]
        for claim in claims
    ]
    turns = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*quotes)))
    evidence = tuple(
        Evidence(claim.id, quote, staleness.sources(claim), claim.agent, claim.time, claim.commit)
        for claim, quote in itertools.islice(turns, MAX_EVIDENCE)
    )
    return evidence, sum(map(len, quotes))


def searchable_lines(claim: ClaimDetail) -> list[str]:
    """What a search may match. It is taken from the view, so withheld text cannot be guessed."""
    title = f"{claim.subject} {claim.predicate}"
    return [f"{title}: {claim.value}" if claim.value else title, *claim.quotes, *claim.aliases]


def _fields(entry: ClaimInContext, staleness: Staleness) -> dict[str, Any]:
    claim, standing = entry
    is_heard = standing.counts(claim) or claim in standing.pending
    return {
        "id": claim.id,
        "subject": claim.subject,
        "predicate": claim.predicate,
        "value": None if claim.value and staleness.withholds(claim) else claim.value,
        "state": standing.state(claim),
        "decision": standing.decision(claim),
        "stale": staleness.is_stale(claim),
        "since": claim.since,
        "until": claim.until,
        "supersedes": claim.supersedes,
        "sources": staleness.sources(claim),
        "agent": claim.agent,
        "workspace": claim.workspace,
        "time": claim.time,
        "commit": claim.commit,
        "foreign_id": claim.foreign_id,
        "trust": standing.trust(claim) if is_heard else Trust.OVERRULED,
    }
