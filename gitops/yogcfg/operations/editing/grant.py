"""Grant and revoke tools. A grant and its description land in one commit."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from yogcfg import edit
from yogcfg.base.disk import Disk
from yogcfg.base.results import WriteResult
from yogcfg.errors import InvalidInputError, YogcfgError, near_matches
from yogcfg.grants import granting
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.grants.descriptions import Schema, checked_tool_name
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.grants.providers import grants_of
from yogcfg.grants.results import WorkspaceDrift
from yogcfg.grants.tool_sources import disk_files
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.workspaces import Branches, Tip
from yogcfg.workspace.checker import Checker
from yogcfg.workspace.session import Session, StrPath
from yogcfg.write.writer import Writer, Written

_HELD = "held-agent"


@dataclass(frozen=True, kw_only=True)
class GrantEdit(WriteResult):
    """`described` names the descriptions written, and `problems` is what still needs a person."""

    role: str
    grants: tuple[GrantChange, ...]
    described: tuple[str, ...]
    problems: tuple[Finding, ...]

    @property
    def reached_all(self) -> bool:
        """Whether no held agent is left with a tool that the workspace has taken away."""
        return not any(
            found.code == _HELD or found.kind is FindingKind.ERROR for found in self.problems
        )


def grant(
    session: Session,
    role: str,
    tools: str | Sequence[str],
    *,
    schema: StrPath | Mapping[str, Any] | None = None,
    workspace: str = layout.DEFAULT,
    message: str | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> GrantEdit:
    """Let a role call tools. `schema`, a file or a mapping, describes the input of a single one."""
    wanted = [checked_tool_name(tool) for tool in _listed(tools)]
    if schema is not None and len(wanted) > 1:
        cause = f"--schema describes one tool, and {len(wanted)} are named"
        raise InvalidInputError("usage", cause, "grant them one at a time")
    given = None if schema is None else _read_schema(schema)
    name = Branches(session.store).tip(workspace).name

    def planner(snapshot: Snapshot) -> tuple[Plan, tuple[str, ...]]:
        checker = Checker(session)
        policy = checker.policies.of(name, snapshot).policy
        files = granting.plan_grant(snapshot, policy, role, wanted, given)
        after = snapshot.changed(files)
        planned = checker.plan(name, after)
        granting.refuse_undone(after, planned, role, wanted, granted=True)
        if given:
            granting.refuse_overwritten(planned, wanted[0])
        added = [tool for change in grant_changes(snapshot, after) for tool in change.added]
        described = tuple(tool for tool in wanted if layout.description_path(tool) in files)
        summary = f"{' '.join(added)} to {role}" if added else f"describe {' '.join(described)}"
        reasons = [message] if message else []
        reasons += [f"grant {tool} to {role}" for tool in added]
        reasons += [f"describe {tool}" for tool in described]
        return Plan("grant", summary, files, reasons, policy.name), described

    written = Writer(session, allow=allow, dry_run=dry_run).transact(name, planner)
    return _result(session, written, role)


def revoke(
    session: Session,
    role: str,
    tools: str | Sequence[str],
    *,
    workspace: str = layout.DEFAULT,
    message: str | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> GrantEdit:
    """Take tools from a role. One that it does not have gets a warning."""
    unwanted = _listed(tools)
    name = Branches(session.store).tip(workspace).name

    def planner(snapshot: Snapshot) -> tuple[Plan, tuple[str, ...]]:
        files = granting.plan_revoke(snapshot, role, unwanted)
        after = snapshot.changed(files)
        planned = Checker(session).plan(name, after)
        granting.refuse_undone(after, planned, role, unwanted, granted=False)
        removed = [tool for change in grant_changes(snapshot, after) for tool in change.removed]
        reasons = [message] if message else []
        reasons += [f"revoke {tool} from {role}" for tool in removed]
        summary = f"{' '.join(removed)} from {role}"
        return Plan("revoke", summary, files, reasons, planned.policy), ()

    written = Writer(session, allow=allow, dry_run=dry_run).transact(name, planner)
    had = grants_of(written.before)[role]
    absent = (
        "; ".join(filter(None, (f"{role} was not granted {tool}", near_matches(tool, had))))
        for tool in unwanted
        if tool not in had
    )
    return _result(session, replace(written, warnings=(*written.warnings, *absent)), role)


def _listed(tools: str | Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([tools] if isinstance(tools, str) else tools))
    if not names:
        raise InvalidInputError("usage", "no tool is named")
    return names


def _read_schema(schema: StrPath | Mapping[str, Any]) -> Schema:
    if isinstance(schema, Mapping):
        return granting.given_schema(Schema.of(dict(schema)).data, "schema.json")
    path = os.fspath(schema)
    data = disk_files(Disk()).read(path, edit.MAX_BYTES)
    if data is None:
        raise InvalidInputError("unreadable-file", "there is no such file", path=path)
    return granting.given_schema(data, path)


def _result(session: Session, written: Written[tuple[str, ...]], role: str) -> GrantEdit:
    name = written.workspace
    tip = Tip(name, written.commit or written.before.commit or "", local=True)
    try:
        row = Checker(session).row(WorkspaceDrift, name, written.after, tip)
    except YogcfgError as error:  # the commit has landed, and must still be reported
        row = WorkspaceDrift.failed(name, session.store.root, tip.commit, error)
    serious = (FindingKind.PROBLEM, FindingKind.ERROR)
    return GrantEdit(
        **written.fields(),
        role=role,
        grants=grant_changes(written.before, written.after),
        described=written.value,
        problems=tuple(found for found in row.findings if found.kind in serious),
    )
