"""`yogcfg doctor`."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError, located
from yogcfg.review.doctor.doctor import (
    DoctorReport,
    DoctorSeverity,
    DoctorStatus,
    Unlocked,
    doctor,
    doctor_unlock,
)
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"doctor": DoctorReport, "doctor-unlock": Unlocked}

_EXIT_CODES = {DoctorStatus.HEALTHY: 0, DoctorStatus.PROBLEMS: 1, DoctorStatus.INCOMPLETE: 2}
_NAMED_WORKSPACES = 3


@runs(doctor_unlock, policy=False)
def command(
    shared: Options,
    unlock: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Remove this one stale lock: a full ref, a workspace, HEAD or packed-refs.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Verify every record, and find stale locks and whatever else would stop a write.

    Exits 0 if there is at most advice, 1 on a problem, and 2 if something could not be checked.

    Example: yogcfg doctor --unlock refs/heads/config/default
    """
    if unlock is not None:
        unlocked = doctor_unlock(Context.open(shared), unlock)
        terminal.emit(unlocked, _unlocked_lines, as_json)
    elif shared.dry_run:
        raise InvalidInputError("usage", "--dry-run goes with --unlock: nothing else writes")
    else:
        report = doctor(Context.open(shared))
        terminal.emit(report, _report_lines, as_json, _EXIT_CODES[report.status])


def _report_lines(report: DoctorReport) -> Iterator[Line]:
    for finding in report.findings:
        names = ", ".join(f"config/{name}" for name in finding.workspaces[:_NAMED_WORKSPACES])
        if more := len(finding.workspaces[_NAMED_WORKSPACES:]):
            names += f" and {more:,} more"
        colour = "yellow" if finding.severity is DoctorSeverity.ADVICE else "red"
        where = f"{names}: " if names else ""
        yield [
            Styled(f"{finding.severity}: ", colour),
            where,
            located(finding.message, finding.path),
        ]
        if finding.hint:
            yield [Styled("  hint: ", "cyan"), finding.hint]
    counts = Counter(finding.severity for finding in report.findings)
    said = [counted(counts[DoctorSeverity.PROBLEM], "problem")]
    if unchecked := counts[DoctorSeverity.UNCHECKED]:
        said.append(f"{counted(unchecked, 'thing')} could not be checked")
    verdict = Styled(", ".join(said), "red")
    if report.status is DoctorStatus.HEALTHY:
        verdict = Styled("healthy", "green")
    yield [f"{counted(report.checked, 'workspace')} checked: ", verdict]


def _unlocked_lines(result: Unlocked) -> Iterator[Line]:
    did = "removed" if result.removed else "would remove"
    yield f"{did} {result.path}, locked for {counted(result.age_seconds, 'second')}"
