"""`yogcfg fork`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.lineage.commands.fork import Forked, fork
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"fork": Forked}


@runs(fork, policy=False)
def command(
    shared: Options,
    parent: Annotated[
        str,
        typer.Argument(
            metavar="PARENT",
            help="The workspace to start from.",
            autocompletion=options.complete_workspace,
        ),
    ],
    child: Annotated[str, typer.Argument(metavar="CHILD", help="The new workspace's name.")],
    at: Annotated[
        str | None,
        typer.Option(metavar="COMMIT", help="A commit of the parent's. Its tip by default."),
    ] = None,
    request_id: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="A retry with this key returns the same child."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Create a workspace as the child of another.

    Example: yogcfg fork default review --request-id job-42
    """
    result = fork(Context.open(shared), parent, child, at=at, request_id=request_id)
    terminal.emit(result, _lines, as_json)


def _lines(result: Forked) -> Iterator[Line]:
    did = "was already forked" if result.replayed else "forked"
    yield [
        f"config/{result.workspace}: {did} from {result.parent} at {result.fork_commit[:7]}",
        terminal.outcome(result.commit, result.changed),
    ]
