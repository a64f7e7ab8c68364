"""`yogcfg log`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.review.log import WorkspaceLog, log
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.review import log_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"log": WorkspaceLog}


@runs(log, policy=False)
def command(
    shared: Options,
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
    as_json: options.Json = False,
) -> None:
    """List a workspace's commits, with the grants and servers that each changed.

    Example: yogcfg log --tool Bash --role reviewer
    """
    result = log(
        Context.open(shared),
        tools=tool or (),
        roles=role or (),
        operations=operation or (),
        all=everything,
        limit=limit,
    )
    terminal.emit(result, log_lines, as_json)
