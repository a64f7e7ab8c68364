"""Undo one commit with a new one.

The undo is the merge that `join` makes, with the commit as the base and its parent as the other
side. So what was done since is kept, and grants merge as sets.
"""

import contextlib
import shlex
from collections.abc import Collection
from dataclasses import dataclass

from yogcfg.base.suggestions import as_argument, suggest, suggest_git
from yogcfg.base.text import one_line
from yogcfg.errors import ConflictError, InvalidInputError, NotFoundError, RefusedError, StoreError
from yogcfg.grants.changes import grant_changes
from yogcfg.grants.file_checks import check_files
from yogcfg.grants.granting import plan_revoke
from yogcfg.grants.wider.decision import widenings
from yogcfg.lineage.file_merge import Choices, merge_files
from yogcfg.lineage.record import own_entry
from yogcfg.operations.editing.file_writes import FileWrite, file_fields
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Allow, Plan
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.store import history
from yogcfg.store.repository import Commit, Store
from yogcfg.store.text_merge import merge_text
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.policies import Policies, policy_in_force
from yogcfg.workspace.session import Session
from yogcfg.write.control import wider_refusal
from yogcfg.write.writer import Writer

REVERTS_TRAILER = "Yogcfg-Reverts"


@dataclass(frozen=True, kw_only=True)
class Reversion(FileWrite):
    """`reverted` is the commit that was undone."""

    reverted: str
    servers: tuple[ServerChange, ...] = ()


def revert(
    session: Session,
    commit: str,
    *,
    workspace: str = layout.DEFAULT,
    message: str | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> Reversion:
    """Undo what a commit did against its first parent. The records that a merge brought stay.

    An undo that makes anything wider needs `control` allowed.
    """
    store, writer = session.store, Writer(session, allow=allow, dry_run=dry_run)
    name = Branches(store).tip(workspace).name
    target = store.commit(history.resolve(store, commit))

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        _require_in_history(store, target, snapshot, history.workspace_in(store, commit))
        changes, warnings = _undo(session, target, snapshot, name)
        changes, denied = _without_denied(session, name, snapshot, changes)
        warnings += denied
        after = snapshot.changed(changes)
        warnings += check_files(name, snapshot, after, list(snapshot.diff(after)))
        if Allow.CONTROL not in writer.allow:
            _refuse_wider(session, name, target, snapshot, after)
        grants, servers = grant_changes(snapshot, after), server_changes(snapshot, after)
        summary = f"{target.id[:7]} {target.subject}"
        reasons = [*([message] if message else []), *commit_reasons(servers), *map(str, grants)]
        trailers = {REVERTS_TRAILER: target.id}
        return Plan("revert", summary, changes, reasons, trailers=trailers), warnings

    written = writer.transact(name, planner)
    fields = file_fields(session, written)
    fields["servers"] = server_changes(written.before, written.after)
    return Reversion(**fields, reverted=target.id)


def _refuse_wider(
    session: Session, name: str, target: Commit, tip: Snapshot, after: Snapshot
) -> None:
    policies = []
    with contextlib.suppress(InvalidInputError, NotFoundError):  # an undo may be what fixes it
        policies.append(policy_in_force(session, name, tip))
    if wider := widenings(tip, after, policies):
        raise wider_refusal(f"undoing {target.id[:7]}", wider, tip, after)


def _without_denied(
    session: Session, name: str, tip: Snapshot, changes: Changes
) -> tuple[Changes, list[str]]:
    """An undo does not bring back a grant that the policy denies."""
    after, warnings = tip.changed(changes), []
    with contextlib.suppress(InvalidInputError, NotFoundError):  # an undo may be what mends it
        policy = policy_in_force(session, name, after)
        for change in grant_changes(tip, after):
            denied = [tool for tool in change.added if policy.denial(change.role, tool)]
            changes = {**changes, **plan_revoke(tip.changed(changes), change.role, denied)}
            warnings += [f"{change.role} does not get {tool} back: it is denied" for tool in denied]
    return changes, warnings


def _require_in_history(store: Store, target: Commit, tip: Snapshot, named: str | None) -> None:
    contained = history.is_ancestor(store, target.id, tip.commit or "")
    if contained is None or (target.parents and not store.has(target.parents[0])):
        cause = f"this shallow clone lacks the history around {target.id[:7]}"
        raise StoreError("shallow-clone", cause, suggest_git("fetch", "--unshallow"))
    if not contained:
        hint = f"name its workspace: -w {shlex.quote(named) if named else 'NAME'}"
        cause = f"{target.id[:7]} is not in this workspace's history"
        raise RefusedError("not-in-workspace", cause, hint)


def _undo(session: Session, target: Commit, tip: Snapshot, name: str) -> tuple[Changes, list[str]]:
    store, short = session.store, target.id[:7]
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
    engine = Policies(session).engine(name, tip)
    merge = merge_files(done, tip, parent, merge_text, Choices(ours=described), engine)
    if merge.conflicts:
        lines = [f"later commits stand in the way of undoing {short}"]
        lines += [f"{one_line(path)}: {why}" for path, why in merge.conflicts.items()]
        raise ConflictError("revert-conflict", "\n".join(lines), by_hand)
    after = tip.changed(merge.changes)
    warnings = [
        f"{path} stays, since it is still granted or was changed later"
        for path in described
        if after.entry(path)
    ]
    if folders:
        warnings.append(f"the records that {short} brought stay, in {', '.join(folders)}")
    if is_merge:
        warnings.append(f"{short} is a merge, and merging again will not bring back what it took")
    return merge.changes, warnings
