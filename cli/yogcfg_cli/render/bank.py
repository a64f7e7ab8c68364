"""The bank, as people read it."""

from collections.abc import Iterator
from typing import get_args

from yogcfg.base.suggestions import suggest
from yogcfg.base.text import counted
from yogcfg.memory.bank.terms import TermStatus
from yogcfg.memory.claims.views import window
from yogcfg.memory.commands.bank import BankListing, BankReview, ListedTerm, TermDecided
from yogcfg_cli.render.claims import detail_lines, short
from yogcfg_cli.terminal import Line, Styled, outcome

_STATUS_WIDTH = max(map(len, get_args(TermStatus)))


def bank_lines(listing: BankListing) -> Iterator[Line]:
    yield from map(_term_line, listing.terms) if listing.terms else ["no terms"]


def review_lines(review: BankReview) -> Iterator[Line]:
    for term in review.terms:
        yield _term_line(term)
        yield from detail_lines((*term.approved, *term.claims), "  ")
    if review.terms:
        waiting = counted(len(review.terms), "term awaits", "terms await")
        yield Styled(f"{waiting} a decision: {suggest('bank approve', 'TERM')}, or decline", "dim")
    else:
        yield "nothing awaits a decision"


def decided_lines(result: TermDecided) -> Iterator[Line]:
    if not result.decided:
        yield "there is no fresh, uncontested value to approve"
    for each in result.decided:
        value = "(withheld)" if each.value is None else each.value or "(no value)"
        aside = ", ".join(map(short, each.set_aside))
        yield [
            f"{each.verdict} {each.subject} {each.predicate}: {value}",
            f", and set aside {aside}" if aside else "",
            outcome(result.commit, result.changed) if each is result.decided[-1] else "",
        ]


def _term_line(term: ListedTerm) -> Line:
    signed = term.status == "approved"
    lack = "(contested)" if term.contested else "" if term.stale else "(no value)"
    return [
        Styled(term.id, "dim"),
        Styled(f"  {term.status:<{_STATUS_WIDTH}}", "green" if signed else ""),
        f"  {term.src} {term.sense}{window(term.since_chapter, term.until_chapter)}:",
        f" {term.dst}" if term.dst else Styled(f" {lack}".rstrip(), "yellow"),
        Styled(" (stale)" if term.stale else "", "yellow"),
        Styled(" (another value is pending)" if signed and term.awaits else "", "yellow"),
    ]
