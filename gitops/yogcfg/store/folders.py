"""Carry files between the disk and a tree. A symlink is content, and is never followed.

A tree may be hostile. An export is checked whole before its first byte, and then opens each folder
from its parent without following links, so that nothing put there meanwhile can redirect it.
"""

import contextlib
import os
import stat
from collections.abc import Iterator, Mapping

from yogcfg.errors import ConflictError, InvalidInputError, RefusedError
from yogcfg.snapshot.paths import MAX_PARTS, checked_path
from yogcfg.snapshot.tree import EXECUTABLE, FILE, SYMLINK, Blob, Entry, Snapshot

MAX_FILE_BYTES = 16 << 20
MAX_PUT_BYTES = 64 << 20
MAX_PUT_FILES = 10_000
MAX_LISTED_ENTRIES = 1_000_000
MAX_EXPORT_BYTES = 4 << 30

_DESCRIPTORS = ("/dev", "/dev/fd", "/proc/self/fd")
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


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


def plan_export(
    snapshot: Snapshot, files: Mapping[str, Entry], folder: str, git_dir: str, *, force: bool
) -> dict[str, Entry]:
    """Those of `files` that `folder` lacks. Refuses unless all can be written safely."""
    if sum(map(snapshot.size, files.values())) > MAX_EXPORT_BYTES:
        raise InvalidInputError("too-large", f"too large: more than {MAX_EXPORT_BYTES >> 30} GiB")
    root, needed, taken = os.path.realpath(folder), {}, []
    if os.path.lexists(root) and not os.path.isdir(root):
        raise _in_the_way(folder, "is not a folder")
    parents: set[str] = set()
    for path, entry in files.items():
        _refuse_hostile(snapshot, path, entry)
        target = os.path.join(root, path)
        if f"{target}/".casefold().startswith(f"{git_dir}/".casefold()):
            cause = f"cannot use the path {path!r}: it lies in the repository itself"
            raise InvalidInputError("invalid-path", cause, "export to another folder")
        parent = os.path.dirname(target)
        while parent != root and parent not in parents:
            if os.path.lexists(parent) and not is_folder(parent):
                raise _in_the_way(parent, "is a file or symlink, and a folder is needed")
            parents.add(parent)
            parent = os.path.dirname(parent)
        if is_folder(target):
            raise _in_the_way(target, "is a folder, and a file is needed")
        if not os.path.lexists(target):
            needed[path] = entry
        elif not _holds(target, snapshot, entry):
            needed[path] = entry
            taken.append(path)
    if taken and not force:
        more = f" and {len(taken) - 5:,} more" if len(taken) > 5 else ""
        cause = f"{folder} has other content at {', '.join(taken[:5])}{more}"
        raise RefusedError("would-overwrite", cause, "export to an empty folder, or pass --force")
    return needed


def _refuse_hostile(snapshot: Snapshot, path: str, entry: Entry) -> None:
    # A name with a slash in it is listed by a walk, and cannot be looked up.
    if checked_path(path) != path or snapshot.entry(path) != entry:
        raise InvalidInputError("invalid-path", f"the tree holds the unusable path {path!r}")
    if entry.mode == SYMLINK and (not (target := snapshot.data(entry)) or b"\0" in target):
        raise InvalidInputError("invalid-path", "the symlink has no usable target", path=path)


def _holds(file: str, snapshot: Snapshot, entry: Entry) -> bool:
    found = os.lstat(file)
    if stat.S_IFMT(found.st_mode) != stat.S_IFMT(entry.mode):
        return False
    if entry.mode == SYMLINK:
        return os.fsencode(os.readlink(file)) == snapshot.data(entry)
    if (found.st_mode ^ entry.mode) & stat.S_IXUSR or found.st_size != snapshot.size(entry):
        return False
    with open(file, "rb") as opened:
        return opened.read() == snapshot.data(entry)


def _in_the_way(path: str, cause: str) -> ConflictError:
    return ConflictError("path-conflict", cause, "move it away, or export elsewhere", path=path)


def write_files(
    snapshot: Snapshot, files: Mapping[str, Entry], folder: str, *, force: bool
) -> None:
    """Write what `plan_export` returned. A file is replaced, so a hard link to it is unharmed."""
    root = os.path.realpath(folder)
    os.makedirs(root, exist_ok=True)
    for path, entry in files.items():
        *parents, name = path.split("/")
        data = snapshot.data(entry)
        with contextlib.ExitStack() as stack:
            at = None
            for parent in (root, *parents):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(parent, dir_fd=at)
                at = os.open(parent, _FOLDER_FLAGS, dir_fd=at)
                stack.callback(os.close, at)
            if force:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=at)
            if entry.mode == SYMLINK:
                os.symlink(data, name, dir_fd=at)
                continue
            mode = 0o777 if entry.mode & stat.S_IXUSR else 0o666
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(name, flags, mode, dir_fd=at), "wb") as file:
                file.write(data)
