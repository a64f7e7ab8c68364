"""Judge what is about to happen: a start, a commit or a push.

Only a report whose status is `clean` lets it go ahead. One that lists no workspace says that no
config branch is touched.
"""

import os
import re
from dataclasses import replace
from typing import Unpack

from yogcfg.base.options import GuardedInWorkspace
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.findings import note
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.commands.drift import check_tree, drift, report_of
from yogcfg.policy.results import DriftReport, DriftStatus, WorkspaceDrift
from yogcfg.snapshot import layout
from yogcfg.store import worktrees
from yogcfg.store.history import contains
from yogcfg.store.names import exact_name
from yogcfg.store.repository import Store
from yogcfg.workspace.context import Context, operation

_UPDATE = re.compile(r"[0-9a-f]{40} ([0-9a-f]{40}) (\S+)", re.ASCII)
_DELETED = "0" * 40
_UNTOUCHED = DriftReport(DriftStatus.CLEAN, None, ())


@operation
def check_start(
    context: Context, *, converge: bool = False, **_shared: Unpack[GuardedInWorkspace]
) -> DriftReport:
    """How one workspace stands for an agent's start, after converging it if asked."""
    branch = f"config/{context.tip().name}"
    if not converge:
        return drift(context, branch)
    # Imported here because most starts only check, and the write path is slow to load.
    from yogcfg.policy.commands import converge as converging

    return converging.converge(context, branch)


@operation
def check_commit(context: Context) -> DriftReport:
    """Judge the index, if the next commit of this work tree goes to a config branch."""
    if not (worktrees.head_branch(context.store) or "").startswith(layout.BRANCHES):
        return _UNTOUCHED
    return drift(context, staged=True)


@operation
def check_push(context: Context, updates: str) -> DriftReport:
    """Judge a push, given as the `old new ref` lines that a pre-receive hook reads.

    Other refs and deletions are ignored. A pushed `config/default` stands in for the present one.
    Where git may yet reject it and take the other branches, those must pass under both.
    """
    pushed = _pushed(context.store, updates)
    if not pushed:
        return _UNTOUCHED
    default = context.store.snapshot(pushed[layout.DEFAULT]) if layout.DEFAULT in pushed else None
    checker, present = Checker(context.pinned(default=default)), Checker(context)
    doubt = _doubt(context.store, pushed[layout.DEFAULT]) if default and len(pushed) > 1 else None

    def row(name: str, commit: str) -> WorkspaceDrift:
        try:
            snapshot = context.store.snapshot(commit)
        except YogcfgError as error:
            return WorkspaceDrift.failed(name, context.store.root, commit, error)
        found = check_tree(checker, name, snapshot)
        if not doubt or name == layout.DEFAULT or found.status is not DriftStatus.CLEAN:
            return found
        other = check_tree(present, name, snapshot)
        if other.status is DriftStatus.CLEAN:
            return found
        why = note(
            "present-policy",
            f"judged by the server's present policy, because {doubt}; push config/default first",
        )
        return replace(other, notes=(*other.notes, str(why)), findings=(*other.findings, why))

    return report_of(row(name, commit) for name, commit in pushed.items())


def _doubt(store: Store, pushed: str) -> str | None:
    """Why git may reject the pushed `default` after this hook has run, and keep the present one."""
    ref = layout.BRANCHES + layout.DEFAULT
    if (present := store.refs.get(ref)) is None:
        return None
    if not contains(store, pushed, present):
        return "this push rewinds config/default"
    if store.refs.target(ref) in worktrees.checked_out(store):
        return "config/default is checked out here"
    if os.access(f"{worktrees.hooks_folder(store, on_push=True)}/update", os.X_OK):
        return "an update hook may still refuse config/default"
    return None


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
        exact_name(ref.removeprefix(layout.BRANCHES)): commit
        for ref, commit in moved.items()
        if ref.startswith(layout.BRANCHES)
    }
