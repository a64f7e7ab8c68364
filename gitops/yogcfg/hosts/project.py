"""What a host's own files say in a project, in terms that are the same for every host.

Tools and servers have our names here. `stored` and `from_stored` are part of a stored format.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from yogcfg.calls.limits import tool_of
from yogcfg.grants.globs import Globs
from yogcfg.servers.entries import Server, parse_server
from yogcfg.servers.names import server_of

if TYPE_CHECKING:
    from yogcfg.hosts.interface import Host

MAIN = "main"  # the role of the session itself, which is no agent


@dataclass(frozen=True)
class Agent:
    """`tools` and `without` hold names, globs and limited grants. `settings` are its role's."""

    file: str
    tools: Globs
    without: Globs = Globs(frozenset())  # noqa: RUF009
    settings: Mapping[str, Any] = field(default_factory=dict)
    soul: str = ""


@dataclass(frozen=True)
class ProjectConfig:
    """What a team shares. No credential is in it, and nothing from one person's settings."""

    roles: Mapping[str, Agent] = field(default_factory=dict)
    servers: Mapping[str, Server] = field(default_factory=dict)
    denied: Globs = Globs(frozenset())  # noqa: RUF009

    def gives(self, role: str, grant: str, host: "Host") -> bool:
        agent, server, tool = self.roles.get(role), server_of(grant), tool_of(grant)
        if agent is None or (server is not None and server not in self.servers):
            return False
        is_listed = tool in agent.tools or host.covered(grant, agent.tools.patterns)
        return is_listed and tool not in agent.without and tool not in self.denied

    def stored(self) -> dict[str, Any]:
        return {
            "servers": {name: server.fields() for name, server in self.servers.items()},
            "denied": sorted(self.denied.patterns),
            "roles": {
                name: {
                    "file": agent.file,
                    "tools": sorted(agent.tools.patterns),
                    "without": sorted(agent.without.patterns),
                    "settings": agent.settings,
                    "soul": agent.soul.splitlines(keepends=True),
                }
                for name, agent in self.roles.items()
            },
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        roles = {
            name: Agent(
                each["file"],
                Globs.of(each["tools"]),
                Globs.of(each["without"]),
                each["settings"],
                "".join(each["soul"]),
            )
            for name, each in stored["roles"].items()
        }
        servers = {name: parse_server(name, each) for name, each in stored["servers"].items()}
        return cls(roles, servers, Globs.of(stored["denied"]))


@dataclass(frozen=True)
class ProjectFiles:
    """A project as it was just read."""

    config: ProjectConfig
    servers_file: str
    settings_file: str
    left_out: tuple[str, ...]  # each with why
    written: Mapping[str, Server] = field(repr=False)  # the servers, with their credentials
    variables: Mapping[str, str] = field(repr=False)  # what the settings give each server
