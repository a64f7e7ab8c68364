"""What has changed in a project since it was adopted. Its files can take away, and never add."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from yogcfg.agents.adoption.adopted import Adopted, read_adopted, stop_following
from yogcfg.base.arguments import StrPath
from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.calls.limits import tool_of
from yogcfg.errors import NotFoundError
from yogcfg.grants.findings import Finding, note, problem
from yogcfg.hosts.interface import Host
from yogcfg.hosts.project import Agent, ProjectConfig, ProjectFiles
from yogcfg.servers.entries import Command, Server
from yogcfg.servers.names import server_of, shown_tool
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot


@dataclass(frozen=True)
class Taken:
    """What a project has taken from one role: tools, each with why, and stricter settings."""

    tools: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def existing_folder(project: StrPath, disk: Disk) -> str:
    if not disk.exists(os.path.join(project, "")):
        raise NotFoundError("unknown-path", "there is no such folder", path=os.fspath(project))
    return disk.real(os.fspath(project))


def taken_from(
    role: str,
    tools: Sequence[str],
    settings: Mapping[str, Any],
    servers: Mapping[str, Server],
    adopted: Adopted,
    files: ProjectFiles,
    host: Host,
) -> Taken:
    then, now = adopted.config, files.config
    old, new = then.roles.get(role), now.roles.get(role)
    # An agent that the project has gained since also holds back a role of its name.
    before, after = (agent.settings if agent else {} for agent in (old, new))
    known = {guard.id for each in (before, settings) for guard in host.guards(each)}
    changed = {key: value for key, value in after.items() if value != before.get(key)}
    stricter = host.tightened(settings, changed)
    known |= {guard.id for guard in host.guards(stricter)}
    guards = [guard for guard in host.guards(after) if guard.id not in known]
    file = new.file if new else old.file if old else ""

    def stored(name: str) -> Server | None:
        ours = servers.get(name)
        if ours and isinstance(ours.launch, Command):
            return replace(ours, launch=replace(ours.launch, lock=None))
        return ours

    def why(grant: str) -> str | None:
        name, tool = server_of(grant) or "", tool_of(grant)
        if name in then.servers and name not in now.servers:
            return f"{files.servers_file} no longer has its server, or it is disabled"
        if name in then.servers and now.servers[name] not in (then.servers[name], stored(name)):
            return f"{files.servers_file} has changed its server"
        if tool in now.denied and tool not in then.denied:
            return f"{files.settings_file} now denies it"
        if then.gives(role, grant, host) and not now.gives(role, grant, host):
            return f"{file} no longer gives it" if new else f"{file} no longer makes this agent"
        if new and tool in new.without and not (old and tool in old.without):
            return f"{file} now disallows it"
        shown = shown_tool(tool, servers[name].host_name if name in servers else None)
        guard = next((guard for guard in guards if guard.covers(shown)), None)
        return guard and f"{file} now has {guard.what} on it, which was not adopted"

    notes = [f"{file} now has {key}: {value}, which holds" for key, value in stricter.items()]
    withheld = {tool: reason for tool in tools if (reason := why(tool))}
    agreed = {*host.commands_of(before), *host.commands_of(settings)}
    if not withheld and not agreed.issuperset(host.commands_of(after)):
        notes.append(f"{file} has a hook that was not adopted, and does not run")
    for name in adopted.failed:
        if new and name in now.servers and name not in servers and _uses(new, name):
            notes.append(f"{role} lacks the server {name}, which could not be adopted")
    return Taken(withheld, stricter, tuple(notes))


def differences(then: ProjectConfig, files: ProjectFiles) -> Iterator[tuple[str, str]]:
    """Each change, behind the project's file that has it."""
    now = files.config
    for name in {**then.servers, **now.servers}:
        old_server, new_server = then.servers.get(name), now.servers.get(name)
        if old_server != new_server:
            yield files.servers_file, f"the server {name} {_fate(old_server, new_server)}"
    for pattern in sorted(then.denied.patterns ^ now.denied.patterns):
        how = "now" if pattern in now.denied.patterns else "no longer"
        yield files.settings_file, f"{pattern} is {how} denied"
    for name in {**then.roles, **now.roles}:
        old, new = then.roles.get(name), now.roles.get(name)
        if old and new:
            parts = ["tools"] * ((old.tools, old.without) != (new.tools, new.without))
            keys = {**old.settings, **new.settings}
            parts += [key for key in keys if old.settings.get(key) != new.settings.get(key)]
            parts += ["text"] * (old.soul != new.soul)
            if parts:
                yield new.file, f"the agent {name} has changed its {' and '.join(parts)}"
        elif agent := old or new:
            yield agent.file, f"the agent {name} {_fate(old, new)}"


def project_findings(
    host: Host, snapshot: Snapshot, disk: Disk, workspace: str, project: StrPath
) -> Iterator[Finding]:
    """What `drift` says of a project."""
    adopted, how = read_adopted(snapshot), how_to_follow(workspace, os.fspath(project))
    if adopted is None:
        raise NotFoundError("not-adopted", "it follows no project", f"to start: {how}")
    files = host.read_project(disk, [existing_folder(project, disk)])
    for path, what in differences(adopted.config, files):
        yield problem("project-changed", f"{what} in the project; to follow: {how}", path)
    for name in adopted.failed:
        message = f"the server {name} could not be adopted; to try again: {how}"
        yield note("server-not-adopted", message, files.servers_file)


def advice(workspace: str, project: str) -> str:
    follow = how_to_follow(workspace, project)
    return f"to follow the project: {follow}; to stop following it: {stop_following()}"


def how_to_follow(workspace: str, project: str) -> str:
    how = suggest("init", "--from", project)
    if workspace == layout.DEFAULT:
        return how
    return f"{how} && {suggest('inherit', as_argument(workspace))}"


def _uses(agent: Agent, server: str) -> bool:
    return any(each == "*" or server_of(each) == server for each in agent.tools.patterns)


def _fate(old: object, new: object) -> str:
    return "is new" if old is None else "is gone" if new is None else "has changed"
