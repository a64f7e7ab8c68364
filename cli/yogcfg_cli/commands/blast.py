"""`yogcfg blast`."""

from typing import Annotated

import typer

from yogcfg.operations.know.blast import BlastRadius, blast
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.answers import blast_lines
from yogcfg_cli.sources import FlagPaths

OUTPUTS = {"blast": BlastRadius}


def command(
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
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Show what would be affected by a change to a subject of claims, a tool or a file.

    Example: yogcfg blast tokenizer --kind service
    """
    paths = FlagPaths(project)
    radius = blast(
        Session.open(repo, policy),
        entity,
        tool=tool,
        file=file and paths.one(file),
        kind=kind,
        depth=depth,
        at=at,
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    for warning in paths.warnings:
        terminal.warn(warning)
    terminal.emit(radius, blast_lines, as_json)
