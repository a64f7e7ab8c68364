"""`yogcfg diff`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.policy.comparison import Comparison
from yogcfg.review.diff import diff
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.review import comparison_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"diff": Comparison}


@runs(diff, policy=False)
def command(
    shared: Options,
    old: Annotated[
        str,
        typer.Argument(
            metavar="A", help="A workspace or commit.", autocompletion=options.complete_workspace
        ),
    ],
    new: Annotated[
        str,
        typer.Argument(
            metavar="B", help="What to compare it with.", autocompletion=options.complete_workspace
        ),
    ],
    show_diff: options.ShowDiff = False,
    as_json: options.Json = False,
) -> None:
    """Compare two workspaces or commits by meaning: grants, servers, schemas, then other files.

    Example: yogcfg diff default~3 default
    """
    terminal.emit(diff(Context.open(shared), old, new, diff=show_diff), comparison_lines, as_json)
