"""A claim: one immutable statement, named by the digest of its record.

A claim with an empty value is a withdrawal. A claim supersedes only claims on its own subject and
predicate, so whether it is live can be told without reading any others.
"""

import hashlib
import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, cast, get_args

import msgspec
import rfc8785

from yogcfg.base.bindings import Binding
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.snapshot import records

DEPENDS_ON = "depends_on"
GRANTS = "grants"

MAX_NAME = 500
MAX_TEXT = 10_000
MAX_ITEMS = 100
MAX_POSITION = 2**53 - 1

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

# What the published schemas ask of a stored field. It is checked when a record is read.
Text = Annotated[str, msgspec.Meta(min_length=1)]
Digest = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Time = Annotated[str, msgspec.Meta(pattern=r"\A\d{4}-\d\d-\d\dT[0-9:.]{8,}Z\Z")]
Confidence = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Position = Annotated[int, msgspec.Meta(ge=0, le=MAX_POSITION)]

# How far its author has taken a claim. Only a decision approves one.
ClaimStatus = Literal["auto", "draft"]


class Windowed(msgspec.Struct, frozen=True, kw_only=True):
    """What holds from `since` to `until`, both included. 0 leaves that end open."""

    since: _Position = 0
    until: _Position = 0

    @property
    def window(self) -> tuple[int, int]:
        return self.since, self.until

    @property
    def end(self) -> float:
        return self.until or math.inf

    def overlaps(self, other: "Windowed") -> bool:
        return self.since <= other.end and other.since <= self.end

    def holds_at(self, at: int | None) -> bool:
        return self.until == 0 if at is None else self.since <= at <= self.end


class Claim(Windowed, frozen=True, kw_only=True):
    subject: Text
    predicate: Text
    value: str
    supersedes: tuple[Digest, ...] = ()
    outdates: tuple[Digest, ...] = ()  # those of them that it replaced only as their file changed
    kind: Text | None = None  # of the subject
    aliases: tuple[Text, ...] = ()  # of the subject
    value_entity: Text | None = None  # the entity that the value names
    value_kind: Text | None = None
    quotes: tuple[Text, ...] = ()
    sources: tuple[Binding, ...] = ()
    project: Text | None = None  # the id of the project that the sources lie in
    agent: Text | None = None
    by_agent: bool | None = None  # if so, it displaces no approved value
    confidence: Confidence | None = None
    status: ClaimStatus = "auto"
    origin: Text = "mined"
    workspace: Text | None = None  # where it was stated
    time: Time | None = None
    foreign_id: Text | None = None
    import_key: Text | None = None  # what an import knows its row by

    # These two are not stored.
    id: str = ""
    commit: str | None = None  # what made a derived claim so

    @property
    def target(self) -> str:
        """The name to go on from, when the value is followed as a relation."""
        return self.value_entity or self.value

    def repeats(self, other: "Claim") -> bool:
        """Whether two claims on one subject and predicate say the same."""
        return self.value == other.value and self.window == other.window

    @property
    def gist(self) -> tuple[str, tuple[int, int]]:
        """What it says, less the start of an open range: all such claims answer for the present."""
        return self.value, self.window if self.until else (0, 0)

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def record(self) -> dict[str, Any]:
        """The stored form, which leaves out what is absent."""
        fields = msgspec.to_builtins(self, enc_hook=str)
        del fields["id"], fields["commit"]
        kept = {name: value for name, value in fields.items() if value is not None and value != ()}
        own = 3 if self.by_agent else 2 if self.outdates else 1
        return {"version": max([own, *(source.version for source in self.sources)]), **kept}

    def sealed(self) -> Self:
        """This claim with its id."""
        return self.but(id=_digest(self.record()))


@dataclass(frozen=True, slots=True)
class Fact:
    """A handoff's statement, which also becomes a claim."""

    subject: str
    predicate: str
    value: str
    confidence: Confidence | None = None
    sources: tuple[Binding, ...] = ()

    def claim(self) -> Claim:
        return Claim(
            subject=plain(self.subject),
            predicate=plain(self.predicate),
            value=plain(self.value),
            confidence=self.confidence,
            sources=self.sources,
        )


def parse_claim(data: bytes, path: str, id: str) -> Claim:
    record = records.parse_record(data, path, newest=records.NEWEST_VERSION)
    try:
        claim = msgspec.convert(record | {"id": id, "commit": None}, Claim)
        intact = _digest(record) == id
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise records.damaged(path, f"it is not a claim: {error}") from None
    if not intact:
        raise records.damaged(path, "its content does not match its id")
    # Decoding drops unknown fields and fills in missing ones.
    if _digest(claim.record()) != id:
        raise records.damaged(path, "it has other fields than a claim has")
    if claim.since > claim.end or (claim.sources and not claim.project):
        raise records.damaged(path, "its window is empty, or its sources lie in no project")
    if not all(source.is_sound for source in claim.sources):
        raise records.damaged(path, "its bindings are not valid")
    if not {*claim.outdates} <= {*claim.supersedes}:
        raise records.damaged(path, "it outdates a claim that it does not supersede")
    return claim


def checked(claim: Claim, *, withdrawal: bool = False) -> Claim:
    """A claim as a user gave it, with its text in one form, or an error that names the field."""
    if not 0 <= claim.since <= MAX_POSITION or not 0 <= claim.until <= MAX_POSITION:
        raise invalid(f"since and until are whole numbers from 0 to {MAX_POSITION}")
    if claim.since > claim.end:
        raise invalid(f"the window is empty: since is {claim.since} and until is {claim.until}")
    if claim.confidence is not None and not 0 <= claim.confidence <= 1:
        raise invalid(f"confidence is from 0 to 1, and not {claim.confidence}")
    if max(len(claim.aliases), len(claim.quotes)) > MAX_ITEMS:
        cause = f"a claim takes at most {MAX_ITEMS} aliases and {MAX_ITEMS} quotes"
        raise InvalidInputError("too-large", cause)
    subject = _required(claim.subject, "subject")
    value = "" if withdrawal else _required(claim.value, "value", MAX_TEXT)
    quotes = (_text(quote, "quote", MAX_TEXT) for quote in claim.quotes)
    entity = claim.value_entity or (value if claim.value_kind else None)
    return claim.but(
        subject=subject,
        predicate=_required(claim.predicate, "predicate"),
        value=value,
        kind=_text(claim.kind, "kind"),
        aliases=tuple(sorted({_required(alias, "alias") for alias in claim.aliases} - {subject})),
        value_entity=None if withdrawal else _text(entity, "value_entity"),
        value_kind=None if withdrawal else _text(claim.value_kind, "value_kind"),
        quotes=tuple(dict.fromkeys(filter(None, quotes))),
        sources=tuple(sorted(set(claim.sources))),
        project=claim.project if claim.sources else None,
        agent=_text(claim.agent, "agent"),
        confidence=None if claim.confidence is None else abs(float(claim.confidence)),
        origin=_required(claim.origin, "origin"),
        foreign_id=_text(claim.foreign_id, "id"),
    )


def claim_status(given: str) -> ClaimStatus:
    if given not in get_args(ClaimStatus):
        hint = f"only the operator approves a term: {suggest('bank approve', 'TERM')}"
        raise invalid(f"a claim's status is auto or draft, and not {given[:50]}", hint)
    return cast(ClaimStatus, given)


def plain(text: str) -> str:
    """Text in the one form that is stored and compared."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").strip())


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def invalid(cause: str, hint: str | None = None) -> InvalidInputError:
    return InvalidInputError("invalid-claim", cause, hint)


def _digest(record: dict[str, Any]) -> str:
    """What `records.record_id` gives, several times as fast.

    RFC 8785 differs from sorted, compact JSON only in how it orders keys beyond ASCII and spells
    numbers. A claim's keys are ASCII, and its one fraction is spelt by the general encoder.
    """
    if "confidence" in record:
        record = record | {"confidence": msgspec.Raw(rfc8785.dumps(record["confidence"]))}
    return hashlib.sha256(records.compact(record)).hexdigest()


def _text(text: str | None, field: str, limit: int = MAX_NAME) -> str | None:
    if not text:
        return None
    if len(text) > limit:
        cause = f"the {field} has {len(text):,} characters, and the limit is {limit:,}"
        raise InvalidInputError("too-large", cause)
    if _NOT_TEXT.search(text):
        raise invalid(f"the {field} holds a NUL or is not UTF-8")
    return plain(text) or None


def _required(text: str, field: str, limit: int = MAX_NAME) -> str:
    if kept := _text(text, field, limit):
        return kept
    raise invalid(f"the {field} is empty")
