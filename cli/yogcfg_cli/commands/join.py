"""`yogcfg join`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted
from yogcfg.lineage.commands.join import Joined, join
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.lineage import change_lines
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"join": Joined}


@runs(join)
def command(
    shared: Options,
    child: options.Child,
    into: Annotated[
        str | None,
        typer.Option(
            metavar="PARENT",
            help="Refuse unless this is the child's direct parent.",
            autocompletion=options.complete_workspace,
        ),
    ] = None,
    records_only: Annotated[
        bool, typer.Option("--records-only", help="Take only handoffs and claims.")
    ] = False,
    retire: Annotated[
        bool, typer.Option("--retire", help="Retire the child in the same step.")
    ] = False,
    ours: options.Ours = None,
    theirs: options.Theirs = None,
    as_json: options.Json = False,
) -> None:
    """Merge a child into its direct parent.

    If that makes the parent wider, it shows how and needs --allow control.

    Example: yogcfg join review --retire
    """
    result = join(
        Context.open(shared),
        child,
        into=into,
        records_only=records_only,
        retire=retire,
        ours=ours or (),
        theirs=theirs or (),
    )
    terminal.emit(result, lambda result: _lines(result, shared.dry_run), as_json)


def _lines(result: Joined, dry_run: bool) -> Iterator[Line]:
    took = f"{counted(len(result.files), 'file')} and {counted(result.records, 'record')}"
    did = "joined and retired" if result.retired else "joined"
    said = f"{did} {result.child}, taking {took}"
    if not result.changed:
        said = f"nothing new in {result.child}"
    yield [
        f"config/{result.workspace}: {said}",
        terminal.outcome(result.commit, result.changed and dry_run),
    ]
    yield from server_change_lines(result.servers, brief=True)
    yield from change_lines(result.grants, result.settled)
    for path in result.left_out:
        yield f"  left out {path}"
