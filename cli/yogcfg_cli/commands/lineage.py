"""`yogcfg lineage`."""

import enum
from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.operations.lineage.fork import Adopted, lineage_adopt
from yogcfg.operations.lineage.repair import Repaired, lineage_repair
from yogcfg.operations.lineage.show import Ancestors, LineageTree, lineage_ancestors, lineage_show
from yogcfg.workspace.ancestry import MAX_ANCESTORS
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.lineage import mermaid_lines, tree_lines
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
def show(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME",
            help="Only this workspace and its descendants.",
            autocompletion=options.complete_workspace,
        ),
    ] = None,
    format: Annotated[TreeFormat, typer.Option(help="How to draw it.")] = TreeFormat.TEXT,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """Draw the tree of workspaces, with ahead and behind counts and any held agents.

    Example: yogcfg lineage show --format mermaid
    """
    render = mermaid_lines if format is TreeFormat.MERMAID else tree_lines
    terminal.emit(lineage_show(Session.open(repo), name), render, as_json)


@command.command()
def ancestors(
    name: options.Name,
    max: Annotated[
        int, typer.Option(metavar="N", help="Fail if there are more than this.")
    ] = MAX_ANCESTORS,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """List a workspace's ancestors, nearest first.

    Example: yogcfg lineage ancestors review
    """
    terminal.emit(lineage_ancestors(Session.open(repo), name, max=max), _ancestor_lines, as_json)


@command.command()
def adopt(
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
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """Verify and record the parent of a branch that was made with git.

    Example: yogcfg lineage adopt review --parent default
    """
    session = Session.open(repo)
    result = lineage_adopt(session, child, parent=parent, dry_run=dry_run, allow=allow or ())
    terminal.emit(result, _adopted_lines, as_json)


@command.command()
def repair(
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """Put back the lineage records that Git merges overwrote.

    Example: yogcfg lineage repair
    """
    result = lineage_repair(Session.open(repo), dry_run=dry_run, allow=allow or ())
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
