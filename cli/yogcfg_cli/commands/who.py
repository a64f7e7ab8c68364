"""`yogcfg who`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.results import Failure
from yogcfg.base.text import counted
from yogcfg.review.who import Attribution, Holders, who, who_fleet
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Fleet
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"who": Holders}


@runs(who)
def command(
    shared: Options,
    tools: Annotated[list[str], typer.Argument(metavar="TOOL...", help="Names or globs.")],
    role: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this role, or glob of roles.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="As it was then, such as 2026-01-31T09:00Z.")
    ] = None,
    under: options.Under = None,
    installed: options.Installed = False,
    as_json: options.Json = False,
) -> None:
    """List every workspace and role that holds a tool, and the commit that granted it.

    Exits 2 if a workspace could not be read, since the list may then be incomplete.

    Example: yogcfg who Bash 'mcp__*__write_*' --role reviewer
    """
    is_fleet = options.is_fleet(shared.repo, under, installed)
    if is_fleet:
        fleet = Fleet(under or (), installed=installed, options=shared)
        with terminal.progress("reading") as progress:
            result = who_fleet(fleet, tools, roles=role or (), at=at, progress=progress)
    else:
        result = who(Context.open(shared), tools, roles=role or (), at=at)
    for each in result.unread:
        where = f"{each.repository}: " if is_fleet else ""
        terminal.show_failure(Failure(each.error.code, where + each.error.message, each.error.hint))
    terminal.emit(result, lambda _: _lines(result, is_fleet), as_json, 2 if result.unread else 0)


def _lines(result: Holders, is_fleet: bool) -> Iterator[Line]:
    """Tools that came to a role in the same commits, and were last used alike, share a line."""
    rows: dict[tuple[str, str, Attribution | None, Attribution | None, str], list[str]] = {}
    for each in result.holders:
        where = f"{each.repository}: " if is_fleet else ""
        key = f"{where}config/{each.workspace}", each.role, each.granted, each.arrived
        used = f"; last used {each.last_used[:16].replace('T', ' ')}Z" if each.last_used else ""
        rows.setdefault((*key, used), []).append(each.tool)
    for (place, role, granted, arrived, used), tools in rows.items():
        since = f"granted {_said(granted)}"
        since += f"; arrived {_said(arrived)}" if arrived != granted else ""
        since += used
        yield [Styled(place, "bold"), f": {role} holds {', '.join(tools)}  ", Styled(since, "dim")]
    roles = {(each.repository, each.workspace, each.role) for each in result.holders}
    workspaces = {each[:2] for each in roles}
    total = f"{counted(len(roles), 'role')} in {counted(len(workspaces), 'workspace')}"
    unread = f"; {len(result.unread):,} could not be read" if result.unread else ""
    yield (total if roles else "no role holds it") + unread


def _said(by: Attribution | None) -> str:
    if by is None:
        return "before this clone's history begins"
    return f"{by.commit[:7]} {by.time[:16].replace('T', ' ')}Z {by.author}"
