"""What the operator wants to be true."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from yogcfg.grants.globs import Globs, Scope, most_specific
from yogcfg.grants.tool_lists import Tool
from yogcfg.hosts.interface import NO_ENGINE, Engine
from yogcfg.policy.rules import MirrorRule, Rule
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import folded_name

_HOST_FILES = frozenset(map(folded_name, layout.HOST_FILES))


@dataclass(frozen=True)
class RolePolicy:
    key: str = ""  # the name or glob that it stands under
    require: tuple[str, ...] = ()
    require_all: bool = False
    prune: bool = False


@dataclass(frozen=True, eq=False)
class Denial:
    tools: Globs
    roles: Globs | None  # None for all
    scope: Scope
    reason: str | None

    def covers(self, role: str) -> bool:
        return self.roles is None or role in self.roles


@dataclass(frozen=True)
class Policy:
    """Tools are named by their targets here, never by an alias."""

    name: str  # where it came from, for reports and commit trailers
    version: int
    engine: Engine = NO_ENGINE
    tools: Mapping[str, Tool] = field(default_factory=dict)  # from `tools` and `tools_from`
    retired: Globs = Globs(frozenset())  # noqa: RUF009
    roles: Mapping[str, RolePolicy] = field(default_factory=dict)
    denials: tuple[Denial, ...] = ()
    rules: tuple[Rule, ...] = ()
    # These two are the same for all workspaces, whichever rules are for them.
    control: tuple[str, ...] = layout.CONTROL  # the paths and globs that decide an agent's powers
    inputs: tuple[str, ...] = ()  # the paths of `default` that have a say in other workspaces
    strict_ledgers: bool = False
    multi_valued: frozenset[str] = frozenset()
    export_bank: bool = False

    @functools.cached_property
    def catalog(self) -> frozenset[str]:
        """The tools that the engine and the policy provide."""
        names = (*self.engine.tools, *map(self.engine.canonical, self.tools))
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
        target = self.engine.canonical(tool)
        return next((d for d in self.denials if target in d.tools and d.covers(role)), None)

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

    def entries_for(self, workspace: str) -> tuple[tuple[Denial, ...], tuple[Rule, ...]]:
        """All that tells one workspace's policy from another's."""
        return (
            tuple(denial for denial in self.denials if workspace in denial.scope),
            tuple(rule for rule in self.rules if workspace in rule.scope),
        )

    def narrowed(self, workspace: str) -> "Policy":
        """The policy without the denials and rules that are for other workspaces."""
        denials, rules = self.entries_for(workspace)
        return replace(self, denials=denials, rules=rules)
