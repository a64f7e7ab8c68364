"""How a server's tool is spelt in a grant: `mcp__SERVER__TOOL`, as the hosts spell it.

A server's name has no `__` and does not end in `_`, so a grant names at most one server.
"""

import functools
import re
from collections.abc import Iterable

from yogcfg.errors import InvalidInputError

MAX_SERVER_NAME = 64
_SERVER_NAME = re.compile(r"[A-Za-z0-9](?:_?[A-Za-z0-9-])*")
_PREFIX = "mcp__"


def spelt(name: str) -> str:
    """`name` with `_` for each UTF-16 unit outside `A-Za-z0-9_-`, as hosts in JavaScript do."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: "__" if found[0] > "\uffff" else "_", name)


def spelt_glob(pattern: str) -> str:
    """A name or glob of servers' tools as grants spell them. Any other stays as it is."""
    if not pattern.startswith(_PREFIX):
        return pattern
    return re.sub(r"\[.+?\]|([^*?])", lambda found: spelt(found[1] or "") or found[0], pattern)


def grant_name(server: str, tool: str) -> str:
    return f"{_PREFIX}{server}__{spelt(tool)}"


def shown_tool(grant: str, host_name: str | None) -> str:
    """A server's tool as a host names it, where it knows the server by another name."""
    return grant_name(spelt(host_name), grant.split("__", 2)[2]) if host_name else grant


@functools.lru_cache(maxsize=4096)
def server_of(grant: str) -> str | None:
    """The server that a grant names, whether or not the workspace has it."""
    server, mark, _ = grant.removeprefix(_PREFIX).partition("__")
    return server if mark and server and grant.startswith(_PREFIX) else None


def collisions(tools: Iterable[str]) -> list[tuple[str, ...]]:
    """The groups of one server's tools that are spelt alike, or alike but for case."""
    groups: dict[str, list[str]] = {}
    for tool in tools:
        groups.setdefault(spelt(tool).lower(), []).append(tool)
    return [tuple(sorted(group)) for group in groups.values() if len(group) > 1]


def usable_server_name(name: str) -> str:
    """`name` if a server may have it, and otherwise the nearest name that it may."""
    joined = re.sub("_+", "_", spelt(name)).lstrip("_-")
    return joined[:MAX_SERVER_NAME].rstrip("_") or "server"


def checked_server_name(name: str, path: str | None = None, line: int | None = None) -> str:
    if len(name) <= MAX_SERVER_NAME and _SERVER_NAME.fullmatch(name):
        return name
    raise InvalidInputError(
        "invalid-server-name",
        f"{name[: MAX_SERVER_NAME + 1]!r} cannot name a server",
        f"use up to {MAX_SERVER_NAME} letters, digits and dashes, with single underscores between"
        f" them, as in {usable_server_name(name)}",
        path=path,
        line=line,
    )
