"""What may be shown of a handoff now. Every output but `handoff export` is made from these views.

An item is withheld as soon as one of its sources has changed or vanished. Its view then keeps the
paths and the reason, and none of its text, so no renderer can leak it. A fact is also withheld
while the claims that say the same are stale.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from yogcfg.base.bindings import Freshness, Source
from yogcfg.base.project import Project, check_source
from yogcfg.errors import RefusedError
from yogcfg.memory.claims.record import Fact
from yogcfg.memory.claims.standing import Standing, Trust
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import (
    ContextUse,
    Excerpt,
    Intent,
    Item,
    Mark,
    Note,
    Provenance,
    Stored,
    ToolCalls,
)
from yogcfg.snapshot.tree import Snapshot

Claims = Callable[[str, str], Standing]  # those on a subject and predicate: `Knowledge.stored`


# How JSON spells the state of all of an item's sources together.
ItemStanding = Literal["fresh", "unbound", "unverified", "withheld"]


@dataclass(frozen=True)
class ServedItem:
    standing: ItemStanding
    sources: tuple[Source, ...]

    @property
    def is_withheld(self) -> bool:
        return self.standing == "withheld"

    @property
    def failed(self) -> list[Source]:
        return [source for source in self.sources if source.state.is_stale]


@dataclass(frozen=True)
class ServedNote(ServedItem):
    """`text` is null if the item is withheld. `branches` are those it was made on, if merged.

    `withdrawn` says that a later handoff took it back.
    """

    text: str | None
    branches: tuple[str, ...]
    withdrawn: bool


@dataclass(frozen=True)
class ServedFact(ServedItem):
    """What it says is null if it is withheld. `claim` is the live one that says the same.

    `trust` is how the claims judge its value, and is null if it never became a claim.
    """

    subject: str | None
    predicate: str | None
    value: str | None
    confidence: float | None
    claim: str | None
    trust: Trust | None

    @property
    def text(self) -> str:
        sureness = "" if self.confidence is None else f" (confidence {self.confidence:g})"
        return f"{self.subject} {self.predicate}: {self.value}{sureness}"


@dataclass(frozen=True)
class ServedRef(ServedItem):
    """`text` is null if the excerpt is withheld."""

    path: str
    text: str | None

    @property
    def place(self) -> str:
        return self.sources[0].place if self.sources else self.path


@dataclass(frozen=True)
class HandoffSummary:
    """`withheld` counts the stale items, and `unverified` those whose project is not at hand.

    `withheld_whole` is set in a list where strictness withholds the handoff. `task` is then null.
    `bound` counts the items that cite a file, and `branch` is the project's when it was made.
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
    bound: int
    branch: str | None


@dataclass(frozen=True)
class ServedLedger(HandoffSummary):
    """A verified handoff, with each item checked against its sources."""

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
    withdraws: int  # how many earlier notes


def serve(
    stored: Stored,
    project: Project | None,
    snapshot: Snapshot,
    *,
    strict: bool = False,
    claims: Claims | None = None,
) -> ServedLedger:
    """The view of a handoff from `project`. Without its own project, bound items are unverified."""
    id, handoff = stored
    if strict and (why := objection(stored, project, claims)):
        hint = (
            "--strict, or ledger.strict in the policy, shows a handoff only if none of it is stale"
        )
        raise RefusedError("ledger-withheld", f"the handoff {id[:12]} is withheld: {why}", hint)

    def notes(items: tuple[Note, ...]) -> tuple[ServedNote, ...]:
        return tuple(serve_note(note, stored, project, snapshot) for note in items)

    def ref(excerpt: Excerpt) -> ServedRef:
        item = _check(excerpt, handoff.project, project)
        path = item.sources[0].path if item.sources else excerpt.path
        return ServedRef(*_head(item), path, *_unless(item, excerpt.text))

    decisions, findings, steps = map(
        notes, (handoff.decisions, handoff.findings, handoff.next_steps)
    )
    facts = tuple(serve_fact(fact, handoff.project, project, claims) for fact in handoff.facts)
    refs = tuple(map(ref, handoff.refs))
    return ServedLedger(
        **vars(_summary(stored, [*decisions, *findings, *facts, *steps, *refs], whole=False)),
        config_commit=handoff.config_commit,
        tools_digest=handoff.tools_digest,
        decisions=decisions,
        findings=findings,
        facts=facts,
        next_steps=steps,
        refs=refs,
        tool_calls=handoff.tool_calls,
        snapshot=handoff.snapshot,
        evidence_keys=handoff.evidence_keys,
        workflow=handoff.workflow,
        overlays=handoff.overlays,
        intent=handoff.intent,
        context=handoff.context,
        dropped=handoff.dropped,
        merged_from=handoff.merged_from,
        imported_from=handoff.imported_from,
        withdraws=len(handoff.withdraws),
    )


def serve_note(
    note: Note, stored: Stored, project: Project | None, snapshot: Snapshot
) -> ServedNote:
    item = _check(note, stored.handoff.project, project)
    text, withdrawn = _unless(item, note.text)[0], lookup.is_withdrawn(snapshot, stored, note)
    return ServedNote(*_head(item), text, note.branches, withdrawn)


def caveat(item: ServedItem) -> str | None:
    """Why an item that is shown is not to be taken as true. Every surface marks it so."""
    if isinstance(item, ServedNote) and item.withdrawn:
        return "withdrawn"
    doubted = Trust.OVERRULED, Trust.CONTRADICTED, Trust.PENDING
    return str(item.trust) if isinstance(item, ServedFact) and item.trust in doubted else None


def serve_fact(
    fact: Fact,
    project_id: str,
    project: Project | None,
    claims: Claims | None = None,
    *,
    withhold: bool = False,
) -> ServedFact:
    """One fact's view. `withhold` is for a fact of a handoff that is withheld whole."""
    item, claim, trust = _check(fact, project_id, project), None, None
    said = fact.claim()
    standing = claims(said.subject, said.predicate) if claims else None
    if standing and any(each.repeats(said) for each in standing.ordered):
        trust = standing.trust(said)
        claim = next((each.id for each in standing.statements() if each.repeats(said)), None)
        if trust is Trust.STALE and not item.failed:
            failed = standing.staleness.failed(standing.support(said))
            item = ServedItem("withheld", (*item.sources, *failed))
    if withhold:
        item = ServedItem("withheld", item.sources)
    subject, predicate, value, confidence = _unless(
        item, fact.subject, fact.predicate, fact.value, fact.confidence
    )
    return ServedFact(*_head(item), subject, predicate, value, confidence, claim, trust)


def summarise(
    stored: Stored, project: Project | None, *, strict: bool = False, claims: Claims | None = None
) -> HandoffSummary:
    whole = bool(strict and objection(stored, project, claims))
    return _summary(stored, _items(stored, project, claims), whole=whole)


def _summary(stored: Stored, items: list[ServedItem], *, whole: bool) -> HandoffSummary:
    id, handoff = stored
    return HandoffSummary(
        id=id,
        project=handoff.project,
        workspace=handoff.workspace,
        created_at=handoff.created_at,
        agent=handoff.agent,
        client=handoff.client,
        mark=handoff.mark,
        task=None if whole else handoff.task,
        items=len(items),
        withheld=sum(item.is_withheld for item in items),
        unverified=sum(item.standing == "unverified" for item in items),
        withheld_whole=whole,
        bound=sum(bool(item.sources) for item in handoff.items()),
        branch=handoff.branch,
    )


def objection(stored: Stored, project: Project | None, claims: Claims | None = None) -> str | None:
    """Why strictness withholds the whole handoff, if it does."""
    handoff, items = stored.handoff, _items(stored, project, claims)
    if failed := {f"{source.place}: {source.state}" for item in items for source in item.failed}:
        return ", ".join(sorted(failed))
    if handoff.mark is Mark.UNCHECKED and (handoff.findings or handoff.facts):
        return "it is unchecked, and has findings or facts"
    return None


def is_stale(item: Item, project: Project) -> bool:
    """For an item of one of the project's own handoffs."""
    return bool(_check(item, project.id, project).failed)


def _items(stored: Stored, project: Project | None, claims: Claims | None) -> list[ServedItem]:
    return [
        serve_fact(item, stored.handoff.project, project, claims)
        if isinstance(item, Fact)
        else _check(item, stored.handoff.project, project)
        for item in stored.handoff.items()
    ]


def _check(item: Item, project_id: str, project: Project | None) -> ServedItem:
    checked = (check_source(source, project_id, project) for source in item.sources)
    sources = tuple(dict.fromkeys(checked))
    if any(source.state.is_stale for source in sources):
        return ServedItem("withheld", sources)
    if any(source.state is Freshness.UNVERIFIED for source in sources):
        return ServedItem("unverified", sources)
    return ServedItem("fresh" if sources else "unbound", sources)


def _head(item: ServedItem) -> tuple[ItemStanding, tuple[Source, ...]]:
    return item.standing, item.sources


def _unless(item: ServedItem, *said: Any) -> tuple[Any, ...]:
    """What an item says, unless it is withheld."""
    return (None,) * len(said) if item.is_withheld else said
