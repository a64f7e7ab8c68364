"""The settings that make a host start a proxy for each server that a role uses.

No server is started here, and no `${VAR}` is expanded: each proxy does that for itself.
"""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Unpack

from yogcfg.base.options import InWorkspace
from yogcfg.base.suggestions import as_argument
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.hosts.server_formats import StdioServer, host_format
from yogcfg.policy.policy_file import BUILT_IN
from yogcfg.policy.usable import usable_tools
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.names import server_of
from yogcfg.servers.variables import references
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force


@dataclass(frozen=True)
class ProxyCommand:
    command: str
    args: tuple[str, ...]


@dataclass(frozen=True)
class ServerConfig:
    """The usual `mcpServers` object, with a proxy for each server that the role uses.

    `variables` names what each proxy reads from its environment. `content` has both in one host's
    format, and belongs in that host's `file`.
    """

    mcpServers: dict[str, ProxyCommand]
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    content: str = ""
    file: str = ""
    warnings: tuple[str, ...] = ()

    def text(self, indent: int | None = None) -> str:
        """`mcpServers` alone, for a host that hands its whole environment on."""
        return json.dumps({"mcpServers": asdict(self)["mcpServers"]}, indent=indent)


@operation
def server_config(
    context: Context, role: str, *, host: str | None = None, **_shared: Unpack[InWorkspace]
) -> ServerConfig:
    """The settings that give a host just the role's server tools, in that host's own format.

    With no `host`, they are the plain `mcpServers` object.
    """
    form = host_format(host)
    name, snapshot = context.read()
    try:
        policy = policy_in_force(context, name, snapshot)
        used = set(map(server_of, usable_tools(snapshot, policy, role)))
        servers = [each for each in read_servers(snapshot).values() if each.name in used]
    except YogcfgError as error:
        raise error.within(name) from None
    commands = proxies(context, name, role, servers).mcpServers
    entries = {each.name: _entry(commands[each.name], each) for each in servers}
    warnings = [
        f"{form.title} must have {', '.join(entry.required)} set, and pass it on to {server}"
        for server, entry in entries.items()
        if entry.required
    ]
    warnings.append(f"{form.title}'s built-in tools and its other servers are not governed")
    variables = {server: (*each.required, *each.optional) for server, each in entries.items()}
    return ServerConfig(commands, variables, form.text(entries), form.file, tuple(warnings))


def _entry(proxy: ProxyCommand, server: Server) -> StdioServer:
    found = references(server)
    required = {each[1] for each in found if each[2] is None}
    optional = {each[1] for each in found} - required
    return StdioServer(proxy.command, proxy.args, sorted(required), sorted(optional))


def proxies(context: Context, workspace: str, role: str, servers: Iterable[Server]) -> ServerConfig:
    """Some hosts hand a server few variables, so the arguments say everything."""
    where = ["--role", role, "-w", as_argument(workspace), "-C", context.store.root]
    if policy := lasting_policy(context):
        where += ["--policy", policy]
    start = ("-P", "-m", "yogcfg_cli", "proxy")
    return ServerConfig(
        {s.name: ProxyCommand(sys.executable, (*start, s.name, *where)) for s in servers}
    )


def lasting_policy(context: Context) -> str | None:
    """The chosen policy, spelt so that a process in another folder finds it, and again later."""
    choice = context.options.policy
    if not choice or choice in BUILT_IN:
        return str(choice) if choice else None
    path = os.path.abspath(choice)
    if os.fspath(choice) == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/")):
        cause = "a role's policy is read again at every call, so it cannot come from a pipe"
        raise InvalidInputError("usage", cause, "save it to a file")
    return path
