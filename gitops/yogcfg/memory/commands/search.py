"""Find claims and handoffs by their words, and fetch one by its id.

Words are matched against the served views, and never against the records. So withheld text is not
shown, and cannot be guessed from what is found either.
"""

import enum
import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Unpack

from yogcfg.base.options import ReadsMemory
from yogcfg.base.project import Project
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Lifecycle, Review
from yogcfg.memory.claims.views import ClaimDetail, detailed, in_context, searchable_lines
from yogcfg.memory.claims.words import MAX_QUERY, search_stems, stems_found
from yogcfg.memory.commands.claim_reads import claim_show
from yogcfg.memory.commands.handoff_reads import handoff_show
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.repeats import BoundNotes
from yogcfg.memory.handoffs.views import ServedFact, ServedLedger, ServedNote, caveat, serve
from yogcfg.memory.opening import is_strict, knowledge_of
from yogcfg.workspace.context import Context, operation

DEFAULT_LIMIT = 20
_EXCERPT = 300


class RecordKind(enum.StrEnum):
    CLAIM = "claim"
    LEDGER = "ledger"


@dataclass(frozen=True)
class Hit:
    """`text` is an excerpt of the line that matches best. `state` is null for a handoff.

    `stale` says that the claim's value, or some of the handoff, is withheld. `label` is how a claim
    stands, in one word. A handoff's line that no longer holds starts with why, in brackets.
    """

    id: str
    kind: RecordKind
    title: str
    text: str
    time: str | None
    state: Lifecycle | None
    stale: bool
    label: str


@dataclass(frozen=True)
class SearchResults:
    """`total` counts all that match. `errors` are the records that could not be searched."""

    workspace: str
    results: tuple[Hit, ...]
    total: int
    errors: tuple[Failure, ...]


@dataclass(frozen=True)
class Fetched:
    """One of `claim` and `ledger` is null."""

    id: str
    kind: RecordKind
    claim: ClaimDetail | None
    superseded_by: tuple[str, ...]
    ledger: ServedLedger | None


class _Searchable(NamedTuple):
    view: ClaimDetail | ServedLedger
    title: str
    lines: Mapping[str, str | None]  # each with its caveat


@operation
def search(
    context: Context, query: str, *, limit: int = DEFAULT_LIMIT, **_shared: Unpack[ReadsMemory]
) -> SearchResults:
    """The stored claims and the project's handoffs that have the most of the query's words.

    Among equals, what is superseded comes last, and the newest first.
    """
    wanted = _stems(query)
    if limit < 1:
        raise InvalidInputError("usage", "the limit must be at least 1")
    name, snapshot = context.read()
    here = context.project
    knowledge = knowledge_of(context, name, snapshot, Staleness(lambda: here))
    strict = is_strict(context, name, snapshot)
    ranked, errors = [], []
    for records in (_claims(knowledge), _handoffs(knowledge, here, strict)):
        for record in records:
            if isinstance(record, YogcfgError):
                errors.append(Failure.of(record.within(name)))
            elif score := len(stems_found(wanted, "\n".join(record.lines))):
                hit = _hit(record, wanted)
                is_current = _holds(record, wanted)
                ranked.append(((score, is_current, hit.time or "", hit.id), hit))
    best = tuple(hit for _, hit in heapq.nlargest(limit, ranked, key=lambda pair: pair[0]))
    return SearchResults(name, best, len(ranked), tuple(errors))


@operation
def fetch(context: Context, id: str, **_shared: Unpack[ReadsMemory]) -> Fetched:
    """The claim, or the project's handoff, that has this id or the one id that starts so."""
    found = []
    for kind in RecordKind:
        try:
            if kind is RecordKind.CLAIM:
                shown = claim_show(context, id)
                found.append(Fetched(shown.claim.id, kind, shown.claim, shown.superseded_by, None))
            else:
                handoff = handoff_show(context, id.strip())
                found.append(Fetched(handoff.id, kind, None, (), handoff))
        except NotFoundError as error:
            if error.code != f"unknown-{kind}":
                raise
    if len(found) > 1:
        cause = f"{id} starts the ids of both a claim and a handoff"
        raise InvalidInputError("ambiguous-id", cause, "give more of the id")
    if not found:
        cause = f"no claim, and no handoff of this project, has the id {id[:80]}"
        raise NotFoundError("unknown-record", cause, f"{suggest('search', 'WORDS')} gives the ids")
    return found[0]


def _claims(knowledge: Knowledge) -> Iterator[_Searchable | YogcfgError]:
    for folder in knowledge.index.folders():
        try:
            for entry in in_context(knowledge.grouped(knowledge.index.claims_in(folder))):
                claim = detailed(entry, knowledge.staleness)
                title = f"{claim.subject} {claim.predicate}"
                yield _Searchable(claim, title, dict.fromkeys(searchable_lines(claim)))
        except YogcfgError as error:
            yield error


def _handoffs(
    knowledge: Knowledge, project: Project, strict: bool
) -> Iterator[_Searchable | YogcfgError]:
    bound = BoundNotes.recent(knowledge.index.snapshot, project)
    for stored in lookup.all_handoffs(knowledge.index.snapshot, project.id):
        if isinstance(stored, YogcfgError):
            yield stored
            continue
        try:
            handoff = serve(
                bound.judged(stored),
                project,
                knowledge.index.snapshot,
                strict=strict,
                claims=knowledge.stored,
            )
        except YogcfgError:
            continue  # it is withheld whole, or rests on a damaged claim, which is reported
        notes = (*handoff.decisions, *handoff.findings, *handoff.next_steps)
        said: list[ServedNote | ServedFact] = [*notes, *handoff.facts]
        items = {item.text: caveat(item) for item in said if not item.is_withheld}
        refs = [f"{ref.path}: {ref.text}" if ref.text else ref.path for ref in handoff.refs]
        lines = {
            line: items.get(line) for line in (handoff.task, *items, *refs, handoff.agent) if line
        }
        yield _Searchable(handoff, handoff.task or "", lines)


def _hit(record: _Searchable, wanted: set[str]) -> Hit:
    view, title = record.view, _excerpt(record.title, set())
    line = _best_line(record, wanted)
    text = (f"[{doubt}] " if (doubt := record.lines[line]) else "") + _excerpt(line, wanted)
    if isinstance(view, ClaimDetail):
        standing = view.state, view.stale, view.label
        return Hit(view.id, RecordKind.CLAIM, title, text, view.time, *standing)
    stale = view.withheld > 0
    return Hit(view.id, RecordKind.LEDGER, title, text, view.created_at, None, stale, "handoff")


def _best_line(record: _Searchable, wanted: set[str]) -> str:
    return max(record.lines, key=lambda line: len(stems_found(wanted, line)))


def _holds(record: _Searchable, wanted: set[str]) -> bool:
    if isinstance(record.view, ClaimDetail):
        is_live = record.view.state is not Lifecycle.HISTORICAL
        return is_live and record.view.decision in (None, Review.APPROVED)
    return record.lines[_best_line(record, wanted)] is None


def _stems(query: str) -> set[str]:
    if len(query) > MAX_QUERY:
        cause = f"the query has {len(query):,} characters, and the limit is {MAX_QUERY:,}"
        raise InvalidInputError("too-large", cause)
    if not (stems := search_stems(query)):
        raise InvalidInputError("usage", "the query has no word to look for")
    return stems


def _excerpt(line: str, wanted: set[str]) -> str:
    if len(line) <= _EXCERPT:
        return line
    first = min((line.casefold().find(each) for each in stems_found(wanted, line)), default=0)
    start = min(max(first - _EXCERPT // 3, 0), len(line) - _EXCERPT)
    end = start + _EXCERPT
    return ("..." if start else "") + line[start:end] + ("..." if end < len(line) else "")
