"""`yogcfg report`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError
from yogcfg.grants.results import DriftStatus
from yogcfg.operations.report.report import ReportWritten, report, report_fleet
from yogcfg.workspace.fleet import Fleet
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal

OUTPUTS = {"report": ReportWritten}


def command(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.html", help="The page to write.")
    ],
    workspaces: options.Workspaces = None,
    exclude: options.Exclude = None,
    under: options.Under = None,
    installed: options.Installed = False,
    repo: options.Repo = None,
    policy: options.Policy = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    as_json: options.Json = False,
) -> None:
    """Write one self-contained HTML page: workspaces, drift, grants, servers, handoffs and claims.

    Exits 0 once the page is written, whatever it shows. To fail on drift, use `yogcfg drift`.

    Example: yogcfg report -o fleet.html
    """
    if str(output) == "-":
        raise InvalidInputError("usage", "-o names a file: the page is not printed")
    with terminal.progress("reading") as progress:
        run: Callable[..., ReportWritten]
        if options.is_fleet(repo, under, installed):
            fleet = Fleet(under or (), installed=installed, policy=policy)
            run = partial(report_fleet, fleet, progress=progress)
        else:
            run = partial(report, Session.open(repo, policy))
        written = run(
            output, workspaces or (), exclude=exclude or (), project=project, project_id=project_id
        )
    terminal.emit(written, _lines, as_json)


def _lines(written: ReportWritten) -> Iterator[terminal.Line]:
    # Not "clean", since the page may show stale notes and contradictions.
    status = "no drift" if written.status is DriftStatus.CLEAN else written.status
    yield f"wrote {written.path}: {counted(written.workspaces, 'workspace')}, {status}"
    if written.omitted:
        kinds = (f"{kind.replace('_', ' ')} ({n:,})" for kind, n in written.omitted.items())
        yield f"left out for room: {', '.join(kinds)}"
