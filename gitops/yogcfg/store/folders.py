"""Read files from the disk, and list a tree within bounds. A symlink is content, never followed."""

import os
import stat
from collections.abc import Iterator

from yogcfg.errors import InvalidInputError
from yogcfg.snapshot.paths import MAX_PARTS, checked_path
from yogcfg.snapshot.tree import EXECUTABLE, FILE, SYMLINK, Blob, Entry, Snapshot

MAX_FILE_BYTES = 16 << 20
MAX_PUT_BYTES = 64 << 20
MAX_PUT_FILES = 10_000
MAX_LISTED_ENTRIES = 1_000_000

_DESCRIPTORS = ("/dev", "/dev/fd", "/proc/self/fd")


def is_folder(source: str) -> bool:
    return os.path.isdir(source) and not os.path.islink(source)


def read_files(source: str, path: str) -> dict[str, Blob]:
    """A file or a folder's files, by where they lie once `source` is at `path`."""
    found: dict[str, str] = {}
    total = 0
    try:
        for file, place in _walk(source, path):
            size = os.lstat(file).st_size
            total += size
            found[checked_path(place)] = file
            refuse_large(size, file)
            if total > MAX_PUT_BYTES or len(found) > MAX_PUT_FILES:
                limits = f"{MAX_PUT_FILES:,} files and {MAX_PUT_BYTES >> 20} MiB"
                cause = f"too large: one commit takes {limits}"
                raise InvalidInputError("too-large", cause, "put it in parts", path=source)
        files = {place: _read(file) for place, file in found.items()}
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
        raise InvalidInputError("unreadable-file", cause, path=error.filename or source) from None
    if not files:
        raise InvalidInputError(
            "empty-folder", "holds no file, and Git keeps no folder alone", path=source
        )
    return files


def refuse_large(size: int, path: str) -> None:
    if size > MAX_FILE_BYTES:
        cause = f"too large: the limit for a file is {MAX_FILE_BYTES >> 20} MiB"
        raise InvalidInputError("too-large", cause, path=path)


def _walk(source: str, path: str) -> Iterator[tuple[str, str]]:
    if not is_folder(source):
        yield source, path
        return
    for name in sorted(os.listdir(source)):
        yield from _walk(os.path.join(source, name), checked_path(f"./{path}/{name}"))


def _read(file: str) -> Blob:
    mode = os.lstat(file).st_mode
    # /dev/stdin and a shell's `<(...)` are symlinks that nobody means to store.
    if stat.S_ISLNK(mode) and os.path.dirname(file) not in _DESCRIPTORS:
        return Blob(os.fsencode(os.readlink(file)), SYMLINK)
    if not stat.S_ISREG(mode):
        cause, hint = "is not a file, folder or symlink", "to store a stream, pipe it to `-`"
        raise InvalidInputError("not-a-file", cause, hint, path=file)
    with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW), "rb") as opened:
        data = opened.read(MAX_FILE_BYTES + 1)
    refuse_large(len(data), file)
    return Blob(data, EXECUTABLE if mode & stat.S_IXUSR else FILE)


def bounded_walk(snapshot: Snapshot, path: str = "") -> dict[str, Entry]:
    """The files at or below `path`."""
    refuse_vast(snapshot, path)
    return dict(snapshot.walk(path))


def refuse_vast(snapshot: Snapshot, path: str = "") -> None:
    """Count each distinct folder once: a few that repeat each other can name billions of files."""
    sizes: dict[str, int] = {}
    top = snapshot.entry(path)
    pending = [(path, top)] if top and top.is_folder else []
    while pending:
        folder, entry = pending[-1]
        children = snapshot.list(folder)
        inner = {child: name for name, child in children.items() if child.is_folder}
        if uncounted := [child for child in inner if child.id not in sizes]:
            pending += [(_inside(folder, inner[child]), child) for child in uncounted]
            continue
        pending.pop()
        sizes[entry.id] = sum(1 + sizes.get(child.id, 0) for child in children.values())
        if sizes[entry.id] > MAX_LISTED_ENTRIES:
            cause = f"too large: more than {MAX_LISTED_ENTRIES:,} files and folders"
            raise InvalidInputError("too-large", cause)


def _inside(folder: str, name: str) -> str:
    path = f"{folder}/{name}" if folder else name
    if "/" in name or path.count("/") > MAX_PARTS:
        raise InvalidInputError("invalid-path", f"the tree holds the unusable path {path[:200]!r}")
    return path
