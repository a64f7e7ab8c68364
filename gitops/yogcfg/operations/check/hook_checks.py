"""Judge what is about to happen: a start, a commit or a push.

Only a report whose status is `clean` lets it go ahead. One that lists no workspace says that no
config branch is touched.
"""

import re
from collections.abc import Collection

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.results import DriftReport, DriftStatus, WorkspaceDrift
from yogcfg.operations.check.drift import check_tree, drift, report_of
from yogcfg.snapshot import layout
from yogcfg.store import worktrees
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.checker import Checker
from yogcfg.workspace.session import Session

_UPDATE = re.compile(r"[0-9a-f]{40} ([0-9a-f]{40}) (\S+)", re.ASCII)
_DELETED = "0" * 40
_UNTOUCHED = DriftReport(DriftStatus.CLEAN, None, ())


def check_start(
    session: Session,
    *,
    workspace: str = layout.DEFAULT,
    converge: bool = False,
    allow: Collection[str] = (),
) -> DriftReport:
    """How one workspace stands for an agent's start, after converging it if asked."""
    branch = f"config/{Branches(session.store).tip(workspace).name}"
    if not converge:
        return drift(session, branch)
    # Imported here because most starts only check, and the write path is slow to load.
    from yogcfg.operations.check import converge as converging

    return converging.converge(session, branch, allow=allow)


def check_commit(session: Session) -> DriftReport:
    """Judge the index, if the next commit of this work tree goes to a config branch."""
    if not (worktrees.head_branch(session.store) or "").startswith(layout.BRANCHES):
        return _UNTOUCHED
    return drift(session, staged=True)


def check_push(session: Session, updates: str) -> DriftReport:
    """Judge a push, given as the `old new ref` lines that a pre-receive hook reads.

    Other refs and deletions are ignored. A pushed `config/default` stands in for the present one.
    """
    pushed = _pushed(session.store, updates)
    if not pushed:
        return _UNTOUCHED
    default = session.store.snapshot(pushed[layout.DEFAULT]) if layout.DEFAULT in pushed else None
    checker = Checker(session, default=default)

    def row(name: str, commit: str) -> WorkspaceDrift:
        try:
            return check_tree(checker, name, session.store.snapshot(commit))
        except YogcfgError as error:
            return WorkspaceDrift.failed(name, session.store.root, commit, error)

    return report_of(row(name, commit) for name, commit in pushed.items())


def _pushed(store: Store, updates: str) -> dict[str, str]:
    """The new tip of each workspace that the push moves, directly or through a symbolic ref."""
    moved = {}
    for number, line in enumerate(updates.split("\n"), 1):
        update = _UPDATE.fullmatch(line.strip(" \t\r"))
        if update is None and line.strip():
            cause = "is not `old new ref`, with two full commit ids"
            raise InvalidInputError("invalid-input", cause, path="standard input", line=number)
        if update and update[1] != _DELETED:
            moved[store.refs.target(update[2])] = update[1]
    for name, id in store.refs.scan(layout.BRANCHES).items():
        if id is None and (target := store.refs.target(layout.BRANCHES + name)) in moved:
            moved[layout.BRANCHES + name] = moved[target]
    return {
        ref.removeprefix(layout.BRANCHES): commit
        for ref, commit in moved.items()
        if ref.startswith(layout.BRANCHES)
    }
