"""What a change to `providers.yaml` makes wider."""

from collections.abc import Iterator
from typing import Any

from yogcfg import formats
from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import Providers, Role, read_providers
from yogcfg.hosts.interface import Host
from yogcfg.policy.wider.coverage import uncovered_grants
from yogcfg.policy.wider.results import Widening, WideningKind
from yogcfg.servers.fields import field_differences
from yogcfg.servers.wording import field_line
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_FILE = layout.PROVIDERS
_GUARDS = ("hooks", "permissionMode", "maxTurns", "isolation")


def role_widenings(before: Snapshot, after: Snapshot, host: Host) -> Iterator[Widening]:
    """Where `before` cannot be read, all that `after` has counts as new."""
    try:
        old = read_providers(before)
    except InvalidInputError as error:
        old = None
        yield Widening(WideningKind.UNKNOWN, _FILE, f"it could not be read before: {error.cause}")
    new = read_providers(after)
    if new is None:
        yield Widening(WideningKind.UNKNOWN, _FILE, "it is removed")
        return
    for name, role in new.roles.items():
        yield from _role(old.roles.get(name) if old else None, role, host)
    gone = [name for name in (old.roles if old else ()) if name not in new.roles]
    for name in gone if any(map(host.runs_subagents, new.grants.values())) else ():
        message = f"{name} is removed, so a subagent of that name is no longer held to it"
        yield Widening(WideningKind.GUARD, _FILE, message)
    for field in field_differences(_beside_roles(old), _beside_roles(new)):
        yield Widening(WideningKind.UNKNOWN, _FILE, field_line(field))
    was, now = ({*side.document.foreign_tags()} if side else set() for side in (old, new))
    for place in sorted({formats.dotted(keys) for keys, _ in was ^ now}):
        yield Widening(WideningKind.UNKNOWN, _FILE, f"the tag of {place} changes")


def _role(old: Role | None, new: Role, host: Host) -> Iterator[Widening]:
    name = new.name
    if old is None:
        yield Widening(WideningKind.GRANT, _FILE, f"{name} is a new role", name)
    elif old.tools is not None and new.tools is None:
        yield Widening(WideningKind.UNKNOWN, _FILE, f"{name} no longer has a tools list", name)
    for tool in uncovered_grants((old and old.tools) or (), new.tools or (), host):
        yield Widening(WideningKind.GRANT, _FILE, f"{name} gains {tool}", name, tool)
    had = old.settings if old else {}
    for key in {**had, **new.settings}:
        was, now = had.get(key, formats.MISSING), new.settings.get(key, formats.MISSING)
        if key == "tools" or (key == "maxTurns" and _is_lower(was, now)):
            continue
        if key != "maxTurns" and host.tightened({key: was} if key in had else {}, {key: now}):
            continue
        kind = WideningKind.GUARD if key in _GUARDS else WideningKind.UNKNOWN
        for field in field_differences(was, now, key):
            yield Widening(kind, _FILE, f"{name}: {field_line(field)}", name)


def _is_lower(was: object, now: object) -> bool:
    limit, earlier = _count(now), _count(was)
    return limit > 0 and (was is formats.MISSING or limit <= earlier)


def _count(text: object) -> int:
    return int(text) if isinstance(text, str) and text.isdecimal() and len(text) < 10 else 0


def _beside_roles(providers: Providers | None) -> dict[str, Any]:
    top = (providers.document.texts if providers else None) or {}
    return {key: value for key, value in top.items() if key != "roles"}
