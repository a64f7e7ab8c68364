"""Write one self-contained HTML page on the workspaces, for a reviewer."""

import os
from dataclasses import dataclass
from pathlib import Path

from yogcfg.base.atomic_file import replace_file
from yogcfg.base.text import counted
from yogcfg.errors import YogcfgError
from yogcfg.grants.results import DriftStatus
from yogcfg.operations.report.contents import Contents
from yogcfg.operations.status.results import overview_of
from yogcfg.operations.status.status import Statuses, broken
from yogcfg.workspace.fleet import Asked, Fleet, Progress, asked
from yogcfg.workspace.knowledge import staleness_in
from yogcfg.workspace.selection import Names
from yogcfg.workspace.session import Session, StrPath


@dataclass(frozen=True)
class ReportWritten:
    """`omitted` counts, by kind, what the page has no room for."""

    path: str
    status: DriftStatus
    workspaces: int
    omitted: dict[str, int]
    warnings: tuple[str, ...]


def report(
    session: Session,
    output: StrPath,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    project: StrPath | None = None,
    project_id: str | None = None,
) -> ReportWritten:
    """Write the page on the named workspaces, or all. One that cannot be read is shown as such."""
    staleness = staleness_in(project, project_id)
    contents = Contents(staleness)
    contents.add(Statuses(session, workspaces, exclude, staleness.project, diff=True))
    return _write(output, contents, asked(session, workspaces, exclude))


def report_fleet(
    fleet: Fleet,
    output: StrPath,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    project: StrPath | None = None,
    project_id: str | None = None,
    progress: Progress | None = None,
) -> ReportWritten:
    """One page on every repository."""
    staleness = staleness_in(project, project_id)
    contents = Contents(staleness)

    def one(session: Session, names: list[str]) -> bool:
        contents.add(Statuses(session, names, (), staleness.project, diff=True))
        return True

    for folder, outcome in fleet.each_selection(one, workspaces, exclude, progress):
        if isinstance(outcome, YogcfgError):
            contents.rows.append(broken(folder, outcome))
    return _write(output, contents, asked(fleet, workspaces, exclude))


def _write(output: StrPath, contents: Contents, arguments: Asked) -> ReportWritten:
    # Imported here because the template engine is slow to load.
    from yogcfg.operations.report.page import report_page

    overview = overview_of(contents.rows, arguments)
    page = report_page(overview, contents).encode()
    replace_file(Path(output), page, parents=True)
    errors = [error for row in contents.rows for error in row.errors]
    warnings = [
        f"the page shows {counted(len(errors), 'error')}, such as: {first.message}"
        for first in errors[:1]
    ]
    count = sum(row.name is not None for row in contents.rows)
    return ReportWritten(
        os.fspath(output), overview.status, count, contents.omitted, tuple(warnings)
    )
