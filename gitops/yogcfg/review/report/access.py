"""What the workspaces may call: their grants and pins, and what the policy denies."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from yogcfg.calls.limits import tool_of
from yogcfg.grants.findings import FindingKind
from yogcfg.grants.globs import Globs
from yogcfg.hosts.interface import Host
from yogcfg.policy.policy import Denial, Policy
from yogcfg.policy.results import WorkspaceDrift
from yogcfg.review.report.calls import LoggedUse, RefusedCalls
from yogcfg.review.report.servers import Pin, Servers
from yogcfg.review.report.sharing import Shared, union
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.workspace.policies import pinned_policy

_LONG_GRANT = 12
_GRANT_CHARACTERS = 300_000


class Grant(NamedTuple):
    role: str
    tools: tuple[str, ...]

    @property
    def size(self) -> int:
        """A tool counts once, in however many limited forms it is granted."""
        return len(set(map(tool_of, self.tools)))


class Departure(NamedTuple):
    """How a grant differs from the usual one of its role."""

    usual: Grant
    added: list[str]
    removed: list[str]

    @property
    def text(self) -> str:
        return " ".join([*(f"+{n}" for n in self.added), *(f"-{n}" for n in self.removed)])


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


class Holder(NamedTuple):
    """`entry` is as the grant has it: perhaps an alias, and perhaps with limits."""

    role: str
    entry: str

    @property
    def name(self) -> str:
        return tool_of(self.entry)

    @property
    def limits(self) -> str:
        """With their brackets, and also if they are malformed."""
        return self.entry.removeprefix(self.name)


@dataclass
class ToolAccess:
    name: str
    aliases: set[str] = field(default_factory=set)
    holders: Shared[Holder] = field(default_factory=Shared)
    pins: Shared[Pin] = field(default_factory=Shared)
    refusals: Shared[Refusal] = field(default_factory=Shared)  # with the workspaces that it binds
    calls_denied: set[Refusal] = field(default_factory=set)  # those that leave it granted
    violations: Shared[tuple[Refusal, Holder]] = field(default_factory=Shared)
    unused: Shared[Holder] = field(default_factory=Shared)
    refused: Shared[RefusedCalls] = field(default_factory=Shared)

    @property
    def server(self) -> str:
        return server_of(self.name) or ""

    @property
    def granted_in(self) -> Among:
        return union(self.holders.values())

    @property
    def among(self) -> Among:
        return self.granted_in | union(self.pins.values()) | union(self.refused.values())

    @property
    def kinds(self) -> set[str]:
        """The kinds of fact that its summary sums up."""
        return {
            *("limited" if holder.limits else "unlimited" for holder in self.holders),
            *("reads" if pin.read_only else "writes" for pin in self.pins),
            *(self.kind_of(refusal) for refusal, among in self.refusals.items() if among),
            *(["violation"] if self.violations else []),
            *(["unused"] if self.unused else []),
            *(["refused"] if self.refused else []),
        }

    def kind_of(self, refusal: Refusal) -> str:
        if refusal in self.calls_denied:
            return "denied-calls"
        return "denied-some" if refusal.is_partial else "denied"

    def holders_among(self, workspaces: Among) -> list[tuple[Holder, Among]]:
        found = ((holder, among & workspaces) for holder, among in self.holders.items())
        return sorted((holder, among) for holder, among in found if among)


class Access:
    """`unknown` are the workspaces whose grants cannot be read, and so may hold anything."""

    def __init__(self) -> None:
        self.grants = Shared[Grant]()
        self.tools: dict[str, ToolAccess] = {}
        self.servers = Servers()
        self.policies = Shared[Rules]()
        self.refusals = Shared[Refusal]()
        self.logs: list[LoggedUse] = []
        self.unknown: Among = 0
        self._settled: Among = 0  # the workspaces whose grants meet the policy

    def add(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        grants = Shared[Grant]()
        self.unknown |= union(bits.values())
        for name in filter(statuses.grants.__contains__, bits):
            self.unknown &= ~bits[name]
            self._settled |= bits[name] if _is_settled(statuses.checked[name]) else 0
            for role, tools in statuses.grants[name].items():
                grants.add(Grant(role, tuple(sorted(set(tools)))), bits[name])
        policy = pinned_policy(statuses.context).whole
        self._add_grants(grants, policy.host)
        for pinned, among in self.servers.add(statuses, bits).items():
            for name, pin in pinned.grantable():
                self._tool(name, policy.host).pins.add(pin, among)
        self._add_log(LoggedUse(statuses, bits), policy.host)
        self._add_policy(policy, bits, _other_names(statuses, bits) if policy.denials else {})

    def _add_grants(self, grants: Shared[Grant], host: Host) -> None:
        holders = Shared[tuple[str, str]]()
        for grant, among in grants.items():
            self.grants.add(grant, among)
            for entry in grant.tools:
                holders.add((grant.role, entry), among)
        for (role, entry), among in holders.items():
            self._tool(tool_of(entry), host).holders.add(Holder(role, entry), among)

    def _add_log(self, log: LoggedUse, host: Host) -> None:
        self.logs += [log] if log.among or log.warnings else []
        for role, grant, among in log.unused():
            self._tool(tool_of(grant), host).unused.add(Holder(role, grant), among)
        for calls, among in log.refused():
            self._tool(calls.tool, host).refused.add(calls, among)

    def _add_policy(
        self, policy: Policy, bits: dict[str, Among], other_names: dict[str, Shared[str]]
    ) -> None:
        host = " ".join(filter(None, (policy.host.name, policy.host.asked)))
        self.policies.add(Rules(policy.name, host), union(bits.values()))
        for denial in policy.denials:
            refusal = _refusal(denial)
            bound = union(bit for name, bit in bits.items() if name in denial.scope)
            self.refusals.add(refusal, bound)
            for tool in self.tools.values():
                names = {**other_names.get(tool.name, {}), tool.name: bound}
                reached = [among for name, among in names.items() if name in denial.tools]
                if not reached:
                    if any(tool.name in calls.tools for calls in denial.calls):
                        tool.refusals.add(refusal, bound)
                        tool.calls_denied.add(refusal)
                    continue
                tool.refusals.add(refusal, barred := bound & union(reached))
                for holder, among in tool.holders.items():
                    if among & barred and denial.covers(holder.role):
                        tool.violations.add((refusal, holder), among & barred)

    def _tool(self, name: str, host: Host) -> ToolAccess:
        target = host.canonical(name)
        if target not in self.tools:
            aliases = {alias for alias, to in host.aliases.items() if to == target}
            self.tools[target] = ToolAccess(target, aliases)
        return self.tools[target]

    def denied_by(self, refusal: Refusal) -> list[ToolAccess]:
        return [tool for _, tool in sorted(self.tools.items()) if refusal in tool.refusals]

    def violations_of(self, refusal: Refusal) -> Shared[tuple[str, Holder]]:
        """By the tool's name."""
        return Shared(
            ((tool.name, holder), among)
            for tool in self.denied_by(refusal)
            for (violated, holder), among in tool.violations.items()
            if violated == refusal
        )

    def unknown_among(self, workspaces: Among) -> Among:
        return self.unknown & workspaces

    def roles_under(self, refusal: Refusal) -> list[str] | None:
        """Those of the page's roles that a denial is for; None if it is for all."""
        covered, roles = Globs.of(refusal.roles), {grant.role for grant in self.grants}
        return sorted(role for role in roles if role in covered) if refusal.roles else None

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
        """The long grants that are nearly their role's usual one, and are told by the difference.

        Otherwise a fleet in which each workspace lacks another tool would repeat all the rest.
        """
        usual = self._usual()
        for grant in self.grants:
            if len(grant.tools) > _LONG_GRANT and (base := usual.get(grant.role)):
                own, common = set(grant.tools), set(base.tools)
                if 0 < len(own ^ common) < len(own) / 2:
                    yield grant, Departure(base, sorted(own - common), sorted(common - own))

    def _usual(self) -> dict[str, Grant]:
        """Each role's commonest grant among those that meet the policy, and are denied nowhere."""
        denied = Shared[str]()
        for tool in self.tools.values():
            for (_, holder), among in tool.violations.items():
                denied.add(holder.role, among)
        sound = Shared(
            (grant, among & self._settled)
            for grant, among in self.grants.items()
            if among & self._settled and not among & denied.get(grant.role, 0)
        )
        return {grant.role: grant for grant in reversed(sound.ranked())}


def _is_settled(checked: WorkspaceDrift) -> bool:
    faults = (found for found in checked.findings if found.kind is not FindingKind.NOTE)
    return not checked.error and all(found.path != layout.PROVIDERS for found in faults)


def _other_names(statuses: Statuses, bits: dict[str, Among]) -> dict[str, Shared[str]]:
    """What granted tools are called across a rename, which a denial follows."""
    found: dict[str, Shared[str]] = {}
    for name, grants in statuses.grants.items():
        with statuses.blaming(name):
            if (snapshot := statuses.snapshots[name]).entry(layout.RENAMES):
                pinned = PinnedTools(snapshot)
                for tool in {tool_of(entry) for entries in grants.values() for entry in entries}:
                    for other in pinned.names(tool)[1:]:
                        found.setdefault(tool, Shared()).add(other, bits[name])
    return found


def _refusal(denial: Denial) -> Refusal:
    lists = (denial.tools, denial.roles, denial.scope.only, denial.scope.but)
    tools, roles, workspaces, exceptions = map(_sorted, lists)
    tools += tuple(dict.fromkeys(calls.rule for calls in denial.calls))
    return Refusal(tools, roles, workspaces, exceptions, denial.reason or "")


def _sorted(globs: Globs | None) -> tuple[str, ...]:
    return tuple(sorted(globs.patterns)) if globs else ()
