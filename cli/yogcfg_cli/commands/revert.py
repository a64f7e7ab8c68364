"""`yogcfg revert`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.operations.editing.revert import Reversion, revert
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.terminal import Line

OUTPUTS = {"revert": Reversion}


def command(
    commit: Annotated[str, typer.Argument(metavar="COMMIT", help="As `yogcfg log` names it.")],
    workspace: options.Workspace = "default",
    message: editing.Message = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Undo one commit with a new one, and keep what was done since.

    If that changes a grant or a server, it shows how and needs --allow control.

    Example: yogcfg revert 4f2a9c1 --allow control
    """
    result = revert(
        Session.open(repo, policy),
        commit,
        workspace=workspace,
        message=message,
        dry_run=dry_run,
        allow=allow or (),
    )
    terminal.emit(result, _lines, as_json)


def _lines(result: Reversion) -> Iterator[Line]:
    yield from editing.file_write_lines(result)
    yield from server_change_lines(result.servers, brief=True)
