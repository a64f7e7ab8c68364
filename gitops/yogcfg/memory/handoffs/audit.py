"""Find the handoffs that have lost their record, or their place in the project's timeline."""

import contextlib
from collections.abc import Iterator

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.memory.handoffs import index
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Snapshot

_KIND_AT = layout.LEDGERS.count("/") + 3  # below the two folders of a project's key
_LACKS = {"ids": "the pointer to this handoff", "all": "the handoff that this points to"}


class Pairing:
    """Each tree costs only what differs from the one before."""

    def __init__(self, empty: Snapshot) -> None:
        self._last = empty
        self._files: dict[str, dict[str, str]] = {}  # by short id: each path, and its kind
        self._unpaired: set[str] = set()

    def faults(self, snapshot: Snapshot) -> Iterator[YogcfgError]:
        for path, _, new in self._last.diff(snapshot, layout.LEDGERS):
            kind, id = "".join(path.split("/")[_KIND_AT : _KIND_AT + 1]), index.short_id(path)
            if kind not in _LACKS:
                continue
            files = self._files.setdefault(id, {})
            files.pop(path, None)
            files.update({path: kind} if new else {})
            self._unpaired.discard(id)
            if len(set(files.values())) == 1:
                self._unpaired.add(id)
        self._last = snapshot
        # A merge may bring in another workspace's pointer to a handoff that was cleared.
        cleared = set(_cleared(snapshot)) if self._unpaired else set()
        for id in sorted(self._unpaired):
            path, kind = min(self._files[id].items())
            if kind == "ids" or id not in cleared:
                yield records.damaged(path, f"{_LACKS[kind]} is gone", incomplete=True)


def _cleared(snapshot: Snapshot) -> Iterator[str]:
    for path, entry in snapshot.walk(layout.TOMBSTONES):
        with contextlib.suppress(InvalidInputError):
            paths = records.parse_record(snapshot.data(entry), path).get("paths")
            yield from (index.short_id(str(p)) for p in paths) if isinstance(paths, list) else ()
