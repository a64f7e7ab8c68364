"""Answers, explanations and blast radii, as people read them."""

from collections.abc import Iterator, Sequence

from yogcfg.base.bindings import Source
from yogcfg.base.suggestions import suggest
from yogcfg.memory.claims.answers import (
    Abstention,
    Answer,
    AnswerStatus,
    Asks,
    Explanation,
    Question,
    Weight,
)
from yogcfg.memory.claims.views import MAX_EVIDENCE
from yogcfg.memory.commands.blast import BlastOf, BlastRadius
from yogcfg_cli.render.claims import claim_line, quote_lines, short
from yogcfg_cli.terminal import Line, Styled

_WEIGHT_WIDTH = max(map(len, Weight))


def answer_lines(answer: Answer) -> Iterator[Line]:
    yield from _reading(answer.question)
    yield _verdict(answer)
    for claim in answer.claims[:MAX_EVIDENCE]:
        yield claim_line(claim, "  ")
        yield from quote_lines((e.quote for e in answer.evidence if e.claim == claim.id), "      ")
    if more := answer.evidence_total - len(answer.evidence):
        yield Styled(
            f"  and {more:,} more pieces of evidence; {suggest('explain')} shows all", "dim"
        )
    if answer.closest:
        yield Styled("not an answer, but these claims share words with the question:", "dim")
        yield from (claim_line(claim, "  ") for claim in answer.closest)
    if answer.reason is Abstention.NOT_UNDERSTOOD:
        yield Styled(f"ask it as: {suggest('ask', 'SUBJECT', 'PREDICATE')}", "dim")
    if any(claim.value is None for claim in answer.claims):
        yield _withheld(answer.stale)


def explanation_lines(explanation: Explanation) -> Iterator[Line]:
    yield from _reading(explanation.question)
    for number, step in enumerate(explanation.steps, 1):
        yield f"{number}. {step.finding}"
        for weighed in step.weighed:
            style = "green" if weighed.weight is Weight.COUNTS else "dim"
            label = Styled(f"{weighed.weight:<{_WEIGHT_WIDTH}}", style)
            yield claim_line(weighed.claim, "   ", label)
            yield from quote_lines(weighed.claim.quotes, "       ")
    if explanation.status is not AnswerStatus.ANSWERED:
        yield _verdict(explanation)


def blast_lines(radius: BlastRadius) -> Iterator[Line]:
    is_file = radius.of is BlastOf.FILE
    names = [short(each.name) if is_file else each.name for each in radius.affected]
    width = max(map(len, names), default=0)
    kinds = max((len(each.kind or "") for each in radius.affected), default=0)
    for name, each in zip(names, radius.affected, strict=True):
        path = " <- ".join(each.path[:-1] if is_file else each.path)
        kind = f"{each.kind or '':<{kinds}}  " if kinds else ""
        yield [f"{name:<{width}}  {kind}", Styled(path, "dim")]
    if radius.of is BlastOf.ENTITY and not radius.known:
        yield f"{radius.target} is no known entity"
    elif not radius.affected:
        yield "nothing is known to be affected"
    if radius.truncated:
        yield Styled("more lies beyond this depth", "yellow")
    if radius.stale:
        note = (
            f"edges from {_paths(radius.stale)} are stale, and followed only with --include-stale"
        )
        yield Styled(note, "yellow")


def _reading(question: Question) -> Iterator[Line]:
    if question.sentence is None or question.subject is None:
        return
    if question.asks is Asks.VALUE:
        via = f" --via {question.via}" if question.via else ""
        read = f"{question.subject} {question.predicate}{via}"
    else:
        how = "directly" if question.asks is Asks.DEPENDENTS else "by any path"
        read = f"what depends on {question.subject}, {how}"
        read += f", among {question.kind}" if question.kind else ""
    ignored = f" (ignoring: {' '.join(question.ignored)})" if question.ignored else ""
    yield Styled(f"read as: {read}{ignored}", "dim")


def _verdict(answer: Answer) -> Line:
    if answer.status is AnswerStatus.ABSTAINED:
        return [Styled(f"no answer ({answer.reason})", "yellow"), f": {answer.detail}"]
    if answer.status is AnswerStatus.STALE:
        value = f": {answer.answer}" if answer.answer else ""
        return [Styled(f"stale ({_paths(answer.stale)})", "yellow"), value]
    return Styled(answer.answer or "", "bold")


def _withheld(stale: Sequence[Source]) -> Line:
    return Styled(f"--include-stale shows what came from {_paths(stale)}", "dim")


def _paths(stale: Sequence[Source]) -> str:
    return ", ".join(source.place for source in stale)
