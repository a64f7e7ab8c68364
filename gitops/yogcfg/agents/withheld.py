"""Which of its granted tools a role may use now, and why it may not use the others.

The policy's bans hold before any converge. What was fetched takes away too, before it is merged,
and never gives. Every ref is read through the store's `Disk`, so an answer can be kept with it.
"""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from yogcfg.base.suggestions import suggest
from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.providers import grants_of, read_providers
from yogcfg.policy.limit_checks import limit_fault
from yogcfg.policy.policy import DeniedCalls, Policy
from yogcfg.policy.toolbox import banned
from yogcfg.policy.usable import granted_tools
from yogcfg.servers.entries import read_servers
from yogcfg.servers.names import server_of, shown_tool
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import history
from yogcfg.store.history import contains
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force

# What `exec` tells a proxy: the ids of the guards that the host applies, and what it withheld.
GUARDS_IN_FORCE, WITHHELD_AT_START = "YOGCFG_GUARDS", "YOGCFG_WITHHELD"

# Of the tools in question, those that a tree would not let the role have, each with why.
_Objections = Callable[[Snapshot], dict[str, str]]


@dataclass(frozen=True)
class RoleTools:
    """A role's grant, in its order and with each alias as its target, in two parts."""

    role: str
    policy: Policy
    snapshot: Snapshot
    pinned: PinnedTools
    usable: tuple[str, ...]
    withheld: dict[str, str]  # each with why
    denied: tuple[DeniedCalls, ...]

    def is_limited(self, grant: str) -> bool:
        """Whether some calls of its tool are to be refused."""
        names = self.pinned.names(tool_of(grant)) if self.denied else ()
        is_denied = any(name in each.tools for each in self.denied for name in names)
        return is_denied or (is_limited(grant) and tool_of(grant) not in self.usable)


def role_tools(
    context: Context, workspace: str, snapshot: Snapshot, role: str, *, as_committed: bool = False
) -> RoleTools:
    """What a role of `snapshot` may use. That is the workspace's tip, or a change planned on it.

    With `as_committed` it may be any commit, and what was fetched has no say.
    """
    policy, pinned = policy_in_force(context, workspace, snapshot), PinnedTools(snapshot)
    granted, host = granted_tools(snapshot, policy, role), policy.host
    denied = dict.fromkeys(policy.denied_calls(role))
    fetched_calls: dict[str, DeniedCalls] = {}

    def bans(policy: Policy) -> dict[str, str]:
        return {tool: ban.why for tool in granted if (ban := banned(policy, pinned, role, tool))}

    def revocations(tree: Snapshot) -> dict[str, str]:
        """A tool's last grant takes along those that the other side never saw."""
        kept = set(map(host.canonical, grants_of(tree).get(role, ())))
        names = set(map(tool_of, kept))
        found = {g: "it was limited" for g in granted if not host.covered(g, kept)}
        gone = [g for g in found if tool_of(g) not in names]
        return found | {key: "it was revoked" for g in gone for key in (g, f"{tool_of(g)}(")}

    def taken(theirs: str, bases: list[str], grants: set[str]) -> set[str]:
        """Those of the grants made here that a sync would take, which the bases cannot show."""
        from yogcfg.lineage.grant_history import GrantHistory, Revocations  # it loads much

        log = Revocations(
            GrantHistory(store), workspace, host, tip.commit or "", [theirs], since=bases
        )
        standing = {g: log.standing(role, pinned.names(g)) for g in grants.intersection(granted)}
        return {g for g, events in standing.items() if any(map(log.is_new_to_ours, events))}

    def denials(default: Snapshot) -> dict[str, str]:
        theirs = policy_in_force(context.pinned(default=default), workspace, default)
        calls = {repr((c.rule, sorted(c.tools.patterns))): c for c in theirs.denied_calls(role)}
        fetched_calls.update(calls)
        return bans(theirs) | {key: each.why for key, each in calls.items()}

    store = context.store
    tip = snapshot if snapshot.commit else context.read(workspace)[1]
    found = [*bans(policy).items()]
    found += [(g, fault.why) for g in granted if (fault := limit_fault(host, pinned, g))]
    fetched = _fetched(store, workspace, tip, layout.PROVIDERS, revocations, taken)
    revoked = {} if as_committed else dict(fetched)
    found += [(g, revoked[key]) for g in granted for key in (f"{tool_of(g)}(", g) if key in revoked]
    if not (context.options.policy or as_committed):
        default = tip if workspace == layout.DEFAULT else policy.default()
        found += _fetched(store, layout.DEFAULT, default, layout.POLICY, denials)
    why = dict(reversed(found))  # the first reason is the one that a sync will not change
    denied |= {replace(c, why=why[key]): None for key, c in fetched_calls.items() if key in why}
    usable = tuple(tool for tool in granted if tool not in why)
    withheld = {tool: why[tool] for tool in granted if tool in why}
    return RoleTools(role, policy, snapshot, pinned, usable, withheld, (*denied,))


def as_started(tools: RoleTools, guards: Collection[str], withheld: Collection[str]) -> RoleTools:
    """`tools`, less those that an agent's start could not vouch for.

    `guards` has the ids of those that the host applies, and `withheld` what `exec` left out.
    """
    providers, servers = read_providers(tools.snapshot), read_servers(tools.snapshot)
    settings = providers.settings(tools.role) if providers else {}
    at_start = (g for g in tools.usable if g in withheld or tool_of(g) in withheld)
    why = dict.fromkeys(at_start, "`yogcfg exec` withheld it at the start")
    for guard in tools.policy.host.guards(settings):
        for grant in tools.usable if guard.id not in guards else ():
            server = servers.get(server_of(grant) or "")
            if guard.covers(shown_tool(tool_of(grant), server.host_name if server else None)):
                why[grant] = f"{guard.what} guards it, and the agent was started without that"
    usable = tuple(tool for tool in tools.usable if tool not in why)
    return replace(tools, usable=usable, withheld=why | tools.withheld)


def _fetched(
    store: Store,
    name: str,
    ours: Snapshot,
    path: str,
    objections: _Objections,
    renewed: Callable[[str, list[str], set[str]], set[str]] | None = None,
) -> Iterator[tuple[str, str]]:
    """The objections that a remote's `path` has gained since it parted from ours.

    Of those that the bases had too, `renewed` picks the ones that the remote has made again.
    """
    tip = ours.commit or ""
    for remote, commit in Branches(store).tracked(name).items():
        if commit == tip:
            continue
        theirs, where = store.snapshot(commit), f"{remote}/config/{name}"
        if theirs.entry(path) == ours.entry(path) or contains(store, tip, commit):
            continue
        try:
            found = objections(theirs)
        except InvalidInputError as error:
            cause = f"{where} may take tools away, and cannot be read: {error.message}"
            hint = f"take it, and fix it: {suggest('sync', remote)}"
            raise InvalidInputError(error.code, cause, error.hint or hint) from None
        bases = history.merge_bases(store, tip, commit) if found else []
        known = found.keys() & _in_every_base(store, bases, objections)
        if known and renewed:
            try:
                known -= renewed(commit, bases, known)
            except YogcfgError:  # such as a shallow clone: the role gets what both allow
                known = set()
        for tool in found.keys() - known:
            yield tool, f"{found[tool]} (on {where}, which is fetched but not merged)"


def _in_every_base(store: Store, bases: list[str], objections: _Objections) -> set[str]:
    """What the local side has since overruled. Without a readable base, nothing counts as that."""
    with contextlib.suppress(InvalidInputError):
        if found := [set(objections(store.snapshot(base))) for base in bases]:
            return set.intersection(*found)
    return set()
