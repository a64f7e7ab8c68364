"""The lineage record: what a workspace says of its own origin.

It is only a claim. It names the commit that it was written on, so that history can show whether
it is still what was written there.
"""

import re
from dataclasses import asdict, dataclass

from yogcfg.errors import InvalidInputError
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob, Snapshot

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


def read_record(snapshot: Snapshot) -> LineageRecord | None:
    """The record in a tree, whichever workspace it names."""
    data = snapshot.read(layout.LINEAGE, _MAX_BYTES)
    if data is None:
        return None
    stored = records.parse_record(data, layout.LINEAGE)
    required = [stored.get(name) for name in ("workspace", "parent", "fork_commit")]
    optional = [stored.get(name) for name in ("request_id", "at", "adopted_at")]
    texts = [*required, *(value for value in optional if value is not None)]
    if not all(isinstance(text, str) and text for text in texts):
        raise records.damaged(layout.LINEAGE, "a field is missing, or is not text")
    record = LineageRecord(*required, *optional)  # type: ignore[arg-type]
    if not (_COMMIT.fullmatch(record.fork_commit) and _COMMIT.fullmatch(record.written_on)):
        raise records.damaged(layout.LINEAGE, "it does not name a commit by its full id")
    return record


def legible_record(snapshot: Snapshot) -> LineageRecord | None:
    """`read_record`, with a record that cannot be read counting as none."""
    try:
        return read_record(snapshot)
    except InvalidInputError:
        return None


def own_record(snapshot: Snapshot, workspace: str) -> LineageRecord | None:
    """The tree's record if it names `workspace`. A branch made by git carries its source's."""
    record = legible_record(snapshot)
    return record if record and record.workspace == workspace else None
