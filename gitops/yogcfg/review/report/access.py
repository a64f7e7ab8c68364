"""What the workspaces may call: their grants, servers and pins, and what the policy denies."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from yogcfg.base.masking import Mask
from yogcfg.base.suggestions import suggest
from yogcfg.errors import YogcfgError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.globs import Globs
from yogcfg.hosts.interface import Host
from yogcfg.policy.policy import Denial, Policy
from yogcfg.review.report.sharing import Shared, union
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.servers.credentials import literal_secrets
from yogcfg.servers.entries import Command, Server, read_servers
from yogcfg.servers.invisible import visible
from yogcfg.servers.names import grant_name
from yogcfg.servers.pins import Definition, Pins, is_read_only, pin_folder
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.workspace.policies import pinned_policy

_LONG_GRANT = 12
_GRANT_CHARACTERS = 300_000


class Grant(NamedTuple):
    role: str
    tools: tuple[str, ...]


class Departure(NamedTuple):
    """How a grant differs from the usual one of its role."""

    usual: Grant
    added: list[str]
    removed: list[str]

    @property
    def text(self) -> str:
        return " ".join([*(f"+{n}" for n in self.added), *(f"-{n}" for n in self.removed)])


class Pin(NamedTuple):
    description: str
    rest: str  # the other fields, as JSON
    read_only: bool


class PinnedServer(NamedTuple):
    """One version of a server. Each tool comes with its name in a grant."""

    name: str
    instructions: str
    tools: tuple[tuple[str, Pin], ...]
    colliding: tuple[str, ...]


class Launch(NamedTuple):
    start: str
    settings: tuple[str, ...]


class Refusal(NamedTuple):
    """A denial of the policy, as it was written."""

    tools: tuple[str, ...]
    roles: tuple[str, ...]
    workspaces: tuple[str, ...]
    exceptions: tuple[str, ...]
    reason: str

    @property
    def is_partial(self) -> bool:
        return bool(self.roles or self.workspaces or self.exceptions)


class Rules(NamedTuple):
    """What the page says of a policy besides its denials."""

    name: str
    host: str


@dataclass
class ToolAccess:
    """`holders` are by role and by the name in the grant, which may be an alias."""

    name: str
    aliases: set[str] = field(default_factory=set)
    holders: Shared[tuple[str, str]] = field(default_factory=Shared)
    pins: Shared[Pin] = field(default_factory=Shared)
    refusals: Shared[Refusal] = field(default_factory=Shared)  # with those that hold it anyway

    @property
    def granted_in(self) -> Among:
        return union(self.holders.values())

    @property
    def among(self) -> Among:
        return self.granted_in | union(self.pins.values())

    @property
    def command(self) -> str:
        return suggest("who", *(["--"] if self.name.startswith("-") else []), self.name)


class Access:
    """`unknown` are the workspaces whose grants cannot be read, and so may hold anything."""

    def __init__(self) -> None:
        self.grants = Shared[Grant]()
        self.tools: dict[str, ToolAccess] = {}
        self.servers: dict[PinnedServer, Shared[Launch]] = defaultdict(Shared)
        self.policies = Shared[Rules]()
        self.refusals = Shared[Refusal]()
        self.unknown: Among = 0

    def add(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        grants, servers = Shared[Grant](), Shared[tuple[Server, PinnedServer]]()
        self.unknown |= union(bits.values())
        for name, snapshot in statuses.snapshots.items():
            with statuses.blaming(name):
                found = readable_grants(snapshot)
                if not isinstance(found, YogcfgError):  # the drift check has reported that
                    self.unknown &= ~bits[name]
                    for role, tools in found.items():
                        grants.add(Grant(role, tuple(sorted(set(tools)))), bits[name])
        versions: dict[tuple[str, Entry | None], PinnedServer] = {}
        for name, snapshot in statuses.snapshots.items():
            with statuses.blaming(name):
                for server in read_servers(snapshot).values():
                    key = server.name, snapshot.entry(pin_folder(server.name))
                    if key not in versions:
                        versions[key] = _pinned(snapshot, server.name)
                    servers.add((server, versions[key]), bits[name])
        policy = pinned_policy(statuses.context).whole
        self._add_grants(grants, policy.host)
        self._add_servers(servers, policy.host)
        self._add_policy(policy, bits)

    def _add_grants(self, grants: Shared[Grant], host: Host) -> None:
        for grant, among in grants.items():
            self.grants.add(grant, among)
            for name in grant.tools:
                self._tool(name, host).holders.add((grant.role, name), among)

    def _add_servers(self, servers: Shared[tuple[Server, PinnedServer]], host: Host) -> None:
        versions = Shared[PinnedServer]()
        for (server, pinned), among in servers.items():
            self.servers[pinned].add(_launch(server), among)
            versions.add(pinned, among)
        for pinned, among in versions.items():
            for name, pin in pinned.tools:
                self._tool(name, host).pins.add(pin, among)

    def _add_policy(self, policy: Policy, bits: dict[str, Among]) -> None:
        host = " ".join(filter(None, (policy.host.name, policy.host.asked)))
        self.policies.add(Rules(policy.name, host), union(bits.values()))
        for denial in policy.denials:
            refusal = _refusal(denial)
            bound = union(bit for name, bit in bits.items() if name in denial.scope)
            self.refusals.add(refusal, bound)
            for tool in self.tools.values():
                if tool.name in denial.tools:
                    granted_in = (
                        each for (role, _), each in tool.holders.items() if denial.covers(role)
                    )
                    tool.refusals.add(refusal, bound & union(granted_in))

    def _tool(self, name: str, host: Host) -> ToolAccess:
        target = host.canonical(name)
        if target not in self.tools:
            aliases = {alias for alias, to in host.aliases.items() if to == target}
            self.tools[target] = ToolAccess(target, aliases)
        return self.tools[target]

    def denied_by(self, refusal: Refusal) -> dict[str, Among]:
        """The tools that a denial covers, each with the workspaces that hold it anyway."""
        covered = (tool for tool in self.tools.values() if refusal in tool.refusals)
        return dict(sorted((tool.name, tool.refusals[refusal]) for tool in covered))

    def ranked_grants(self) -> list[tuple[Grant, Among]]:
        """By role, and the commonest first."""
        return sorted(self.grants.items(), key=lambda each: (each[0].role, -each[1].bit_count()))

    def unlisted(self, departures: dict[Grant, Departure]) -> set[Grant]:
        """The rarest grants, whose tools there is no room to repeat. Each tool has its holders."""
        found, room = set(), _GRANT_CHARACTERS
        for grant in sorted(self.grants, key=lambda each: -self.grants[each].bit_count()):
            room -= len(departures[grant].text if grant in departures else " ".join(grant.tools))
            if room < 0 and grant.tools:
                found.add(grant)
        return found

    def departures(self) -> Iterator[tuple[Grant, Departure]]:
        """The long grants that are nearly their role's commonest, and are told by the difference.

        Otherwise a fleet in which each workspace lacks another tool would repeat all the rest.
        """
        usual: dict[str, Grant] = {}
        for grant, _ in self.ranked_grants():
            base = usual.setdefault(grant.role, grant)
            own, common = set(grant.tools), set(base.tools)
            if len(own) > _LONG_GRANT and 0 < len(own ^ common) < len(own) / 2:
                yield grant, Departure(base, sorted(own - common), sorted(common - own))


def _pinned(snapshot: Snapshot, server: str) -> PinnedServer:
    pins = Pins(snapshot, server)
    definitions = sorted(pins.definitions().items())
    tools = tuple((grant_name(server, tool), _pin(each)) for tool, each in definitions)
    return PinnedServer(server, _visible(pins.instructions or ""), tools, tuple(pins.collisions))


def _pin(definition: Definition) -> Pin:
    rest = dict(definition)
    description = rest.pop("description") if isinstance(rest.get("description"), str) else ""
    text = json.dumps(rest, indent=1, ensure_ascii=False)
    return Pin(_visible(description), _visible(text), is_read_only(definition))


def _visible(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def _launch(server: Server) -> Launch:
    """A page gets passed around, so a credential that was committed is left out of it."""
    launch = server.launch.mapped(
        Mask(dict.fromkeys(literal_secrets(server).values(), "***")).known
    )
    if isinstance(launch, Command):
        start = shlex.join([launch.command, *launch.args])
        settings = [f"env {name}={value}" for name, value in launch.env]
    else:
        start, settings = launch.url, [f"header {name}={value}" for name, value in launch.headers]
    return Launch(start, (*settings, *(f"exposes {kind}" for kind in server.expose)))


def _refusal(denial: Denial) -> Refusal:
    lists = (denial.tools, denial.roles, denial.scope.only, denial.scope.but)
    tools, roles, workspaces, exceptions = map(_sorted, lists)
    return Refusal(tools, roles, workspaces, exceptions, denial.reason or "")


def _sorted(globs: Globs | None) -> tuple[str, ...]:
    return tuple(sorted(globs.patterns)) if globs else ()
