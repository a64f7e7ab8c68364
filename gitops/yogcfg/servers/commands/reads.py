"""List a workspace's servers from its commit. No server is started."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.options import InWorkspace
from yogcfg.calls.limits import tool_of
from yogcfg.errors import YogcfgError
from yogcfg.grants.providers import grants_of
from yogcfg.servers.concealing import concealed
from yogcfg.servers.connection.logins import lacks_login
from yogcfg.servers.entries import Lock, Server, read_servers
from yogcfg.servers.locks import lock_in_force
from yogcfg.servers.names import grant_name
from yogcfg.servers.pins import Pins, is_read_only
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context, operation


@dataclass(frozen=True)
class PinnedTool:
    """`grant` is its name in a grant, and null if that name collides with another tool's."""

    name: str
    grant: str | None
    read_only: bool
    roles: tuple[str, ...]


@dataclass(frozen=True)
class ListedServer:
    """The entry as it is committed: no `${VAR}` is expanded, and a credential shows as `***`.

    `lock` is null if none holds. `logged_in` is about this user, and null unless the entry says
    `oauth`.
    """

    name: str
    command: str | None
    args: tuple[str, ...]
    env: dict[str, str]
    lock: Lock | None
    url: str | None
    headers: dict[str, str]
    logged_in: bool | None
    expose: tuple[str, ...]
    tools: tuple[PinnedTool, ...]


@dataclass(frozen=True)
class ServerListing:
    workspace: str
    servers: tuple[ListedServer, ...]


@operation
def server_list(context: Context, **_shared: Unpack[InWorkspace]) -> ServerListing:
    """Each server with its pinned tools, and the roles that hold them."""
    name, snapshot = context.read()
    try:
        servers = read_servers(snapshot).values()
        environ: Mapping[str, str] = os.environ
        if any("oauth" in server.fields() for server in servers):
            from yogcfg.servers.commands.asking import site_of  # slow to load

            _, environ = site_of(context, name, snapshot)
        return ServerListing(name, tuple(_listed(snapshot, each, environ) for each in servers))
    except YogcfgError as error:
        raise error.within(name) from None


def _listed(snapshot: Snapshot, server: Server, environ: Mapping[str, str]) -> ListedServer:
    pins, fields = Pins(snapshot, server.name), concealed(server).fields()
    grants = {role: set(map(tool_of, tools)) for role, tools in grants_of(snapshot).items()}
    tools = []
    for tool, definition in sorted(pins.definitions().items()):
        spelt = grant_name(server.name, tool)
        grant = spelt if spelt in pins.grantable else None
        roles = tuple(role for role, in_grant in grants.items() if grant in in_grant)
        tools.append(PinnedTool(tool, grant, is_read_only(definition), roles))
    return ListedServer(
        name=server.name,
        command=fields.get("command"),
        args=tuple(fields.get("args", ())),
        env=fields.get("env", {}),
        lock=lock_in_force(server.launch),
        url=fields.get("url"),
        headers=fields.get("headers", {}),
        logged_in=not lacks_login(server, environ) if "oauth" in fields else None,
        expose=server.expose,
        tools=tuple(tools),
    )
