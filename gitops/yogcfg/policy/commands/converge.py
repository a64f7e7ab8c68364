"""Commit the plan that `drift` prints: one commit for each drifting workspace."""

from dataclasses import replace
from typing import Unpack

from yogcfg.base.options import Writes
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import ConflictError, InvalidInputError, YogcfgError
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.results import ConvergeReport, DriftStatus, WorkspaceConvergence, overall
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import history
from yogcfg.store.workspaces import Tip
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Fleet, Progress
from yogcfg.workspace.policies import require_policy
from yogcfg.workspace.selection import Names, select
from yogcfg.write.writer import Planner, Writer, Written


@operation
def converge(
    context: Context,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    expect: str | None = None,
    diff: bool = False,
    progress: Progress | None = None,
    **_shared: Unpack[Writes],
) -> ConvergeReport:
    """Remove the drift of the named workspaces, or of all of them.

    `expect` refuses unless that commit is still the tip. A workspace that is refused gets the
    status `error`, and the others still converge.
    """
    checker = Checker(context.pinned(), diff=diff)
    writer = Writer(context)
    names = select(checker.branches, workspaces, exclude)
    if expect is not None and len(names) > 1:
        cause = f"--expect is for one workspace, and {len(names)} are chosen"
        raise InvalidInputError(
            "usage", cause, "name one: " + suggest("converge", "NAME", "--expect", "COMMIT")
        )
    expected = None if expect is None else history.resolve(context.store, expect)
    require_policy(checker.context)

    def planner(name: str) -> Planner[None]:
        def plan(snapshot: Snapshot) -> tuple[Plan, None]:
            if expected and snapshot.commit != expected:
                cause = f"the tip is {snapshot.commit}, and not the expected {expected}"
                raise ConflictError(
                    "tip-moved",
                    cause,
                    "look again: " + suggest("drift", as_argument(name), "--diff"),
                )
            return checker.plan(name, snapshot).plan(), None

        return plan

    rows = {}
    warnings: list[str] = []
    planners = ((name, planner(name)) for name in names)
    for name, outcome in writer.transact_each(planners, checker.branches):
        rows[name] = _row(checker, name, outcome)
        if isinstance(outcome, Written):
            warnings += outcome.warnings
        if progress:
            progress(len(rows), len(names))
    ordered = tuple(rows[name] for name in names)
    return ConvergeReport(*overall(ordered), ordered, tuple(dict.fromkeys(warnings)))


@operation
def converge_fleet(
    fleet: Fleet,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    diff: bool = False,
    progress: Progress | None = None,
    **_shared: Unpack[Writes],
) -> ConvergeReport:
    """`converge` in every repository. One that is broken gets a row without a name."""

    def one(context: Context, names: list[str]) -> ConvergeReport:
        return converge(context, names, diff=diff)

    rows: list[WorkspaceConvergence] = []
    warnings: list[str] = []
    for folder, outcome in fleet.each_selection(one, workspaces, exclude, progress):
        if isinstance(outcome, YogcfgError):
            rows.append(WorkspaceConvergence.failed(None, folder, None, outcome))
        else:
            rows += outcome.workspaces
            warnings += (f"{folder}: {warning}" for warning in outcome.warnings)
    return ConvergeReport(*overall(rows), tuple(rows), tuple(warnings))


def _row(checker: Checker, name: str, outcome: Written[None] | YogcfgError) -> WorkspaceConvergence:
    if isinstance(outcome, YogcfgError):
        return WorkspaceConvergence.failed(name, checker.store.root, None, outcome)
    now = outcome.commit or outcome.before.commit or ""
    try:
        row = checker.row(WorkspaceConvergence, name, outcome.before, Tip(name, now, local=True))
    except YogcfgError as error:
        row = WorkspaceConvergence.failed(name, checker.store.root, outcome.before.commit, error)
    fixed = outcome.commit and not row.problems and not row.error
    return replace(row, commit=outcome.commit, status=DriftStatus.CLEAN if fixed else row.status)
