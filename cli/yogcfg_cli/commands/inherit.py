"""`yogcfg inherit`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.lineage.commands.inherit import Inheritance, Inherited, inherit
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import rollouts
from yogcfg_cli.render.lineage import change_lines
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"inherit": Inherited}


@runs(inherit)
def command(
    shared: Options,
    child: options.Child,
    recursive: Annotated[
        bool, typer.Option("--recursive", help="Carry on into every descendant.")
    ] = False,
    ours: options.Ours = None,
    theirs: options.Theirs = None,
    as_json: options.Json = False,
) -> None:
    """Merge a workspace's parent into it, and list the servers and grants that this changes.

    With --recursive, exits 2 if any descendant was refused. The others still inherit.

    Example: yogcfg inherit default --recursive
    """
    result = inherit(
        Context.open(shared), child, recursive=recursive, ours=ours or (), theirs=theirs or ()
    )
    is_refused = rollouts.show_failures(row.error for row in result.workspaces)
    terminal.emit(result, _lines, as_json, 2 if is_refused else 0)


def _lines(result: Inherited) -> Iterator[Line]:
    if not result.workspaces:
        yield f"config/{result.workspace}: has no parent and no children"
    yield from rollouts.grouped_lines([*map(_row, result.workspaces)])


def _row(row: Inheritance) -> rollouts.Row:
    details = [
        *server_change_lines(row.servers, brief=True),
        *change_lines(row.grants, row.settled),
        *(f"  left out {path}" for path in row.left_out),
    ]
    alone = f"{'inherited from' if row.changed else 'is up to date with'} {row.parent}"
    together = "inherited" if row.changed else "are up to date"
    return rollouts.Row(row.name, row.changed, row.commit, row.error, alone, together, details)
