"""Reads of the file system that can be repeated, to learn whether anything has changed.

Whatever a verdict rests on outside the object store is read through a `Disk`, which keeps what it
saw. The verdict cache imports this module before anything else, so it imports very little.
"""

import errno
import os

Probe = tuple[str, str]  # the kind of look, and the path
Sight = bytes | str | int | tuple[str, ...] | None


def _read(path: str, flags: int = 0) -> bytes | None:
    try:
        with open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags)) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _read_ref(path: str) -> bytes | None:
    try:
        return _read(path, os.O_NOFOLLOW)
    except OSError as error:
        if error.errno not in (errno.ELOOP, errno.EMLINK):  # FreeBSD gives the second
            raise
    target = os.readlink(os.fsencode(path))
    return b"ref: " + target if target.startswith(b"refs/") else _read(path)


def _owner(path: str) -> int | None:
    try:
        return os.lstat(path).st_uid
    except (FileNotFoundError, NotADirectoryError):
        return None


def _list(path: str) -> tuple[str, ...] | None:
    try:
        with os.scandir(path) as entries:
            return tuple(sorted(f"{e.name}/" if e.is_dir() else e.name for e in entries))
    except (FileNotFoundError, NotADirectoryError):
        return None


_LOOKS = {
    "read": _read,
    "ref": _read_ref,
    "list": _list,
    "owner": _owner,
    "exists": os.path.exists,
    "real": os.path.realpath,
    "set": os.environ.__contains__,
}


def _look(probe: Probe) -> Sight:
    """What a probe shows now."""
    kind, path = probe
    return _LOOKS[kind](path)  # type: ignore[operator, no-any-return]


def is_unchanged(seen: dict[Probe, Sight] | None) -> bool:
    """Whether every probe still shows the same.

    `git pack-refs` writes `packed-refs`, and then removes the loose files. So that file is read
    last: any earlier, a ref could move and be packed unseen before its own file is looked for.
    """
    if seen is None:
        return False
    probes = sorted(seen, key=lambda probe: probe[1].endswith("/packed-refs"))
    try:
        return all(_look(probe) == seen[probe] for probe in probes)
    except OSError:
        return False


class Disk:
    """The file system. With `remember`, also a record of everything that was seen in it."""

    def __init__(self, *, remember: bool = False) -> None:
        self.seen: dict[Probe, Sight] | None = {} if remember else None

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if no file is there."""
        return self._look(("read", path))  # type: ignore[return-value]

    def read_ref(self, path: str) -> bytes | None:
        """`read`, but a symlink to `refs/...` gives `ref: refs/...`, as it does for git."""
        return self._look(("ref", path))  # type: ignore[return-value]

    def is_foreign(self, path: str) -> bool:
        """Whether another user owns it."""
        return self._look(("owner", path)) not in (None, os.geteuid())

    def list(self, path: str) -> tuple[str, ...] | None:
        """A folder's sorted names, those of folders ending in `/`, or None if none is there."""
        return self._look(("list", path))  # type: ignore[return-value]

    def exists(self, path: str) -> bool:
        return bool(self._look(("exists", path)))

    def is_set(self, variable: str) -> bool:
        """Whether the environment has a variable. Its value is not kept, as it may be a secret."""
        return bool(self._look(("set", variable)))

    def real(self, path: str) -> str:
        """The absolute path, with symlinks resolved."""
        return str(self._look(("real", path)))

    def forget(self) -> None:
        """Give up the record, because the result rests on something that it cannot hold."""
        self.seen = None

    def _look(self, probe: Probe) -> Sight:
        try:
            sight = _look(probe)
        except OSError:
            self.forget()
            raise
        if self.seen is not None and self.seen.setdefault(probe, sight) != sight:
            self.forget()
        return sight
