"""`yogcfg report`."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError
from yogcfg.policy.results import DriftStatus
from yogcfg.review.report.report import ReportWritten, report, report_fleet
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Fleet
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs

OUTPUTS = {"report": ReportWritten}


@runs(report)
def command(
    shared: Options,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.html", help="The page to write.")
    ],
    workspaces: options.Workspaces = None,
    exclude: options.Exclude = None,
    under: options.Under = None,
    installed: options.Installed = False,
    as_json: options.Json = False,
) -> None:
    """Write one self-contained HTML page: workspaces, drift, grants, servers, handoffs and claims.

    Exits 0 once the page is written, whatever it shows. To fail on drift, use `yogcfg drift`.

    Example: yogcfg report -o fleet.html
    """
    if str(output) == "-":
        raise InvalidInputError("usage", "-o names a file: the page is not printed")
    gc.set_threshold(100_000)  # nearly all that is read stays until the page is written
    with terminal.progress("reading") as progress:
        run: Callable[..., ReportWritten]
        if options.is_fleet(shared.repo, under, installed):
            fleet = Fleet(under or (), installed=installed, options=shared)
            run = partial(report_fleet, fleet, progress=progress)
        else:
            run = partial(report, Context.open(shared))
        written = run(output, workspaces or (), exclude=exclude or ())
    terminal.emit(written, _lines, as_json)


def _lines(written: ReportWritten) -> Iterator[terminal.Line]:
    # Not "clean", since the page may show stale notes and contradictions.
    status = "no drift" if written.status is DriftStatus.CLEAN else written.status
    yield f"wrote {written.path}: {counted(written.workspaces, 'workspace')}, {status}"
    if written.omitted:
        kinds = (f"{kind.replace('_', ' ')} ({n:,})" for kind, n in written.omitted.items())
        yield f"left out for room: {', '.join(kinds)}"
