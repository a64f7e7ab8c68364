"""What `server update --rename` was told, so that a denial or a revocation can follow the tool.

Each rename is a file that outlasts the undoing of its upgrade: what was taken away under the new
name must stay away under the old one.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob, Snapshot

_MAX_BYTES = 16 * 1024


def rename_file(old: str, new: str) -> dict[str, Blob]:
    """Both names are spelt as in a grant."""
    record = {"version": records.VERSION, "old": old, "new": new}
    return {f"{layout.RENAMES}/{records.record_id(record)[:16]}.json": records.record_blob(record)}


class Renames:
    def __init__(self, snapshot: Snapshot) -> None:
        self._earlier: dict[str, list[str]] = defaultdict(list)
        self._later: dict[str, list[str]] = defaultdict(list)
        for path, _ in snapshot.walk(layout.RENAMES):
            if not path.endswith(".json"):
                continue
            record = records.parse_record(snapshot.read(path, _MAX_BYTES) or b"", path)
            old, new = record.get("old"), record.get("new")
            if not (isinstance(old, str) and isinstance(new, str)):
                raise records.damaged(path, "it does not hold an old and a new name")
            self._earlier[new].append(old)
            self._later[old].append(new)

    def names(self, tool: str, is_pinned: Callable[[str], bool]) -> list[str]:
        """`tool`, the names that it had, and those that it lost when an upgrade was undone."""
        earlier = _reachable([tool], self._earlier, lambda name: True)
        return _reachable(earlier, self._later, lambda name: not is_pinned(name))

    def successor(self, tool: str, is_pinned: Callable[[str], bool]) -> str | None:
        """The one pinned name of a tool that is no longer pinned as `tool`."""
        pinned = filter(is_pinned, {*self._earlier, *self._later})
        found = [name for name in pinned if tool in self.names(name, is_pinned)]
        return found[0] if len(found) == 1 and not is_pinned(tool) else None


def _reachable(
    start: list[str], steps: Mapping[str, list[str]], admits: Callable[[str], bool]
) -> list[str]:
    found = [*start]
    for name in found:
        found += [each for each in steps.get(name, ()) if each not in found and admits(each)]
    return found
