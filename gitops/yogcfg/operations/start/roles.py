"""What a role starts with: its built-in tools, and a proxy for each server that it uses.

No server is started here, and no `${VAR}` is expanded: each proxy does that for itself.
"""

from yogcfg.base.suggestions import as_argument
from yogcfg.errors import InvalidInputError
from yogcfg.grants.engines.interface import RoleSetup
from yogcfg.grants.providers import missing_role, read_providers
from yogcfg.operations.servers.config import ServerConfig, lasting_policy, proxies
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.names import server_of
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.policies import Policies
from yogcfg.workspace.session import Session
from yogcfg.workspace.withheld import role_tools


class StartedRole:
    """One role of one commit, less what is withheld from it."""

    def __init__(
        self, session: Session, workspace: str, snapshot: Snapshot, policies: Policies, role: str
    ) -> None:
        providers = read_providers(snapshot)
        if providers is None or role not in providers.roles:
            raise missing_role(snapshot, role)
        self._session, self._workspace, self._snapshot = session, workspace, snapshot
        self._role = providers.roles[role]
        tools = role_tools(session, policies, workspace, snapshot, role)
        self.tools, self.withheld = tools.usable, tools.withheld
        used = set(map(server_of, self.tools))
        self.servers: list[Server] = [s for s in read_servers(snapshot).values() if s.name in used]

    def config(self) -> ServerConfig:
        return proxies(self._session, self._workspace, self._role.name, self.servers)

    def setup(self) -> RoleSetup:
        proxied = {server.name for server in self.servers}
        built_in = tuple(tool for tool in self.tools if server_of(tool) not in proxied)
        return RoleSetup(self._snapshot, self._role, built_in, self.config().text())

    def variables(self, commit: str) -> dict[str, str]:
        if odd := next((tool for tool in self.tools if "," in tool or "\0" in tool), None):
            cause = f"the name {odd!r} would be read as several in YOGCFG_TOOLS"
            raise InvalidInputError("invalid-tool-name", cause, "revoke it")
        policy = lasting_policy(self._session)
        return {
            "YOGCFG_REPO": self._session.store.root,
            "YOGCFG_WORKSPACE": as_argument(self._workspace),
            "YOGCFG_ROLE": self._role.name,
            "YOGCFG_COMMIT": commit,
            "YOGCFG_TOOLS": ",".join(self.tools),
            "YOGCFG_MCP_CONFIG": self.config().text(),
            **({"YOGCFG_POLICY": policy} if policy else {}),
        }
