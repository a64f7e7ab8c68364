"""`yogcfg who`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

import typer

from yogcfg.base.results import Failure
from yogcfg.base.text import counted
from yogcfg.operations.review.who import Attribution, Holders, who, who_fleet
from yogcfg.workspace.fleet import Fleet
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"who": Holders}


def command(
    tools: Annotated[list[str], typer.Argument(metavar="TOOL...", help="Names or globs.")],
    role: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this role, or glob of roles.")
    ] = None,
    under: options.Under = None,
    installed: options.Installed = False,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """List every workspace and role that holds a tool, and the commit that granted it.

    Exits 2 if a workspace could not be read, since the list may then be incomplete.

    Example: yogcfg who Bash 'mcp__*__write_*' --role reviewer
    """
    is_fleet = options.is_fleet(repo, under, installed)
    if is_fleet:
        fleet = Fleet(under or (), installed=installed, policy=policy)
        with terminal.progress("reading") as progress:
            result = who_fleet(fleet, tools, roles=role or (), progress=progress)
    else:
        result = who(Session.open(repo, policy), tools, roles=role or ())
    for each in result.unread:
        where = f"{each.repository}: " if is_fleet else ""
        terminal.show_failure(Failure(each.error.code, where + each.error.message, each.error.hint))
    terminal.emit(result, lambda _: _lines(result, is_fleet), as_json, 2 if result.unread else 0)


def _lines(result: Holders, is_fleet: bool) -> Iterator[Line]:
    """Tools that came to a role in the same commits share their lines."""
    for (repository, workspace, role, granted, arrived), alike in groupby(
        result.holders, lambda h: (h.repository, h.workspace, h.role, h.granted, h.arrived)
    ):
        where = f"{repository}: " if is_fleet else ""
        tools = ", ".join(holder.tool for holder in alike)
        yield [Styled(f"{where}config/{workspace}", "bold"), f": {role} holds {tools}"]
        yield from _attributed("granted", granted)
        if arrived != granted:
            yield from _attributed("arrived", arrived, whole=False)
    roles = {(each.repository, each.workspace, each.role) for each in result.holders}
    workspaces = {each[:2] for each in roles}
    total = f"{counted(len(roles), 'role')} in {counted(len(workspaces), 'workspace')}"
    unread = f"; {len(result.unread):,} could not be read" if result.unread else ""
    yield (total if roles else "no role holds it") + unread


def _attributed(label: str, by: Attribution | None, *, whole: bool = True) -> Iterator[Line]:
    if by is None:
        yield [f"  {label} ", Styled("before this clone's history begins", "dim")]
        return
    subject, *body = by.message.split("\n")
    when = by.time[:16].replace("T", " ")
    yield [
        f"  {label} ",
        Styled(by.commit[:7], "yellow"),
        Styled(f" {when}Z {by.author}  ", "dim"),
        subject,
    ]
    yield from (f"    {line}" for line in body if line and whole)
