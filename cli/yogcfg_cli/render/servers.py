"""The results of `yogcfg server` on a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from yogcfg.base.text import counted
from yogcfg_cli import terminal
from yogcfg_cli.render.review import grant_lines, server_change_lines
from yogcfg_cli.terminal import Line, Styled

if TYPE_CHECKING:
    from yogcfg.servers.commands.logins import ServerLogin, ServerLogout
    from yogcfg.servers.commands.reads import ServerListing
    from yogcfg.servers.commands.writes import ServerEdit


def edit_lines(result: ServerEdit) -> Iterator[Line]:
    did = f"{counted(len(result.servers), 'server')} changed" if result.changed else "nothing new"
    yield [f"config/{result.workspace}: {did}", terminal.outcome(result.commit, result.changed)]
    yield from server_change_lines(result.servers)
    yield from grant_lines(result.grants)


def login_lines(result: ServerLogin) -> Iterator[Line]:
    yield f"signed in to {result.server} at {result.url}"


def logout_lines(result: ServerLogout) -> Iterator[Line]:
    if not result.was_logged_in:
        yield f"you were not signed in to {result.server}"
    elif result.revoked:
        yield f"signed out of {result.server}: the tokens are revoked and deleted"
    else:
        yield f"signed out of {result.server}: the tokens are deleted, but were not revoked"


def listing_lines(result: ServerListing) -> Iterator[Line]:
    if not result.servers:
        yield f"config/{result.workspace} has no servers"
    for server in result.servers:
        start = server.url or shlex.join([server.command or "", *server.args])
        lock = server.lock
        code = f"locked to {lock.version} as of {lock.as_of}" if lock else "not locked"
        yield [Styled(server.name, "bold"), f"  {start}", Styled(f"  ({code})", "dim")]
        settings = [f"env {name}={value}" for name, value in server.env.items()]
        settings += [f"header {name}={value}" for name, value in server.headers.items()]
        settings += [f"exposes {kind}" for kind in server.expose]
        if server.logged_in is not None:
            settings.append(f"OAuth: you are {'' if server.logged_in else 'not '}signed in")
        yield from (Styled(f"  {setting}", "dim") for setting in settings)
        for tool in server.tools:
            remarks = ["read-only"] if tool.read_only else []
            if tool.grant is None:
                remarks.append("cannot be granted: its name collides with another")
            yield [
                f"  {tool.grant or tool.name}",
                Styled(f" ({', '.join(remarks)})" if remarks else "", "dim"),
                f": {', '.join(tool.roles)}" if tool.roles else "",
            ]
