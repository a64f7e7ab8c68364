"""`yogcfg inherit`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.operations.lineage.inherit import Inherited, inherit
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.lineage import change_lines
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.terminal import Line

OUTPUTS = {"inherit": Inherited}


def command(
    child: options.Child,
    recursive: Annotated[
        bool, typer.Option("--recursive", help="Carry on into every descendant.")
    ] = False,
    ours: options.Ours = None,
    theirs: options.Theirs = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Merge a workspace's parent into it, and list the servers and grants that this changes.

    With --recursive, exits 2 if any descendant was refused. The others still inherit.

    Example: yogcfg inherit default --recursive
    """
    result = inherit(
        Session.open(repo, policy),
        child,
        recursive=recursive,
        ours=ours or (),
        theirs=theirs or (),
        dry_run=dry_run,
        allow=allow or (),
    )
    failures = [row.error for row in result.workspaces if row.error]
    for failure in failures:
        terminal.show_failure(failure)
    terminal.emit(result, _lines, as_json, 2 if failures else 0)


def _lines(result: Inherited) -> Iterator[Line]:
    if not result.workspaces:
        yield f"config/{result.workspace}: has no parent and no children"
    for row in result.workspaces:
        if row.error is None:
            did = "inherited from" if row.changed else "is up to date with"
            yield [
                f"config/{row.name}: {did} {row.parent}",
                terminal.outcome(row.commit, row.changed),
            ]
            yield from server_change_lines(row.servers, brief=True)
            yield from change_lines(row.grants, row.settled)
            for path in row.left_out:
                yield f"  left out {path}"
