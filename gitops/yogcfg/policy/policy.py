"""What the operator wants to be true."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from msgspec import Struct, field
from msgspec.structs import replace

from yogcfg.calls.limits import Limits, tool_of
from yogcfg.errors import InvalidInputError, NotFoundError
from yogcfg.grants.descriptions import Schema
from yogcfg.grants.globs import Globs, Scope, most_specific
from yogcfg.grants.tool_lists import Tool
from yogcfg.hosts.interface import NO_HOST, Host
from yogcfg.policy.capabilities import capability_rows
from yogcfg.policy.rules import MirrorRule, Rule
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import folded_name
from yogcfg.snapshot.tree import Entry, Snapshot

_HOST_FILES = frozenset(map(folded_name, layout.HOST_FILES))


class RolePolicy(Struct, frozen=True):
    key: str = ""  # the name or glob that it stands under
    require: tuple[str, ...] = ()
    require_all: bool = False
    prune: bool = False


@dataclass(frozen=True)
class DeniedCalls:
    """Some calls of some tools. The tools themselves stay granted."""

    rule: str  # as it is written
    tools: Globs
    limits: Limits
    why: str


class Denial(Struct, frozen=True, eq=False):
    tools: Globs  # those that are denied whole
    roles: Globs | None  # None for all
    scope: Scope
    reason: str | None
    calls: tuple[DeniedCalls, ...] = ()

    def covers(self, role: str) -> bool:
        return self.roles is None or role in self.roles


class CallLogging(Struct, frozen=True):
    log: bool = True
    arguments: bool = False


def _no_default() -> Snapshot:
    raise NotFoundError("no-default", f"the policy was read without config/{layout.DEFAULT}")


class Policy(Struct, frozen=True, eq=False, dict=True):
    """Tools are named by their targets here, never by an alias."""

    name: str  # where it came from, for reports and commit trailers
    version: int
    host: Host = NO_HOST
    tools: Mapping[str, Tool] = field(default_factory=dict)  # from `tools` and `tools_from`
    retired: Globs = Globs(frozenset())
    roles: Mapping[str, RolePolicy] = field(default_factory=dict)
    denials: tuple[Denial, ...] = ()
    rules: tuple[Rule, ...] = ()
    # These two are the same for all workspaces, whichever rules are for them.
    control: tuple[str, ...] = layout.CONTROL  # the paths and globs that decide an agent's powers
    inputs: tuple[str, ...] = ()  # the paths of `default` that have a say in other workspaces
    strict_ledgers: bool = False
    multi_valued: frozenset[str] = frozenset()
    export_bank: bool = False
    calls: CallLogging = CallLogging()
    # These three say where it is in force, and are set by `under` and `narrowed`.
    default: Callable[[], Snapshot] = field(default_factory=lambda: _no_default)
    is_default: bool = False
    part_of: "Policy | None" = None

    @functools.cached_property
    def catalog(self) -> frozenset[str]:
        """The tools that the host and the policy provide."""
        names = (*self.host.tools, *map(self.host.canonical, self.tools))
        return frozenset(name for name in names if name not in self.retired)

    @functools.cached_property
    def mirrored(self) -> tuple[str, ...]:
        return tuple(rule.file for rule in self.rules if isinstance(rule, MirrorRule))

    @functools.cached_property
    def workspaces(self) -> list[str]:
        """The names and globs by which denials and rules pick workspaces, or except them."""
        scopes = [*(denial.scope for denial in self.denials), *(rule.scope for rule in self.rules)]
        return sorted({pattern for scope in scopes for pattern in scope.patterns})

    def role(self, name: str) -> RolePolicy:
        key = most_specific(self.roles, name)
        return RolePolicy() if key is None else self.roles[key]

    def denial(self, role: str, tool: str) -> Denial | None:
        target = self.host.canonical(tool_of(tool))
        return next((d for d in self.denials if target in d.tools and d.covers(role)), None)

    def denied_calls(self, role: str) -> Iterator[DeniedCalls]:
        return (each for denial in self.denials if denial.covers(role) for each in denial.calls)

    def controls(self, path: str) -> bool:
        """Whether a file decides an agent's powers or instructions."""
        names = [folded_name(name) for name in path.split("/")]
        folders = ("/".join(names[:end]) for end in range(1, len(names) + 1))
        return not _HOST_FILES.isdisjoint(names) or any(each in self._control for each in folders)

    @functools.cached_property
    def _control(self) -> Globs:
        paths = ["/".join(map(folded_name, path.split("/"))) for path in self.control]
        # As in .gitignore, `**/` also stands for no folder.
        return Globs.of([*paths, *(path.replace("**/", "") for path in paths)])

    def under(self, default: Callable[[], Snapshot]) -> "Policy":
        """The policy for `default`, whose tree is asked for only when it is needed."""
        return replace(self, default=default).narrowed(layout.DEFAULT)

    def narrowed(self, workspace: str) -> "Policy":
        """The policy without the denials and rules that are for other workspaces.

        Workspaces that it treats alike share one object, so a memo keyed on that needs no name.
        """
        whole = self.whole
        denials = tuple(denial for denial in whole.denials if workspace in denial.scope)
        rules = tuple(rule for rule in whole.rules if workspace in rule.scope)
        is_default = workspace == layout.DEFAULT
        if (kind := (is_default, denials, rules)) not in whole._parts:
            whole._parts[kind] = replace(
                whole, denials=denials, rules=rules, is_default=is_default, part_of=whole
            )
        return whole._parts[kind]

    @property
    def whole(self) -> "Policy":
        """With the denials and rules of all workspaces."""
        return self.part_of or self

    @functools.cached_property
    def _parts(self) -> dict[object, "Policy"]:
        return {}

    @functools.cached_property
    def descriptions(self) -> dict[tuple[str, Entry], Schema | InvalidInputError | None]:
        """Those that were read, since a fleet has the same few many times."""
        return {}

    @functools.cached_property
    def capability_rows(self) -> frozenset[tuple[str, bool]]:
        return capability_rows(self.default())

    def rows_on(self, tool: str) -> list[bool]:
        """For each row of `capability.yaml` that covers a tool, whether it vouches for it."""
        return [
            vouches
            for key, vouches in self.capability_rows
            if tool == key or (key.endswith("_") and tool.startswith(key))
        ]
