"""`yogcfg status`."""

import shutil
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.results import Failure
from yogcfg.policy.results import DriftStatus
from yogcfg.review.status.cells import WHOLE
from yogcfg.review.status.results import Overview
from yogcfg.review.status.status import status, status_fleet
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Fleet
from yogcfg_cli import options, terminal
from yogcfg_cli.render.status import status_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"status": Overview}
_ERRORS_SHOWN = 5


@runs(status)
def command(
    shared: Options,
    workspaces: options.Workspaces = None,
    exclude: options.Exclude = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every workspace, also if there are over {WHOLE}.")
    ] = False,
    under: options.Under = None,
    installed: options.Installed = False,
    as_json: options.Json = False,
) -> None:
    """Show how every workspace stands, and what to run next.

    PARENT is commits ahead of and behind the parent. HANDOFF is the age of the newest one (^ if
    inherited). STALE counts its items and the claims whose files have changed. ? is unknown.

    Exits 0, or 2 if something could not be read. To fail on drift, use `yogcfg drift`.

    Example: yogcfg status --under ~/agents
    """
    is_fleet = options.is_fleet(shared.repo, under, installed)
    with terminal.progress("reading") as progress:
        run: Callable[..., Overview] = (
            partial(
                status_fleet,
                Fleet(under or (), installed=installed, options=shared),
                progress=progress,
            )
            if is_fleet
            else partial(status, Context.open(shared))
        )
        overview = run(workspaces or (), exclude=exclude or ())
    errors = [(row, error) for row in overview.workspaces for error in row.errors]
    for row, error in errors if everything else errors[:_ERRORS_SHOWN]:
        where = f"{row.repository}: " if is_fleet else ""
        terminal.show_failure(Failure(error.code, where + error.message, error.hint))
    if not everything and len(errors) > _ERRORS_SHOWN:
        terminal.warn(f"there are {len(errors):,} errors, and --all shows every one")
    render = partial(
        status_lines,
        width=shutil.get_terminal_size().columns,
        everything=everything,
    )
    terminal.emit(overview, render, as_json, 2 if overview.status is DriftStatus.ERROR else 0)
