"""A term: what the live claims on one subject, predicate and window add up to.

A term is approved only while every value that it has is one that the operator approved, and every
value that the operator approved is still there, uncontested.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from yogcfg.memory.claims.decisions import Decision
from yogcfg.memory.claims.index import term_id
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Lifecycle, Review, Standing, Trust

TermStatus = Literal["auto", "draft", "approved"]


@dataclass(frozen=True)
class BankTerm:
    """`src` is the subject, `sense` the predicate, and `dst` the value, if there is one."""

    id: str
    src: str
    dst: str
    kind: str
    status: TermStatus
    origin: str
    sense: str
    since_chapter: int
    until_chapter: int
    aliases: tuple[str, ...]


class Term:
    def __init__(self, standing: Standing, claims: list[Claim], approvals: list[Decision]) -> None:
        first = claims[0]
        self.standing = standing
        self.claims = claims  # oldest first, with those that are no longer live
        self.subject, self.predicate, self.window = first.subject, first.predicate, first.window
        self.id = term_id(self.subject, self.predicate, *self.window)
        self.counting = [claim for claim in claims if standing.counts(claim)]
        self.withdrawals = [c for c in claims if standing.state(c) is Lifecycle.WITHDRAWN]
        self.contested = any(standing.state(c) is Lifecycle.CONTRADICTED for c in self.counting)
        self.undecided = [claim for claim in self.counting if standing.decision(claim) is None]
        self.pending = [claim for claim in standing.pending if claim.window == self.window]
        self.approvals = approvals
        values = {"", *(claim.value for claim in self.counting)}
        unmet = (approval for approval in approvals if approval.value not in values)
        self.lapsed = [approval for approval in unmet if not standing.is_dormant(approval)]

    @property
    def exists(self) -> bool:
        return bool(self.counting or self.withdrawals or self.lapsed or self.pending)

    @property
    def awaits(self) -> bool:
        """Whether the operator has something to decide."""
        return self.is_unsettled or bool(self.pending)

    @property
    def is_unsettled(self) -> bool:
        """Whether what it serves differs from what was approved."""
        return bool(self.undecided or self.contested or self.lapsed)

    @property
    def stale_values(self) -> set[str]:
        return {c.value for c in self.counting if self.standing.trust(c) is Trust.STALE}

    def row(self, staleness: Staleness) -> BankTerm:
        """The term as it is exported. What is withheld is not in `dst`, and is not signed."""
        values = {claim.value for claim in self.counting}
        shown = {claim.value for claim in self.counting if not staleness.withholds(claim)}
        live = self.counting or self.withdrawals or self.claims
        status: TermStatus
        if values and values == shown and not self.is_unsettled:
            status = "approved"
        elif any(claim.status == "draft" for claim in live):
            status = "draft"
        else:
            status = "auto"
        heard = [c for c in self.claims if self.standing.decision(c) is not Review.DECLINED]
        return BankTerm(
            id=self.id,
            src=self.subject,
            dst="" if self.contested else joined(shown),
            kind=next((claim.kind for claim in reversed(heard) if claim.kind), ""),
            status=status,
            origin=live[0].origin,
            sense=self.predicate,
            since_chapter=self.window[0],
            until_chapter=self.window[1],
            aliases=tuple(sorted({alias for claim in heard for alias in claim.aliases})),
        )


def terms_of(standing: Standing) -> list[Term]:
    """One for each window that was ever used, whether or not it is in the bank now."""
    windows: dict[tuple[int, int], tuple[list[Claim], list[Decision]]] = {}
    for claim in standing.ordered:
        windows.setdefault(claim.window, ([], []))[0].append(claim)
    for approval in standing.approvals:
        if approval.window in windows:
            windows[approval.window][1].append(approval)
    return [Term(standing, *windows[window]) for window in sorted(windows)]


def bank_terms(knowledge: Knowledge) -> Iterator[Term]:
    """The bank, in no order. What the config has come to speak for is not in it."""
    for standing in knowledge.everything():
        for term in terms_of(standing):
            if term.exists and not knowledge.is_derived(term.subject, term.predicate):
                yield term


def in_order(term: BankTerm) -> tuple[str, str, int, int]:
    return term.src, term.sense, term.since_chapter, term.until_chapter


def joined(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values)))
