"""`yogcfg lineage`."""

import enum
from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.lineage.ancestry import MAX_ANCESTORS
from yogcfg.lineage.commands.fork import Adopted, lineage_adopt
from yogcfg.lineage.commands.repair import Repaired, lineage_repair
from yogcfg.lineage.commands.show import Ancestors, LineageTree, lineage_ancestors, lineage_show
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.lineage import mermaid_lines, tree_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {
    "lineage-show": LineageTree,
    "lineage-ancestors": Ancestors,
    "lineage-adopt": Adopted,
    "lineage-repair": Repaired,
}

command = typer.Typer(
    help="See where workspaces came from, or record it.\n\nExample: yogcfg lineage show",
    add_completion=False,
)


class TreeFormat(enum.StrEnum):
    TEXT = "text"
    MERMAID = "mermaid"


@command.command()
@runs(lineage_show, policy=False)
def show(
    shared: Options,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME",
            help="Only this workspace and its descendants.",
            autocompletion=options.complete_workspace,
        ),
    ] = None,
    format: Annotated[TreeFormat, typer.Option(help="How to draw it.")] = TreeFormat.TEXT,
    as_json: options.Json = False,
) -> None:
    """Draw the tree of workspaces, with ahead and behind counts.

    Example: yogcfg lineage show --format mermaid
    """
    render = mermaid_lines if format is TreeFormat.MERMAID else tree_lines
    terminal.emit(lineage_show(Context.open(shared), name), render, as_json)


@command.command()
@runs(lineage_ancestors, policy=False)
def ancestors(
    shared: Options,
    name: options.Name,
    max: Annotated[
        int, typer.Option(metavar="N", help="Fail if there are more than this.")
    ] = MAX_ANCESTORS,
    as_json: options.Json = False,
) -> None:
    """List a workspace's ancestors, nearest first.

    Example: yogcfg lineage ancestors review
    """
    terminal.emit(lineage_ancestors(Context.open(shared), name, max=max), _ancestor_lines, as_json)


@command.command()
@runs(lineage_adopt, policy=False)
def adopt(
    shared: Options,
    child: options.Child,
    parent: Annotated[
        str,
        typer.Option(
            "--parent",
            metavar="NAME",
            help="The workspace that it was branched from.",
            autocompletion=options.complete_workspace,
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Verify and record the parent of a branch that was made with git.

    Example: yogcfg lineage adopt review --parent default
    """
    context = Context.open(shared)
    result = lineage_adopt(context, child, parent=parent)
    terminal.emit(result, _adopted_lines, as_json)


@command.command()
@runs(lineage_repair, policy=False)
def repair(shared: Options, as_json: options.Json = False) -> None:
    """Put back the lineage records that Git merges overwrote.

    Example: yogcfg lineage repair
    """
    result = lineage_repair(Context.open(shared))
    terminal.emit(result, _repaired_lines, as_json)
    for row in result.workspaces:
        if row.error:
            terminal.show_failure(row.error)
    if result.error:
        raise typer.Exit(2)


def _repaired_lines(result: Repaired) -> Iterator[Line]:
    if not result.workspaces:
        yield "no lineage record was overwritten"
    for row in result.workspaces:
        if row.error is None:
            yield [f"config/{row.name}: lineage repaired", terminal.outcome(row.commit, True)]


def _ancestor_lines(result: Ancestors) -> Iterator[Line]:
    for ancestor in result.ancestors:
        yield f"{ancestor.name} (retired)" if ancestor.retired else ancestor.name


def _adopted_lines(result: Adopted) -> Iterator[Line]:
    yield [
        f"config/{result.workspace}: a child of {result.parent} since {result.fork_commit[:7]}",
        terminal.outcome(result.commit, result.changed),
    ]
