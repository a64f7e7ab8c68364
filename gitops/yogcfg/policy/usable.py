"""Which tools a commit lets a role use. A retirement or a denial holds before any converge.

`policy` is the one in force for the snapshot's workspace. No schema or pin is read.
"""

from yogcfg.grants.providers import grants_of, missing_role
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import banned
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot.tree import Snapshot


def granted_tools(snapshot: Snapshot, policy: Policy, role: str) -> tuple[str, ...]:
    """The role's grant in its order, with each alias as its target."""
    grants = grants_of(snapshot)
    if role not in grants:
        raise missing_role(snapshot, role)
    return tuple(dict.fromkeys(map(policy.host.canonical, grants[role])))


def usable_tools(snapshot: Snapshot, policy: Policy, role: str) -> tuple[str, ...]:
    """`granted_tools`, less what is banned."""
    pinned = PinnedTools(snapshot)
    granted = granted_tools(snapshot, policy, role)
    return tuple(tool for tool in granted if not banned(policy, pinned, role, tool))
