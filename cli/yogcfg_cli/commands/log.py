"""`yogcfg log`."""

from typing import Annotated

import typer

from yogcfg.operations.review.log import WorkspaceLog, log
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.review import log_lines

OUTPUTS = {"log": WorkspaceLog}


def command(
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Commits that grant, revoke or pin it.")
    ] = None,
    role: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Commits that change its grant.")
    ] = None,
    operation: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Commits made by this command.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Handoff and claim commits too.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option("-n", "--limit", metavar="N", help="Only the newest N.")
    ] = None,
    workspace: options.Workspace = "default",
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """List a workspace's commits, with the grants and servers that each changed.

    Example: yogcfg log --tool bash --role worker
    """
    result = log(
        Session.open(repo),
        workspace=workspace,
        tools=tool or (),
        roles=role or (),
        operations=operation or (),
        all=everything,
        limit=limit,
    )
    terminal.emit(result, log_lines, as_json)
