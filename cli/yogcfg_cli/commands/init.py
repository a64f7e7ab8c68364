"""`yogcfg init`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.suggestions import addressing
from yogcfg.base.text import counted
from yogcfg.operations.editing.init import Initialized, init
from yogcfg_cli import options, terminal
from yogcfg_cli.terminal import Line

OUTPUTS = {"init": Initialized}


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A repository, or where to make DIR/repo.git."),
    ] = None,
    control: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Route tool calls through this command, as yog does."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE|NAME", help="The policy to commit. By default, yog."),
    ] = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """Create config/default with its policy, or add the policy to the one that is there.

    Example: yogcfg init agents
    """
    with addressing(repo=folder):
        result = init(
            folder or repo, control=control, policy=policy, dry_run=dry_run, allow=allow or ()
        )
    terminal.emit(result, _lines, as_json)


def _lines(result: Initialized) -> Iterator[Line]:
    files = result.files
    added = files[0] if len(files) == 1 else counted(len(files), "file")
    did = f"wrote {added}" if files else "is set up already"
    yield [f"config/{result.workspace}: {did}", terminal.outcome(result.commit, result.changed)]
    if result.created:
        yield f"repository: {result.repository}"
