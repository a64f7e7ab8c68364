"""Which of its granted tools a role may use now, and why it may not use the others.

The policy's bans hold before any converge. What was fetched takes away too, before it is merged,
and never gives. Every ref is read through the store's `Disk`, so an answer can be kept with it.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import grants_of, read_providers
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import banned
from yogcfg.policy.usable import granted_tools
from yogcfg.servers.entries import Server
from yogcfg.servers.names import shown_tool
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
    usable: tuple[str, ...]
    withheld: dict[str, str]  # each with why

    def why_not(self, tool: str) -> str | None:
        """Why the role may not use a tool, or None if it may."""
        target = self.policy.host.canonical(tool)
        if target in self.usable:
            return None
        return self.withheld.get(target, f"it is not granted to {self.role}")


def role_tools(context: Context, workspace: str, snapshot: Snapshot, role: str) -> RoleTools:
    """What a role of `snapshot` may use. That is the workspace's tip, or a change planned on it."""
    policy, pinned = policy_in_force(context, workspace, snapshot), PinnedTools(snapshot)
    granted = granted_tools(snapshot, policy, role)

    def bans(policy: Policy) -> dict[str, str]:
        return {tool: ban.why for tool in granted if (ban := banned(policy, pinned, role, tool))}

    def revocations(tree: Snapshot) -> dict[str, str]:
        kept = set(map(policy.host.canonical, grants_of(tree).get(role, ())))
        return {tool: "it was revoked" for tool in granted if tool not in kept}

    def denials(default: Snapshot) -> dict[str, str]:
        return bans(policy_in_force(context.pinned(default=default), workspace, default))

    store = context.store
    tip = snapshot if snapshot.commit else context.read(workspace)[1]
    found = [*bans(policy).items()]
    found += _fetched(store, workspace, tip, layout.PROVIDERS, revocations)
    if not context.options.policy:
        default = tip if workspace == layout.DEFAULT else policy.default()
        found += _fetched(store, layout.DEFAULT, default, layout.POLICY, denials)
    why = dict(reversed(found))  # the first reason is the one that a sync will not change
    usable = tuple(tool for tool in granted if tool not in why)
    return RoleTools(role, policy, usable, {tool: why[tool] for tool in granted if tool in why})


def as_started(tools: RoleTools, snapshot: Snapshot, server: Server) -> RoleTools:
    """`tools`, less those of a server that this process's own start could not vouch for."""
    providers = read_providers(snapshot)
    settings = providers.settings(tools.role) if providers else {}
    in_force, at_start = (
        set(os.environ.get(name, "").split(",")) for name in (GUARDS_IN_FORCE, WITHHELD_AT_START)
    )
    why = {t: "`yogcfg exec` withheld it at the start" for t in tools.usable if t in at_start}
    for guard in tools.policy.host.guards(settings):
        for tool in tools.usable if guard.id not in in_force else ():
            if guard.covers(shown_tool(tool, server.host_name)):
                why[tool] = f"{guard.what} guards it, and the agent was started without that"
    usable = tuple(tool for tool in tools.usable if tool not in why)
    return replace(tools, usable=usable, withheld=why | tools.withheld)


def _fetched(
    store: Store, name: str, ours: Snapshot, path: str, objections: _Objections
) -> Iterator[tuple[str, str]]:
    """The objections that a remote's `path` has gained since it parted from ours."""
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
        known = _in_every_base(store, tip, commit, objections) if found else set()
        for tool in found.keys() - known:
            yield tool, f"{found[tool]} (on {where}, which is fetched but not merged)"


def _in_every_base(store: Store, one: str, other: str, objections: _Objections) -> set[str]:
    """What the local side has since overruled. Without a readable base, nothing counts as that."""
    with contextlib.suppress(InvalidInputError):
        bases = history.merge_bases(store, one, other)
        if found := [set(objections(store.snapshot(base))) for base in bases]:
            return set.intersection(*found)
    return set()
