"""What the rest of yogcfg may ask about the program that runs the agents.

A subclass holds one host's rules, and `templates/engines/` its tools: each release, oldest first,
with the tools that it added.
"""

import enum
import functools
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from yogcfg.base.disk import Disk
from yogcfg.calls import limits as calls
from yogcfg.calls.limits import Limits, is_limited, renamed, scope_of, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.findings import Finding, note
from yogcfg.grants.globs import Globs
from yogcfg.grants.providers import Providers
from yogcfg.servers.entries import Server
from yogcfg.servers.names import server_of, spelt_glob
from yogcfg.snapshot.tree import Snapshot
from yogcfg_templates import ROOT

if TYPE_CHECKING:
    from yogcfg.grants.descriptions import Schema
    from yogcfg.hooks.setups import Invocation
    from yogcfg.hosts.project import ProjectFiles


class Availability(enum.Enum):
    CALLABLE = enum.auto()
    DESCRIBED = enum.auto()  # perhaps a built-in of a release newer than any we know
    UNKNOWN = enum.auto()


class Config(NamedTuple):
    """A tree, and the roles in it."""

    snapshot: Snapshot
    providers: Providers


class RoleSetup(NamedTuple):
    """A role that is about to start."""

    snapshot: Snapshot
    role: str
    settings: Mapping[str, Any]
    env_only: bool  # whether the command gets nothing but variables
    is_agent: bool  # whether it stands for an agent of the project in which it starts
    denied: Sequence[str] = ()  # the policy's denials of some calls, as they are written


class Guard(NamedTuple):
    """A setting of a role that holds some tools back. Where it is lost, so are they."""

    id: str
    what: str
    covers: Callable[[str], bool]  # of a tool, as the host names it


class StartHooks(NamedTuple):
    """How a host is made to check and brief at the start of a session."""

    file: str  # in the project
    text: Callable[["Invocation"], str]  # of a file that holds nothing else
    # The file, given with its path, with the hooks or without them. None stands for no file.
    edited: Callable[[bytes | None, str, "Invocation | None"], bytes | None]


class Memory(NamedTuple):
    """What a role may do with yogcfg's own server, and the command of the hooks for that."""

    command: Sequence[str]
    briefs: bool
    handoff: str | None  # the tool that stores one, if the role has it


Proxies = Mapping[str, Mapping[str, Any]]  # the `command`, `args` and `env` for each server
Keep = Callable[[Mapping[str, bytes]], str]  # stores files, and gives their folder


class HostStart:
    """One start of a role. Each question gives the reason, or None. The defaults add nothing."""

    def __init__(self, setup: RoleSetup, command: Sequence[str], disk: Disk) -> None:
        self.setup, self.command, self.disk = setup, command, disk

    def is_set(self, variable: str) -> bool:
        """Whether the servers will have this variable."""
        return self.disk.is_set(variable)

    def refuses_tool(self, tool: str) -> str | None:
        return None

    def refuses_server(self, server: Server) -> str | None:
        """Why the host alone would not load it."""
        return None

    def blocks_proxy(self, server: Server, proxy: Sequence[str]) -> str | None:
        return None

    def drops(self, guard: str) -> str | None:
        """Why the guard with this id will not be in force."""
        return "--env-only cannot pass that on" if self.setup.env_only else None

    def lacks_gate(self) -> str | None:
        """Why it will not ask the gate before each call."""
        return "this program cannot be given the check that enforces that"

    def keep_memory(self, memory: Memory) -> tuple[str | None, str | None]:
        """Have `command_line` see to it. Gives why it will not brief, and why it will not ask."""
        why = "this program cannot be given the hooks for that"
        return why, why

    def command_line(
        self, built_in: Sequence[str], proxies: Proxies, gate: Sequence[str], keep: Keep
    ) -> list[str]:
        """The command, with the flags that give it the role. `gate` is the gate's command."""
        return list(self.command)

    def variables(self, built_in: Sequence[str], proxies: Proxies, keep: Keep) -> dict[str, str]:
        """What to add to its environment, such as the path of a file that `keep` has stored."""
        return {}


@dataclass(frozen=True)
class Host:
    """The defaults here assume nothing, and so describe a policy without `engine`."""

    asked: str | None = None  # the release that the policy names

    name: ClassVar[str] = ""  # as a policy's `engine` spells it
    title: ClassVar[str] = ""  # as people do
    table: ClassVar[str | None] = None  # its file in templates/engines/
    starter: ClassVar[str] = "litany"  # its folder in templates/starters/
    program: ClassVar[str | None] = None  # the command that is given a role as flags
    # The files that `findings` reads, beside providers.yaml, souls/ and descriptions/.
    paths: ClassVar[tuple[str, ...]] = ()
    # The files and folders by which a project of its own is known.
    project_paths: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def releases(cls) -> tuple[str, ...]:
        """The releases that we know, oldest first."""
        return tuple(_table(cls.table).get("releases", ()))

    @property
    def data(self) -> Mapping[str, Any]:
        return _table(self.table)

    @property
    def release(self) -> str | None:
        """The release whose tools are known exactly. One newer than ours counts as none."""
        return self.asked if self.asked in self.releases() else None

    @functools.cached_property
    def tools(self) -> tuple[str, ...]:
        """The built-in tools."""
        tools = []
        for release, added in self.data.get("releases", {}).items():
            tools += added
            if release == self.release:
                break
        return (*tools, *self.schemas)

    @property
    def retired(self) -> frozenset[str]:
        return frozenset(self.data.get("retired", ()))

    @property
    def injected(self) -> frozenset[str]:
        """The tools that it hands out by itself. They are never pruned, and never required."""
        return frozenset(self.data.get("injected", ()))

    @property
    def aliases(self) -> Mapping[str, str]:
        """Each old name that still works, with the tool that it stands for."""
        aliases: Mapping[str, str] = self.data.get("aliases", {})
        return aliases

    def canonical(self, grant: str) -> str:
        """With an alias as its target."""
        if is_limited(grant):
            return renamed(grant, self.canonical(tool_of(grant)))
        return self.aliases.get(grant, grant)

    def limits(self, grant: str) -> Limits:
        """A `ValueError` says why they cannot be read."""
        if not is_limited(grant):
            return ()
        tool, scope = self.canonical(tool_of(grant)), scope_of(grant)
        return calls.read_options(scope) if server_of(tool) else self.rule_limits(tool, scope)

    def rule_limits(self, tool: str, scope: str) -> Limits:
        """From its own spelling of a limit on a built-in tool."""
        raise ValueError(self.cannot_limit(is_pinned=False))

    def denied_calls(self, tool: str, scope: str) -> list[tuple[str, Limits]]:
        """The tools and calls that a denial in its own spelling covers."""
        return [(tool, self.rule_limits(tool, scope))]

    def limited_fields(self, tool: str) -> tuple[str, ...]:
        """The arguments of a built-in tool that a limit can be about."""
        return ()

    def cannot_limit(self, *, is_pinned: bool) -> str | None:
        """Why it could not be held to a limited grant."""
        return None if is_pinned else "only `engine: claude-code` can limit a tool that has no pin"

    def covered(self, grant: str, others: Collection[str]) -> bool:
        """Whether one of `others` allows all that `grant` does. None is named by an alias."""
        if grant in others or tool_of(grant) in others:
            return True
        return is_limited(grant) and any(self._are(calls.covers, o, grant, False) for o in others)

    def overlap(self, one: str, other: str) -> bool:
        """Whether two grants may allow the same call."""
        return self._are(calls.overlap, one, other, True)

    def _are(
        self, related: Callable[[Limits, Limits], bool], one: str, other: str, in_doubt: bool
    ) -> bool:
        try:
            return tool_of(one) == tool_of(other) and related(self.limits(one), self.limits(other))
        except ValueError:
            return in_doubt

    def globs(self, patterns: Iterable[str]) -> Globs:
        """Names and globs of tools, in which whatever matches an alias stands for its target.

        A server's tool may be spelt as the server does, such as `mcp__db__run.query`.
        """
        globs = Globs.of(form for each in patterns for form in (each, spelt_glob(each)))
        return Globs(globs.patterns | {to for alias, to in self.aliases.items() if alias in globs})

    @property
    def schemas(self) -> Mapping[str, "Schema"]:
        """The descriptions of built-in tools that we can supply."""
        return {}

    def starter_files(self) -> dict[str, bytes]:
        """A new workspace. A host's own files win over those of the starter that it shares."""
        folders = (ROOT / "starters" / name for name in (self.starter, self.name or self.starter))
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for folder in folders
            for path in sorted(folder.rglob("*"))
            if path.is_file()
        }

    def availability(
        self, is_vouched: Callable[[], bool], is_described: Callable[[], bool]
    ) -> Availability:
        """What provides a tool that is not built in, pinned or in the policy."""
        return Availability.CALLABLE if is_vouched() else Availability.UNKNOWN

    def why_ignored(self, is_known: Callable[[], bool]) -> str | None:
        """Why it would pass over a granted name, which is then a problem, and never pruned."""
        return None

    def why_removed(self, role: str, tool: str, is_vouched: Callable[[], bool]) -> str | None:
        """Why it would itself take a tool out of a role's grant."""
        return None

    def kept_while_running(self, revoked: Iterable[str]) -> list[str]:
        """Those of the tools that an agent has until it restarts. The proxy sees to servers'."""
        return [t for t in revoked if not t.startswith("mcp__")]

    def may_hold_agents(self, git_dir: str) -> bool:
        """Whether agents may come to follow this repository's branches, and be held by a fork."""
        return False

    def check_new_role(self, snapshot: Snapshot, role: str) -> None:
        """Refuse, if a role that has nothing but `tools` could not start."""

    def laid_out(
        self, data: bytes, role: str, tools: Sequence[str], before: Providers | None
    ) -> bytes:
        """providers.yaml, in which `role` has just got its first tools, as it can read it."""
        from yogcfg.grants.grant_lines import in_style  # only a grant needs it

        return in_style(data, role, tools, before)

    def needs_description(self, tool: str, *, is_pinned: bool) -> bool:
        """Whether a grant of it needs a schema in descriptions/tools/."""
        return not is_pinned

    def schema_fault(self, schema: "Schema") -> str | None:
        """Why it could not offer a tool with this input."""
        if self.name and not schema.is_of_object:
            return 'its schema lacks "type": "object", which the model\'s API requires'
        return None

    def text_path(self, tool: str) -> str | None:
        """The file from which the model is told what a tool does, if there is one."""
        return None

    def with_text(self, snapshot: Snapshot, tool: str, text: str) -> bytes | None:
        """What `text_path` must hold to say `text`, or None if it needs no change."""
        return None

    def why_dropped(self, tool: str, server: Server | None) -> str | None:
        """Why it would start without a tool that exists, and not say so."""
        return None

    def runs_subagents(self, grants: Iterable[str]) -> bool:
        """Whether these grants can start a subagent, which is held to the role of its name."""
        return False

    def guarding_keys(self, settings: Mapping[str, Any]) -> list[str]:
        """Those of a role's keys that hold it back. Before policy version 3 they were ignored."""
        return []

    def guards(self, settings: Mapping[str, Any]) -> Iterator[Guard]:
        return iter(())

    def tightened(self, ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
        """The settings of `theirs` that are stricter than ours, and that run nothing."""
        return {}

    def commands_of(self, settings: Mapping[str, Any]) -> Iterator[str]:
        """What a role's settings would run, a line each."""
        return iter(())

    def start(self, setup: RoleSetup, command: Sequence[str], disk: Disk) -> HostStart:
        """It refuses a command that would escape the role."""
        return HostStart(setup, command, disk)

    def hooks(self) -> StartHooks | None:
        return None

    def read_project(self, disk: Disk, folders: Sequence[str]) -> "ProjectFiles":
        """`folders` run from the project's root down to where the agent starts."""
        raise InvalidInputError("usage", "a project needs a policy with `engine: claude-code`")

    def server_variables(self, folder: str) -> dict[str, str]:
        """What it adds to the environment of a server that it starts in `folder`."""
        return {}

    def forbids(self, server: Server, folder: str) -> str | None:
        """Why the project or the organisation does not let a server start there."""
        return None

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        """What would stop or spoil a start from `converged`, at the lines of `committed`."""
        if self.asked and not self.release:
            yield note(
                "unknown-release",
                f"{self.table} {self.asked} is newer than {self.releases()[-1]}, the last release "
                "that yogcfg knows, so the policy is read as if it named none",
            )


NO_HOST = Host()


@functools.cache
def _table(name: str | None) -> dict[str, Any]:
    return json.loads((ROOT / "engines" / f"{name}.json").read_bytes()) if name else {}
