"""Turn another tool's rows into claims.

An import mirrors its file: a row supersedes what it names, and is not read as taking anything
back. Each claim keeps a key of the row that it came from, by which a second import passes over
that row, whatever has become of the claim since.
"""

import difflib
import graphlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from yogcfg.base.project import Project
from yogcfg.base.times import in_utc
from yogcfg.errors import located
from yogcfg.memory.claims.chains import Chains
from yogcfg.memory.claims.derived import refuse_derived
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim, checked, claim_status, plain
from yogcfg.memory.claims.rows import Row, as_text, misfit
from yogcfg.memory.claims.stating import outdated, stored_chains, superseding
from yogcfg.snapshot import layout
from yogcfg.snapshot.records import timestamp

_FIELDS = frozenset(
    {"subject", "predicate", "value", "id", "supersedes", "kind", "subject_kind", "polarity"}
    | {"quote", "quotes", "evidence", "source", "sources", "alias", "aliases", "time", "agent"}
    | {"value_entity", "value_kind", "confidence", "since", "until", "origin", "status"}
)
_MAX_FIELD_NAMES = 200
_ACTIONS = ("assert", "revise", "retract")


@dataclass(frozen=True, slots=True)
class Incoming:
    """A row, as a claim whose `supersedes` still holds the ids that the file gave."""

    row: Row
    claim: Claim
    claims_approval: bool


def read_claims(
    rows: Iterable[Row], project: Callable[[], Project], warn: Callable[[str], None]
) -> list[Incoming]:
    """Unknown fields are ignored, with a warning for each that may be a misspelling."""
    incoming, seen = [], set(_FIELDS)
    for row in rows:
        for name in sorted(row.fields.keys() - seen):
            seen.add(name)
            if len(seen) < _MAX_FIELD_NAMES and (near := _nearly(name)):
                said = f"the field {name} is ignored; did you mean {near}?"
                warn(located(said, row.path, row.line()))
        with row.blamed():
            signed = row.text("status") == "approved"
            place = Row({}, row.path, row.line)
            incoming.append(Incoming(place, _claim(row, signed, project), signed))
    return incoming


def new_claims(knowledge: Knowledge, incoming: list[Incoming]) -> Iterator[Claim]:
    """The claims for the rows that were not imported before."""
    groups: dict[tuple[str, str], list[Incoming]] = {}
    keys: dict[str, str | None] = {}
    for each in incoming:
        claim = each.claim
        if claim.foreign_id and keys.setdefault(claim.foreign_id, claim.import_key) != (
            claim.import_key
        ):
            with each.row.blamed():
                raise misfit(f"an earlier row has the id {claim.foreign_id} too")
        groups.setdefault((claim.subject, claim.predicate), []).append(each)
    for group in groups.values():
        stored = stored_chains(knowledge.index, group[0].claim, knowledge.staleness)
        yield from _Group(knowledge, stored).take(group)


class _Group:
    """The rows on one subject and predicate."""

    def __init__(self, knowledge: Knowledge, stored: Chains) -> None:
        self._knowledge = knowledge
        self._stored = stored
        self._by_key: dict[str | None, Claim] = {}
        self._by_name: dict[str, list[Claim]] = {}
        self._live: dict[str, Claim] = {}
        for claim in stored.by_id.values():
            self._by_key[claim.import_key], self._by_name[claim.id] = claim, [claim]
            if stored.is_live(claim):
                self._live[claim.id] = claim
            if claim.foreign_id:
                self._by_name.setdefault(claim.foreign_id, []).append(claim)

    def take(self, group: list[Incoming]) -> Iterator[Claim]:
        for each in _superseded_first(group):
            claim = self._by_key.get(each.claim.import_key)
            if claim is None:
                with each.row.blamed():
                    refuse_derived(each.claim, self._knowledge.is_derived)
                    claim = self._superseding(each.claim)
                for id in claim.supersedes:
                    self._live.pop(id, None)
                self._by_key[claim.import_key] = self._live[claim.id] = claim
                yield claim
            if claim.foreign_id:
                self._by_name[claim.foreign_id] = [claim]

    def _superseding(self, claim: Claim) -> Claim:
        multi = self._knowledge.is_multi(claim.predicate)
        named = []
        for name in claim.supersedes:
            if name not in self._by_name:
                topic = f"{claim.subject} {claim.predicate}"
                raise misfit(f"it supersedes {name[:100]}, which is no claim on {topic}")
            named += self._by_name[name]
        if claim.value or claim.supersedes:
            return superseding(claim, named, outdated(self._stored, claim, multi=multi))
        if multi:
            raise misfit(
                f"{claim.predicate} holds several values, so a retraction needs supersedes"
            )
        live = self._live.values()
        return superseding(claim, (old for old in live if old.value and old.window == claim.window))


def _nearly(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name[:50].lower(), _FIELDS, 1, 0.8)), None)


def _superseded_first(group: list[Incoming]) -> list[Incoming]:
    """The file's order, unless a row supersedes one that comes after it."""
    if not any(each.claim.supersedes for each in group):
        return group
    places = {each.claim.foreign_id: n for n, each in reversed(list(enumerate(group)))}
    needs = {
        n: [places[name] for name in each.claim.supersedes if name in places]
        for n, each in enumerate(group)
    }
    if all(earlier < n for n, places in needs.items() for earlier in places):
        return group
    try:
        return [group[n] for n in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as error:
        with group[min(error.args[1])].row.blamed():
            raise misfit("it supersedes itself, directly or through other rows") from None


def _claim(row: Row, signed: bool, project: Callable[[], Project]) -> Claim:
    kind, polarity = row.text("kind"), row.text("polarity") or "positive"
    if polarity not in ("positive", "negative"):
        raise misfit(f"polarity is positive or negative, and not {polarity[:50]}")
    withdrawal = kind == "retract" or polarity == "negative"
    supersedes = tuple(map(plain, row.texts("supersedes")))
    if not supersedes and (kind == "revise" or (withdrawal and row.text("value"))):
        raise misfit("it revises or retracts a value, and supersedes does not say which claim")
    paths = row.texts("sources", "source")
    entity = row.fields.get("value_entity")
    if isinstance(entity, bool) or entity in ("true", "false"):
        entity = row.text("value") if entity in (True, "true") else None
    given = Claim(
        subject=row.required("subject"),
        predicate=row.required("predicate"),
        value="" if withdrawal else row.required("value"),
        since=row.whole("since") or 0,
        until=row.whole("until") or 0,
        supersedes=supersedes,
        kind=row.text("subject_kind") or (None if kind in _ACTIONS else kind),
        aliases=tuple(row.texts("aliases", "alias")),
        value_entity=as_text(entity, "value_entity"),
        value_kind=row.text("value_kind"),
        quotes=(*row.texts("quotes", "quote"), *_quotes(row)),
        sources=tuple(project().bind(paths).values()) if paths else (),
        project=project().id if paths else None,
        agent=row.text("agent"),
        confidence=_confidence(row),
        status="draft" if signed else claim_status(row.text("status") or "auto"),
        origin=row.text("origin") or "seed",
        time=_time(row),
        foreign_id=row.text("id"),
    )
    claim = checked(given, withdrawal=withdrawal)
    return claim.but(import_key=_key(claim))


def _key(claim: Claim) -> str:
    """A row is known by what it says and its id or, without one, its time and its evidence."""
    says = (claim.subject, claim.predicate, claim.value, str(claim.since), str(claim.until))
    if claim.foreign_id:
        return layout.key(*says, claim.foreign_id)[:32]
    paths = (f"{b.path}:{b.start}-{b.end}" if b.start else b.path for b in claim.sources)
    parts = (layout.key(*each) for each in (claim.supersedes, claim.quotes, paths))
    return layout.key(*says, claim.time or "", *parts)[:32]


def _quotes(row: Row) -> Iterator[str]:
    for item in row.items("evidence"):
        yield as_text(item.get("quote") if isinstance(item, dict) else item, "quote") or ""


def _confidence(row: Row) -> float | None:
    text = row.text("confidence")
    try:
        return float(text) if text else None
    except ValueError:
        raise misfit(f"confidence is a number from 0 to 1, and not {str(text)[:50]}") from None


def _time(row: Row) -> str | None:
    text = (row.text("time") or "").strip()
    if not text:
        return None
    try:
        return timestamp(in_utc(datetime.fromisoformat(text)))
    except (ValueError, OverflowError):
        hint = "write it as 2025-01-31 or 2025-01-31T09:00:00Z"
        raise misfit(f"the time {text[:50]} is not an ISO 8601 time", hint) from None
