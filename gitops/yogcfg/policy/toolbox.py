"""What is known of each tool in one tree: whether a role may hold it, and what describes it.

For a server of `mcp-servers.yaml` only the pins count, whatever the policy's sources say.
"""

import enum
import functools
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from msgspec import Struct

from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError, near_matches
from yogcfg.grants.descriptions import Schema, description
from yogcfg.grants.tool_lists import Tool
from yogcfg.hosts.interface import Availability
from yogcfg.policy.capabilities import CLASSES
from yogcfg.policy.policy import Denial, Policy
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot


class Ban(enum.StrEnum):
    """Why a role may not hold a tool. Each is the code with which `grant` refuses it."""

    DENIED = "denied-tool"
    RETIRED = "retired-tool"
    COLLIDING = "colliding-tool"
    UNPINNED = "no-pin"


class Banned(NamedTuple):
    ban: Ban
    why: str


class Rewrite(Struct, frozen=True):
    """A file that has to be written for a tool to be described as it should be."""

    path: str
    data: bytes
    why: str


def banned(policy: Policy, pinned: PinnedTools, role: str, grant: str) -> Banned | None:
    tool = tool_of(grant)
    if policy.denials and (denial := denial_of(policy, pinned, role, tool)):
        other = "" if policy.denial(role, tool) else " under its other name"
        reason = f": {denial.reason}" if denial.reason else ""
        return Banned(Ban.DENIED, f"it is denied{other}{reason}")
    if policy.host.canonical(tool) in policy.retired:
        return Banned(Ban.RETIRED, "it is retired")
    pins = pinned.pins_for(tool)
    if pins is None or tool in pins.grantable:
        return None
    if tool in pins.collisions:
        names = " and ".join(pins.collisions[tool])
        return Banned(Ban.COLLIDING, f"a host cannot tell {names} of {pins.server} apart")
    return Banned(Ban.UNPINNED, f"the server {pins.server} has no such pinned tool")


def denial_of(policy: Policy, pinned: PinnedTools, role: str, tool: str) -> Denial | None:
    """The denial that covers a tool, under this name or one from across a rename."""
    names = pinned.names(tool) if policy.denials else ()
    return next(filter(None, (policy.denial(role, name) for name in names)), None)


class PinnedDefinitions:
    """The tools that a tree's pins define. They serve any tree with the same `origin`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.origin = pins_origin(snapshot)
        self.pinned = PinnedTools(snapshot)
        self.tools: dict[str, Tool] = {}


def pins_origin(snapshot: Snapshot) -> Hashable:
    return tuple(map(snapshot.entry_or_link, (layout.SERVERS, layout.PINS, layout.RENAMES)))


class Toolbox:
    """One tree under its policy. A limited grant stands for its tool here."""

    def __init__(
        self, policy: Policy, snapshot: Snapshot, definitions: PinnedDefinitions | None = None
    ) -> None:
        if definitions is None or definitions.origin != pins_origin(snapshot):
            definitions = PinnedDefinitions(snapshot)
        self.policy = policy
        self.host = policy.host
        self.snapshot = snapshot
        self.definitions = definitions
        self.pinned = definitions.pinned
        self._pins = definitions.tools

    def banned(self, role: str, tool: str) -> Banned | None:
        return banned(self.policy, self.pinned, role, tool)

    def is_of_server(self, tool: str) -> bool:
        return tool in self._pins or self.pinned.pins_for(tool) is not None

    def availability(self, tool: str) -> Availability:
        """What provides a tool that is not banned."""
        if self.is_of_server(tool):
            return Availability.CALLABLE
        host, tool = self.host, tool_of(tool)
        target = host.canonical(tool)
        if target in self.policy.catalog or target in host.injected:
            return Availability.CALLABLE
        return host.availability(
            lambda: any(self.policy.rows_on(tool)), lambda: self.description(tool) is not None
        )

    def why_unknown(self, tool: str) -> str:
        if self.policy.rows_on(tool):
            return f"its row in {layout.CAPABILITY} has none of the classes {', '.join(CLASSES)}"
        return "nothing provides it"

    def why_dropped(self, tool: str) -> str | None:
        """Why the host would start without the tool and not say so, and what to do."""
        why = self.host.why_ignored(lambda: self.availability(tool) is not Availability.UNKNOWN)
        if why is None:
            return None
        new = f"add the server {server}, or" if (server := server_of(tool)) else "if it is new,"
        advice = self.guess(tool) or f"{new} declare it in the policy's tools"
        return f"{why}; {advice}"

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """Every tool that is provided, pinned or described."""
        files = (name for name in self.snapshot.list(layout.DESCRIPTIONS) if name.endswith(".json"))
        described = (name.removesuffix(".json") for name in files)
        colliding = (name for pins in self.pinned.servers.values() for name in pins.collisions)
        return self.policy.catalog.union(described, self.pinned.grantable(), colliding)

    def guess(self, tool: str) -> str | None:
        """A hint at the tool that was meant by a misspelt name."""
        others, meant = self.names - {tool}, tool_of(tool)
        alike = [name for name in others if name.casefold() == meant.casefold()]
        return near_matches(alike[0], alike) if alike else near_matches(meant, others)

    def defined(self, tool: str) -> Tool | None:
        """The definition that the tool's description has to follow."""
        if tool in self._pins:
            return self._pins[tool]
        pins, tool = self.pinned.pins_for(tool), tool_of(tool)
        if pins is None:
            return self.policy.tools.get(tool)
        if tool not in self._pins and tool in pins.grantable:
            own = pins.grantable[tool]
            self._pins[tool] = Tool.defined(tool, pins.paths[own], pins.definition(own))
        return self._pins.get(tool)

    def is_read_only(self, tool: str) -> bool:
        defined = self.defined(tool)
        return defined is not None and defined.read_only

    def fault(self, tool: str) -> str | None:
        """Why a tool's definition cannot be used."""
        defined = self.defined(tool)
        if defined is None or not (self.needs_file(tool) or self.is_of_server(tool)):
            return None
        if defined.fault or not (fault := self.host.schema_fault(defined.schema)):
            return defined.fault
        found = self.description(tool)
        is_new = not (isinstance(found, Schema) and found.means(defined.schema))
        return fault if is_new else None

    def needs_file(self, tool: str) -> bool:
        """Whether a grant of it needs a schema in `descriptions/tools/`."""
        return self.host.needs_description(tool, is_pinned=self.is_of_server(tool))

    def description(self, tool: str) -> Schema | InvalidInputError | None:
        """The committed description, what is wrong with it, or None if there is none."""
        entry = self.snapshot.reach(layout.description_path(tool))
        if entry is None:
            return None
        known = self.policy.descriptions
        if (tool, entry) not in known:
            known[tool, entry] = description(self.snapshot, tool)
        return known[tool, entry]

    def is_described(self, tool: str) -> bool:
        """Whether the tree has all that a grant of the tool needs."""
        pins, tool = self.pinned.pins_for(tool), tool_of(tool)
        if pins and tool not in pins.grantable:
            return False
        return not self.needs_file(tool) or isinstance(self.description(tool), Schema)

    def can_describe(self, tool: str) -> bool:
        is_supplied = self.defined(tool) is not None or tool in self.host.schemas
        return is_supplied or self.is_described(tool)

    def rewrites(self, tool: str) -> Iterator[Rewrite]:
        """What brings the description of a usable tool in line. The host's only fills a gap."""
        if not self.needs_file(tool):
            return
        defined, found = self.defined(tool), self.description(tool)
        path = layout.description_path(tool)
        source = "its pin" if self.is_of_server(tool) else "the policy's"
        if not isinstance(found, Schema):
            if schema := defined.schema if defined else self.host.schemas.get(tool):
                yield Rewrite(path, schema.data, f"its schema {state_of(found)}")
        elif defined and not defined.schema.means(found):
            yield Rewrite(path, defined.schema.data, f"its schema differs from {source}")
        if not (defined and defined.text and (self.policy.version > 1 or self.is_of_server(tool))):
            return
        text_path = self.host.text_path(tool)
        if text_path and (data := self.host.with_text(self.snapshot, tool, defined.text)):
            why = f"differs from {source}" if self.snapshot.entry(text_path) else "is missing"
            yield Rewrite(text_path, data, f"its text {why}")


def state_of(found: InvalidInputError | None) -> str:
    """What is wrong with a description, to follow its name."""
    return "is missing" if found is None else f"is invalid ({found.cause})"
