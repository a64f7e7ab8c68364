"""Add, update and remove a server. Its entry, its pins and its grants move in one commit.

A server is asked before the write begins, since asking is slow and a plan may be made many times.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Unpack

from yogcfg.base.arguments import one_or_many
from yogcfg.base.options import Allow, WritesWorkspace
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.errors import ConflictError, InvalidInputError, RefusedError, YogcfgError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.grants.providers import granted_names, grants_of
from yogcfg.policy.wider.decision import widenings
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.commands import _grants
from yogcfg.servers.commands.asking import ask_servers, pinned, site_of
from yogcfg.servers.commands.logins import sign_in, with_login
from yogcfg.servers.connection.asking import Offer
from yogcfg.servers.connection.locking import locked, moment_of
from yogcfg.servers.credentials import refuse_literal_secrets
from yogcfg.servers.entries import Server, entry_changes, parse_server, read_servers, server_named
from yogcfg.servers.locks import package_run
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import Pins, pin_folder
from yogcfg.servers.variables import unsent_warnings
from yogcfg.servers.wording import commit_reasons, server_lines
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Change, Changes, Snapshot
from yogcfg.workspace.commands.file_writes import file_fields
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Progress
from yogcfg.write.guards import inside_agent, is_inside_agent
from yogcfg.write.writer import Writer, Written


@dataclass(frozen=True, kw_only=True)
class ServerEdit(WriteResult):
    """Each server that changed, and every grant that this added or removed."""

    servers: tuple[ServerChange, ...]
    grants: tuple[GrantChange, ...]


@operation
def server_add(
    context: Context,
    name: str,
    command: str | Sequence[str] = (),
    *,
    url: str | None = None,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    as_of: str | None = None,
    login: bool = False,
    client_id: str | None = None,
    callback_port: int | None = None,
    message: str | None = None,
    progress: Progress | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> ServerEdit:
    """Ask a server for its tools, and commit its entry and their pins. Nothing is granted.

    `command` is the program and its arguments. A dry run asks the server too. The package of an
    npx or uvx command is locked as it is now, or at `as_of`: a date, or an age such as `14d`.
    `login` first signs in with OAuth, as the registered client `client_id` if one is given.
    """
    writer = Writer(context)
    fields = _fields({}, command, url, env, headers)
    server = parse_server(name, with_login(fields, login, client_id, callback_port))
    workspace, opened = context.read()
    with addressing(workspace=as_argument(workspace)):
        _refuse_taken(opened, name)
    site = site_of(context, workspace, opened)
    [server], offers, notes = _ask(
        "server add", writer, opened, site, [server], as_of, login, progress
    )

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        _refuse_taken(snapshot, name)
        changes = pinned(snapshot, server, offers[name], writer.allow)
        warnings = notes + [
            f"{role} already lists {tool}, which now means a tool of this server"
            for role, tools in grants_of(snapshot).items()
            for tool in tools
            if server_of(tool) == name
        ]
        warnings += _collisions(snapshot.changed(changes), [name])
        return _plan("server-add", name, snapshot, changes, message), warnings

    return _result(context, writer.transact(workspace, planner))


@operation
def server_update(
    context: Context,
    names: str | Sequence[str] = (),
    command: str | Sequence[str] = (),
    *,
    url: str | None = None,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    as_of: str | None = None,
    login: bool = False,
    client_id: str | None = None,
    callback_port: int | None = None,
    message: str | None = None,
    progress: Progress | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> ServerEdit:
    """Ask the named servers again, or all of them, and move their pins and grants to match.

    One server may get a new `command` or `url`, and more `env` or `headers`. `rename` carries each
    old tool's grants over to a new tool. A changed entry, instructions or granted tool needs
    `control` allowed. A lock moves to the newest version, or to `as_of`.
    """
    writer = Writer(context)
    workspace, opened = context.read()
    with addressing(workspace=as_argument(workspace)):
        old = {
            name: server_named(opened, name) for name in one_or_many(names) or read_servers(opened)
        }
    if len(old) != 1 and (command or url or env or headers or login):
        cause = "a new command, URL, variable, header or login is for one server"
        raise InvalidInputError("usage", cause, "name that server")
    given = {name: _fields(old[name].fields(), command, url, env, headers) for name in old}
    new = [parse_server(n, with_login(given[n], login, client_id, callback_port)) for n in old]
    site = site_of(context, workspace, opened)
    new, offers, notes = _ask("server update", writer, opened, site, new, as_of, login, progress)

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        changes: dict[str, Change] = {}
        for server in new:
            if read_servers(snapshot).get(server.name) not in (old[server.name], server):
                cause = f"someone changed the server {server.name} while it was being asked"
                raise ConflictError("tip-moved", cause, "run the command again")
            changes |= pinned(snapshot.changed(changes), server, offers[server.name], writer.allow)
        changes |= _grants.follow_pins(snapshot, snapshot.changed(changes), [*old], rename or {})
        after = snapshot.changed(changes)
        if Allow.CONTROL not in writer.allow:
            _refuse_control(snapshot, after)
        changed = [each.server or "" for each in server_changes(snapshot, after)] or [*old]
        plan = _plan("server-update", " ".join(changed), snapshot, changes, message)
        warnings = _collisions(after, [*old]) if old else ["this workspace has no servers"]
        return plan, notes + warnings

    return _result(context, writer.transact(workspace, planner))


@operation
def server_remove(
    context: Context, name: str, *, message: str | None = None, **_shared: Unpack[WritesWorkspace]
) -> ServerEdit:
    """Remove a server with its pins, and take its tools from every role."""

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        server_named(snapshot, name)
        changes = {
            **entry_changes(snapshot, {name: None}),
            **{path: None for path, _ in snapshot.walk(pin_folder(name))},
            **_grants.revoke_all(snapshot, name),
        }
        return _plan("server-remove", name, snapshot, changes, message), []

    writer = Writer(context)
    return _result(context, writer.transact(context.options.workspace, planner))


def _fields(
    old: Mapping[str, Any],
    command: str | Sequence[str],
    url: str | None,
    env: Mapping[str, str] | None,
    headers: Mapping[str, str] | None,
) -> dict[str, Any]:
    """An entry's fields, with what the caller gave laid over them."""
    words = one_or_many(command)
    if (words and url is not None) or not (words or url is not None or old):
        cause = "a server has either a command or a URL"
        raise InvalidInputError("usage", cause, "give --url URL, or -- and then the command")
    fields = dict(old)
    if words != [old.get("command"), *old.get("args", ())] and (words or url is not None):
        fields["lock"] = None
    if words:
        fields |= {"command": words[0], "args": words[1:], "url": None, "headers": None}
        fields |= {"type": None, "oauth": None}
    if url is not None:
        if url != old.get("url"):
            fields["type"] = None  # the transport of the new address is found by trying
        fields |= {"url": url, "command": None, "args": None, "env": None}
    for key, given in (("env", env), ("headers", headers)):
        fields[key] = {**(fields.get(key) or {}), **(given or {})}
    return fields


def _ask(
    operation: str,
    writer: Writer,
    snapshot: Snapshot,
    site: tuple[str | None, Mapping[str, str]],
    servers: Sequence[Server],
    as_of: str | None,
    login: bool,
    progress: Progress | None,
) -> tuple[list[Server], dict[str, Offer], list[str]]:
    """The servers with their locks, what each offers, and what the operator should know.

    What is sure to be refused is refused before anything is started.
    """
    if is_inside_agent():
        raise inside_agent(operation)
    entered = snapshot.changed(entry_changes(snapshot, {each.name: each for each in servers}))
    if Allow.SECRET not in writer.allow:
        refuse_literal_secrets(snapshot, entered)
    moment, notes = _moment(as_of, servers), list[str]()
    folder, environ = site
    servers = [locked(server, folder or ".", moment, notes.append, environ) for server in servers]
    if login:
        sign_in(servers[0], environ)
    answers, offers = ask_servers(servers, environ, progress, folder), {}
    for server in servers:
        if isinstance(answer := answers[server.launch], YogcfgError):
            if answer.code == "login-required" and server not in read_servers(snapshot).values():
                # `server login` reads the committed entry, which this is not.
                raise YogcfgError(answer.code, answer.cause, "run the command again with --login")
            raise answer
        offers[server.name] = answer
        notes += unsent_warnings(server)
    return servers, offers, notes


def _moment(as_of: str | None, servers: Sequence[Server]) -> datetime | None:
    if as_of is None:
        return None
    if not any(package_run(server.launch) for server in servers):
        cause = "--as-of is for a server whose package npx or uvx fetches from a registry"
        raise InvalidInputError("usage", cause)
    return moment_of(as_of)


def _refuse_taken(snapshot: Snapshot, name: str) -> None:
    for taken in read_servers(snapshot):
        if taken.lower() == name.lower():
            hint = f"choose another name, or change it with {suggest('server update', taken)}"
            raise ConflictError("server-exists", f"there is already a server {taken}", hint)


def _refuse_control(before: Snapshot, after: Snapshot) -> None:
    """A pin that no role holds reaches no agent. Losing a granted tool is never left unasked."""
    in_grant = granted_names(after)
    wider = [
        each for each in widenings(before, after) if each.tool is None or each.tool in in_grant
    ]
    if (grants := grant_changes(before, after)) or wider:
        changes = server_lines(server_changes(before, after))
        lines = ["this would change what agents get:", *changes, *map(str, grants)]
        raise RefusedError("control", "\n".join(lines), "accept it with --allow control")


def _collisions(snapshot: Snapshot, servers: Sequence[str]) -> list[str]:
    return [
        f"the tools {' and '.join(tools)} of {server} cannot be granted: a host would confuse them"
        for server in servers
        for tools in dict.fromkeys(Pins(snapshot, server).collisions.values())
    ]


def _plan(
    operation: str, summary: str, before: Snapshot, changes: Changes, message: str | None
) -> Plan:
    after = before.changed(changes)
    reasons = [message] if message else []
    reasons += commit_reasons(server_changes(before, after))
    return Plan(operation, summary, changes, [*reasons, *map(str, grant_changes(before, after))])


def _result(context: Context, written: Written[list[str]]) -> ServerEdit:
    warnings = file_fields(context, written)["warnings"]
    return ServerEdit(
        **replace(written, warnings=warnings).fields(),
        servers=server_changes(written.before, written.after),
        grants=grant_changes(written.before, written.after),
    )
