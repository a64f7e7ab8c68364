"""Reads of the file system that can be repeated, to learn whether anything has changed.

Whatever a verdict rests on outside the object store is read through a `Disk`, which keeps what it
saw. The verdict cache imports this module before anything else, so it imports only `os`.
"""

import os

Probe = tuple[str, str]  # the kind of look, and the path
Sight = bytes | str | bool | tuple[str, ...] | None


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _list(path: str) -> tuple[str, ...] | None:
    try:
        with os.scandir(path) as entries:
            return tuple(sorted(entry.name + "/" * entry.is_dir() for entry in entries))
    except (FileNotFoundError, NotADirectoryError):
        return None


def look(probe: Probe) -> Sight:
    """What a probe shows now."""
    kind, path = probe
    if kind == "read":
        return _read(path)
    if kind == "list":
        return _list(path)
    if kind == "set":
        return path in os.environ
    return os.path.exists(path) if kind == "exists" else os.path.realpath(path)


class Disk:
    """The file system. With `remember`, also a record of everything that was seen in it."""

    def __init__(self, *, remember: bool = False) -> None:
        self.seen: dict[Probe, Sight] | None = {} if remember else None

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if no file is there."""
        return self._look(("read", path))  # type: ignore[return-value]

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
            sight = look(probe)
        except OSError:
            self.forget()
            raise
        if self.seen is not None and self.seen.setdefault(probe, sight) != sight:
            self.forget()
        return sight
