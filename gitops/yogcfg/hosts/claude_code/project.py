"""Read a Claude Code project as Claude Code does: its servers, agents and shared settings.

Whatever cannot be carried over exactly is left out, with the reason, and never rounded up.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.base.secrets import redacted
from yogcfg.calls.limits import scope_of, tool_of
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats.comma_lists import split
from yogcfg.grants.descriptions import is_tool_name
from yogcfg.grants.globs import Globs
from yogcfg.grants.providers import shaped
from yogcfg.hosts.claude_code import guards, rules
from yogcfg.hosts.claude_code.host import RESERVED_SERVERS
from yogcfg.hosts.claude_code.settings import SHARED, Settings, markdown, read_document, read_object
from yogcfg.hosts.interface import Host
from yogcfg.hosts.project import MAIN, Agent, ProjectConfig, ProjectFiles
from yogcfg.servers.credentials import with_variables
from yogcfg.servers.entries import EXPOSABLE, Server, parse_server
from yogcfg.servers.names import spelt, spelt_glob, usable_server_name

_SERVERS, _AGENTS = ".mcp.json", ".claude/agents"
_SERVER_KEYS = ("command", "args", "env", "url", "headers", "type", "oauth")
_ROLE_KEYS = ("model", "effort", *guards.KEYS)
_READ_KEYS = ("name", "description", "color", "tools", "disallowedTools", *_ROLE_KEYS)
_RULE = re.compile(r"(?P<tool>[^(]*)(?:\((?:\*{0,2}|(?P<scope>.*))\))?", re.DOTALL)
_WITH_BASH = ("Monitor", "PowerShell")  # these take a shell command too
# All that is above the project, or a folder where projects lie. Claude Code reads neither so.
_AROUND = re.compile(
    r"(?!Bash|Monitor)\w+\("
    r"(?:\.\.(?:/\.\.)*|/(?:home|Users)(?:/[^/]+)?|/(?:app|root|tmp|workspaces?))[/*]*\)"
)


def read_project(host: Host, disk: Disk, folders: Sequence[str]) -> ProjectFiles:
    """`folders` run from the project's root down to where the agent starts. The last one wins."""
    return _Reader(host, disk, folders).read()


class _Reader:
    def __init__(self, host: Host, disk: Disk, folders: Sequence[str]) -> None:
        self._host, self._disk, self._folders = host, disk, folders
        self._settings = Settings.shared(disk, folders[0])
        written = (str(rule).strip() for rule, _ in self._settings.items("permissions", "deny"))
        self._denied = [rule for rule in written if rule.partition("(")[0]]
        self._servers: dict[str, Server] = {}
        self._left_out: list[str] = []

    def read(self) -> ProjectFiles:
        some_calls = []
        for rule in filter(_is_scoped, self._denied):
            if why := self._unreadable(rule) or self._denies_more(rule):
                self._left_out.append(f"the deny rule {rule}, which stays Claude Code's: {why}")
            else:
                some_calls.append(rule)
        for plugin, is_on in self._settings.mapping("enabledPlugins").items():
            if is_on is True:
                why = "a role gets no server of a plugin; add each one with `yogcfg server add`"
                self._left_out.append(f"the servers of the plugin {plugin}, if it has any: {why}")
        self._read_servers()
        roles = self._roles()
        denied = self._taken(rule for rule in self._denied if not _is_scoped(rule))
        denied = Globs(denied.patterns.union(some_calls))
        alone = {name: with_variables(each, {}) for name, each in self._servers.items()}
        config, left_out = ProjectConfig(roles, alone, denied), tuple(map(redacted, self._left_out))
        variables = self._settings.variables
        return ProjectFiles(config, _SERVERS, SHARED, left_out, self._servers, variables)

    # Servers

    def _read_servers(self) -> None:
        entries: dict[str, Any] = {}
        for folder in self._folders:
            if document := read_object(self._disk, f"{folder}/{_SERVERS}", _SERVERS):
                if "mcpServers" not in document.value:
                    cause = "it has no mcpServers key"
                    raise InvalidInputError("invalid-server", cause, path=_SERVERS)
                found = document.texts["mcpServers"]
                entries |= shaped(document, ["mcpServers"], found, dict) or {}
        # A name that needs no change keeps its spelling, whatever its place in the file.
        for name in sorted(entries, key=lambda name: usable_server_name(name) != name):
            try:
                fields = entries[name] if isinstance(entries[name], dict) else {}
                server = self._server(name, fields)
                self._servers[server.name] = server
            except (InvalidInputError, RefusedError) as error:
                self._left_out.append(f"the server {name}: {error.cause}")

    def _server(self, name: str, fields: dict[str, Any]) -> Server:
        ours = usable_server_name(name)
        known = {key: fields[key] for key in fields if key in _SERVER_KEYS}
        host_name = {"host_name": name} if name != ours else {}
        server = parse_server(ours, {**known, **host_name, "expose": list(EXPOSABLE)})
        if name in RESERVED_SERVERS:
            raise RefusedError("disabled", "Claude Code keeps that name for a server of its own")
        if "url" in fields and "type" not in fields:
            raise RefusedError("disabled", 'Claude Code does not load a url without a "type"')
        if fields.get("disabled") == "true" or self._settings.refusal(server, expand=False):
            raise RefusedError("disabled", "the project disables it")
        if any(ours.lower() == taken.lower() for taken in self._servers):
            raise RefusedError("server-exists", f"another server is also spelt {ours}")
        for key in sorted(fields.keys() - {*_SERVER_KEYS, "disabled"}):
            self._left_out.append(f"{key} of the server {name}: mcp-servers.yaml has no such field")
        return server

    # Agents

    def _roles(self) -> dict[str, Agent]:
        agents: dict[str, Agent] = {}
        for folder in self._folders:
            agents |= self._agents_in(folder)
        chosen = agents.get(str(self._settings.last("agent")))
        # Claude Code itself gives the main session the text of the agent that the settings name.
        roles = {MAIN: replace(chosen, soul="") if chosen else Agent(SHARED, Globs.of("*"))}
        for name, agent in agents.items():
            role = name
            while any(role.lower() == taken.lower() for taken in roles):
                role += "-2"
            if role != name:
                why = f"it is taken, so the role is {role}"
                self._left_out.append(f"the name {name} of {agent.file}: {why}")
            roles[role] = agent
        return roles

    def _agents_in(self, folder: str) -> dict[str, Agent]:
        found = []
        for path in markdown(self._disk, folder, _AGENTS):
            shown = f"{folder}/{path}".removeprefix(f"{self._folders[0]}/")
            try:
                if document := read_document(self._disk, f"{folder}/{path}", shown):
                    found.append(self._agent(document))
            except (InvalidInputError, RefusedError) as error:
                self._left_out.append(f"{shown}: {error.cause}")
        counts = Counter(name for name, _ in found)
        for name, agent in found:
            if counts[name] > 1:
                why = f"another file also has the name {name}, and Claude Code may load either"
                self._left_out.append(f"{agent.file}: {why}")
        return {name: agent for name, agent in found if counts[name] == 1}

    def _agent(self, document: formats.Document) -> tuple[str, Agent]:
        fields = shaped(document, (), document.value, dict) or {}
        for key in ("name", "description"):
            if not (isinstance(fields.get(key), str) and fields[key].strip()):
                raise RefusedError("no-agent", f"it has no {key}, so Claude Code does not load it")
        name = fields["name"]
        if not is_tool_name(name) or ":" in name or name.startswith("-"):
            raise RefusedError("invalid-name", "its name cannot name an agent and a role")
        if any(rule in self._denied for rule in (f"Agent({name})", f"Task({name})")):
            raise RefusedError("disabled", "the project's settings deny this agent")
        settings = self._role_settings(name, fields)
        tools, disallowed = (_names(document, key) for key in ("tools", "disallowedTools"))
        for key in fields:
            if key not in _READ_KEYS:
                self._left_out.append(f"{key} of {name}: a role has no such setting")
        given = Globs.of("*" if tools is None else self._given(name, tools))
        soul = document.body.replace("\r\n", "\n").strip()
        # As in Claude Code, disallowing some calls of a tool takes the whole tool.
        taken = self._taken(disallowed or ())
        return name, Agent(document.path, given, taken, settings, soul and f"{soul}\n")

    def _role_settings(self, name: str, fields: dict[str, Any]) -> dict[str, Any]:
        settings = {}
        for key in _ROLE_KEYS:
            value = fields.get(key)
            if key == "maxTurns" and isinstance(value, str) and value.isdecimal():
                value = int(value)
            if value in (None, {}) or (key, value) == ("model", "inherit"):
                continue
            wanted = guards.fault(key, value)
            if wanted and key in guards.KEYS:
                raise RefusedError("invalid-setting", f"its {key} must be {wanted}")
            if wanted:
                self._left_out.append(f"{key} of {name}: it must be {wanted}")
            elif key == "permissionMode" and guards.rank(value) > guards.rank("default"):
                why = f"{value} skips prompts that `claude --agent` would show"
                self._left_out.append(f"{key} of {name}: {why}")
            else:
                settings[key] = value
        return settings

    # Rules

    def _given(self, role: str, entries: Sequence[str]) -> Iterator[str]:
        """The only wildcards here are `*` and a whole server."""
        for entry in entries:
            name = entry.partition("(")[0].strip()
            if _is_scoped(entry):
                if (why := self._unreadable(entry)) is None:
                    yield self._host.canonical(entry)
                    continue
            elif name == "*" or re.fullmatch(r"[\w-]+|mcp__[\w-]+__\*", name, re.ASCII):
                yield from self._ours(self._host.canonical(name))
                continue
            else:
                why = "Claude Code takes no such name or glob here, so it gives nothing"
            self._left_out.append(f"{entry} of {role}: {why}")

    def _unreadable(self, rule: str) -> str | None:
        try:
            self._host.rule_limits(self._host.canonical(tool_of(rule)), scope_of(rule))
        except ValueError as error:
            return str(error)
        return None

    def _denies_more(self, rule: str) -> str | None:
        """Why the policy would refuse calls by this rule that the project means to allow."""
        if _AROUND.fullmatch(rule):
            return "in a policy it could cover the project itself"
        is_partial = rules.has_exception(self._host.canonical(rule), self._denied)
        return "a ! rule makes an exception to it" if is_partial else None

    def _taken(self, entries: Iterable[str]) -> Globs:
        names = [spelt_glob(rule.partition("(")[0].strip()) for rule in entries]
        ours = self._host.globs(each for name in names for each in self._ours(name))
        patterns = {self._host.canonical(each) for each in ours.patterns} - self._host.retired
        return Globs.of([*patterns, *(_WITH_BASH if "Bash" in ours else ())])

    def _ours(self, pattern: str) -> Iterator[str]:
        """A name or glob as our grants spell it."""
        for name, server in self._servers.items():
            prefix = f"mcp__{spelt(server.shown_name)}"
            if pattern == prefix or pattern.startswith(f"{prefix}__"):
                yield f"mcp__{name}{pattern.removeprefix(prefix) or '__*'}"
                return
            if "*" in pattern and server.host_name and f"{prefix}__" in Globs.of([pattern]):
                yield f"mcp__{name}__*"
        is_server = re.fullmatch(r"mcp__(?:(?!__)[\w-])+", pattern)
        yield f"{pattern}__*" if is_server else pattern


def _names(document: formats.Document, key: str) -> list[str] | None:
    """None if the key is absent. A key with no value means no tools."""
    if document.get([key]) is formats.MISSING:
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
