"""What becomes of the grants when a server's pins change."""

from collections.abc import Mapping, Sequence

from yogcfg.calls import limits
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError, near_matches
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.server_merge import regrant
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import Pins
from yogcfg.servers.renames import rename_file
from yogcfg.snapshot.tree import Changes, Snapshot


def follow_pins(
    before: Snapshot, after: Snapshot, servers: Sequence[str], rename: Mapping[str, str]
) -> Changes:
    """A renamed tool's grants go to its new name, and a removed tool leaves every role."""
    successors: dict[str, str | None] = {}
    for server in servers:
        now = Pins(after, server).grantable
        had = _grantable(before, server)
        successors |= {name: None for name, tool in had.items() if now.get(name) != tool}
    renamed: dict[str, str] = {}
    for old, new in rename.items():
        renamed |= _renamed(before, after, servers, old, new)
    successors |= renamed

    def successor(grant: str) -> str | None:
        name = successors.get(limits.tool_of(grant), limits.tool_of(grant))
        return name and limits.renamed(grant, name)

    wanted = {
        role: list(dict.fromkeys(filter(None, map(successor, tools))))
        for role, tools in grants_of(before).items()
    }
    changes = regrant(after, wanted)
    for old, new in renamed.items():
        changes |= rename_file(old, new) if old != new else {}
    return changes


def revoke_all(snapshot: Snapshot, server: str) -> Changes:
    grants = grants_of(snapshot).items()
    wanted = {role: [tool for tool in tools if server_of(tool) != server] for role, tools in grants}
    return regrant(snapshot, wanted)


def _grantable(snapshot: Snapshot, server: str) -> Mapping[str, str]:
    try:
        return Pins(snapshot, server).grantable
    except InvalidInputError:
        return {}  # an update is how damaged pins are fixed


def _renamed(
    before: Snapshot, after: Snapshot, servers: Sequence[str], old: str, new: str
) -> dict[str, str]:
    """Either name may be the server's own, or spelt as in a grant."""
    had = {name: tool for server in servers for name, tool in _grantable(before, server).items()}
    found = [name for name, tool in had.items() if old in (name, tool)]
    if not found:
        cause = f"cannot rename {old}: no such tool is pinned for {', '.join(servers)}"
        raise NotFoundError("unknown-tool", cause, near_matches(old, had.values()))
    if len(found) > 1:
        cause = f"cannot rename {old}: several servers have a tool of that name"
        raise InvalidInputError("usage", cause, f"write {' or '.join(found)}")
    pins = Pins(after, server_of(found[0]) or "")
    target = next((name for name, tool in pins.grantable.items() if new in (name, tool)), None)
    if target is None and new in pins.paths:
        cause = f"cannot rename {old} to {new}: in a grant, another tool is spelt the same"
        raise RefusedError("tool-collision", cause)
    if target is None:
        cause = f"cannot rename {old} to {new}: the server {pins.server} lists no such tool"
        raise NotFoundError("unknown-tool", cause, near_matches(new, pins.paths))
    return {found[0]: target}
