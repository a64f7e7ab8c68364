"""Which tools a role may use now. A retirement or a denial holds here before any converge.

`policy` is the one in force for the snapshot's workspace. No schema or pin is read.
"""

from yogcfg.grants.policy import Policy
from yogcfg.grants.providers import grants_of, missing_role
from yogcfg.grants.toolbox import banned
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot.tree import Snapshot


def usable_tools(snapshot: Snapshot, policy: Policy, role: str) -> tuple[str, ...]:
    """The role's grant in its order, with each alias as its target, less what is banned."""
    pinned = PinnedTools(snapshot)
    granted = _granted(snapshot, policy, role)
    return tuple(tool for tool in granted if not banned(policy, pinned, role, tool))


def why_unusable(snapshot: Snapshot, policy: Policy, role: str, tool: str) -> str | None:
    """Why `usable_tools` lacks a tool."""
    granted = _granted(snapshot, policy, role)
    if ban := banned(policy, PinnedTools(snapshot), role, tool):
        return ban.why
    return None if policy.engine.canonical(tool) in granted else f"it is not granted to {role}"


def _granted(snapshot: Snapshot, policy: Policy, role: str) -> dict[str, None]:
    grants = grants_of(snapshot)
    if role not in grants:
        raise missing_role(snapshot, role)
    return dict.fromkeys(map(policy.engine.canonical, grants[role]))
