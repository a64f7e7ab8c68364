"""Plan how one workspace takes in its copy on a remote. History is only ever added to."""

import enum
from collections.abc import Callable
from dataclasses import dataclass

from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError
from yogcfg.lineage.ancestry import Lineages, intact_record, unrelated
from yogcfg.lineage.commands import _merging
from yogcfg.lineage.file_merge import Choices
from yogcfg.lineage.record import own_entry, own_record
from yogcfg.lineage.record_merge import synced_records
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store import history
from yogcfg.store.repository import Store
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import pinned_policy


class SyncAction(enum.StrEnum):
    NOTHING = "nothing"
    BRANCH = "branch"  # the workspace is new here
    FAST_FORWARD = "fast-forward"
    MERGE = "merge"
    RETIREMENT = "retirement"


@dataclass(frozen=True)
class Taking:
    took: SyncAction
    merged: _merging.Merged | None = None


def plan_take(
    context: Context,
    name: str,
    ours: Snapshot,
    remote: str,
    commit: str | None,
    choices: Choices,
    merging_in: Callable[[], Context],
) -> tuple[Plan, Taking]:
    """`merging_in` is asked only for a true merge, and may refuse it."""
    store, nothing = context.store, (Plan("sync", ""), Taking(SyncAction.NOTHING))
    if commit is None:
        return nothing
    if store.refs.get(layout.BRANCHES + name) is None:
        if store.refs.get(layout.RETIRED + name):
            raise ConflictError("tip-moved", "it was retired during the sync", "sync again")
        return Plan("sync", "", forward=commit), Taking(SyncAction.BRANCH)
    if ours.commit == commit:
        return nothing
    theirs = store.snapshot(commit)
    bases = history.merge_bases(store, ours.commit or "", commit)
    if not bases and store.is_shallow:
        raise unrelated(store, remote)
    snapshots = [store.snapshot(base) for base in bases]
    recorded = _side_with_the_record(store, name, ours, theirs, snapshots)
    if recorded is None:
        raise different_lineage(store, name, remote)
    if not bases:
        raise unrelated(store, f"{remote}'s")
    if bases == [commit]:
        return nothing
    if bases == [ours.commit]:
        return Plan("sync", "", forward=commit), Taking(SyncAction.FAST_FORWARD)
    records = synced_records(name, ours, theirs, snapshots)
    for path in (layout.SHARED_LINEAGE, layout.lineage_path(name)):
        is_untouched = all(base.entry(path) == ours.entry(path) for base in snapshots)
        if ours.entry(path) != theirs.entry(path) and (is_untouched or recorded is theirs):
            records[path] = theirs.entry(path)
    merged = _merging.merge(
        merging_in(),
        name,
        ours,
        theirs,
        source=remote,
        bases=bases,
        records=records,
        choices=choices,
    )
    return merged.plan("sync", f"merge {remote}"), Taking(SyncAction.MERGE, merged)


def refuse_other_standard(context: Context, ours: Snapshot, theirs: Snapshot, remote: str) -> None:
    """Refuse a merge while two sides of `default` judge differently.

    Converging under an outdated policy would grant again what the other side revoked, and push it.
    """
    for path in pinned_policy(context).inputs:
        if ours.entry(path) != theirs.entry(path):
            cause = f"it needs a merge, and default was not taken: its {path} differs on {remote}"
            raise ConflictError("default-not-taken", cause, "settle default, and sync again")


def different_lineage(store: Store, name: str, remote: str) -> ConflictError:
    rename = store.suggest_git("branch", "-m", f"config/{name}", "config/NEW")
    return ConflictError(
        "lineage-conflict",
        f"{remote} has a workspace of this name with another lineage record",
        f"keep both: {rename}, then "
        + suggest("lineage adopt", "NEW", "--parent", "PARENT")
        + ", and sync again",
    )


def _side_with_the_record(
    store: Store, name: str, ours: Snapshot, theirs: Snapshot, bases: list[Snapshot]
) -> Snapshot | None:
    """None if the two are not one workspace.

    Records may differ only where one side was adopted or fixed, and the other has not heard yet.
    """

    def entry(side: Snapshot) -> Entry | None:
        return own_entry(Lineages(store).recorded(name, side), name)

    if entry(ours) == entry(theirs):
        return ours
    for old, new in ((ours, theirs), (theirs, ours)):
        unchanged = any(entry(base) == entry(old) for base in bases)
        if not unchanged or intact_record(store, name, old):
            continue
        record = intact_record(store, name, new)
        is_behind = [base.commit for base in bases] == [old.commit]
        if record and (is_behind or record.adopted_at or own_record(old, name)):
            return new
    return None
