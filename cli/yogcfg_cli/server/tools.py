"""The tools that agents get: each is an operation, and the arguments that an agent may choose.

What is not an argument here is the operator's to set, on the server's command line: the project,
the guards that are lifted, and the workspace that is written to. Nothing unhides withheld text.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta

from yogcfg.api import Repository
from yogcfg.base.options import DECLARED, DEFAULTS, Options
from yogcfg.errors import InvalidInputError, near_matches
from yogcfg.formats.validation import published_schema
from yogcfg.memory.commands.search import DEFAULT_LIMIT
from yogcfg.memory.handoffs.briefing import DEFAULT_BUDGET
from yogcfg.workspace.context import shared_by


def _about(text: str) -> Meta:
    return Meta(description=text)


class _Arguments(msgspec.Struct, kw_only=True):
    """A tool's docstring is its description."""


class _Selection(_Arguments, kw_only=True):
    workspaces: Annotated[list[str], _about("Names or globs. All by default.")] = []
    exclude: Annotated[list[str], _about("Globs to leave out.")] = []


class _Historic(_Arguments, kw_only=True):
    rev: Annotated[str | None, _about("A commit to read in place of the tip.")] = None


class Status(_Selection):
    """How workspaces stand: drift, lineage, newest handoff, contradictions, values to review."""


class Drift(_Selection):
    """Whether workspaces' tool grants match the policy, and what would fix them."""

    diff: Annotated[bool, _about("Add the unified diff.")] = False


class Resume(_Arguments):
    """A briefing: the last handoff, earlier decisions and known facts, less what is stale."""

    budget: Annotated[int, _about("The most characters in the briefing.")] = DEFAULT_BUDGET
    strict: Annotated[bool, _about("Refuse the whole handoff if any of it is stale.")] = False
    about: Annotated[
        str | None, _about("A project path, or words. What bears on it comes first.")
    ] = None
    agent: Annotated[str | None, _about("Start from this agent's last handoff.")] = None


class Ask(_Historic):
    """Answer from the stored facts, with evidence, or say why not and list the closest ones."""

    subject: Annotated[str, _about("An entity or, without a predicate, a question in English.")]
    predicate: Annotated[str | None, _about("Such as owner, or grants for a role.")] = None
    via: Annotated[str | None, _about("A relation to follow from the subject first.")] = None
    at: Annotated[int | None, _about("Answer as of this release or chapter number.")] = None
    approved: Annotated[bool, _about("Answer only with what the operator approved.")] = False


class Explain(Ask):
    """What `ask` answers, with each step and each claim that it weighed."""


class Timeline(_Historic):
    """Every claim on a subject and predicate, oldest first."""

    subject: str
    predicate: str


class Blast(_Historic):
    """What a change would affect. Give one of entity, tool and file."""

    entity: Annotated[str | None, _about("List what depends on it.")] = None
    tool: Annotated[str | None, _about("List the roles that are granted it.")] = None
    file: Annotated[str | None, _about("List the claims and handoffs that cite this file.")] = None
    kind: Annotated[str | None, _about("List only this kind of entity.")] = None
    depth: Annotated[int | None, _about("The most steps to follow.")] = None
    at: Annotated[int | None, _about("Answer as of this release or chapter number.")] = None


class Search(_Arguments):
    """Find claims and handoffs by their words, the best first. `fetch` gives one whole."""

    query: str
    limit: int = DEFAULT_LIMIT


class Fetch(_Arguments):
    """One claim or handoff, without what has gone stale."""

    id: Annotated[str, _about("An id, or a unique start of one.")]


class HandoffCreate(_Arguments):
    """Leave a handoff for the next agent. Give each item its sources, so that it can go stale.

    To replace an earlier decision, name it in withdraws and give the new one in decisions.
    With a request_id, a retry stores nothing twice.
    """


class _Evidenced(_Arguments, kw_only=True):
    quotes: Annotated[list[str], _about("The evidence, word for word.")] = []
    sources: Annotated[
        list[str], _about("PATH or PATH:START-END. It goes stale if they change.")
    ] = []
    agent: Annotated[str | None, _about("Who says so.")] = None


class _Stated(_Evidenced, kw_only=True):
    confidence: Annotated[float | None, _about("From 0 to 1.")] = None
    kind: Annotated[str | None, _about("What the subject is, such as service.")] = None
    aliases: Annotated[list[str], _about("Other names of the subject.")] = []
    entity: Annotated[bool, _about("The value names an entity.")] = False
    value_kind: Annotated[str | None, _about("What that entity is.")] = None
    origin: Annotated[str | None, _about("A label for the bank's export.")] = None
    status: Literal["auto", "draft"] = "auto"
    since: Annotated[int | None, _about("The first release or chapter in which it holds.")] = None
    until: Annotated[int | None, _about("The last. 0 leaves an end open.")] = None


class ClaimAdd(_Stated):
    """State a fact. A second value contradicts the first: to replace that, use claim_revise."""

    subject: str
    predicate: str
    value: str


class ClaimRevise(_Stated):
    """Replace a claim with a new value. The old one stays in its timeline."""

    id: Annotated[str, _about("The claim's id, or a unique start of it.")]
    value: str


class ClaimWithdraw(_Evidenced):
    """Take a claim back. It stays in its timeline."""

    id: Annotated[str, _about("The claim's id, or a unique start of it.")]


@dataclass(frozen=True)
class Scope:
    """What the operator started the server with."""

    options: Options
    confined: bool = True
    excerpts: bool = True
    agent: str | None = None  # who writes, unless a call says


@dataclass(frozen=True)
class ServedTool:
    operation: Callable[..., object]
    arguments: type[_Arguments]

    @property
    def name(self) -> str:
        return self.operation.__name__

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.arguments.__doc__ or "")

    @property
    def writes(self) -> bool:
        return "dry_run" in shared_by(self.operation)

    @functools.cached_property
    def _all_arguments(self) -> type[msgspec.Struct]:
        """Its own, and the shared options that an agent may choose."""
        kinds = get_type_hints(Options)
        shared = [
            (name, Annotated[kinds[name] | None, _about(text)], None)
            if isinstance(default := getattr(DEFAULTS, name), str)  # the operator's stands in
            else (name, Annotated[kinds[name], _about(text)], default)
            for name in shared_by(self.operation)
            if (text := DECLARED[name].for_agents) and not (self.writes and name == "workspace")
        ]
        name = self.arguments.__name__
        return msgspec.defstruct(name, shared, bases=(self.arguments,), kw_only=True)

    @property
    def output_schema(self) -> dict[str, Any]:
        return published_schema(self.name.replace("_", "-"))

    @property
    def input_schema(self) -> dict[str, Any]:
        own = msgspec.json.schema_components([self._all_arguments])[1][self.arguments.__name__]
        schema = {key: own[key] for key in ("type", "properties", "required")}
        if self.arguments is HandoffCreate:
            handoff = published_schema("handoff-input")
            # With `digests`, an item could be bound to content that the server never saw.
            fields = {key: each for key, each in handoff["properties"].items() if key != "digests"}
            schema |= {"properties": fields | own["properties"], "$defs": handoff["$defs"]}
        return schema | {"additionalProperties": False}

    def call(self, scope: Scope, given: Mapping[str, Any]) -> object:
        """The repository is opened for each call, which so sees every commit made before it."""
        takes = inspect.signature(self.operation).parameters
        settings = {
            **scope.options._asdict(),
            "confined": scope.confined,
            "excerpts": scope.excerpts,
        }
        fixed = {key: value for key, value in settings.items() if key in takes}
        repository = Repository.open(scope.options)
        if self.writes and scope.agent and not given.get("agent"):
            given = {**given, "agent": scope.agent}
        return self.operation(repository, **fixed | self._chosen(given))

    def _chosen(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A null is an argument that was left out."""
        known = self.input_schema["properties"]
        if unknown := [key for key in given if key not in known]:
            hint = near_matches(unknown[0], known) or f"its arguments are {', '.join(known)}"
            raise InvalidInputError("usage", f"{self.name} has no argument {unknown[0]}", hint)
        present = {key: value for key, value in given.items() if value is not None}
        try:
            typed = msgspec.structs.asdict(msgspec.convert(present, self._all_arguments))
        except msgspec.ValidationError as error:
            raise InvalidInputError("usage", f"{self.name}: {error}") from None
        chosen = {key: value for key, value in typed.items() if key in present}
        if self.arguments is HandoffCreate:
            chosen["handoff"] = {key: value for key, value in present.items() if key not in typed}
        return chosen


TOOLS = (
    ServedTool(Repository.status, Status),
    ServedTool(Repository.drift, Drift),
    ServedTool(Repository.resume, Resume),
    ServedTool(Repository.ask, Ask),
    ServedTool(Repository.explain, Explain),
    ServedTool(Repository.timeline, Timeline),
    ServedTool(Repository.blast, Blast),
    ServedTool(Repository.search, Search),
    ServedTool(Repository.fetch, Fetch),
    ServedTool(Repository.handoff_create, HandoffCreate),
    ServedTool(Repository.claim_add, ClaimAdd),
    ServedTool(Repository.claim_revise, ClaimRevise),
    ServedTool(Repository.claim_withdraw, ClaimWithdraw),
)
