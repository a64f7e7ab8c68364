"""Decide a question: the subject, then the relation, then the predicate.

`ask` and `explain` run these same steps, so an explanation is never that of another answer.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from yogcfg.base.text import counted
from yogcfg.memory.claims.answers import (
    Abstention,
    Answer,
    AnswerStatus,
    Asks,
    ExplainedStep,
    Question,
    WeighedClaim,
    Weight,
)
from yogcfg.memory.claims.blast import spread
from yogcfg.memory.claims.index import Name, Use
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.standing import Review, Trust
from yogcfg.memory.claims.views import ClaimInContext, cited, detailed, evidence_for, in_context
from yogcfg.memory.claims.words import stem


class _Finding(NamedTuple):
    """What one subject's claims say of one predicate."""

    claims: list[
        ClaimInContext
    ]  # those in favour of its values, or else the grounds for abstaining
    reason: Abstention | None = None
    detail: str = ""
    stale: Sequence[ClaimInContext] = ()  # rivals whose sources changed, and so have no say


class Inquiry:
    """One question's way to its answer. With `approved`, only what is signed is used or cited."""

    def __init__(self, knowledge: Knowledge, question: Question, *, approved: bool = False) -> None:
        self._knowledge = knowledge
        self._staleness = knowledge.staleness
        self._question = question
        self._approved = approved
        self._steps: list[tuple[str, list[ClaimInContext]]] = []
        self._cited: list[ClaimInContext] = []
        self._history: list[ClaimInContext] = []

    def answer(self) -> Answer:
        subject, predicate = self._question.subject or "", self._question.predicate or ""
        via = self._question.via
        entities = self._entities(subject)
        if not entities:
            return self.abstain(Abstention.OUT_OF_SCOPE, f"{subject} is no known entity")
        if self._question.asks is not Asks.VALUE:
            return self._affected(subject, entities)

        hop: list[ClaimInContext] = []
        if via:
            hop, reason, detail, _ = self._find(subject, entities, via, single=True)
            if reason:
                return self.abstain(reason, detail)
            if not self._shown(hop):
                return self._conclude([], stale=True)
            subject = hop[0].claim.target
            entities = self._entities(subject)
            if not entities:
                return self.abstain(Abstention.UNCONNECTED, f"{subject} is no known entity")

        support, reason, detail, _ = self._find(subject, entities, predicate, single=False)
        if reason:
            unconnected = via and reason is Abstention.NEVER_STATED
            return self.abstain(Abstention.UNCONNECTED if unconnected else reason, detail)
        stale = self._all_stale(hop) or self._all_stale(support)
        return self._conclude([claim.value for claim in self._shown(support)], stale=stale)

    def abstain(self, reason: Abstention, detail: str) -> Answer:
        self._steps.append((f"abstain: {detail}", []))
        return self._result(AnswerStatus.ABSTAINED, reason=reason, detail=detail)

    def steps(self) -> tuple[ExplainedStep, ...]:
        return tuple(
            ExplainedStep(
                finding,
                tuple(WeighedClaim(self._weight(h), detailed(h, self._staleness)) for h in weighed),
            )
            for finding, weighed in self._steps
        )

    def _entities(self, name: str) -> list[str]:
        entities = self._knowledge.entities(name, self._is_signed if self._approved else None)
        if entities:
            meaning = "is an entity" if entities == [name] else f"means {' and '.join(entities)}"
            self._steps.append((f"{name} {meaning}", []))
        return entities

    def _is_signed(self, name: Name) -> bool:
        """An alias could lead a question to another subject's canon, so it too needs approval."""
        return name.use is not Use.ALIAS or any(
            name.name in claim.aliases and claim.id in approval.claims
            for standing in self._knowledge.about(name.entity)
            for approval in standing.approvals
            for claim in standing.ordered
        )

    def _find(self, name: str, entities: list[str], predicate: str, *, single: bool) -> _Finding:
        standings = [each for entity in entities for each in self._knowledge.on(entity, predicate)]
        weighed = in_context(standings)
        in_window = [entry for entry in weighed if entry.claim.holds_at(self._question.at)]
        finding = self._judge(f"{name} {predicate}", weighed, in_window, single)
        counting = sum(entry.standing.counts(entry.claim) for entry in in_window)
        found = f"{counted(len(weighed), 'claim')}, of which {counting:,} live with a value"
        self._steps.append((f"{name} {predicate} has {found}", weighed))

        self._cited += filter(self._may_cite, (*finding.claims, *finding.stale))
        replaced = (entry for entry in weighed if not entry.standing.is_live(entry.claim))
        self._history += filter(self._may_cite, replaced)
        return finding

    def _judge(
        self,
        topic: str,
        weighed: list[ClaimInContext],
        in_window: list[ClaimInContext],
        single: bool,
    ) -> _Finding:
        if not in_window:
            at = self._question.at
            window = "" if not weighed else " without an end" if at is None else f" at {at}"
            return _Finding([], Abstention.NEVER_STATED, f"nothing states {topic}{window}")
        counting = [each for each in in_window if each.standing.counts(each.claim)]
        if not counting:
            detail = f"every value of {topic} was withdrawn, replaced or decided against"
            return _Finding(in_window, Abstention.RETRACTED, detail)

        multi = all(each.standing.multi for each in counting)
        signed = [each for each in counting if self._may_cite(each)]
        if self._approved and multi:
            counting = signed
        stale = [each for each in counting if each.standing.trust(each.claim) is Trust.STALE]
        sound = [each for each in counting if each.standing.trust(each.claim) is not Trust.STALE]
        values = {each.claim.target if single else each.claim.value for each in sound}
        if signed and len(values) > 1 and (single or not multi):
            detail = f"{topic} has {len(values):,} live values"
            return _Finding(counting, Abstention.CONTRADICTED, detail)
        counting, stale = (sound, stale) if sound and (single or not multi) else (counting, [])
        if self._approved:
            counting = [each for each in counting if each.standing.is_canon(each.claim)]
        if not counting:
            return _Finding([], Abstention.UNAPPROVED, f"{topic} is not approved")
        return _Finding(counting, stale=stale)

    def _affected(self, subject: str, entities: list[str]) -> Answer:
        direct, kind = self._question.asks is Asks.DEPENDENTS, self._question.kind
        reach = spread(
            self._knowledge,
            entities,
            depth=1 if direct else None,
            at=self._question.at,
            approved=self._approved,
        )
        names = [
            name
            for name in reach.paths
            if kind is None or stem(kind) in map(stem, self._knowledge.kinds(name))
        ]
        on_the_way = {step for name in names for step in reach.paths[name][1:]}
        edges = [edge for name in reach.paths if name in on_the_way for edge in reach.edges[name]]
        self._cited += [*edges, *reach.withheld]
        found = f"{counted(len(reach.paths), 'entity', 'entities')} by live depends_on claims"
        self._steps.append((f"{subject} is reached from {found}", self._cited))
        if not self._cited:
            which = f"nothing of the kind {kind}" if kind else "nothing"
            return self.abstain(Abstention.NEVER_STATED, f"{which} is said to depend on {subject}")
        return self._conclude(names, stale=not names or self._all_stale(edges))

    def _conclude(self, found: list[str], *, stale: bool) -> Answer:
        values = tuple(sorted(set(found)))
        answer = ", ".join(values) or None
        if stale:
            detail = "every supporting claim has a source that changed"
            self._steps.append((f"stale: {detail}", []))
            return self._result(AnswerStatus.STALE, answer=answer, values=values, detail=detail)
        self._steps.append((f"answer: {answer}", []))
        unseen = any(standing.trust(claim) is Trust.UNVERIFIED for claim, standing in self._cited)
        return self._result(AnswerStatus.ANSWERED, answer=answer, values=values, unverified=unseen)

    def _result(self, status: AnswerStatus, **outcome: Any) -> Answer:
        claims = [entry.claim for entry in self._cited]
        evidence, total = evidence_for(claims, self._staleness)
        return Answer(
            workspace=self._knowledge.workspace,
            question=self._question,
            status=status,
            stale=self._staleness.failed(claims),
            claims=tuple(cited(entry, self._staleness) for entry in self._cited),
            evidence=evidence,
            evidence_total=total,
            history=tuple(cited(entry, self._staleness) for entry in self._history),
            **outcome,
        )

    def _shown(self, support: Sequence[ClaimInContext]) -> list[Claim]:
        return [claim for claim, _ in support if not self._staleness.withholds(claim)]

    def _all_stale(self, support: Sequence[ClaimInContext]) -> bool:
        return bool(support) and all(each.trust(claim) is Trust.STALE for claim, each in support)

    def _may_cite(self, entry: ClaimInContext) -> bool:
        return not self._approved or entry.standing.decision(entry.claim) is Review.APPROVED

    def _weight(self, entry: ClaimInContext) -> Weight:
        claim, standing = entry
        if not standing.is_live(claim):
            return Weight.SUPERSEDED
        if not claim.holds_at(self._question.at):
            return Weight.OUTSIDE_WINDOW
        if not claim.value:
            return Weight.WITHDRAWAL
        if not standing.counts(claim):
            return Weight(str(standing.decision(claim)))
        if not self._may_cite(entry):
            return Weight.UNAPPROVED
        return Weight.STALE if self._staleness.is_stale(claim) else Weight.COUNTS
