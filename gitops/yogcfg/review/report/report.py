"""Write one self-contained HTML page on the workspaces, for a reviewer."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from yogcfg.base.arguments import StrPath
from yogcfg.base.atomic_file import replace_file
from yogcfg.base.options import InProject
from yogcfg.base.text import counted
from yogcfg.errors import YogcfgError
from yogcfg.memory.opening import staleness_in
from yogcfg.policy.results import DriftStatus
from yogcfg.review.report.contents import Contents
from yogcfg.review.report.tree import is_unchecked
from yogcfg.review.status.results import overview_of
from yogcfg.review.status.status import Statuses, broken
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Asked, Fleet, Progress, asked
from yogcfg.workspace.selection import Names


@dataclass(frozen=True)
class ReportWritten:
    """`omitted` counts, by kind, what the page has no room for."""

    path: str
    status: DriftStatus
    workspaces: int
    omitted: dict[str, int]
    warnings: tuple[str, ...]


@operation
def report(
    context: Context,
    output: StrPath,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    **_shared: Unpack[InProject],
) -> ReportWritten:
    """Write the page on the named workspaces, or all. One that cannot be read is shown as such."""
    staleness = staleness_in(context.options)
    contents = Contents()
    contents.add(Statuses(context, workspaces, exclude, staleness.project, diff=True))
    return _write(output, contents, asked(context, workspaces, exclude))


@operation
def report_fleet(
    fleet: Fleet,
    output: StrPath,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    progress: Progress | None = None,
    **_shared: Unpack[InProject],
) -> ReportWritten:
    """One page on every repository."""
    staleness = staleness_in(fleet.options)
    contents = Contents()

    def one(context: Context, names: list[str]) -> bool:
        contents.add(Statuses(context, names, (), staleness.project, diff=True))
        return True

    for folder, outcome in fleet.each_selection(one, workspaces, exclude, progress):
        if isinstance(outcome, YogcfgError):
            contents.add_broken(broken(folder, outcome))
    return _write(output, contents, asked(fleet, workspaces, exclude))


def _write(output: StrPath, contents: Contents, arguments: Asked) -> ReportWritten:
    # Imported here because the template host is slow to load.
    from yogcfg.review.report.page import report_page

    overview = overview_of(contents.rows, arguments)
    chosen = contents.chosen()
    page = report_page(overview, contents, chosen, arguments).encode()
    replace_file(Path(output), page, parents=True)
    errors = [error for row in contents.rows for error in row.errors]
    warnings = [
        f"the page shows {counted(len(errors), 'error')}, such as: {first.message}"
        for first in errors[:1]
    ]
    if unchecked := sum(map(is_unchecked, contents.rows)):
        warnings.append(
            f"handoffs or claims of {counted(unchecked, 'workspace')} were not checked, since their"
            " project is not here: run this in it, or name it with --project"
        )
    count = sum(row.name is not None for row in contents.rows)
    return ReportWritten(os.fspath(output), overview.status, count, chosen.omitted, tuple(warnings))
