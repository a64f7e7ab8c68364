"""The lineage record: what a workspace says of its own origin.

It is only a claim. It names the commit that it was written on, so that history can show whether
it is still what was written there.

Each workspace's record has a path of its own, so no Git merge puts one in the place of another.
A record at the shared path counts for a workspace that has none at its own.
"""

import re
from dataclasses import asdict, dataclass

from yogcfg.errors import InvalidInputError
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob, Entry, Snapshot

_MAX_BYTES = 16 * 1024
_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class LineageRecord:
    workspace: str
    parent: str
    fork_commit: str
    request_id: str | None = None
    at: str | None = None  # `--at` as it was spelt, since what it names may move before a retry
    adopted_at: str | None = None  # the tip that `lineage adopt` found

    @property
    def written_on(self) -> str:
        """The only parent of the commit that wrote this record."""
        return self.adopted_at or self.fork_commit

    def blob(self) -> Blob:
        fields = {name: str(text) for name, text in asdict(self).items() if text is not None}
        return records.record_blob({"version": records.VERSION, "request_id": None, **fields})


def read_record(snapshot: Snapshot, workspace: str) -> LineageRecord | None:
    """The record that stands for `workspace` in a tree, whichever workspace it names."""
    return _read(snapshot, _path_in(snapshot, workspace))


def own_record(snapshot: Snapshot, workspace: str) -> LineageRecord | None:
    """`read_record`, if that can be read and names `workspace`."""
    record = _legible(snapshot, _path_in(snapshot, workspace))
    return record if record and record.workspace == workspace else None


def shared_record(snapshot: Snapshot) -> LineageRecord | None:
    """The record at the shared path, if it can be read."""
    return _legible(snapshot, layout.SHARED_LINEAGE)


def own_entry(snapshot: Snapshot, workspace: str) -> Entry | None:
    """The file of a workspace's record. One that cannot be read counts as its own."""
    if entry := snapshot.entry(layout.lineage_path(workspace)):
        return entry
    shared = shared_record(snapshot)
    is_foreign = shared is not None and shared.workspace != workspace
    return None if is_foreign else snapshot.entry(layout.SHARED_LINEAGE)


def _path_in(snapshot: Snapshot, workspace: str) -> str:
    own = layout.lineage_path(workspace)
    return own if snapshot.entry(own) else layout.SHARED_LINEAGE


def _legible(snapshot: Snapshot, path: str) -> LineageRecord | None:
    try:
        return _read(snapshot, path)
    except InvalidInputError:
        return None


def _read(snapshot: Snapshot, path: str) -> LineageRecord | None:
    data = snapshot.read(path, _MAX_BYTES)
    if data is None:
        return None
    stored = records.parse_record(data, path)
    required = [stored.get(name) for name in ("workspace", "parent", "fork_commit")]
    optional = [stored.get(name) for name in ("request_id", "at", "adopted_at")]
    texts = [*required, *(value for value in optional if value is not None)]
    if not all(isinstance(text, str) and text for text in texts):
        raise records.damaged(path, "a field is missing, or is not text")
    record = LineageRecord(*required, *optional)  # type: ignore[arg-type]
    if not (_COMMIT.fullmatch(record.fork_commit) and _COMMIT.fullmatch(record.written_on)):
        raise records.damaged(path, "it does not name a commit by its full id")
    return record
