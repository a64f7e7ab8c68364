"""Merge records by union.

Only the two sides are compared, and no base. A deletion therefore does not travel, and whatever
one merge leaves out is judged afresh by the next. A path that both sides hold keeps ours.
"""

from collections.abc import Iterator, Sequence

from yogcfg.lineage.record import own_entry, own_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.records import tombstones
from yogcfg.snapshot.tree import Change, Entry, Snapshot


def new_records(ours: Snapshot, theirs: Snapshot, folders: Sequence[str]) -> dict[str, Entry]:
    """The records that only `theirs` has."""
    return dict(item for folder in folders for item in _missing(ours, theirs, folder))


def unburied(records: dict[str, Entry], ours: Snapshot, workspace: str) -> dict[str, Entry]:
    """`records` without the handoffs that `workspace` has cleared."""
    if not any(layout.is_under(path, layout.LEDGERS) for path in records):
        return records
    cleared = {path for _, paths in tombstones(ours, workspace) for path in paths}
    return {path: entry for path, entry in records.items() if path not in cleared}


def synced_records(
    workspace: str, ours: Snapshot, theirs: Snapshot, bases: Sequence[Snapshot]
) -> dict[str, Change]:
    """The changes that unite two copies of one workspace, whose tombstones speak for both.

    A cleared handoff survives on a side that has it beside all of its tombstones, since it was
    pulled again afterwards. If a base has it so too, the side without it has cleared it anew.
    """
    changes: dict[str, Change] = {**new_records(ours, theirs, layout.RECORDS)}
    if ours.entry(layout.LEDGERS) == theirs.entry(layout.LEDGERS):
        return changes
    graves: dict[str, set[str]] = {}
    for side in (ours, theirs):
        for tombstone, paths in tombstones(side, workspace):
            for path in paths:
                graves.setdefault(path, set()).add(tombstone)
    for path, stones in graves.items():
        if (ours.entry(path) is None) == (theirs.entry(path) is None):
            continue
        pulled = [all(map(side.entry, (path, *stones))) for side in (ours, theirs, *bases)]
        if not any(pulled[:2]) or any(pulled[2:]):
            changes.pop(path, None)
            if ours.entry(path):
                changes[path] = None
    return changes


def lineage_records(
    workspace: str, ours: Snapshot, source: str, theirs: Snapshot
) -> dict[str, Change]:
    """The other workspaces' lineage records that a merge of `source` brings.

    They say nothing here. But Git would read one that was left out as deleted, and a later
    `git merge` the other way would take it from its workspace.
    """
    changes: dict[str, Change] = {**new_records(ours, theirs, [layout.LINEAGES])}
    if own_record(theirs, source):
        changes[layout.lineage_path(source)] = own_entry(theirs, source)
    changes.pop(layout.lineage_path(workspace), None)
    return {path: entry for path, entry in changes.items() if entry != ours.entry(path)}


def owner_folder(path: str) -> str | None:
    """The part of a decision's or tombstone's path that says whom it speaks for."""
    for folder in (layout.DECISIONS, layout.TOMBSTONES):
        if layout.is_under(path, folder):
            return "/".join(path.removeprefix(folder).split("/")[:3])
    return None


def folder_of(workspace: str) -> str:
    """What `owner_folder` gives for the records of a workspace."""
    return layout.owned_by("", workspace)


def _missing(ours: Snapshot, theirs: Snapshot, folder: str) -> Iterator[tuple[str, Entry]]:
    """Where a file of ours stands in the way of a folder, or the reverse, ours stays."""
    blocked: tuple[str, ...] = ()
    for path, old, new in ours.diff(theirs, folder):
        if old and (other := theirs.entry(path)) and other.is_folder:
            blocked += (path,)
        is_free = path != folder and ours.entry(path) is None
        if new and new.is_file and is_free and not layout.is_under(path, *blocked):
            yield path, new
