"""Replay allowed calls against another commit."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from yogcfg.base.text import counted
from yogcfg.calls.permit import RefusedCallError
from yogcfg.calls.reading import Call
from yogcfg.errors import InvalidInputError
from yogcfg.review.calls._rules import Roles, UnjudgedError, rejudge
from yogcfg.store import history
from yogcfg.workspace.context import Context


@dataclass(frozen=True)
class ReplayedCalls:
    """Calls that fare alike. `last` and `arguments` are those of the latest."""

    workspace: str
    role: str
    tool: str
    why: str
    count: int
    last: str
    arguments: dict[str, Any] | None


@dataclass(frozen=True)
class Replay:
    """It `passed` if there were calls, and `commit` is known to allow them all."""

    commit: str
    workspaces: tuple[str, ...]
    passed: bool
    allowed: int
    refused: tuple[ReplayedCalls, ...]
    unjudged: tuple[ReplayedCalls, ...]


class Replayer:
    def __init__(self, context: Context, revision: str) -> None:
        self._context, self._revision = context, revision
        self._commit = history.resolve(context.store, revision, context.branches)
        self._roles = Roles(context, context.store.snapshot(self._commit))
        self._allowed, self._workspaces = Counter[str](), set[str]()
        self._folders: set[str] = set()
        self._others: dict[tuple[str, str, str, str, bool], ReplayedCalls] = {}

    def add(self, calls: list[Call]) -> None:
        # Without arguments, most calls are like an earlier one.
        alike = Counter[object]()
        latest: dict[object, Call] = {}
        for at, call in enumerate(calls):
            if call.allowed:
                key = (call.workspace, call.role, call.subagent, call.tool, call.limits)
                kind = key if call.arguments is None else at
                alike[kind] += 1
                latest[kind] = call
        for each, call in latest.items():
            self._replay(call, alike[each])

    def result(self, *, is_chosen: bool) -> Replay:
        """`is_chosen` says that the calls were picked by their workspace."""
        names = sorted(self._workspaces) if is_chosen else self._meant()
        refused, unjudged = (
            tuple(
                self._others[k] for k in sorted(self._others) if k[0] in names and k[-1] == is_sure
            )
            for is_sure in (True, False)
        )
        allowed = sum(self._allowed[name] for name in names)
        passed = bool(allowed) and not (refused or unjudged)
        return Replay(self._commit, (*names,), passed, allowed, refused, unjudged)

    def warnings(self) -> list[str]:
        absent = sorted(folder for folder in self._folders if not os.path.isdir(folder))
        where = f"{counted(len(absent), 'folder')}, such as {absent[0]}" if absent else ""
        why = "this machine lacks them, so paths there were judged without their symlinks"
        return [f"calls were made in {where}; {why}"] if absent else []

    def _replay(self, call: Call, count: int) -> None:
        self._workspaces.add(call.workspace)
        self._folders.update([call.folder] if call.folder else ())
        faults = [(call.role, True, "there is no such role")]
        if self._roles.get(call.workspace, call.role):
            faults = []
        for name, role in self._roles.of(call, bool):
            try:
                if call.tool not in role.tools.policy.host.data.get("plumbing", ()):
                    rejudge(role.permit.get(call.tool), name, call)
            except RefusedCallError as error:
                faults.append((name, True, error.why))
            except UnjudgedError as error:
                faults.append((name, False, str(error)))
        if not faults:
            self._allowed[call.workspace] += count
            return
        name, is_sure, why = max(faults, key=lambda fault: fault[1])
        kind = call.workspace, name, call.tool, why
        found = ReplayedCalls(*kind, count, call.time, call.arguments)
        if known := self._others.get((*kind, is_sure)):
            found = replace(max(known, found, key=lambda c: c.last), count=known.count + count)
        self._others[*kind, is_sure] = found

    def _meant(self) -> list[str]:
        """One commit stands for one workspace, so the calls of the others say nothing of it."""
        names, store, branches = (
            sorted(self._workspaces),
            self._context.store,
            self._context.branches,
        )
        if len(names) < 2:
            return names
        if (named := history.workspace_in(store, self._revision, branches)) in names:
            return [str(named)]
        cause = f"the log has calls of {counted(len(names), 'workspace')}: {', '.join(names[:8])}"
        raise InvalidInputError("usage", cause, "say with -w whose calls to replay")
