"""Claims, as people read them."""

from collections.abc import Iterable, Iterator, Sequence

from yogcfg.base.bindings import Freshness
from yogcfg.base.text import counted
from yogcfg.memory.claims.standing import Lifecycle, Review
from yogcfg.memory.claims.views import CitedClaim, ClaimDetail, window
from yogcfg.memory.commands.claim_import import ClaimsImported
from yogcfg.memory.commands.claim_reads import ClaimListing, ShownClaim, Timeline
from yogcfg.memory.commands.claim_writes import ClaimWritten
from yogcfg.snapshot.layout import DEFAULT
from yogcfg_cli.terminal import Line, Styled, outcome

_COLOURS = {Lifecycle.CURRENT: "green", Lifecycle.CONTRADICTED: "red", "stale": "yellow"}
_STATE_WIDTH = max(map(len, Lifecycle))


def short(id: str) -> str:
    return id[:12]


def value_of(claim: CitedClaim) -> str | Styled:
    if claim.value is None:
        return Styled("(withheld)", "yellow")
    return claim.value or Styled("(withdrawn)", "dim")


def claim_line(claim: CitedClaim, indent: str = "", label: Styled | None = None) -> Line:
    """The id, the state or else `label`, and what the claim says."""
    state = Styled(f"{claim.label:<{_STATE_WIDTH}}", _COLOURS.get(claim.label, "dim"))
    return [
        indent,
        Styled(short(claim.commit or claim.id), "dim"),
        "  ",
        label or state,
        f"  {claim.subject} {claim.predicate}{window(claim.since, claim.until)}: ",
        value_of(claim),
        Styled(_notes(claim), "dim"),
    ]


def quote_lines(quotes: Iterable[str | None], indent: str) -> Iterator[Line]:
    for quote in filter(None, quotes):
        yield from (f"{indent}> {line}" for line in quote.split("\n"))


def detail_lines(claims: Sequence[ClaimDetail], indent: str = "") -> Iterator[Line]:
    for claim in claims:
        yield claim_line(claim, indent)
        yield from quote_lines(claim.quotes, indent + "    ")


def listing_lines(listing: ClaimListing) -> Iterator[Line]:
    yield from map(claim_line, listing.claims) if listing.claims else ["no claims"]


def shown_lines(shown: ShownClaim) -> Iterator[Line]:
    claim = shown.claim
    yield from detail_lines([claim])
    fields = {
        "id": claim.id,
        "term": claim.term,
        "time": claim.time,
        "kind": claim.kind,
        "aliases": ", ".join(claim.aliases),
        "confidence": claim.confidence,
        "status": claim.status,
        "origin": claim.origin,
        "imported as": claim.foreign_id,
        "supersedes": ", ".join(map(short, claim.supersedes)),
        "superseded by": ", ".join(map(short, shown.superseded_by)),
    }
    yield from (f"  {name}: {value}" for name, value in fields.items() if value not in (None, ""))


def timeline_lines(timeline: Timeline) -> Iterator[Line]:
    if not timeline.claims:
        yield f"nothing was ever stated of {timeline.subject} {timeline.predicate}"
    by_id = {claim.id: claim for claim in timeline.claims}
    for claim, following in zip(timeline.claims, (*timeline.claims[1:], None), strict=False):
        earlier = (by_id[id] for id in claim.supersedes if id in by_id)
        gone = [*dict.fromkeys(value_of(old) for old in earlier if old.value != "")]
        came = [] if claim.value == "" else [value_of(claim)]
        change: list[str | Styled] = []
        for sign, colour, values in (("-", "red", gone), ("+", "green", came)):
            change += (piece for v in values for piece in (Styled(f" {sign} ", colour), v))
        when = claim.time[:16].replace("T", " ") if claim.time else "(no time)"
        yield [
            Styled(f"{when:<16}  {short(claim.commit or claim.id)} ", "dim"),
            *(change or [" ", value_of(claim)]),
            window(claim.since, claim.until),
            Styled(_notes(claim, *([claim.label] if came else [])), "dim"),
        ]
        # One commit may grant several tools, and its reason is given once.
        if not (claim.commit and following and following.commit == claim.commit):
            yield from quote_lines(claim.quotes, "    ")


def written_lines(written: ClaimWritten) -> Iterator[Line]:
    replaced = ", ".join(map(short, written.supersedes))
    own = "stale" if written.stale else written.state
    state = own if written.decision in (None, Review.APPROVED) else written.decision
    yield [
        f"{short(written.id)}  {written.subject} {written.predicate}: {state}",
        f", supersedes {replaced}" if replaced else "",
        outcome(written.commit, written.changed),
    ]


def imported_lines(imported: ClaimsImported) -> Iterator[Line]:
    known = f", and {imported.known:,} known already" if imported.known else ""
    added = counted(imported.added, "new claim")
    yield [f"{imported.workspace}: {added}{known}", outcome(imported.commit, imported.changed)]


def _notes(claim: CitedClaim, *first: str) -> str:
    sources = (
        source.place if source.state is Freshness.FRESH else f"{source.place}: {source.state}"
        for source in claim.sources
    )
    notes = [
        *first,
        claim.decision != claim.label and claim.decision,
        claim.agent and f"by {claim.agent}",
        claim.workspace not in (None, DEFAULT) and f"in {claim.workspace}",
        *sources,
    ]
    text = ", ".join(str(note) for note in notes if note)
    return f"  ({text})" if text else ""
