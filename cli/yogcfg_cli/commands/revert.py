"""`yogcfg revert`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.workspace.commands.revert import Reversion, revert
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing, rollouts
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"revert": Reversion}


@runs(revert)
def command(
    shared: Options,
    commit: Annotated[str, typer.Argument(metavar="COMMIT", help="As `yogcfg log` names it.")],
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Undo one commit with a new one, and keep what was done since.

    If that makes anything wider, it shows how and needs --allow control. With a glob for -w, it
    undoes a `revoke` that had one, given any of its commits.

    Example: yogcfg revert 4f2a9c1 --allow control
    """
    result = revert(Context.open(shared), commit, message=message)
    is_refused = rollouts.show_failures(row.error for row in result.workspaces)
    terminal.emit(result, _lines, as_json, 2 if is_refused else 0)


def _lines(result: Reversion) -> Iterator[Line]:
    if result.workspaces:
        yield from rollouts.edit_lines(result.workspaces, "undid the revocation")
        return
    yield from editing.file_write_lines(result)
    yield from server_change_lines(result.servers, brief=True)
