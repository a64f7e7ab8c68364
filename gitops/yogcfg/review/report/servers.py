"""The workspaces' MCP servers: each version of their pins, and each way in which they are started.

Both are told apart by how they differ from the commonest of that name. A pin that is damaged costs
only itself.
"""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from yogcfg import formats
from yogcfg.errors import YogcfgError
from yogcfg.review.report.sharing import Shared, fingerprint, union
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.servers.changes import ServerChange, tool_changes
from yogcfg.servers.concealing import concealed
from yogcfg.servers.entries import Command, Server, read_servers
from yogcfg.servers.fields import ChangeKind, field_differences, in_order
from yogcfg.servers.invisible import visible
from yogcfg.servers.names import grant_name
from yogcfg.servers.pins import Definition, Pins, is_read_only, pin_folder
from yogcfg.servers.wording import server_lines
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_ALL, _SAID = "every pin", "the instructions"  # what else may be damaged


@dataclass(frozen=True)
class Pin:
    """Two that mean the same are equal."""

    meaning: str
    definition: Definition = field(compare=False, repr=False)

    @property
    def description(self) -> str:
        text = self.definition.get("description")
        return _visible(text) if isinstance(text, str) else ""

    @property
    def rest(self) -> str:
        """The other fields, as JSON."""
        told = "description" if self.description else None
        rest = {key: value for key, value in self.definition.items() if key != told}
        return _visible(json.dumps(rest, indent=1, ensure_ascii=False))

    @property
    def read_only(self) -> bool:
        return is_read_only(self.definition)


class PinnedServer(NamedTuple):
    """One version of a server's pins. Tools have the names that the server gives them."""

    name: str
    instructions: str
    tools: tuple[tuple[str, Pin], ...]
    colliding: tuple[str, ...]
    damaged: tuple[tuple[str, str], ...]  # each tool, or other part, with what is wrong

    def grantable(self) -> Iterator[tuple[str, Pin]]:
        return ((grant_name(self.name, tool), pin) for tool, pin in self.tools)


class Launch(NamedTuple):
    """`departs` says what sets it apart from the commonest."""

    lines: list[str]
    departs: str | None
    among: Among


@dataclass(frozen=True)
class ServerVersion:
    """`usual` is the link of the commonest version, if that is another, and `diff` is from it."""

    link: str
    pinned: PinnedServer
    launches: list[Launch]
    usual: str | None
    changed: dict[str, ChangeKind]  # by the tool's name in a grant
    diff: list[str]
    differences: list[str]  # the names of what `diff` tells of

    @property
    def among(self) -> Among:
        return union(launch.among for launch in self.launches)

    @property
    def departures(self) -> Shared[str]:
        found = Shared[str]()
        for launch in self.launches:
            if launch.departs:
                found.add(launch.departs, launch.among)
        return found


class Servers:
    """`unknown` are the workspaces whose servers file cannot be read."""

    def __init__(self) -> None:
        self._entries: dict[PinnedServer, Shared[Server]] = defaultdict(Shared)
        self.unknown: Among = 0

    def add(self, statuses: Statuses, bits: dict[str, Among]) -> Shared[PinnedServer]:
        """Take in one repository, and give the versions that it has."""
        self.unknown |= union(bits.values())
        alike = defaultdict(list)
        for name, snapshot in statuses.snapshots.items():
            with statuses.blaming(name):
                read_servers(snapshot)
                alike[*map(snapshot.entry_or_link, (layout.SERVERS, layout.PINS))].append(name)
        found = Shared[PinnedServer]()
        versions: dict[object, PinnedServer] = {}
        for names in alike.values():
            snapshot, among = statuses.snapshots[names[0]], union(bits[name] for name in names)
            with statuses.blaming(*names):
                for server in read_servers(snapshot).values():
                    key = server.name, snapshot.entry_or_link(pin_folder(server.name))
                    if key not in versions:
                        versions[key] = _pinned(snapshot, server.name)
                    pinned = versions[key]
                    self._entries[pinned].add(server, among)
                    found.add(pinned, among)
                    for name in names if pinned.damaged else ():
                        with statuses.blaming(name):  # each row gets the error, with its own hint
                            pins = Pins(snapshot, server.name)
                            _ = pins.definitions(), pins.instructions
                self.unknown &= ~among
        return found

    def versions(self) -> list[ServerVersion]:
        """By name, and the commonest first. One that is damaged is no measure for the others."""
        by_name: dict[str, Shared[PinnedServer]] = defaultdict(Shared)
        entries: dict[str, Shared[Server]] = defaultdict(Shared)
        for pinned, own in self._entries.items():
            for server, among in own.items():
                by_name[pinned.name].add(pinned, among)
                entries[pinned.name].add(server, among)
        found = []
        for name, having in sorted(by_name.items()):
            ranked = sorted(having.ranked(), key=lambda pinned: bool(pinned.damaged))
            entry = entries[name].ranked()[0]
            found += [self._version(pinned, ranked[0], entry) for pinned in ranked]
        return found

    def _version(self, pinned: PinnedServer, usual: PinnedServer, entry: Server) -> ServerVersion:
        own = self._entries[pinned]
        launches = [Launch(_lines(each), _departs(each, entry), own[each]) for each in own.ranked()]
        if pinned is usual:
            return ServerVersion(fingerprint(pinned), pinned, launches, None, {}, [], [])
        unread = {part for part, _ in (*usual.damaged, *pinned.damaged)}
        old, new = (
            {tool: pin.definition for tool, pin in side.tools if tool not in unread}
            for side in (usual, pinned)
        )
        tools = () if _ALL in unread else tuple(tool_changes(old, new))
        was, now = (side.instructions or formats.MISSING for side in (usual, pinned))
        reworded = field_differences(was, now, "instructions")
        said = None if unread & {_ALL, _SAID} else next(reworded, None)
        change = ServerChange(pinned.name, ChangeKind.MODIFIED, (), said, tools)
        diff = [line.removeprefix("  ") for line in server_lines([change])][1:]
        changed = {grant_name(pinned.name, each.tool): each.change for each in tools}
        names = [*(each.tool for each in tools), *(["instructions"] if said else [])]
        link = fingerprint(pinned)
        return ServerVersion(link, pinned, launches, fingerprint(usual), changed, diff, names)


def _pinned(snapshot: Snapshot, server: str) -> PinnedServer:
    pins = Pins(snapshot, server)
    tools, damaged, instructions = [], [], ""
    try:
        listed = sorted(pins.paths)
    except YogcfgError as error:
        return PinnedServer(server, "", (), (), ((_ALL, error.message),))
    for tool in listed:
        try:
            definition = pins.definition(tool)
            tools.append((tool, Pin(json.dumps(in_order(definition), sort_keys=True), definition)))
        except YogcfgError as error:
            damaged.append((tool, error.message))
    try:
        instructions = _visible(pins.instructions or "")
    except YogcfgError as error:
        damaged.append((_SAID, error.message))
    return PinnedServer(server, instructions, tuple(tools), (*pins.collisions,), tuple(damaged))


def _visible(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def _lines(server: Server) -> list[str]:
    """Every field of the entry, with what starts it first."""
    fields = concealed(server).fields()
    lines = [
        fields.pop("url", None) or shlex.join([fields.pop("command"), *fields.pop("args", ())])
    ]
    for key, value in fields.items():
        if isinstance(value, dict):
            lines += [f"{key.removesuffix('s')} {name}={text}" for name, text in value.items()]
        else:
            lines.append(f"{key} {', '.join(value) if isinstance(value, list) else value}")
    return [*map(visible, lines)]


def _departs(server: Server, usual: Server) -> str | None:
    own, common = server.fields(), usual.fields()
    if any(own.get(key) != common.get(key) for key in ("command", "args", "url")):
        return "another command" if isinstance(server.launch, Command) else "another URL"
    if own.get("lock") != common.get("lock"):
        return "another lock"
    return None if server == usual else "other settings"
