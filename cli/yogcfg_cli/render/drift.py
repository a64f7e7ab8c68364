"""Drift and convergence on a terminal."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from yogcfg.base.text import counted, one_line
from yogcfg.grants.findings import FindingKind
from yogcfg.policy.results import ConvergeReport, DriftReport, DriftStatus, WorkspaceDrift
from yogcfg_cli import terminal
from yogcfg_cli.terminal import Line, Styled

COLOURS = {DriftStatus.CLEAN: "green", DriftStatus.DRIFT: "yellow", DriftStatus.ERROR: "red"}
_LABELS = {
    FindingKind.CHANGE: Styled("change  ", "green"),
    FindingKind.PROBLEM: Styled("problem ", "red"),
    FindingKind.NOTE: Styled("note    ", "dim"),
    FindingKind.ERROR: Styled("error   ", "red"),
}


def exit_code(report: DriftReport, strict: bool = False) -> int:
    if report.status is DriftStatus.ERROR:
        return 2
    return int(not report.clean or (strict and any(each.notes for each in report.workspaces)))


def title(workspace: WorkspaceDrift, fleet: bool) -> str:
    if workspace.name is None:
        return workspace.repository
    branch = f"config/{workspace.name}"
    return f"{workspace.repository}: {branch}" if fleet else branch


def is_fleet(report: DriftReport) -> bool:
    return len({workspace.repository for workspace in report.workspaces}) > 1


def drift_lines(report: DriftReport) -> Iterator[Line]:
    """The workspaces with something to say, then the totals. Errors go to `show_errors`."""
    fleet = is_fleet(report)
    for workspace in report.workspaces:
        if not workspace.findings:
            continue
        commit = getattr(workspace, "commit", None)
        state = f"converged in {commit[:7]}" if commit else workspace.status
        yield [
            Styled(title(workspace, fleet), "bold"),
            ": ",
            Styled(state, COLOURS[workspace.status]),
        ]
        if workspace.error is None:
            for found in workspace.findings:
                yield ["  ", _LABELS[found.kind], str(found)]
        yield from terminal.diff_lines(workspace.diff or "")
    if report.wider:
        yield [Styled(title(report.workspaces[0], fleet), "bold"), ": ", Styled("wider", "yellow")]
        yield from (f"  {line}" for line in wider_lines(report))
    yield summary(report)


def wider_lines(report: DriftReport) -> Iterator[str]:
    """Each widening, and after those that reach the same roles, who they are."""
    for gains, alike in groupby(report.wider or (), lambda each: each.gains):
        yield from map(str, alike)
        for gain in gains:
            yield one_line(f"  reaches {', '.join(gain.roles)} in {', '.join(gain.workspaces)}")
        if not gains:
            yield "  reaches no role yet"


def advice(report: DriftReport, converge: str) -> Iterator[Line]:
    if not isinstance(report, ConvergeReport) and any(
        workspace.changes for workspace in report.workspaces
    ):
        yield Styled(f"`{converge}` commits these changes.", "dim")


def summary(report: DriftReport) -> str:
    def state(workspace: WorkspaceDrift) -> str:
        if workspace.error:
            return "refused" if isinstance(report, ConvergeReport) else "not checked"
        if workspace.problems:
            return "with problems"
        if getattr(workspace, "commit", None):
            return "converged"
        return "drifting" if workspace.changes else "clean"

    states = Counter(map(state, report.workspaces))
    totals = ", ".join(f"{number:,} {name}" for name, number in sorted(states.items()))
    policies = sorted({each.policy for each in report.workspaces if each.policy})
    under = f" (policy: {'; '.join(policies)})" if policies else ""
    if report.wider is not None:
        ways = counted(len(report.wider), "way")
        totals += f", and wider in {ways}" if report.wider else ", and nothing is wider"
    return f"{counted(len(report.workspaces), 'workspace')}: {totals}{under}"


def show_errors(report: DriftReport) -> None:
    fleet = is_fleet(report)
    for workspace in report.workspaces:
        if error := workspace.error:
            where = f"{workspace.repository}: " if fleet else ""
            terminal.show_failure(type(error)(error.code, where + error.message, error.hint))
