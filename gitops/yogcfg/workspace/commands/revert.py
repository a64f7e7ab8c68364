"""Undo one commit with a new one.

The undo is the merge that `join` makes, with the commit as the base and its parent as the other
side. So what was done since is kept, and grants merge as sets.
"""

import contextlib
import re
import shlex
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.options import Allow, WritesWorkspace
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import as_argument, suggest, suggest_git
from yogcfg.base.text import one_line
from yogcfg.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    RefusedError,
    StoreError,
    YogcfgError,
)
from yogcfg.grants.changes import grant_changes
from yogcfg.grants.commands.revoke import WorkspaceEdit
from yogcfg.grants.globs import is_glob
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.file_merge import Choices, merge_files
from yogcfg.lineage.grant_history import revocations_in, stays_revoked
from yogcfg.lineage.record import own_entry
from yogcfg.lineage.server_merge import regrant
from yogcfg.policy.file_checks import check_files
from yogcfg.policy.limit_checks import limit_fault
from yogcfg.policy.toolbox import denial_of
from yogcfg.policy.wider.decision import widenings
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.pins import PinnedTools
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import (
    BATCH_TRAILER,
    OPERATION_TRAILER,
    REVERTS_TRAILER,
    Plan,
    is_subject_of,
)
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.store import history
from yogcfg.store.repository import Commit, Store
from yogcfg.store.text_merge import merge_text
from yogcfg.workspace.commands.file_writes import FileWrite, file_fields
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import host_in_force, policy_in_force
from yogcfg.workspace.selection import select
from yogcfg.write.control import wider_refusal
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class Reversion(FileWrite):
    """`reverted` is the commit that was undone. If `workspace` is a glob, see `workspaces`."""

    reverted: str
    servers: tuple[ServerChange, ...] = ()
    workspaces: tuple[WorkspaceEdit, ...] = ()


@operation
def revert(
    context: Context, commit: str, *, message: str | None = None, **_shared: Unpack[WritesWorkspace]
) -> Reversion:
    """Undo what a commit did against its first parent. The records that a merge brought stay.

    An undo that makes anything wider needs `control` allowed. With a glob for `workspace`,
    `commit` is one that `revoke` made with a glob, and each workspace undoes its own part of that.
    """
    writer = Writer(context)
    workspace = context.options.workspace
    undo = _revert_batch if is_glob(workspace) else _revert_one
    return undo(context, writer, commit, workspace, message)


def _revert_batch(
    context: Context, writer: Writer, commit: str, workspaces: str, message: str | None
) -> Reversion:
    store, branches = context.store, context.branches
    target = store.commit(history.resolve(store, commit))
    batch = target.trailers.get(BATCH_TRAILER, "")
    if not re.fullmatch("[0-9a-f]+", batch):
        cause = f"{target.id[:7]} is not from a revoke in several workspaces"
        raise InvalidInputError("usage", cause, "name one workspace with -w")
    names = select(branches, workspaces)
    tips = [tip.commit for name in names if (tip := branches.find(name))]
    parts = [*map(store.commit, history.with_trailer(store, BATCH_TRAILER, batch, tips))]
    rows, warnings = [], list[str]()
    for name in names:
        for part in (each for each in parts if is_subject_of(each.subject, "revoke", name)):
            try:
                done = _revert_one(context, writer, part.id, name, message)
            except YogcfgError as error:
                rows.append(WorkspaceEdit(name=name, error=Failure.of(error)))
                continue
            warnings += (f"config/{name}: {each}" for each in done.warnings)
            rows.append(
                WorkspaceEdit(
                    name=name, changed=done.changed, commit=done.commit, grants=done.grants
                )
            )
    if not rows:
        cause = f"that revoke changed no workspace that matches {workspaces}"
        raise RefusedError("not-in-workspace", cause)
    return Reversion(
        workspace=workspaces,
        changed=any(row.changed for row in rows),
        commit=None,
        warnings=tuple(warnings),
        files=(),
        grants=(),
        reverted=target.id,
        workspaces=tuple(rows),
    )


def _revert_one(
    context: Context, writer: Writer, commit: str, workspace: str, message: str | None
) -> Reversion:
    store = context.store
    name = context.tip(workspace).name
    target = store.commit(history.resolve(store, commit))

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        _require_in_history(store, target, snapshot, history.workspace_in(store, commit))
        changes, warnings = _undo(context, target, snapshot, name)
        changes, barred = _without_barred(context, name, target, snapshot, changes)
        warnings += barred
        after = snapshot.changed(changes)
        warnings += check_files(name, snapshot, after, list(snapshot.diff(after)))
        if Allow.CONTROL not in writer.allow:
            _refuse_wider(context, name, target, snapshot, after)
        grants, servers = grant_changes(snapshot, after), server_changes(snapshot, after)
        summary = f"{target.id[:7]} {target.subject}"
        reasons = [*([message] if message else []), *commit_reasons(servers), *map(str, grants)]
        trailers = {REVERTS_TRAILER: target.id}
        return Plan("revert", summary, changes, reasons, trailers=trailers), warnings

    written = writer.transact(name, planner)
    fields = file_fields(context, written)
    fields["servers"] = server_changes(written.before, written.after)
    return Reversion(**fields, reverted=target.id)


def _refuse_wider(
    context: Context, name: str, target: Commit, tip: Snapshot, after: Snapshot
) -> None:
    policies = []
    with contextlib.suppress(InvalidInputError, NotFoundError):  # an undo may be what fixes it
        policies.append(policy_in_force(context, name, tip))
    if wider := widenings(tip, after, policies):
        raise wider_refusal(f"undoing {target.id[:7]}", wider, tip, after)


def _without_barred(
    context: Context, name: str, target: Commit, tip: Snapshot, changes: Changes
) -> tuple[Changes, list[str]]:
    """An undo does not bring back a grant that is denied, or that a later commit revoked."""
    after, warnings = tip.changed(changes), []
    with contextlib.suppress(InvalidInputError, NotFoundError):  # an undo may be what fixes it
        gains = [(each.role, tool) for each in grant_changes(tip, after) for tool in each.added]
        if not gains:
            return changes, []
        policy, pinned = policy_in_force(context, name, after), PinnedTools(after)
        host = policy.host
        later = revocations_in(context.store, name, tip.commit or "", host, since=[target.id])
        for role, tool in gains:
            standing = later.standing(role, pinned.names(host.canonical(tool)))
            if target.trailers.get(OPERATION_TRAILER) == "revoke":
                standing = [*filter(later.is_own, standing)]  # as a grant, it overrules a parent
            if denial_of(policy, pinned, role, tool):
                warnings.append(f"{role} does not get {tool} back: it is denied")
            elif standing:
                warnings.append(stays_revoked(name, role, tool, standing[-1]))
            elif pinned.names(tool)[1:] and (fault := limit_fault(host, pinned, tool)):
                warnings.append(f"{role} does not get {tool}: {fault.why}")
            else:
                continue
            # The limited grants that the tool would have taken the place of stay.
            had, has = (grants_of(side).get(role, ()) for side in (tip, tip.changed(changes)))
            within = [g for g in had if host.covered(host.canonical(g), [host.canonical(tool)])]
            left = [each for each in dict.fromkeys((*has, *within)) if each != tool]
            changes = {**changes, **regrant(tip.changed(changes), {role: left})}
    return changes, warnings


def _require_in_history(store: Store, target: Commit, tip: Snapshot, named: str | None) -> None:
    contained = history.contains(store, tip.commit or "", target.id)
    if contained is None or (target.parents and not store.has(target.parents[0])):
        cause = f"this shallow clone lacks the history around {target.id[:7]}"
        raise StoreError("shallow-clone", cause, suggest_git("fetch", "--unshallow"))
    if not contained:
        hint = f"name its workspace: -w {shlex.quote(named) if named else 'NAME'}"
        cause = f"{target.id[:7]} is not in this workspace's history"
        raise RefusedError("not-in-workspace", cause, hint)


def _undo(context: Context, target: Commit, tip: Snapshot, name: str) -> tuple[Changes, list[str]]:
    store, short = context.store, target.id[:7]
    if not target.parents:
        cause = f"{short} is the root commit, and undoing it would leave no workspace"
        raise RefusedError(
            "irreversible", cause, "remove single files: " + suggest("file rm", "PATH")
        )
    done, parent = store.snapshot(target.id), store.snapshot(target.parents[0])
    by_hand = (
        f"see what it did ({suggest('diff', short + '~', short, '--diff')}), "
        f"and undo that with {suggest('file edit', 'PATH')}"
    )
    if own_entry(done, name) not in (None, own_entry(parent, name)):
        cause = f"{short} wrote the lineage record, which must agree with the Git history"
        raise RefusedError(
            "irreversible", cause, "to be rid of a fork: " + suggest("retire", as_argument(name))
        )
    folders = [path for path in layout.RECORDS if done.entry(path) != parent.entry(path)]
    is_merge = len(target.parents) > 1
    if folders and not is_merge:
        cause = f"{short} changed records in {', '.join(folders)}, and records are immutable"
        hint = f"answer a record with a newer one; for other files, {by_hand}"
        raise RefusedError("irreversible", cause, hint)

    # A leftover description is harmless, so one that was edited since does not stop the undo.
    described = [path for path, old, _ in parent.diff(done, layout.DESCRIPTIONS) if old is None]
    host = host_in_force(context, name, tip)

    def merged(base: Snapshot, ours: Snapshot, theirs: Snapshot) -> Changes:
        merge = merge_files(base, ours, theirs, merge_text, Choices(ours=described), host)
        if merge.conflicts:
            lines = [f"later commits stand in the way of undoing {short}"]
            lines += [f"{one_line(path)}: {why}" for path, why in merge.conflicts.items()]
            raise ConflictError("revert-conflict", "\n".join(lines), by_hand)
        # What was revoked or denied under a tool's new name must stay so under its old one.
        for path, _ in tip.walk(layout.RENAMES):
            merge.changes.pop(path, None)
        return merge.changes

    sides = (done, tip, parent)
    changes = merged(*sides)
    # Only the result says what each tool is called. Under those names, the sides can be compared.
    renamed = [_under_names_of(tip.changed(changes), side) for side in sides]
    if any(renamed):
        changes = {**renamed[1], **merged(*map(Snapshot.changed, sides, renamed))}
    after = tip.changed(changes)
    warnings = [
        f"{path} stays, since it is still granted or was changed later"
        for path in described
        if after.entry(path)
    ]
    if folders:
        warnings.append(f"the records that {short} brought stay, in {', '.join(folders)}")
    if is_merge and target.trailers.get(OPERATION_TRAILER) != "join":
        warnings.append(f"{short} is a merge, and merging again will not bring back what it took")
    return changes, warnings


def _under_names_of(result: Snapshot, side: Snapshot) -> Changes:
    """Write the grants of `side` with the names that their tools have in `result`."""
    with contextlib.suppress(InvalidInputError):  # an undo may be what fixes it
        if result.entry(layout.RENAMES):
            now, grants = PinnedTools(result).successor, grants_of(side).items()
            wanted = {role: [*dict.fromkeys(now(t) or t for t in tools)] for role, tools in grants}
            return regrant(side, wanted)
    return {}
