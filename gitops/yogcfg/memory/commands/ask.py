"""Answer questions from what a workspace knows, or say why not."""

import heapq
from dataclasses import replace
from typing import Unpack

from yogcfg.base.options import ReadsMemory
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.answers import Abstention, Answer, AnswerStatus, Explanation, Question
from yogcfg.memory.claims.inquiry import Inquiry
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import plain
from yogcfg.memory.claims.rows import read_rows
from yogcfg.memory.claims.sentences import MAX_SENTENCE, NotUnderstoodError, read_sentence
from yogcfg.memory.claims.views import ClaimInContext, cited, detailed, searchable_lines
from yogcfg.memory.claims.words import search_stems, stems_found
from yogcfg.memory.opening import knowledge_at, staleness_in
from yogcfg.workspace.context import Context, operation

CLOSEST = 3
CLOSEST_AMONG = 1_000


@operation
def ask(
    context: Context,
    subject: str,
    predicate: str | None = None,
    *,
    via: str | None = None,
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> Answer:
    """Answer with evidence, or abstain. Without a predicate, `subject` is a question in English.

    `via` first follows that relation from the subject. `at` is a place in the claims' windows.
    """
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    answer = _inquire(knowledge, subject, predicate, via, at, approved)[0]
    return _with_closest(knowledge, answer, approved)


@operation
def explain(
    context: Context,
    subject: str,
    predicate: str | None = None,
    *,
    via: str | None = None,
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> Explanation:
    """What `ask` answers, with each step and each claim that it weighed."""
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    answer, inquiry = _inquire(knowledge, subject, predicate, via, at, approved)
    return Explanation(**vars(_with_closest(knowledge, answer, approved)), steps=inquiry.steps())


@operation
def ask_batch(
    context: Context,
    data: bytes | str,
    *,
    name: str = "-",
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> tuple[Answer, ...]:
    """Answer JSON Lines of `subject`, `predicate`, `via` and `at`, in order, from one commit."""
    questions = []
    for row in read_rows(data, name, "questions"):
        with row.blamed():
            own = row.whole("at")
            parts = row.required("subject"), row.required("predicate"), row.text("via")
            questions.append((*parts, at if own is None else own))
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    return tuple(_inquire(knowledge, *question, approved)[0] for question in questions)


def _with_closest(knowledge: Knowledge, answer: Answer, approved: bool) -> Answer:
    """Ranked as `search` ranks, among the recent claims and those on the subjects it names."""
    if answer.status is not AnswerStatus.ABSTAINED:
        return answer
    asked, staleness = answer.question, knowledge.staleness
    parts = filter(None, (asked.subject, asked.via, asked.predicate))
    text = (asked.sentence or " ".join(parts))[:MAX_SENTENCE]
    wanted, shown, ranked = search_stems(text), {claim.id for claim in answer.claims}, []
    for standing in knowledge.recent(CLOSEST_AMONG, text).standings:
        for claim in standing.counting:
            if claim.id not in shown and (not approved or standing.is_canon(claim)):
                entry = ClaimInContext(claim, standing)
                lines = searchable_lines(detailed(entry, staleness))
                if score := len(stems_found(wanted, "\n".join(lines))):
                    ranked.append(((score, claim.time or "", claim.id), entry))
    best = heapq.nlargest(CLOSEST, ranked, key=lambda pair: pair[0])
    return replace(answer, closest=tuple(cited(entry, staleness) for _, entry in best))


def _inquire(
    knowledge: Knowledge,
    subject: str,
    predicate: str | None,
    via: str | None,
    at: int | None,
    approved: bool,
) -> tuple[Answer, Inquiry]:
    if at is not None and at < 0:
        raise InvalidInputError("usage", f"--at is 0 or more, and not {at}")
    if predicate is not None:
        question = Question(plain(subject), plain(predicate), plain(via or "") or None, at)
    elif via:
        hint = 'in a sentence, say "for the RELATION behind X"'
        raise InvalidInputError("usage", "--via needs a subject and a predicate", hint)
    elif len(subject) > MAX_SENTENCE:
        cause = f"the question has {len(subject):,} characters, and the limit is {MAX_SENTENCE}"
        raise InvalidInputError("too-large", cause)
    else:
        try:
            question = replace(read_sentence(plain(subject), knowledge), at=at)
        except NotUnderstoodError as error:
            inquiry = Inquiry(knowledge, Question(at=at, sentence=plain(subject)))
            return inquiry.abstain(Abstention.NOT_UNDERSTOOD, str(error)), inquiry
    inquiry = Inquiry(knowledge, question, approved=approved)
    return inquiry.answer(), inquiry
