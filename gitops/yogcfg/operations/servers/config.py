"""The settings that make a host start a proxy for each server that a role uses.

No server is started here, and no `${VAR}` is expanded: each proxy does that for itself.
"""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from yogcfg.base.suggestions import as_argument
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.policy_file import BUILT_IN
from yogcfg.grants.providers import grants_of, missing_role
from yogcfg.grants.usable import usable_tools
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.names import server_of
from yogcfg.snapshot import layout
from yogcfg.workspace.policies import policy_in_force
from yogcfg.workspace.session import Session


@dataclass(frozen=True)
class ProxyCommand:
    command: str
    args: tuple[str, ...]


@dataclass(frozen=True)
class ServerConfig:
    """The usual `mcpServers` object, with a proxy for each server that the role uses."""

    mcpServers: dict[str, ProxyCommand]

    def text(self, indent: int | None = None) -> str:
        """The JSON that hosts read."""
        return json.dumps(asdict(self), indent=indent)


def server_config(session: Session, role: str, *, workspace: str = layout.DEFAULT) -> ServerConfig:
    """The `mcpServers` JSON that gives any host just the role's server tools."""
    name, snapshot = session.read(workspace)
    try:
        policy = policy_in_force(session, name, snapshot)
        if role not in grants_of(snapshot):
            raise missing_role(snapshot, role)
        used = set(map(server_of, usable_tools(snapshot, policy, role)))
        servers = [each for each in read_servers(snapshot).values() if each.name in used]
        return proxies(session, name, role, servers)
    except YogcfgError as error:
        raise error.within(name) from None


def proxies(session: Session, workspace: str, role: str, servers: Iterable[Server]) -> ServerConfig:
    """Some hosts hand a server few variables, so the arguments say everything."""
    where = ["--role", role, "-w", as_argument(workspace), "-C", session.store.root]
    if policy := lasting_policy(session):
        where += ["--policy", policy]
    start = ("-P", "-m", "yogcfg_cli", "proxy")
    return ServerConfig(
        {s.name: ProxyCommand(sys.executable, (*start, s.name, *where)) for s in servers}
    )


def lasting_policy(session: Session) -> str | None:
    """The chosen policy, spelt so that a process in another folder finds it, and again later."""
    choice = session.policy_choice
    if not choice or choice in BUILT_IN:
        return str(choice) if choice else None
    path = os.path.abspath(choice)
    if os.fspath(choice) == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/")):
        cause = "a role's policy is read again at every call, so it cannot come from a pipe"
        raise InvalidInputError("usage", cause, "save it to a file")
    return path
