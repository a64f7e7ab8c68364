"""Compare workspaces with their policy. Nothing is written."""

import contextlib
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from yogcfg.base.arguments import StrPath
from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.findings import Finding
from yogcfg.lineage.record import shared_record
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.results import DriftReport, WorkspaceDrift, overall
from yogcfg.policy.toolbox import PinnedDefinitions, pins_origin
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import history, worktrees
from yogcfg.store.names import exact_name
from yogcfg.store.workspaces import Tip
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Fleet, Progress
from yogcfg.workspace.policies import host_in_force, require_policy
from yogcfg.workspace.selection import Names, listed, select

if TYPE_CHECKING:
    from yogcfg.servers.commands.asking import Answers

_CONFIG_REF = re.compile(r"(?:refs/)?(?:remotes/)?[^/]+/config/([^@]+)")


@operation
def drift(
    context: Context,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    remote: str | None = None,
    rev: str | None = None,
    staged: bool = False,
    live: bool = False,
    project: StrPath | None = None,
    diff: bool = False,
    progress: Progress | None = None,
) -> DriftReport:
    """Report what `converge` would change in the named workspaces, or in all of them.

    `rev` checks that commit, and `staged` the index, in place of a workspace's tip. A workspace
    that cannot be checked gets the status `error`, and hides no other. `live` also starts each
    server that a role uses, and compares it with its pins. With `rev`, the report's `wider` lists
    what merging that commit would make wider. `project` also compares that folder with what was
    adopted from it, by `default` unless other workspaces are named.
    """
    _refuse_unreviewed(live, remote, rev, staged)
    checker = Checker(context.pinned(remote=remote), diff=diff)
    if rev is not None or staged:
        names = listed(workspaces)
        if len(names) > 1 or exclude or (staged and rev is not None):
            cause = "--rev and --staged each check one tree, as the content of one workspace"
            raise InvalidInputError("usage", cause)
        name, snapshot = _staged(checker, names) if rev is None else _revision(checker, names, rev)
        row = check_tree(checker, name, snapshot)
        report = report_of(
            [row if project is None else _with_project(checker, row, snapshot, project)]
        )
        if rev is None or snapshot.commit is None:
            return report
        # Imported here, because most checks are of tips and this loads the code that merges.
        from yogcfg.review.proposal import proposal_widenings

        wider = proposal_widenings(checker.context, name, snapshot.commit)
        return replace(report, wider=wider)

    usual = () if project is None else layout.DEFAULT
    names = select(checker.branches, workspaces or usual, exclude)
    require_policy(checker.context)
    rows = []
    for done, name in enumerate(names, 1):
        row = check_tip(checker, name)
        if project is not None and row.tip:
            row = _with_project(checker, row, context.store.snapshot(row.tip), project)
        rows.append(row)
        if progress:
            progress(done, len(names))
    return report_of(_with_live(context, rows, progress, {}) if live else rows)


@operation
def drift_fleet(
    fleet: Fleet,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    remote: str | None = None,
    live: bool = False,
    diff: bool = False,
    progress: Progress | None = None,
) -> DriftReport:
    """`drift` in every repository. One that is broken gets a row without a name."""
    _refuse_unreviewed(live, remote)
    answers: dict[str | None, Answers] = {}

    def one(context: Context, names: list[str]) -> DriftReport:
        report = drift(context, names, remote=remote, diff=diff)
        return report_of(_with_live(context, report.workspaces, None, answers)) if live else report

    rows: list[WorkspaceDrift] = []
    for folder, outcome in fleet.each_selection(one, workspaces, exclude, progress, remote):
        if isinstance(outcome, YogcfgError):
            rows.append(WorkspaceDrift.failed(None, folder, None, outcome))
        else:
            rows += outcome.workspaces
    return report_of(rows)


def report_of(rows: Iterable[WorkspaceDrift]) -> DriftReport:
    rows = tuple(rows)
    return DriftReport(*overall(rows), rows)


def check_tips(
    checker: Checker, names: Sequence[str]
) -> Iterator[tuple[str, WorkspaceDrift, Snapshot | None]]:
    """Each name with its row and its tree, in any order.

    Those with the same servers and pins are checked together, on one reading of them.
    """
    groups: dict[Hashable, list[tuple[str, Tip, Snapshot]]] = {}
    for name in names:
        try:
            tip = checker.branches.tip(name)
            snapshot = checker.store.snapshot(tip.commit)
            groups.setdefault(pins_origin(snapshot), []).append((name, tip, snapshot))
        except YogcfgError:
            yield name, check_tip(checker, name), None
    for group in groups.values():
        pins = None
        with contextlib.suppress(YogcfgError):  # each row reports that
            pins = PinnedDefinitions(group[0][2])
        for name, tip, snapshot in group:
            yield name, _checked(checker, name, snapshot, tip, pins), snapshot


def check_tip(checker: Checker, name: str) -> WorkspaceDrift:
    tip = None
    try:
        tip = checker.branches.tip(name)
        return _checked(checker, name, checker.store.snapshot(tip.commit), tip)
    except YogcfgError as error:
        return WorkspaceDrift.failed(name, checker.store.root, tip.commit if tip else None, error)


def _checked(
    checker: Checker, name: str, snapshot: Snapshot, tip: Tip, pins: PinnedDefinitions | None = None
) -> WorkspaceDrift:
    try:
        with addressing(workspace=as_argument(name)):  # so that a hint fixes this one
            return checker.row(WorkspaceDrift, name, snapshot, tip, pins)
    except YogcfgError as error:
        return WorkspaceDrift.failed(name, checker.store.root, tip.commit, error)


def check_tree(checker: Checker, name: str, snapshot: Snapshot) -> WorkspaceDrift:
    """The report on a tree that is proposed for a workspace."""
    try:
        return checker.row(WorkspaceDrift, name, snapshot)
    except YogcfgError as error:
        return WorkspaceDrift.failed(name, checker.store.root, snapshot.commit, error)


def _refuse_unreviewed(
    live: bool, remote: str | None, rev: str | None = None, staged: bool = False
) -> None:
    if live and (staged or rev is not None or remote is not None):
        cause = "--live runs the servers' commands, so it refuses --rev, --staged and --remote"
        raise InvalidInputError("usage", cause, "review the proposal, and merge it first")


def _with_live(
    context: Context,
    rows: Sequence[WorkspaceDrift],
    progress: Progress | None,
    answers: "dict[str | None, Answers]",
) -> Iterator[WorkspaceDrift]:
    # Imported here, so that no other check even loads the code that starts a server.
    from yogcfg.servers.commands.live import check_live

    store = context.store
    store.disk.forget()  # so the verdict is never remembered
    tips = {
        row.name: store.snapshot(row.tip) for row in rows if row.name and row.tip and row.policy
    }
    checks = check_live(context, tips, progress, answers)
    for row in rows:
        check = checks.get(name := row.name or "")
        if check is None:
            yield row
        elif check.error:
            yield WorkspaceDrift.failed(name, row.repository, row.tip, check.error)
        else:
            yield _with_findings(row, check.findings)


def _with_project(
    checker: Checker, row: WorkspaceDrift, snapshot: Snapshot, project: StrPath
) -> WorkspaceDrift:
    from yogcfg.agents.adoption.following import project_findings  # few checks need it

    if row.error or row.name is None:
        return row
    try:
        host = host_in_force(checker.context, row.name, snapshot)
        found = project_findings(host, snapshot, checker.store.disk, row.name, project)
        return _with_findings(row, found)
    except YogcfgError as error:
        return WorkspaceDrift.failed(row.name, row.repository, row.tip, error)


def _with_findings(row: WorkspaceDrift, more: Iterable[Finding]) -> WorkspaceDrift:
    name, found = row.name or "", (*row.findings, *more)
    return WorkspaceDrift.of(name, row.repository, row.tip, row.policy or "", found, row.diff)


def _staged(checker: Checker, names: list[str]) -> tuple[str, Snapshot]:
    branch = worktrees.current_branch(checker.store) or ""
    name = branch.removeprefix(layout.BRANCHES)
    if not names and name != branch:
        names = [exact_name(name)]
    if not names or checker.store.is_bare:
        raise InvalidInputError(
            "not-checked-out",
            "--staged needs a work tree with a config/* branch checked out",
            "in a work tree on another branch, name the workspace: "
            + suggest("drift", "--staged", "NAME"),
        )
    return names[0], worktrees.staged(checker.store)


def _revision(checker: Checker, names: list[str], rev: str) -> tuple[str, Snapshot]:
    # The checker's branches, so that with `remote` a workspace's name is that remote's tip.
    if name := history.workspace_in(checker.store, rev, checker.branches):
        names = names or [name]
    elif branch := _CONFIG_REF.fullmatch(re.split("[~^]", rev)[0]):
        names = names or [exact_name(branch[1])]
    commit = history.resolve(checker.store, rev, checker.branches)
    return names[0] if names else _holder(checker, commit), checker.store.snapshot(commit)


def _holder(checker: Checker, commit: str) -> str:
    """The workspace whose history holds a commit, or else the one that it is proposed for."""
    for name in checker.branches.names():
        if history.contains(checker.store, checker.branches.tip(name).commit, commit):
            return name
    from yogcfg.lineage.ancestry import made_in  # few checks need it

    # As `default`, a child's commit would be judged by the child's old copy of the policy.
    tips = {name: checker.branches.tip(name).commit for name in checker.branches.names()}
    if maker := made_in(checker.store, commit, tips):
        return maker
    record = shared_record(checker.store.snapshot(commit))
    default = tips.get(layout.DEFAULT)
    if record is None or (default and record == shared_record(checker.store.snapshot(default))):
        return layout.DEFAULT
    return record.workspace
