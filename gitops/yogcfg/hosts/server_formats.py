"""How each host's settings spell a stdio server, and the variables to hand it.

Only names are written. The host puts in the values when it starts the server.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from yogcfg.errors import InvalidInputError, near_matches
from yogcfg.servers.variables import IF_SET

_FIRST_START = 60  # seconds; npx or uvx may have to download the server


class StdioServer(NamedTuple):
    """A variable among `optional` may be unset."""

    command: str
    args: Sequence[str]
    required: Sequence[str]
    optional: Sequence[str]

    def env(self, required: str, optional: str | None = None) -> dict[str, Any]:
        """Each variable, spelt by a pattern in which `%s` is its name."""
        names = {name: required % name for name in self.required}
        names |= {IF_SET + name: (optional or required) % name for name in self.optional}
        return {"env": names} if names else {}

    @property
    def start(self) -> dict[str, Any]:
        return {"command": self.command, "args": [*self.args]}


def _json(settings: Mapping[str, Any]) -> str:
    return json.dumps(settings, indent=2)


def _toml(settings: Mapping[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(settings).rstrip("\n")


class HostFormat(NamedTuple):
    """The servers stand under `key` in `file`."""

    title: str
    file: str
    key: str
    entry: Callable[[StdioServer], dict[str, Any]]
    dumps: Callable[[Mapping[str, Any]], str] = _json

    def text(self, servers: Mapping[str, StdioServer]) -> str:
        return self.dumps({self.key: {name: self.entry(each) for name, each in servers.items()}})


def _claude_code(server: StdioServer) -> dict[str, Any]:
    return server.start | server.env("${%s}", "${%s:-}")


def _codex(server: StdioServer) -> dict[str, Any]:
    """Unless a server is `required`, the first turn may begin without its tools."""
    names = [*server.required, *server.optional]
    passed = {"env_vars": names} if names else {}
    return server.start | passed | {"required": True, "startup_timeout_sec": _FIRST_START}


def _gemini(server: StdioServer) -> dict[str, Any]:
    return server.start | server.env("${%s}")


def _opencode(server: StdioServer) -> dict[str, Any]:
    """It hands on every variable. Its `{env:NAME}` pastes a value into the JSON unescaped, so one
    with a quote would break the file, which opencode then prints with all of the values.
    """
    return {"type": "local", "command": [server.command, *server.args]}


def _editor(server: StdioServer) -> dict[str, Any]:
    return {"type": "stdio"} | server.start | server.env("${env:%s}")


FORMATS = {
    "claude-code": HostFormat("Claude Code", ".mcp.json", "mcpServers", _claude_code),
    "codex": HostFormat("Codex", "~/.codex/config.toml", "mcp_servers", _codex, _toml),
    "gemini": HostFormat("Gemini CLI", "~/.gemini/settings.json", "mcpServers", _gemini),
    "opencode": HostFormat("opencode", "opencode.json", "mcp", _opencode),
    "vscode": HostFormat("VS Code", ".vscode/mcp.json", "servers", _editor),
    "cursor": HostFormat("Cursor", ".cursor/mcp.json", "mcpServers", _editor),
}


def host_format(host: str | None) -> HostFormat:
    if host is None:  # no spelling of a variable is understood by every host
        return HostFormat("the host", "", "mcpServers", lambda server: server.start)
    if host not in FORMATS:
        hint = near_matches(host, FORMATS) or f"the hosts are {', '.join(FORMATS)}"
        raise InvalidInputError("usage", f"no host is named {host[:100]!r}", hint)
    return FORMATS[host]
