"""A workspace's files at one commit, and what they would be after a change.

A changed snapshot has its real Git ids but lives in memory. So a plan can be shown, checked and
refused without one object having been written.
"""

import hashlib
import re
import stat
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from msgspec import Struct

from yogcfg.errors import ConflictError, InvalidInputError
from yogcfg.snapshot.paths import checked_path

FILE = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
FOLDER = 0o040000
SUBMODULE = 0o160000

_TREE_ROW = re.compile(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)


class Entry(NamedTuple):
    """A name's mode and object id in a tree."""

    mode: int
    id: str

    @property
    def is_folder(self) -> bool:
        return self.mode == FOLDER

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        """Whether its content lies elsewhere."""
        return self.mode in (SYMLINK, SUBMODULE)

    @property
    def kind(self) -> str:
        return {FOLDER: "folder", SYMLINK: "symlink", SUBMODULE: "submodule"}.get(self.mode, "file")


class Blob(Struct, frozen=True):
    """New content for a path. Without a mode, a file that is there keeps its own."""

    data: bytes
    mode: int | None = None


# New content, an object that the repository has already, or None to remove the path.
Change = Blob | Entry | None
Changes = Mapping[str, Change]


class Difference(NamedTuple):
    """One file that two snapshots disagree on."""

    path: str
    old: Entry | None
    new: Entry | None


class RawObject(NamedTuple):
    kind: str
    data: bytes

    @property
    def id(self) -> str:
        header = b"%s %d\0" % (self.kind.encode(), len(self.data))
        return hashlib.sha1(header + self.data, usedforsecurity=False).hexdigest()


_EMPTY = RawObject("tree", b"")
EMPTY_TREE = _EMPTY.id


class Objects(Protocol):
    """Where a snapshot reads from."""

    def read(self, id: str) -> bytes: ...
    def size(self, id: str) -> int: ...
    def tree(self, id: str) -> Mapping[str, Entry]: ...


def parse_tree(data: bytes) -> dict[str, Entry]:
    return {
        name.decode(errors="surrogateescape"): Entry(int(mode, 8), id.hex())
        for mode, name, id in _TREE_ROW.findall(data)
    }


def _format_tree(entries: Mapping[str, Entry]) -> bytes:
    rows = [(name.encode(errors="surrogateescape"), entry) for name, entry in entries.items()]
    rows.sort(key=lambda row: row[0] + b"/" if row[1].mode == FOLDER else row[0])
    return b"".join(b"%o %s\0%s" % (mode, name, bytes.fromhex(id)) for name, (mode, id) in rows)


class Snapshot:
    """An immutable tree of files. `commit` is None if no commit holds it."""

    def __init__(
        self,
        objects: Objects,
        tree: str = EMPTY_TREE,
        commit: str | None = None,
        unwritten: Mapping[str, RawObject] | None = None,
    ) -> None:
        self.tree = tree
        self.commit = commit
        self._objects = objects
        self._unwritten = unwritten or {EMPTY_TREE: _EMPTY}
        self._parsed: dict[str, Mapping[str, Entry]] = {}
        self._folders: dict[str, Mapping[str, Entry]] = {}  # those seen, by path with its slash

    def entry(self, path: str) -> Entry | None:
        found = self.entry_or_link(path)
        return found[1] if found and found[0] == path else None

    def entry_or_link(self, path: str) -> tuple[str, Entry] | None:
        """What is at `path`, or else the symlink or submodule that stands in the way to it.

        Trees that agree on this give the same answer to every read at or below the path.
        """
        cut = path.rfind("/") + 1
        if path and (listed := self._folders.get(path[:cut])) is not None:
            return (path, child) if (child := listed.get(path[cut:])) else None
        found, end = Entry(FOLDER, self.tree), -1
        for name in path.split("/") if path else ():
            if (listed := self._folders.get(path[: end + 1])) is None:
                if found.is_link:
                    return path[:end], found
                listed = self._folders[path[: end + 1]] = self._children(found)
            if (child := listed.get(name)) is None:
                return None
            found, end = child, end + 1 + len(name)
        return path, found

    def reach(self, path: str) -> Entry | None:
        """`entry`, but a symlink or submodule on the way is an error: it may hide the path."""
        found = self.entry_or_link(path)
        if found and found[0] != path:
            raise _not_a_folder(*found)
        return found[1] if found else None

    def list(self, folder: str = "") -> Mapping[str, Entry]:
        """A folder's entries by name; none if it is absent or a file."""
        entry = self.reach(folder)
        if entry and entry.is_link:
            raise _not_a_folder(folder, entry)
        listed = self._folders[folder and folder + "/"] = self._children(entry)
        return listed

    def walk(self, folder: str = "") -> Iterator[tuple[str, Entry]]:
        """Everything but folders at or below a path, sorted by name."""
        self.reach(folder)
        return ((path, new) for path, _, new in self._compare(self, folder, None) if new)

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        """A regular file's content, or None if the path is absent."""
        entry = self.reach(path)
        if entry is None:
            return None
        if not entry.is_file:
            cause = f"is a {entry.kind}, not a regular file"
            raise InvalidInputError("not-a-file", cause, path=path)
        if limit is not None and (size := self.size(entry)) > limit:
            cause = f"too large: {size:,} bytes, and the limit is {limit:,}"
            raise InvalidInputError("too-large", cause, path=path)
        return self.data(entry)

    def data(self, entry: Entry) -> bytes:
        """A file's content, or a symlink's target."""
        raw = self._unwritten.get(entry.id)
        return raw.data if raw else self._objects.read(entry.id)

    def size(self, entry: Entry) -> int:
        raw = self._unwritten.get(entry.id)
        return len(raw.data) if raw else self._objects.size(entry.id)

    def diff(self, new: "Snapshot", folder: str = "") -> Iterator[Difference]:
        """The files that differ in `new`, at a cost that follows the size of the difference."""
        return self._compare(new, folder, self.entry(folder))

    def changed(self, changes: Changes) -> "Snapshot":
        """This tree with `changes` made. Folders come and go with their files."""
        added: dict[str, RawObject] = {}
        rows = {
            tuple((path if change is None else checked_path(path)).split("/")): change
            for path, change in changes.items()
        }
        root = self._rebuild(Entry(FOLDER, self.tree), rows, 0, added)
        unwritten = {**self._unwritten, **added}
        return Snapshot(self._objects, root.id if root else EMPTY_TREE, None, unwritten)

    def unwritten(self) -> dict[str, RawObject]:
        """The objects that this tree needs and that exist only in memory, children first."""
        needed: dict[str, RawObject] = {}

        def visit(entry: Entry) -> None:
            if entry.id not in needed and (raw := self._unwritten.get(entry.id)):
                for child in self._children(entry).values():
                    visit(child)
                needed[entry.id] = raw

        visit(Entry(FOLDER, self.tree))
        return needed

    def _children(self, entry: Entry | None) -> Mapping[str, Entry]:
        if entry is None or entry.mode != FOLDER:
            return {}
        raw = self._unwritten.get(entry.id)
        if raw is None:
            return self._objects.tree(entry.id)
        if entry.id not in self._parsed:
            self._parsed[entry.id] = parse_tree(raw.data)
        return self._parsed[entry.id]

    def _compare(self, other: "Snapshot", path: str, old: Entry | None) -> Iterator[Difference]:
        pending = [(path, old, other.entry(path))]
        while pending:
            path, old, new = pending.pop()
            if old == new:
                continue
            leaves = [None if side is None or side.is_folder else side for side in (old, new)]
            if any(leaves):
                yield Difference(path, *leaves)
            olds, news = self._children(old), other._children(new)
            prefix = path + "/" if path else ""
            pending += [
                (prefix + name, olds.get(name), news.get(name))
                for name in sorted(olds.keys() | news.keys(), reverse=True)
            ]

    def _rebuild(
        self,
        folder: Entry | None,
        changes: Mapping[tuple[str, ...], Change],
        depth: int,
        added: dict[str, RawObject],
    ) -> Entry | None:
        def keep(mode: int, raw: RawObject) -> Entry:
            entry = Entry(mode, raw.id)
            added[entry.id] = raw
            return entry

        below: dict[str, dict[tuple[str, ...], Change]] = {}
        here: dict[tuple[str, ...], Change] = {}
        for parts, change in changes.items():
            (here if len(parts) == depth + 1 else below.setdefault(parts[depth], {}))[parts] = (
                change
            )

        # Removals go first, so that one change can turn a file into a folder or the reverse.
        entries = dict(self._children(folder))
        for parts, change in here.items():
            if change is None:
                entries.pop(parts[-1], None)
        for name, inner in below.items():
            old = entries.get(name)
            new = self._rebuild(old, inner, depth + 1, added)
            if old is None or old.is_folder:
                entries.pop(name, None)
            elif new:
                raise _clash(next(iter(inner))[: depth + 1], "is a file, and a folder is needed")
            if new:
                entries[name] = new
        for parts, change in here.items():
            old = entries.get(parts[-1])
            if change is None:
                continue
            if isinstance(change, Blob):
                mode = change.mode or (old.mode if old and old.is_file else FILE)
                change = keep(mode, RawObject("blob", change.data))
            if old and old.is_folder and not change.is_folder:
                raise _clash(parts, "is a folder, and a file is needed")
            entries[parts[-1]] = change
        return keep(FOLDER, RawObject("tree", _format_tree(entries))) if entries else None


def _not_a_folder(path: str, link: Entry) -> InvalidInputError:
    cause = f"is a {link.kind}, not a folder, so the files behind it cannot be read"
    return InvalidInputError("not-a-folder", cause, "commit a real folder in its place", path=path)


def _clash(parts: tuple[str, ...], cause: str) -> ConflictError:
    return ConflictError("path-conflict", cause, "remove it first", path="/".join(parts))
