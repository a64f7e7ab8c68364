"""What a role starts with: its built-in tools, and a proxy for each server that it uses.

No server is started here, and no `${VAR}` is expanded: each proxy does that for itself.
"""

import json
import os
import sys
from dataclasses import asdict, dataclass

from yogcfg.base.suggestions import as_argument
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.engines.interface import RoleSetup
from yogcfg.grants.policy import Policy
from yogcfg.grants.policy_file import BUILT_IN
from yogcfg.grants.providers import missing_role, read_providers
from yogcfg.grants.usable import usable_tools
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.names import server_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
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


class StartedRole:
    """One role of one commit, less what the policy bans."""

    def __init__(
        self, session: Session, workspace: str, snapshot: Snapshot, policy: Policy, role: str
    ) -> None:
        providers = read_providers(snapshot)
        if providers is None or role not in providers.roles:
            raise missing_role(snapshot, role)
        self._session, self._workspace, self._snapshot = session, workspace, snapshot
        self._role = providers.roles[role]
        self.tools = usable_tools(snapshot, policy, role)
        used = set(map(server_of, self.tools))
        self.servers: list[Server] = [s for s in read_servers(snapshot).values() if s.name in used]

    def config(self) -> ServerConfig:
        """Some hosts hand a server few variables, so the arguments say everything."""
        where = ["--role", self._role.name, "-w", as_argument(self._workspace)]
        where += ["-C", self._session.store.root]
        if policy := _lasting_policy(self._session):
            where += ["--policy", policy]
        start = ("-P", "-m", "yogcfg_cli", "proxy")
        return ServerConfig(
            {s.name: ProxyCommand(sys.executable, (*start, s.name, *where)) for s in self.servers}
        )

    def setup(self) -> RoleSetup:
        proxied = {server.name for server in self.servers}
        built_in = tuple(tool for tool in self.tools if server_of(tool) not in proxied)
        return RoleSetup(self._snapshot, self._role, built_in, self.config().text())

    def variables(self, commit: str) -> dict[str, str]:
        if odd := next((tool for tool in self.tools if "," in tool or "\0" in tool), None):
            cause = f"the name {odd!r} would be read as several in YOGCFG_TOOLS"
            raise InvalidInputError("invalid-tool-name", cause, "revoke it")
        policy = _lasting_policy(self._session)
        return {
            "YOGCFG_REPO": self._session.store.root,
            "YOGCFG_WORKSPACE": as_argument(self._workspace),
            "YOGCFG_ROLE": self._role.name,
            "YOGCFG_COMMIT": commit,
            "YOGCFG_TOOLS": ",".join(self.tools),
            "YOGCFG_MCP_CONFIG": self.config().text(),
            **({"YOGCFG_POLICY": policy} if policy else {}),
        }


def server_config(session: Session, role: str, *, workspace: str = layout.DEFAULT) -> ServerConfig:
    """The `mcpServers` JSON that gives any host just the role's server tools."""
    name, snapshot = session.read(workspace)
    try:
        policy = policy_in_force(session, name, snapshot)
        return StartedRole(session, name, snapshot, policy, role).config()
    except YogcfgError as error:
        raise error.within(name) from None


def _lasting_policy(session: Session) -> str | None:
    """The chosen policy, spelt so that a process in another folder finds it, and again later."""
    choice = session.policy_choice
    if not choice or choice in BUILT_IN:
        return str(choice) if choice else None
    path = os.path.abspath(choice)
    if os.fspath(choice) == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/")):
        cause = "a role's policy is read again at every call, so it cannot come from a pipe"
        raise InvalidInputError("usage", cause, "save it to a file")
    return path
