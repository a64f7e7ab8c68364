"""Turn a Claude Code project into the files of a workspace."""

import os
import shlex
from collections.abc import Callable, Sequence

from yogcfg.connection.asking import Offer
from yogcfg.edit.nodes import Style
from yogcfg.edit.spelling import inline
from yogcfg.errors import RefusedError, YogcfgError
from yogcfg.grants.catalog import Catalog
from yogcfg.grants.engines.claude_project import Project
from yogcfg.grants.toolbox import Toolbox
from yogcfg.operations.servers.asking import ask_servers, pinned
from yogcfg.servers.entries import Command, Server, entry_changes
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.workspace.fleet import Progress

_HEADING = b"# Each role, and its grant: the tools that it may call.\nroles:\n"


class Adoption:
    """Until `ask` has run, the servers have entries and no pins."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._answers: dict[str, Offer | YogcfgError] | None = None
        self._idle: list[str] = []

    def ask(
        self,
        confirm: Callable[[Sequence[str]], bool] | None,
        is_allowed: bool,
        progress: Progress | None,
    ) -> None:
        """Start the project's servers, but only once someone has agreed to their commands."""
        servers = self._project.servers
        lines = [f"{server.name}: {_spelt(server)}" for server in servers]
        if servers and not ((confirm and confirm(lines)) or is_allowed):
            cause = "\n".join(["adopting this project runs its servers:", *lines])
            raise RefusedError("control", cause, "if you trust them, pass --allow control")
        answers = ask_servers(servers, {**os.environ, **self._project.values}, progress)
        self._answers = {server.name: answers[server.launch] for server in servers}

    @property
    def warnings(self) -> list[str]:
        warnings = [
            f"a credential was replaced by ${{{name}}}: set that variable before a start"
            for name in self._project.values
        ]
        if self._project.servers and self._answers is None:
            warnings.append("no server was started, so the roles lack the servers' tools")
        else:
            warnings += [f"the role {name} has no tools" for name in self._idle]
        return warnings

    def files(self, start: Snapshot, catalog: Catalog) -> tuple[dict[str, Change], list[str]]:
        """The files to add to `start`, and all that was left out."""
        project, answers = self._project, self._answers
        files: dict[str, Change] = {}
        left_out = list(project.left_out)
        for server in project.servers:
            now, answer = start.changed(files), (answers or {}).get(server.name)
            try:
                if isinstance(answer, YogcfgError):
                    raise answer
                entry = entry_changes(now, {server.name: server})
                files |= pinned(now, server, answer) if answer else entry
            except YogcfgError as error:
                left_out.append(f"the server {server.name}: {error.cause}")
        tools = Toolbox(catalog, start.changed(files))
        for pins in tools.pinned.servers.values():
            why = "a host cannot tell it from another of the server's tools"
            left_out += [f"{tool}: {why}" for tool in pins.collisions]
        roles: dict[str, dict[str, object]] = {}
        for agent in project.agents:
            granted, omitted = project.grant(agent, tools, were_asked=answers is not None)
            left_out += omitted
            roles[agent.role] = {
                **({"model": agent.model} if agent.model else {}),
                "tools": granted,
            }
            if agent.soul:
                files[f"{layout.SOULS}/{agent.role}.md"] = Blob(f"{agent.soul}\n".encode())
        self._idle = [name for name, role in roles.items() if not role["tools"]]
        files[layout.PROVIDERS] = Blob(_providers(roles))
        return files, left_out


def _providers(roles: dict[str, dict[str, object]]) -> bytes:
    """With a tool to a line, so that a later commit shows just the one that it grants."""

    def spelt(value: object) -> str:
        return inline(value, Style.PLAIN, in_flow=False)

    lines = []
    for name, role in roles.items():
        lines.append(f"  {spelt(name)}:")
        for key, value in role.items():
            items = value if isinstance(value, list) else ()
            lines.append(f"    {key}:" if items else f"    {key}: {spelt(value)}")
            lines += [f"      - {spelt(item)}" for item in items]
    return _HEADING + "".join(f"{line}\n" for line in lines).encode()


def _spelt(server: Server) -> str:
    launch = server.launch
    if isinstance(launch, Command):
        settings = (f"{name}={shlex.quote(value)}" for name, value in launch.env)
        return " ".join([*settings, shlex.join([launch.command, *launch.args])])
    return " ".join([launch.url, *(f"({name}: {value})" for name, value in launch.headers)])
