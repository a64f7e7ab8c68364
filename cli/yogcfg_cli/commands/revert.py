"""`yogcfg revert`."""

from typing import Annotated

import typer

from yogcfg.operations.editing.revert import Reversion, revert
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing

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

    If that changes a grant, it shows how and needs --allow control.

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
    terminal.emit(result, editing.file_write_lines, as_json)
