"""Write a tree's files into a folder, and remove those that the tree once had.

A tree may be hostile. An export is checked whole before its first byte, and then opens each folder
from its parent without following links, so that nothing put there meanwhile can redirect it.
"""

import contextlib
import functools
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence

from yogcfg.errors import ConflictError, InvalidInputError, RefusedError
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.tree import SYMLINK, Entry, RawObject, Snapshot
from yogcfg.store.folders import is_folder
from yogcfg.store.repository import Store

MAX_EXPORT_BYTES = 4 << 30

_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Export:
    """How a folder differs from `files`, which are those of a commit at or below `parts`."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        files: Mapping[str, Entry],
        parts: Sequence[str],
        folder: str,
    ) -> None:
        self._store, self._snapshot, self._files, self._parts = store, snapshot, files, parts
        self._folder, self._root = folder, os.path.realpath(folder)
        if sum(map(snapshot.size, files.values())) > MAX_EXPORT_BYTES:
            cause = f"too large: more than {MAX_EXPORT_BYTES >> 30} GiB"
            raise InvalidInputError("too-large", cause)
        if os.path.lexists(self._root) and not os.path.isdir(self._root):
            raise _in_the_way(folder, "is not a folder")
        for path, entry in files.items():
            _refuse_hostile(snapshot, path, entry)
            if self._is_in_repository(path):
                cause = f"cannot use the path {path!r}: it lies in the repository itself"
                raise InvalidInputError("invalid-path", cause, "export to another folder")
        self.needed = {
            path: entry
            for path, entry in files.items()
            if not (self._has(path) and _holds(self._at(path), snapshot, entry))
        }

    @functools.cached_property
    def past(self) -> dict[str, set[Entry]]:
        """Each version that each path has had in the commit's history."""
        commits = self._store.git("rev-list", self._snapshot.commit or "", "--").text
        options = ("--stdin", "-r", "-m", "-z", "--root", "--no-commit-id", "--no-renames")
        parts = [] if "" in self._parts else self._parts
        given, env = f"{commits}\n".encode(), {"GIT_LITERAL_PATHSPECS": "1"}
        ran = self._store.git("diff-tree", *options, "--", *parts, input=given, env=env)
        fields = ran.text.split("\0")
        versions: dict[str, set[Entry]] = {}
        for row, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, id, _ = row.split()
            if stat.S_ISREG(int(mode, 8)) or int(mode, 8) == SYMLINK:
                versions.setdefault(path, set()).add(Entry(int(mode, 8), id))
        return versions

    def leftovers(self) -> tuple[list[str], list[str]]:
        """The files that the commit no longer has: those as they once were, and those edited."""
        # Where the disk ignores case, a file that was renamed only in case is no leftover.
        spelt = {path.casefold(): path for path in self._files if self._has(path)}
        found: tuple[list[str], list[str]] = ([], [])
        for path in sorted(self.past.keys() - self._files.keys()):
            if not _is_usable(path) or self._is_in_repository(path) or not self._has(path):
                continue
            twin, there = spelt.get(path.casefold()), os.lstat(self._at(path))
            is_twin = twin and os.path.samestat(there, os.lstat(self._at(twin)))
            if not (is_twin or stat.S_ISDIR(there.st_mode)):
                found[not self.is_past_version(path)].append(path)
        return found

    def is_past_version(self, path: str) -> bool:
        file = self._at(path)
        found = os.lstat(file)
        sizes = {
            entry.id: self._store.size(entry.id)
            for entry in self.past.get(path, ())
            if _has_mode(found, entry)
        }
        return found.st_size in sizes.values() and RawObject("blob", _content(file)).id in sizes

    def refuse_clashes(self, removed: Collection[str], *, force: bool, renew: bool) -> None:
        """Refuse unless all can be written. `renew` lets an earlier version be replaced."""
        gone, taken = {self._at(path) for path in removed}, []
        for path in self.needed:
            target = self._at(path)
            for parent in self._parents(path):
                if os.path.lexists(parent) and not is_folder(parent) and parent not in gone:
                    raise _in_the_way(parent, "is a file or symlink, and a folder is needed")
            if not self._has(path):
                continue
            if is_folder(target):
                if not _empties(target, gone):
                    raise _in_the_way(target, "is a folder, and a file is needed")
            elif not (force or (renew and self.is_past_version(path))):
                taken.append(path)
        if taken:
            more = f" and {len(taken) - 5:,} more" if len(taken) > 5 else ""
            cause = f"{self._folder} has other content at {', '.join(taken[:5])}{more}"
            hint = "--delete replaces what is only outdated, and --force your own edits too"
            raise RefusedError("would-overwrite", cause, hint)

    def write(self, removed: Collection[str], *, replaces: bool) -> None:
        """A file is replaced, so a hard link to it is unharmed. An emptied folder goes too."""
        os.makedirs(self._root, exist_ok=True)
        for path in removed:
            *parents, name = path.split("/")
            with self._opened(parents) as folders:
                os.unlink(name, dir_fd=folders[-1])
                with contextlib.suppress(OSError):
                    for parent, above in reversed(list(zip(parents, folders, strict=False))):
                        os.rmdir(parent, dir_fd=above)
        for path, entry in self.needed.items():
            *parents, name = path.split("/")
            data = self._snapshot.data(entry)
            with self._opened(parents) as (*_, at):
                if replaces:
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(name, dir_fd=at)
                if entry.mode == SYMLINK:
                    os.symlink(data, name, dir_fd=at)
                    continue
                mode = 0o777 if entry.mode & stat.S_IXUSR else 0o666
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(name, flags, mode, dir_fd=at), "wb") as file:
                    file.write(data)

    @contextlib.contextmanager
    def _opened(self, parents: Sequence[str]) -> Iterator[list[int]]:
        """The root and each folder below it, made if need be."""
        with contextlib.ExitStack() as stack:
            folders: list[int] = []
            for name in (self._root, *parents):
                at = folders[-1] if folders else None
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=at)
                folders.append(os.open(name, _FOLDER_FLAGS, dir_fd=at))
                stack.callback(os.close, folders[-1])
            yield folders

    def _at(self, path: str) -> str:
        return os.path.join(self._root, path)

    def _parents(self, path: str) -> list[str]:
        return [self._at(path[:at]) for at, character in enumerate(path) if character == "/"]

    def _has(self, path: str) -> bool:
        """Whether something is there, with no symlink on the way to it."""
        return os.path.lexists(self._at(path)) and all(map(is_folder, self._parents(path)))

    def _is_in_repository(self, path: str) -> bool:
        return f"{self._at(path)}/".casefold().startswith(f"{self._store.git_dir}/".casefold())


def _is_usable(path: str) -> bool:
    try:
        return checked_path(path) == path
    except InvalidInputError:
        return False


def _empties(folder: str, gone: Collection[str]) -> bool:
    """Whether removing `gone` takes the folder with it."""
    inside = [os.path.join(folder, name) for name in os.listdir(folder)]
    return bool(inside) and all(p in gone or (is_folder(p) and _empties(p, gone)) for p in inside)


def _content(file: str) -> bytes:
    if os.path.islink(file):
        return os.fsencode(os.readlink(file))
    with open(file, "rb") as opened:
        return opened.read()


def _refuse_hostile(snapshot: Snapshot, path: str, entry: Entry) -> None:
    # A name with a slash in it is listed by a walk, and cannot be looked up.
    if checked_path(path) != path or snapshot.entry(path) != entry:
        raise InvalidInputError("invalid-path", f"the tree holds the unusable path {path!r}")
    if entry.mode == SYMLINK and (not (target := snapshot.data(entry)) or b"\0" in target):
        raise InvalidInputError("invalid-path", "the symlink has no usable target", path=path)


def _has_mode(found: os.stat_result, entry: Entry) -> bool:
    if stat.S_IFMT(found.st_mode) != stat.S_IFMT(entry.mode):
        return False
    return entry.mode == SYMLINK or not (found.st_mode ^ entry.mode) & stat.S_IXUSR


def _holds(file: str, snapshot: Snapshot, entry: Entry) -> bool:
    found = os.lstat(file)
    if not _has_mode(found, entry):
        return False
    return found.st_size == snapshot.size(entry) and _content(file) == snapshot.data(entry)


def _in_the_way(path: str, cause: str) -> ConflictError:
    return ConflictError("path-conflict", cause, "move it away, or export elsewhere", path=path)
