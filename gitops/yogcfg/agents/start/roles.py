"""What a role starts with: its grant, less what the policy, the project and the host take away.

No server is started here, and no `${VAR}` is expanded: each proxy does that for itself.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from yogcfg.agents.adoption import following
from yogcfg.agents.adoption.adopted import read_adopted, stop_following
from yogcfg.agents.gate import gate_command, memory_command
from yogcfg.agents.start.kept_files import keep
from yogcfg.agents.withheld import GUARDS_IN_FORCE, WITHHELD_AT_START, role_tools
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.base.text import counted
from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import missing_role, read_providers
from yogcfg.hosts.interface import Memory, RoleSetup
from yogcfg.hosts.project import MAIN
from yogcfg.servers.commands.config import lasting_policy, proxies
from yogcfg.servers.connection.logins import lacks_login
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.memory_server import HANDOFF, MEMORY, RESUME, is_memory
from yogcfg.servers.names import server_of, shown_tool
from yogcfg.servers.variables import require_variables
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context

_LONGEST_VARIABLE = 128 * 1024 - 32  # Linux starts no program that has a longer one
_NAMED = 8  # of the tools in one warning


class StartedRole:
    """One role of one commit, as one command in the current folder gets it."""

    def __init__(
        self,
        context: Context,
        workspace: str,
        snapshot: Snapshot,
        role: str,
        command: Sequence[str],
        *,
        env_only: bool,
    ) -> None:
        providers = read_providers(snapshot)
        if providers is None or role not in providers.roles:
            raise missing_role(snapshot, role)
        self._context, self._workspace, self._role = context, workspace, role
        granted = role_tools(context, workspace, snapshot, role)
        self._host, self._entries = granted.policy.host, read_servers(snapshot)
        self._usable, self._withheld = granted.usable, dict(granted.withheld)
        self._is_limited, self._is_logged = granted.is_limited, granted.policy.calls.log
        self._settings, self._notes = providers.settings(role), list[str]()
        is_agent = self._follow_project(snapshot)
        denied = [*dict.fromkeys(each.rule for each in granted.denied)]
        setup = RoleSetup(snapshot, role, self._settings, env_only, is_agent, denied)
        self._start = self._host.start(setup, command, context.store.disk)
        self._obey_host()
        self._is_briefed = self._keep_memory()
        for server in self._servers():  # a host would start without the server, and say little
            require_variables(server, self._start.is_set)
            if lacks_login(server):
                context.store.disk.forget()
                how = suggest("server login", server.name)
                self._notes.append(f"you have not signed in to the server {server.name}: {how}")

    @property
    def tools(self) -> list[str]:
        """By name, whatever their limits."""
        return [*dict.fromkeys(tool_of(g) for g in self._usable if g not in self._withheld)]

    def command_line(self) -> list[str]:
        return self._start.command_line(self._built_in(), self._proxies(), self._gate(), self._keep)

    def variables(self, commit: str) -> dict[str, str]:
        tools = self.tools
        if odd := next((tool for tool in tools if "," in tool or "\0" in tool), None):
            cause = f"the name {odd!r} would be read as several in YOGCFG_TOOLS"
            raise InvalidInputError("invalid-tool-name", cause, "revoke it")
        if len(os.fsencode(",".join(tools))) > _LONGEST_VARIABLE:
            cause = f"with {counted(len(tools), 'tool')}, YOGCFG_TOOLS would be over 128 KiB"
            raise InvalidInputError("too-large", cause, f"give {self._role} fewer tools")
        policy = lasting_policy(self._context)
        return {
            **self._start.variables(self._built_in(), self._proxies(), self._keep),
            "YOGCFG_REPO": self._context.store.root,
            "YOGCFG_WORKSPACE": as_argument(self._workspace),
            "YOGCFG_ROLE": self._role,
            "YOGCFG_COMMIT": commit,
            "YOGCFG_TOOLS": ",".join(tools),
            "YOGCFG_MCP_CONFIG": json.dumps({"mcpServers": self._proxies()}),
            **({"YOGCFG_POLICY": policy} if policy else {}),
            **({"YOGCFG_BRIEFED": self._role} if self._is_briefed else {}),
        }

    def warnings(self) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for tool, why in self._withheld.items():
            by_reason.setdefault(why, []).append(tool)
        for why, tools in by_reason.items():
            more = f" and {len(tools) - _NAMED} more" if tools[_NAMED:] else ""
            yield f"{self._role} starts without {', '.join(tools[:_NAMED])}{more}: {why}"
        yield from self._notes

    def _follow_project(self, snapshot: Snapshot) -> bool:
        """Take away what the adopted project has. True if the role is one of its agents."""
        store, adopted = self._context.store, read_adopted(snapshot)
        folders = adopted.place.around(store, os.getcwd()) if adopted else []
        if not (adopted and folders):
            return False
        try:
            files = self._host.read_project(store.disk, folders)
        except InvalidInputError as error:
            error.hint = error.hint or f"fix it, or stop following the project: {stop_following()}"
            raise
        taken = following.taken_from(
            self._role, self._usable, self._settings, self._entries, adopted, files, self._host
        )
        self._withheld |= taken.tools
        self._settings |= taken.settings
        if taken.tools or taken.notes:
            project = os.path.relpath(folders[0])
            self._notes += [*taken.notes, following.advice(self._workspace, project)]
        return self._role != MAIN and self._role in {**adopted.config.roles, **files.config.roles}

    def _obey_host(self) -> None:
        start = self._start
        lines = {name: [each["command"], *each["args"]] for name, each in self._commands().items()}
        refused = {
            each.name: start.refuses_server(each) or start.blocks_proxy(each, lines[each.name])
            for each in self._servers()
        }
        guards = self._host.guards(self._settings)
        lost = [(guard, why) for guard in guards if (why := start.drops(guard.id))]
        no_gate = start.lacks_gate()
        if no_gate and self._host.program and not start.setup.env_only:
            self._notes.append(f"built-in tools are checked only at this start, since {no_gate}")
        for grant in (each for each in self._usable if each not in self._withheld):
            tool, server = tool_of(grant), self._entries.get(server_of(grant) or "")
            shown = shown_tool(tool, server.host_name if server else None)
            unguarded = (f"{g.what} guards it, and {why}" for g, why in lost if g.covers(shown))
            why = refused[server.name] if server else start.refuses_tool(tool)
            if no_gate and not server and self._is_limited(grant):
                why = why or f"it is limited, and {no_gate}"
            if why := why or next(unguarded, None):
                self._withheld[grant] = why

    def _keep_memory(self) -> bool:
        """True if the host will brief the role."""
        briefs, asks = RESUME in self.tools, HANDOFF in self.tools
        if not ((briefs or asks) and is_memory(self._entries.get(MEMORY.name))):
            return False
        memory = Memory(memory_command(self._gate()), briefs, HANDOFF if asks else None)
        no_briefing, no_asking = self._start.keep_memory(memory)
        lost = ["briefed"] * bool(briefs and no_briefing)
        lost += ["asked for a handoff"] * bool(asks and no_asking)
        if lost:
            why = no_briefing or no_asking
            self._notes.append(f"{self._role} will not be {' or '.join(lost)}, since {why}")
        return briefs and not no_briefing

    def _gate(self) -> list[str]:
        session = self._context, self._workspace, self._role, self._guards_in_force()
        # The host is given a tool by its name, so only the gate can withhold one of its grants.
        tools = self.tools
        gone = [g for g in self._usable if g in self._withheld and tool_of(g) in tools]
        return gate_command(*session, gone, is_logged=self._is_logged)

    def _guards_in_force(self) -> list[str]:
        guards = self._host.guards(self._settings)
        return [guard.id for guard in guards if not self._start.drops(guard.id)]

    def _built_in(self) -> list[str]:
        return [tool for tool in self.tools if server_of(tool) not in self._entries]

    def _keep(self, files: Mapping[str, bytes]) -> str:
        return keep(files, self._context.store.disk)

    def _servers(self) -> list[Server]:
        used = set(map(server_of, self.tools))
        return [server for server in self._entries.values() if server.name in used]

    def _commands(self) -> dict[str, dict[str, Any]]:
        config = proxies(self._context, self._workspace, self._role, self._servers())
        return {name: asdict(command) for name, command in config.mcpServers.items()}

    def _proxies(self) -> dict[str, dict[str, Any]]:
        """By the names that the host's own rules use. Each is told what the tip cannot say."""
        guards, entries = self._guards_in_force(), {}
        gone = dict.fromkeys(tool_of(grant) for grant in self._usable if grant in self._withheld)
        for name, command in self._commands().items():
            withheld = [tool for tool in gone if server_of(tool) == name]
            if guards or withheld:
                command["env"] = {
                    GUARDS_IN_FORCE: ",".join(guards),
                    WITHHELD_AT_START: ",".join(withheld),
                }
            entries[self._entries[name].shown_name] = command
        return entries
