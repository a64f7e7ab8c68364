"""`yogcfg converge`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError
from yogcfg.policy.commands.converge import converge, converge_fleet
from yogcfg.policy.results import ConvergeReport, DriftStatus
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Fleet
from yogcfg_cli import options, terminal
from yogcfg_cli.render.drift import drift_lines, show_errors
from yogcfg_cli.sharing import runs

OUTPUTS = {"converge": ConvergeReport}


@runs(converge)
def command(
    shared: Options,
    workspaces: options.Workspaces = None,
    exclude: options.Exclude = None,
    expect: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Refuse unless this is still the tip.")
    ] = None,
    diff: options.ShowDiff = False,
    quiet: options.Quiet = False,
    under: options.Under = None,
    installed: options.Installed = False,
    as_json: options.Json = False,
) -> None:
    """Remove the drift, with one commit for each workspace.

    Exits 0 after a repair, 1 if problems remain, and 2 if a workspace was refused.

    Example: yogcfg converge default --expect 4f2a9c1
    """
    is_fleet = options.is_fleet(shared.repo, under, installed)
    if is_fleet and expect is not None:
        raise InvalidInputError("usage", "--expect is for one workspace of one repository")
    run: Callable[..., ConvergeReport] = (
        partial(converge_fleet, Fleet(under or (), installed=installed, options=shared))
        if is_fleet
        else partial(converge, Context.open(shared), expect=expect)
    )
    with terminal.progress("converging") as progress:
        report = run(
            workspaces or (),
            exclude=exclude or (),
            diff=diff,
            dry_run=shared.dry_run,
            allow=shared.allow,
            progress=progress,
        )
    problems = any(workspace.problems for workspace in report.workspaces)
    code = 2 if report.status is DriftStatus.ERROR else int(problems)
    show_errors(report)
    silent = quiet and not code
    terminal.emit(report, (lambda _: ()) if silent else drift_lines, as_json, code)
