"""Answer questions from what a workspace knows, or say why not."""

from dataclasses import replace

from yogcfg.claims.answers import Abstention, Answer, Explanation, Question
from yogcfg.claims.inquiry import Inquiry
from yogcfg.claims.knowledge import Knowledge
from yogcfg.claims.record import plain
from yogcfg.claims.rows import read_rows
from yogcfg.claims.sentences import MAX_SENTENCE, NotUnderstoodError, read_sentence
from yogcfg.errors import InvalidInputError
from yogcfg.workspace.knowledge import knowledge_at, staleness_in
from yogcfg.workspace.session import Session, StrPath


def ask(
    session: Session,
    subject: str,
    predicate: str | None = None,
    *,
    via: str | None = None,
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> Answer:
    """Answer with evidence, or abstain. Without a predicate, `subject` is a question in English.

    `via` first follows that relation from the subject. `at` is a place in the claims' windows.
    """
    staleness = staleness_in(project, project_id, include_stale)
    knowledge = knowledge_at(session, workspace, staleness, rev)
    return _inquire(knowledge, subject, predicate, via, at, approved)[0]


def explain(
    session: Session,
    subject: str,
    predicate: str | None = None,
    *,
    via: str | None = None,
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> Explanation:
    """What `ask` answers, with each step and each claim that it weighed."""
    staleness = staleness_in(project, project_id, include_stale)
    knowledge = knowledge_at(session, workspace, staleness, rev)
    answer, inquiry = _inquire(knowledge, subject, predicate, via, at, approved)
    return Explanation(**vars(answer), steps=inquiry.steps())


def ask_batch(
    session: Session,
    data: bytes | str,
    *,
    name: str = "-",
    at: int | None = None,
    approved: bool = False,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> tuple[Answer, ...]:
    """Answer JSON Lines of `subject`, `predicate`, `via` and `at`, in order, from one commit."""
    questions = []
    for row in read_rows(data, name, "questions"):
        with row.blamed():
            own = row.whole("at")
            parts = row.required("subject"), row.required("predicate"), row.text("via")
            questions.append((*parts, at if own is None else own))
    staleness = staleness_in(project, project_id, include_stale)
    knowledge = knowledge_at(session, workspace, staleness, rev)
    return tuple(_inquire(knowledge, *question, approved)[0] for question in questions)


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
