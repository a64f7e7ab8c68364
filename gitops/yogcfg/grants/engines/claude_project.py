"""Read a Claude Code project: its servers, its agent files, and what its settings deny.

Whatever cannot be carried over exactly is left out, with the reason, and never rounded up.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yogcfg import edit
from yogcfg.edit.comma_lists import split
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError
from yogcfg.grants.descriptions import is_tool_name
from yogcfg.grants.engines.claude_code import MAX_SOUL_BYTES, ClaudeCode
from yogcfg.grants.globs import Globs
from yogcfg.grants.providers import shaped
from yogcfg.grants.toolbox import Toolbox
from yogcfg.servers.credentials import with_variables
from yogcfg.servers.entries import FIELDS, Command, Server, parse_server
from yogcfg.servers.names import server_of, spelt, usable_server_name

MAIN = "main"
_SERVERS = ".mcp.json"
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_AGENT_KEYS = ("name", "description", "color", "tools", "disallowedTools", "model")
_RULE = re.compile(r"(?P<tool>[^(]*)(?:\((?:\*{0,2}|(?P<scope>.*))\))?", re.DOTALL)


@dataclass(frozen=True)
class Agent:
    role: str
    tools: list[str] | None  # None for all
    disallowed: Sequence[str] = ()
    model: str | None = None
    soul: str = ""


class Project:
    """`values` holds the credentials that were replaced by variables, and is never stored."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise NotFoundError("unknown-path", "there is no such folder", path=str(folder))
        self._folder = folder
        self._host_names: dict[str, str] = {}  # of the servers, by our names
        self.left_out: list[str] = []
        self.values: dict[str, str] = {}
        self._settings = [each for each in map(self._object, _SETTINGS) if each]
        self._denied = [str(rule) for rule in self._setting("permissions", "deny")]
        for rule in filter(_is_scoped, self._denied):
            why = "it covers only some calls, so it stays for Claude Code to enforce"
            self.left_out.append(f"the deny rule {rule}: {why}")
        self.servers = list(self._servers())
        self.agents = [Agent(MAIN, None)]
        for path in sorted((folder / ".claude/agents").rglob("*.md")):
            name = path.relative_to(folder).as_posix()
            try:
                self.agents.append(self._agent(name))
            except (InvalidInputError, RefusedError) as error:
                self.left_out.append(f"{name}: {error.cause}")

    def grant(
        self, agent: Agent, tools: Toolbox, *, were_asked: bool
    ) -> tuple[list[str], list[str]]:
        """The exact names for an agent's role, and what is left out of it."""
        left_out = []
        offered = [*sorted(tools.policy.catalog), *tools.pinned.grantable()]
        wanted = dict.fromkeys(offered if agent.tools is None else ())
        for entry in agent.tools or ():
            found = [] if _is_scoped(entry) else self._matching([entry], offered)
            wanted |= dict.fromkeys(found)
            if not found and (were_asked or not entry.startswith("mcp__")):
                left_out.append(f"{entry} of {agent.role}: {_why_not(entry, tools)}")
        # Nothing would enforce a part of an agent's own denial, so it takes the whole tool.
        disallowed = self._matching(agent.disallowed, offered)
        denied = self._matching([rule for rule in self._denied if not _is_scoped(rule)], offered)
        reasons = dict.fromkeys(disallowed, "its agent file disallows it, or some of its calls")
        reasons |= dict.fromkeys(denied, "the project's settings deny it")
        for tool in list(wanted):
            ban = tools.banned(agent.role, tool)
            if why := reasons.get(tool) or (ban.why if ban else tools.fault(tool)):
                left_out.append(f"{tool} of {agent.role}: {why}")
                del wanted[tool]
        return list(wanted), left_out

    def _matching(self, rules: Sequence[str], offered: Sequence[str]) -> list[str]:
        """The tools that rules such as `Task`, `mcp__git` and `mcp__git__*` name."""
        names = [rule.partition("(")[0].strip() for rule in rules]
        exact = [spelt(name) for name in names if name.startswith("mcp__") and "*" not in name]
        globs = ClaudeCode().globs([*names, *exact])

        def is_named(tool: str) -> bool:
            server = server_of(tool)
            if server not in self._host_names:
                return tool in globs
            prefix = f"mcp__{self._host_names[server]}"
            return prefix in globs or prefix + tool.removeprefix(f"mcp__{server}") in globs

        return list(filter(is_named, offered))

    def _servers(self) -> Iterator[Server]:
        document = self._object(_SERVERS)
        if document is None:
            return
        if "mcpServers" not in document.value:
            raise InvalidInputError("invalid-server", "it has no mcpServers key", path=_SERVERS)
        entries = shaped(document, ["mcpServers"], document.texts["mcpServers"], dict) or {}
        for name, fields in entries.items():
            try:
                yield self._server(name, fields if isinstance(fields, dict) else {})
            except (InvalidInputError, RefusedError) as error:
                self.left_out.append(f"the server {name}: {error.cause}")

    def _server(self, name: str, fields: dict[str, Any]) -> Server:
        ours = usable_server_name(name)
        server = parse_server(ours, {key: fields[key] for key in fields if key in FIELDS})
        if fields.get("disabled") == "true" or self._is_disabled(name, server):
            raise RefusedError("disabled", "the project disables it")
        if any(ours.lower() == taken.lower() for taken in self._host_names):
            raise RefusedError("server-exists", f"another server is also spelt {ours}")
        self._host_names[ours] = spelt(name)
        for key in sorted(fields.keys() - {*FIELDS, "disabled"}):
            self.left_out.append(f"{key} of the server {name}: mcp-servers.yaml has no such field")
        return with_variables(server, self.values)

    def _is_disabled(self, name: str, server: Server) -> bool:
        launch = server.launch

        def names_it(entry: object) -> bool:
            given = entry if isinstance(entry, dict) else {"serverName": entry}
            if given.get("serverName") == name:
                return True
            if isinstance(launch, Command):
                return given.get("serverCommand") == [launch.command, *launch.args]
            return launch.url in Globs.of([str(given.get("serverUrl", ""))])

        keys = ("disabledMcpjsonServers", "disabledMcpServers", "deniedMcpServers")
        is_limited = any(each.value.get("allowedMcpServers") is not None for each in self._settings)
        return any(names_it(entry) for key in keys for entry in self._setting(key)) or (
            is_limited and not any(map(names_it, self._setting("allowedMcpServers")))
        )

    def _agent(self, path: str) -> Agent:
        document = self._document(path)
        fields = shaped(document, (), document.texts, dict) or {}
        name = fields.get("name") or Path(path).stem
        if not (isinstance(name, str) and is_tool_name(name)):
            raise RefusedError("invalid-name", "its name cannot name a role")
        if any(rule in self._denied for rule in (f"Agent({name})", f"Task({name})")):
            raise RefusedError("disabled", "the project's settings deny this agent")
        soul = document.body.strip()
        if len(soul.encode()) >= MAX_SOUL_BYTES:
            raise RefusedError("too-large", f"its text is over {MAX_SOUL_BYTES:,} bytes")
        tools, disallowed = (_names(document, key) for key in ("tools", "disallowedTools"))
        role = name
        while any(role.lower() == agent.role.lower() for agent in self.agents):
            role += "-2"
        if role != name:
            self.left_out.append(f"the name {name} of {path}: it is taken, so the role is {role}")
        for key in fields:
            if key not in _AGENT_KEYS:
                self.left_out.append(f"{key} of {role}: a role has no such setting")
        model = fields.get("model")
        model = model if isinstance(model, str) and model != "inherit" else None
        return Agent(role, tools, disallowed or (), model, soul)

    def _setting(self, *keys: str) -> list[Any]:
        """A list from all settings files. One that cannot be read could hide a denial."""
        for document in self._settings:
            shaped(document, keys[:1], document.value.get(keys[0]), dict if keys[1:] else list)
        return [item for document in self._settings for item in document.items(keys) or ()]

    def _object(self, path: str) -> edit.Document | None:
        if not os.path.lexists(self._folder / path):
            return None
        document = self._document(path)
        return document if shaped(document, (), document.value, dict) is not None else None

    def _document(self, path: str) -> edit.Document:
        try:
            with open(self._folder / path, "rb") as file:
                return edit.load(file.read(edit.MAX_BYTES + 1), path, any_format=True)
        except OSError as error:
            cause = f"cannot be read: {error.strerror}"
            raise InvalidInputError("unreadable-file", cause, path=path) from None


def _names(document: edit.Document, key: str) -> list[str] | None:
    """None if the key is absent. A key with no value is read as no tools, the narrower reading."""
    if document.get([key]) is edit.MISSING:
        return None
    names = []
    for item in document.items([key]) or ():
        written = split(item, key) if isinstance(item, str) else None
        if written is None:
            raise document.wrong_kind([key], "list")
        names += written.items
    return names


def _is_scoped(rule: str) -> bool:
    found = _RULE.fullmatch(rule.strip())
    return not found or found["scope"] is not None


def _why_not(entry: str, tools: Toolbox) -> str:
    if _is_scoped(entry):
        return "it allows only some calls, and a grant allows all"
    if ban := tools.banned("", entry):
        return ban.why
    if entry.startswith("mcp__"):
        return "no server that was adopted has it"
    return "; ".join(filter(None, ("Claude Code has no such tool", tools.guess(entry))))
