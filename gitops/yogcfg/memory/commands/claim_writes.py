"""State, revise and withdraw claims."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.options import WritesMemory
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import counted
from yogcfg.errors import RefusedError
from yogcfg.memory.claims import slips, stating
from yogcfg.memory.claims.chains import Chains
from yogcfg.memory.claims.derived import refuse_derived
from yogcfg.memory.claims.index import claim_files, term_id
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim, checked, claim_status
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Lifecycle, Review, Standing, Trust
from yogcfg.memory.claims.stating import Stated
from yogcfg.memory.opening import knowledge_of, staleness_in
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.records import timestamp
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context, operation
from yogcfg.write.guards import is_inside_agent
from yogcfg.write.writer import Writer

Texts = str | Sequence[str]
Sources = StrPath | Sequence[StrPath]


@dataclass(frozen=True, kw_only=True)
class ClaimWritten(WriteResult):
    """`id` is the new claim or, if nothing changed, the one that says so already."""

    id: str
    term: str
    subject: str
    predicate: str
    state: Lifecycle
    decision: Review | None
    supersedes: tuple[str, ...]  # what this call superseded
    stale: bool = False


@operation
def claim_add(
    context: Context,
    subject: str,
    predicate: str,
    value: str,
    *,
    quotes: Texts = (),
    sources: Sources = (),
    agent: str | None = None,
    confidence: float | None = None,
    kind: str | None = None,
    aliases: Texts = (),
    entity: bool = False,
    value_kind: str | None = None,
    origin: str = "mined",
    status: str = "auto",
    since: int = 0,
    until: int = 0,
    confined: bool = False,
    **_shared: Unpack[WritesMemory],
) -> ClaimWritten:
    """State a value. What is live already makes no commit, unless it cites a new source.

    `kind` and `aliases` describe the subject. `entity` or `value_kind` makes the value an entity.
    `confined` acts as an agent: it displaces no approved value, and no other project's claim.
    """
    author = _Author(context, quotes, sources, agent, confined)
    given = Claim(
        subject=subject,
        predicate=predicate,
        value=value,
        confidence=confidence,
        kind=kind,
        aliases=tuple(one_or_many(aliases)),
        value_entity=value if entity else None,
        value_kind=value_kind,
        origin=origin,
        status=claim_status(status),
        since=since,
        until=until,
    )

    def add(knowledge: Knowledge, warn: Callable[[str], None]) -> Stated:
        new = author.signed(given, knowledge, warn)
        stated = stating.state(
            _chains(knowledge, new), new, multi=knowledge.is_multi(new.predicate)
        )
        said = stated.claim
        more = {*new.quotes, *new.aliases, new.kind, new.value_entity, None}
        if more - {*said.quotes, *said.aliases, said.kind, said.value_entity, None}:
            how = suggest("claim revise", said.id[:12], "VALUE")
            warn(f"it is stated already, so its new details were not stored; to add them: {how}")
        return stated

    return author.write("claim-add", add, Writer(context))


@operation
def claim_revise(
    context: Context,
    id: str,
    value: str,
    *,
    quotes: Texts = (),
    sources: Sources = (),
    agent: str | None = None,
    confidence: float | None = None,
    kind: str | None = None,
    aliases: Texts = (),
    entity: bool = False,
    value_kind: str | None = None,
    origin: str = "mined",
    status: str = "auto",
    since: int | None = None,
    until: int | None = None,
    confined: bool = False,
    **_shared: Unpack[WritesMemory],
) -> ClaimWritten:
    """Supersede a claim with a new value. Its window, kinds and aliases carry over.

    So does its evidence, if that is not stale, the value is the same and no source is given.
    """
    author = _Author(context, quotes, sources, agent, confined)

    def revise(knowledge: Knowledge, warn: Callable[[str], None]) -> Stated:
        old = knowledge.index.find(id)
        given = Claim(
            subject=old.subject,
            predicate=old.predicate,
            value=value,
            confidence=confidence,
            kind=kind or old.kind,
            aliases=(*old.aliases, *one_or_many(aliases)),
            value_entity=value if entity or old.value_entity else None,
            value_kind=value_kind or old.value_kind,
            origin=origin,
            status=claim_status(status),
            since=old.since if since is None else since,
            until=old.until if until is None else until,
        )
        new = author.signed(given, knowledge, warn)
        if not new.sources and new.value == old.value and not knowledge.staleness.is_stale(old):
            new = checked(_with_evidence(new, old))
        chains = _chains(knowledge, old)
        if author.is_agent and (stale := stating.known_stale(chains, new)):
            return Stated(stale, False)
        if old.sources and not new.sources:
            warn(f"{old.id[:12]} had a source and this has none, so it will never be seen as stale")
        return stating.revise(chains, old, new, multi=knowledge.is_multi(old.predicate))

    return author.write("claim-revise", revise, Writer(context))


@operation
def claim_withdraw(
    context: Context,
    id: str,
    *,
    quotes: Texts = (),
    sources: Sources = (),
    agent: str | None = None,
    confined: bool = False,
    **_shared: Unpack[WritesMemory],
) -> ClaimWritten:
    """Take a claim back, with every live claim that says the same."""
    author = _Author(context, quotes, sources, agent, confined)

    def withdraw(knowledge: Knowledge, warn: Callable[[str], None]) -> Stated:
        old = knowledge.index.find(id)
        given = Claim(
            subject=old.subject, predicate=old.predicate, value="", since=old.since, until=old.until
        )
        withdrawal = author.signed(given, knowledge, warn, withdrawal=True)
        if author.is_agent:
            _refuse_approved(knowledge.stored(*_topic(old)), old)
        stated = stating.withdraw(_chains(knowledge, old), old, withdrawal)
        if stated.claim.value:
            warn(f"{old.id[:12]} was superseded already, and {stated.claim.id[:12]} is still live")
        return stated

    return author.write("claim-withdraw", withdraw, Writer(context))


@dataclass
class _Author:
    """Who makes a claim, where, and on what evidence."""

    context: Context
    quotes: Texts
    sources: Sources
    agent: str | None
    confined: bool

    def __post_init__(self) -> None:
        paths = one_or_many(self.sources)
        self._found = self.context.project if paths else None
        self._bindings = tuple(self._found.bind(paths).values()) if self._found else ()

    @property
    def is_agent(self) -> bool:
        return self.confined or is_inside_agent()

    def signed(
        self,
        given: Claim,
        knowledge: Knowledge,
        warn: Callable[[str], None],
        *,
        withdrawal: bool = False,
    ) -> Claim:
        claim = given.but(
            quotes=tuple(one_or_many(self.quotes)),
            sources=self._bindings,
            project=self._found and self._found.id,
            agent=self.agent,
            by_agent=self.is_agent or None,
            workspace=knowledge.workspace,
            time=timestamp(),
        )
        claim = knowledge.respelt(checked(claim, withdrawal=withdrawal))
        refuse_derived(claim, knowledge.is_derived)
        strays = slips.stray_quotes([claim], self._found) if self._found else []
        for warning in (*slips.twins(knowledge.index, [(claim.subject, claim.predicate)]), *strays):
            warn(warning)
        return claim

    def write(
        self,
        operation: str,
        decide: Callable[[Knowledge, Callable[[str], None]], Stated],
        writer: Writer,
    ) -> ClaimWritten:
        name = self.context.read(self.context.options.workspace)[0]
        found = self._found
        staleness = Staleness(lambda: found) if found else staleness_in(self.context.options)

        def plan(snapshot: Snapshot) -> tuple[Plan | None, tuple[Stated, Standing, list[str]]]:
            knowledge, warnings = knowledge_of(self.context, name, snapshot, staleness), list[str]()
            stated = decide(knowledge, warnings.append)
            claim, before = stated.claim, knowledge.stored(*_topic(stated.claim))
            if self.confined and stated.is_new:
                _refuse_foreign((c for c in before.ordered if c.id in claim.supersedes), staleness)
            after = before.including(claim)
            outcome = stated, after, [*warnings, *_cautions(after, claim)]
            return _plan(operation, claim) if stated.is_new else None, outcome

        written = writer.transact(name, plan)
        (claim, is_new), standing, warnings = written.value
        return ClaimWritten(
            **replace(written, warnings=(*written.warnings, *warnings)).fields(),
            id=claim.id,
            term=term_id(*_topic(claim), *claim.window),
            subject=claim.subject,
            predicate=claim.predicate,
            state=standing.state(claim),
            decision=standing.decision(claim),
            supersedes=claim.supersedes if is_new else (),
            stale=staleness.is_stale(claim),
        )


def _with_evidence(new: Claim, old: Claim) -> Claim:
    return new.but(
        quotes=tuple(dict.fromkeys((*old.quotes, *new.quotes))),
        sources=old.sources,
        project=old.project,
        confidence=old.confidence if new.confidence is None else new.confidence,
    )


def _refuse_approved(standing: Standing, claim: Claim) -> None:
    if standing.is_canon(claim) and standing.trust(claim) is not Trust.STALE:
        cause = f"{claim.subject} {claim.predicate} is approved, so an agent cannot withdraw it"
        hint = f"propose another value: {suggest('claim revise', claim.id[:12], 'VALUE')}"
        raise RefusedError("approved-claim", cause, hint)


def _refuse_foreign(replaced: Iterable[Claim], staleness: Staleness) -> None:
    for claim in replaced:
        if claim.sources and not ((here := staleness.project()) and here.id == claim.project):
            cause = f"the claim {claim.id[:12]} is bound to the files of another project"
            raise RefusedError("other-project", cause, "leave it to that project, or the operator")


def _plan(operation: str, claim: Claim) -> Plan:
    # A commit's message cannot be withheld when a source changes, so a bound value stays out of it.
    value = "" if claim.sources else claim.value
    reasons = [
        *(f"supersedes {id}" for id in claim.supersedes),
        *dict.fromkeys(f"from {binding.path}" for binding in claim.sources),
        *([f"stated by {claim.agent}"] if claim.agent else []),
    ]
    summary = f"{claim.subject} {claim.predicate} {value}".strip()
    trailers = {"Yogcfg-Claim": claim.id}
    return Plan(operation, summary, claim_files([claim]), reasons, trailers=trailers)


def _cautions(standing: Standing, claim: Claim) -> list[str]:
    """Why a claim that was just made will not be the answer."""
    decision = standing.decision(claim)
    if decision in (Review.DECLINED, Review.SET_ASIDE):
        return [f"the operator has {decision.replace('-', ' ')} this value, so it does not count"]
    if decision is Review.PENDING:
        return [f"the approved value stands until this one is reviewed: {suggest('bank review')}"]
    if claim.value and (standing.staleness.is_stale(claim) or claim.id in standing.stale_repeats):
        return [f"{claim.id[:12]} says so and is stale; state it again with a --source"]
    if standing.state(claim) is not Lifecycle.CONTRADICTED:
        return []
    rivals = [c for c in standing.counting if c.value != claim.value and c.overlaps(claim)]
    rivals = [rival for rival in rivals if not standing.staleness.is_stale(rival)]
    ids = ", ".join(rival.id[:12] for rival in rivals[:5]) + (", ..." if rivals[5:] else "")
    return [f"it contradicts {counted(len(rivals), 'live claim')}: {ids}"]


def _topic(claim: Claim) -> tuple[str, str]:
    return claim.subject, claim.predicate


def _chains(knowledge: Knowledge, like: Claim) -> Chains:
    standing = knowledge.stored(*_topic(like))
    return Chains(standing.ordered, knowledge.staleness, standing.protected)
