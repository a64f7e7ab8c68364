"""`yogcfg blast`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.memory.commands.blast import BlastRadius, blast
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.answers import blast_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.sources import FlagPaths

OUTPUTS = {"blast": BlastRadius}


@runs(blast)
def command(
    shared: Options,
    entity: Annotated[
        str | None, typer.Argument(metavar="ENTITY", help="List what depends on this.")
    ] = None,
    tool: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="List the workspaces and roles that grant this tool."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="List the claims and handoffs that cite this file."),
    ] = None,
    kind: Annotated[str | None, typer.Option(metavar="K", help="List only this kind.")] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", help="Follow at most N steps. All by default.")
    ] = None,
    at: options.At = None,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Show what would be affected by a change to a subject of claims, a tool or a file.

    Example: yogcfg blast tokenizer --kind service
    """
    paths = FlagPaths(shared.project)
    radius = blast(
        Context.open(shared),
        entity,
        tool=tool,
        file=file and paths.one(file),
        kind=kind,
        depth=depth,
        at=at,
        include_stale=include_stale,
        rev=rev,
    )
    for warning in paths.warnings:
        terminal.warn(warning)
    terminal.emit(radius, blast_lines, as_json)
