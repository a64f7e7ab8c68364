"""What may be shown of a ledger now. Every output but `handoff export` is made from these views.

An item is withheld as soon as one of its sources has changed or vanished. Its view then keeps the
paths and the reason, and none of its text, so no renderer can leak it.
"""

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from yogcfg.base.project import Freshness, Project, freshness
from yogcfg.errors import RefusedError
from yogcfg.ledger.record import (
    CAPS,
    ContextUse,
    Excerpt,
    Intent,
    Item,
    LedgerFact,
    Mark,
    Note,
    Provenance,
    Stored,
    ToolCalls,
)

_FAILED = (Freshness.CHANGED, Freshness.MISSING)


class ItemStanding(enum.StrEnum):
    """How far an item can be trusted."""

    FRESH = "fresh"
    UNBOUND = "unbound"
    UNVERIFIED = "unverified"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class CheckedSource:
    """One of an item's sources, as it stands now."""

    path: str
    status: Freshness


@dataclass(frozen=True)
class ServedItem:
    standing: ItemStanding
    sources: tuple[CheckedSource, ...]

    @property
    def failed(self) -> list[CheckedSource]:
        return [source for source in self.sources if source.status in _FAILED]


@dataclass(frozen=True)
class ServedNote(ServedItem):
    """`text` is null if the item is withheld."""

    text: str | None


@dataclass(frozen=True)
class ServedFact(ServedItem):
    """All but the standing and the sources is null if the fact is withheld."""

    subject: str | None
    predicate: str | None
    value: str | None
    confidence: float | None

    @property
    def text(self) -> str:
        sureness = "" if self.confidence is None else f" (confidence {self.confidence:g})"
        return f"{self.subject} {self.predicate}: {self.value}{sureness}"


@dataclass(frozen=True)
class ServedRef(ServedItem):
    """`text` is null if the excerpt is withheld."""

    path: str
    text: str | None


@dataclass(frozen=True)
class LedgerSummary:
    """`withheld` counts the stale items, and `unverified` those whose project is not at hand.

    `withheld_whole` is set in a list where strictness withholds the ledger. `task` is then null.
    """

    id: str
    project: str
    workspace: str | None
    created_at: str
    agent: str | None
    client: str | None
    mark: Mark
    task: str | None
    items: int
    withheld: int
    unverified: int
    withheld_whole: bool


@dataclass(frozen=True)
class ServedLedger(LedgerSummary):
    """A verified ledger, with each item checked against its sources."""

    config_commit: str | None
    tools_digest: str | None
    decisions: tuple[ServedNote, ...]
    findings: tuple[ServedNote, ...]
    facts: tuple[ServedFact, ...]
    next_steps: tuple[ServedNote, ...]
    refs: tuple[ServedRef, ...]
    tool_calls: ToolCalls
    snapshot: Any
    evidence_keys: tuple[str, ...]
    workflow: Any
    overlays: tuple[Any, ...]
    intent: Intent | None
    context: ContextUse | None
    dropped: dict[str, int]
    merged_from: tuple[str, ...]
    imported_from: Provenance | None

    def stale(self) -> Iterator[tuple[str, CheckedSource]]:
        """Each failed source of each withheld item, with the name of the item's list."""
        for name in CAPS:
            for item in getattr(self, name):
                yield from ((name, source) for source in item.failed)


def serve(stored: Stored, project: Project | None, *, strict: bool = False) -> ServedLedger:
    """The view of a ledger from `project`. Without its own project, bound items are unverified."""
    id, ledger = stored
    if strict and (why := objection(stored, project)):
        hint = (
            "--strict, or ledger.strict in the policy, serves only a ledger that checks out whole"
        )
        raise RefusedError("ledger-withheld", f"the ledger {id[:12]} is withheld: {why}", hint)

    def notes(items: tuple[Note, ...]) -> tuple[ServedNote, ...]:
        checked = ((note, _check(note, ledger.project, project)) for note in items)
        return tuple(ServedNote(*_head(item), *_unless(item, note.text)) for note, item in checked)

    def ref(excerpt: Excerpt) -> ServedRef:
        item = _check(excerpt, ledger.project, project)
        return ServedRef(*_head(item), excerpt.path, *_unless(item, excerpt.text))

    return ServedLedger(
        **vars(summarise(stored, project)),
        config_commit=ledger.config_commit,
        tools_digest=ledger.tools_digest,
        decisions=notes(ledger.decisions),
        findings=notes(ledger.findings),
        facts=tuple(serve_fact(fact, ledger.project, project) for fact in ledger.facts),
        next_steps=notes(ledger.next_steps),
        refs=tuple(map(ref, ledger.refs)),
        tool_calls=ledger.tool_calls,
        snapshot=ledger.snapshot,
        evidence_keys=ledger.evidence_keys,
        workflow=ledger.workflow,
        overlays=ledger.overlays,
        intent=ledger.intent,
        context=ledger.context,
        dropped=ledger.dropped,
        merged_from=ledger.merged_from,
        imported_from=ledger.imported_from,
    )


def serve_fact(
    fact: LedgerFact, project_id: str, project: Project | None, *, withhold: bool = False
) -> ServedFact:
    """One fact's view. `withhold` is for a fact of a ledger that is withheld whole."""
    item = _check(fact, project_id, project)
    if withhold:
        item = ServedItem(ItemStanding.WITHHELD, item.sources)
    said = _unless(item, fact.subject, fact.predicate, fact.value, fact.confidence)
    return ServedFact(*_head(item), *said)


def summarise(stored: Stored, project: Project | None, *, strict: bool = False) -> LedgerSummary:
    id, ledger = stored
    items = [_check(item, ledger.project, project) for item in ledger.items()]
    whole = bool(strict and objection(stored, project))
    return LedgerSummary(
        id,
        ledger.project,
        ledger.workspace,
        ledger.created_at,
        ledger.agent,
        ledger.client,
        ledger.mark,
        None if whole else ledger.task,
        len(items),
        sum(item.standing is ItemStanding.WITHHELD for item in items),
        sum(item.standing is ItemStanding.UNVERIFIED for item in items),
        whole,
    )


def _check(item: Item, project_id: str, project: Project | None) -> ServedItem:
    checked = (CheckedSource(s.path, freshness(s, project_id, project)) for s in item.sources)
    sources = tuple(dict.fromkeys(checked))
    statuses = {source.status for source in sources}
    if statuses.intersection(_FAILED):
        return ServedItem(ItemStanding.WITHHELD, sources)
    if Freshness.UNVERIFIED in statuses:
        return ServedItem(ItemStanding.UNVERIFIED, sources)
    return ServedItem(ItemStanding.FRESH if sources else ItemStanding.UNBOUND, sources)


def _head(item: ServedItem) -> tuple[ItemStanding, tuple[CheckedSource, ...]]:
    return item.standing, item.sources


def _unless(item: ServedItem, *said: Any) -> tuple[Any, ...]:
    """What an item says, unless it is withheld."""
    return (None,) * len(said) if item.standing is ItemStanding.WITHHELD else said


def objection(stored: Stored, project: Project | None) -> str | None:
    """Why strictness withholds the whole ledger, if it does."""
    ledger = stored.ledger
    items = (_check(item, ledger.project, project) for item in ledger.items())
    failed = {f"{source.path}: {source.status}" for item in items for source in item.failed}
    if failed:
        return ", ".join(sorted(failed))
    if ledger.mark is Mark.UNCHECKED and (ledger.findings or ledger.facts):
        return "it is unchecked, and has findings or facts"
    return None
