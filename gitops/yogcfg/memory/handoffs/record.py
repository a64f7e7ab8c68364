"""A handoff as it is stored. These classes are the format, and its published schema is theirs.

An item's bindings lie inside the record, under its id, so no edit can unbind one unnoticed. Text
here is never shown as it is: it goes through `views`, which withholds what has gone stale.

The classes have slots because msgspec otherwise leaves out the defaults of one that it has
converted, and a record's id would depend on how it was built.
"""

import enum
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import msgspec
from msgspec import Meta

from yogcfg.base.bindings import Binding
from yogcfg.base.project import MAX_SOURCES
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.record import Fact
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Snapshot

T = TypeVar("T")

MAX_HANDOFF_BYTES = 4 << 20
CAPS = {"decisions": 10, "findings": 20, "next_steps": 20, "facts": 50, "refs": 20}
KEEPS_LAST = ("decisions", "findings")
NOTES = (*KEEPS_LAST, "next_steps")

_SHA256 = "^[0-9a-f]{64}$"
Digest = Annotated[str, Meta(pattern=_SHA256, max_length=64)]
GitId = Annotated[str, Meta(pattern="^[0-9a-f]{40}$", max_length=40)]
Count = Annotated[int, Meta(ge=0)]


class Mark(enum.StrEnum):
    """How much of a handoff's text has a source."""

    ALL_BOUND = "all-bound"
    PARTLY_BOUND = "partly-bound"
    UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class Note:
    """A decision, a finding or a next step. A merge across `branches` keeps those that it is of."""

    text: str
    sources: tuple[Binding, ...] = ()
    branches: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """Of its words, by which a withdrawal names it."""
        return hashlib.sha256(" ".join(self.text.split()).encode(errors="replace")).hexdigest()

    @property
    def wording(self) -> str:
        """What a repeat has in common with it, whether or not that is written as a sentence."""
        return " ".join(self.text.split()).rstrip(".").casefold()


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A file worth reading. Only an adopted one has no source."""

    path: str
    text: str
    sources: tuple[Binding, ...] = ()


Item = Note | Fact | Excerpt


@dataclass(frozen=True, slots=True)
class ToolCalls:
    """How often each tool, and each mode, was used."""

    total: Count = 0
    by_tool: dict[str, Count] = field(default_factory=dict)
    by_mode: dict[str, Count] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Intent:
    """What kind of work the agent was doing."""

    type: str | None = None
    scope: str | None = None
    targets: tuple[str, ...] = ()
    language: str | None = None
    urgency: float | str | None = None


@dataclass(frozen=True, slots=True)
class ContextUse:
    """How full the agent's context was. `files` names them, or counts them."""

    window: Count | None = None
    tokens_used: Count | None = None
    tokens_saved: Count | None = None
    files: tuple[str, ...] | Count = ()


@dataclass(frozen=True, slots=True)
class RequestKey:
    """The caller's idempotency key, and the digest of the whole request."""

    id: str
    digest: Digest


@dataclass(frozen=True, slots=True)
class Provenance:
    """What an imported handoff was: its id and project there, or its lean-ctx `content_md5`."""

    format: Literal["yogcfg", "lean-ctx"]
    id: str | None
    project: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Handoff:
    """A handoff as it is stored. Its id is the SHA-256 of its RFC 8785 form."""

    # What later versions added, here and to the parts. Each is left out where it says nothing.
    LATER_FIELDS: ClassVar = (
        *("branch", "start", "end", "copy", "copies", "first_crc32"),
        *("place", "branches", "withdraws"),
    )

    project: str
    workspace: str | None  # None for a merge of several workspaces' handoffs
    created_at: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$")]
    config_commit: GitId | None = None
    tools_digest: GitId | None = None
    agent: str | None = None
    client: str | None = None
    mark: Mark = Mark.PARTLY_BOUND
    task: str | None = None
    decisions: Annotated[tuple[Note, ...], Meta(max_length=CAPS["decisions"])] = ()
    findings: Annotated[tuple[Note, ...], Meta(max_length=CAPS["findings"])] = ()
    next_steps: Annotated[tuple[Note, ...], Meta(max_length=CAPS["next_steps"])] = ()
    facts: Annotated[tuple[Fact, ...], Meta(max_length=CAPS["facts"])] = ()
    refs: Annotated[tuple[Excerpt, ...], Meta(max_length=CAPS["refs"])] = ()
    tool_calls: ToolCalls = field(default_factory=ToolCalls)
    snapshot: Any = None
    evidence_keys: tuple[str, ...] = ()
    workflow: Any = None
    overlays: tuple[Any, ...] = ()
    intent: Intent | None = None
    context: ContextUse | None = None
    dropped: dict[str, Count] = field(default_factory=dict)
    request: RequestKey | None = None
    merged_from: tuple[Digest, ...] = ()
    imported_from: Provenance | None = None
    branch: str | None = None  # of the project
    # Earlier decisions and findings, by their wording's `Note.digest`.
    withdraws: tuple[Digest, ...] = ()

    def items(self) -> Iterator[Item]:
        for name in CAPS:
            yield from getattr(self, name)

    @property
    def source_paths(self) -> set[str]:
        return {source.path for item in self.items() for source in item.sources}

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.created_at)

    @property
    def is_amendment(self) -> bool:
        """Whether it only withdraws or replaces notes, and so is no place to resume from."""
        work = self.task, self.next_steps, self.facts, self.refs
        return bool(self.withdraws) and not any(work)

    def marked(self) -> Self:
        """This handoff with the mark that its content earns. An unchecked one stays so."""
        if self.mark is Mark.UNCHECKED:
            return self
        loose = (self.task, self.snapshot, self.evidence_keys, self.workflow, self.overlays)
        bound = all(item.sources for item in self.items()) and not any((*loose, self.intent))
        return replace(self, mark=Mark.ALL_BOUND if bound else Mark.PARTLY_BOUND)

    def record(self) -> dict[str, Any]:
        fields = msgspec.to_builtins(self)
        if self.branch is None:
            del fields["branch"]
        own = 1 if self.branch is None else 2
        later = [(note, "branches") for name in NOTES for note in fields[name]]
        for part, name in [(fields, "withdraws"), *later]:
            if part[name]:
                own = 3
            else:
                del part[name]
        cited = (source.version for item in self.items() for source in item.sources)
        return {"version": max([own, *cited]), **fields}


class Stored(NamedTuple):
    id: str
    handoff: Handoff


def sealed(handoff: Handoff) -> Stored:
    """A new handoff, marked and given its id."""
    if (count := len(handoff.source_paths)) > MAX_SOURCES:
        cause = f"{count} sources are more than the limit of {MAX_SOURCES}"
        raise InvalidInputError("too-large", cause)
    handoff = handoff.marked()
    return Stored(records.record_id(handoff.record()), handoff)


def verified(record: Mapping[str, Any], id: str) -> Stored:
    """The handoff in a record of a known version. A `ValueError` says why it is not one."""
    try:
        handoff = msgspec.convert(record, Handoff)
        intact = records.record_id(record) == id
        complete = msgspec.json.decode(msgspec.json.encode(handoff.record())) == record
    except (msgspec.ValidationError, InvalidInputError, RecursionError) as error:
        raise ValueError(f"it is not a handoff ({error})") from None
    if not intact:
        raise ValueError("its content does not match its id")
    if not complete:
        raise ValueError("it has other fields than a handoff has")
    if (
        records.timestamp(handoff.time) != handoff.created_at
        or handoff.marked().mark is not handoff.mark
    ):
        raise ValueError("its time or its mark is wrong")
    unbound_ref = handoff.mark is not Mark.UNCHECKED and not all(r.sources for r in handoff.refs)
    malformed = not all(source.is_sound for item in handoff.items() for source in item.sources)
    if unbound_ref or malformed or len(handoff.source_paths) > MAX_SOURCES:
        raise ValueError("its bindings are not valid")
    return Stored(id, handoff)


def parsed(data: bytes, path: str) -> dict[str, Any]:
    """A handoff's record, if its version is known."""
    return records.parse_record(data, path, newest=records.NEWEST_VERSION)


def tools_digest(snapshot: Snapshot) -> str | None:
    """The id of the tree of tool descriptions, which is a digest of them all."""
    entry = snapshot.entry(layout.DESCRIPTIONS)
    return entry.id if entry else None


def capped(lists: Mapping[str, Sequence[T]]) -> tuple[dict[str, tuple[T, ...]], dict[str, int]]:
    """What a handoff keeps of each list, and how many it drops of those that it cuts."""
    kept = {
        name: tuple(items[-CAPS[name] :] if name in KEEPS_LAST else items[: CAPS[name]])
        for name, items in lists.items()
    }
    return kept, {name: n for name in lists if (n := len(lists[name]) - len(kept[name]))}
