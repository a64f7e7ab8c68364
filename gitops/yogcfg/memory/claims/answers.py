"""What a question is, and what comes back."""

import enum
from dataclasses import dataclass

from yogcfg.base.bindings import Source
from yogcfg.memory.claims.standing import Trust
from yogcfg.memory.claims.views import CitedClaim, ClaimDetail, Evidence


class AnswerStatus(enum.StrEnum):
    ANSWERED = "answered"
    ABSTAINED = "abstained"
    STALE = "stale"


class Abstention(enum.StrEnum):
    OUT_OF_SCOPE = "out_of_scope"
    NEVER_STATED = "never_stated"
    RETRACTED = "retracted"
    CONTRADICTED = "contradicted"
    UNCONNECTED = "unconnected"
    UNAPPROVED = "unapproved"  # only when approved values alone are asked for
    NOT_UNDERSTOOD = "not_understood"  # only for a sentence


class Asks(enum.StrEnum):
    VALUE = "value"
    DEPENDENTS = "dependents"  # what depends on the subject directly
    AFFECTED = "affected"  # what depends on it by any path


@dataclass(frozen=True)
class Question:
    """The question as it was read. `ignored` holds the words of a sentence that had no say."""

    subject: str | None = None
    predicate: str | None = None
    via: str | None = None
    at: int | None = None
    asks: Asks = Asks.VALUE
    kind: str | None = None
    sentence: str | None = None
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`claims` are those that the outcome rests on, and `history` those that they replaced.

    `unverified` says that the answer's sources lie in a project that is not at hand. `closest` is
    no answer: with an abstention, it holds the live claims that share the most words with it.
    """

    workspace: str
    question: Question
    status: AnswerStatus
    answer: str | None = None
    values: tuple[str, ...] = ()  # the answer, before it is joined
    reason: Abstention | None = None
    detail: str | None = None  # why there is no answer, for people
    stale: tuple[Source, ...] = ()
    claims: tuple[CitedClaim, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    evidence_total: int = 0
    history: tuple[CitedClaim, ...] = ()
    unverified: bool = False
    closest: tuple[CitedClaim, ...] = ()

    @property
    def is_sound(self) -> bool:
        """Whether it is an answer, and no value that bears on it is stale."""
        is_answer = self.status is AnswerStatus.ANSWERED
        return is_answer and all(claim.trust is not Trust.STALE for claim in self.claims)


class Weight(enum.StrEnum):
    """What a claim came to in one question."""

    COUNTS = "counts"
    OUTSIDE_WINDOW = "outside-window"
    SUPERSEDED = "superseded"
    WITHDRAWAL = "withdrawal"
    DECLINED = "declined"
    SET_ASIDE = "set-aside"
    PENDING = "pending"
    UNAPPROVED = "unapproved"
    STALE = "stale"


@dataclass(frozen=True)
class WeighedClaim:
    weight: Weight
    claim: ClaimDetail


@dataclass(frozen=True)
class ExplainedStep:
    finding: str
    weighed: tuple[WeighedClaim, ...]


@dataclass(frozen=True, kw_only=True)
class Explanation(Answer):
    """An answer, with each step that led to it."""

    steps: tuple[ExplainedStep, ...]
