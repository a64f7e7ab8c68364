"""Reads of the file system that can be repeated, to learn whether anything has changed.

Whatever a verdict rests on outside the object store is read through a `Disk`, which keeps what it
saw. The verdict cache imports this module before anything else, so it imports very little.
"""

import errno
import os
import stat
from _blake2 import blake2b  # `hashlib` loads OpenSSL, which takes milliseconds

Probe = tuple[str, str]  # the kind of look, and the path
Observed = bytes | str | int | tuple[str, ...] | None


def _read(path: str, flags: int = 0, limit: int = -1) -> bytes | None:
    try:
        if limit < 0:
            return _read_whole(os.open(path, os.O_RDONLY | flags))
        with open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags)) as file:
            return file.read(limit)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _read_whole(file: int) -> bytes:
    """The proxy reads several small files before each call, and `open` would double the cost."""
    try:
        parts = []
        while part := os.read(file, 1 << 16):
            parts.append(part)
        return b"".join(parts)
    finally:
        os.close(file)


def _real(path: str) -> str:
    """`realpath`, which is slow, is needed only if a step is `..` or a symlink."""
    if path[:1] != "/" or "/../" in f"{path}/" or path[:2] == "//":
        return os.path.realpath(path)
    step = plain = os.path.normpath(path)
    try:
        while step and not stat.S_ISLNK(os.lstat(step).st_mode):
            step = step.rpartition("/")[0]
    except OSError:
        pass
    return os.path.realpath(path) if step else plain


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


def _digest(data: bytes | None) -> bytes | None:
    return None if data is None else blake2b(data, digest_size=32).digest()


def _read_start(limit_and_path: str) -> bytes | None:
    limit, path = limit_and_path.split(" ", 1)
    return _read(path, os.O_NONBLOCK, int(limit))  # a named pipe there must not hold us up


def _variable(name: str) -> bytes | None:
    return os.environb.get(os.fsencode(name))


def _texts_in_json(path_and_keys: str) -> tuple[str, ...]:
    path, *keys = path_and_keys.split("\0")
    data, key = _read(path) or b"", f'"{keys[-1]}"'.encode()
    if data.count(key) == data.count(key + b": []"):
        return ()
    import json  # slow to load, and most such lists are empty

    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise OSError(errno.EINVAL, f"not JSON ({error})", path) from None
    for name in keys:
        value = value.get(name) if isinstance(value, dict) else None
    return tuple(map(str, value)) if isinstance(value, list) else ()


def cache_folder() -> str:
    """Where yogcfg keeps what it can make again."""
    cache = os.environ.get("XDG_CACHE_HOME", "")
    return f"{cache if os.path.isabs(cache) else os.path.expanduser('~/.cache')}/yogcfg"


_LOOKS = {
    "read": _read,
    "ref": _read_ref,
    "list": _list,
    "owner": _owner,
    "exists": os.path.exists,
    "real": _real,
    "set": os.environ.__contains__,
    "private": lambda what: _digest(_read_start(what)),
    "variable": lambda name: _digest(_variable(name)),
    "texts": _texts_in_json,
}


def _observe(probe: Probe) -> Observed:
    """What a probe shows now."""
    kind, path = probe
    return _LOOKS[kind](path)


def is_unchanged(seen: dict[Probe, Observed] | None) -> bool:
    """Whether every probe still shows the same.

    `git pack-refs` writes `packed-refs`, and then removes the loose files. So that file is read
    last: any earlier, a ref could move and be packed unseen before its own file is looked for.
    """
    if seen is None:
        return False
    probes = sorted(seen, key=lambda probe: probe[1].endswith("/packed-refs"))
    try:
        return all(_observe(probe) == seen[probe] for probe in probes)
    except OSError:
        return False


class Disk:
    """The file system. With `remember`, also a record of everything that was seen in it."""

    def __init__(self, *, remember: bool = False) -> None:
        self.seen: dict[Probe, Observed] | None = {} if remember else None

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if no file is there."""
        return self._observe(("read", path))  # type: ignore[return-value]

    def read_private(self, path: str, limit: int = -1) -> bytes | None:
        """`read`, up to `limit` bytes, of a file that may hold a secret. Only a digest is kept."""
        probe = ("private", f"{limit} {path}")
        try:
            data = _read_start(probe[1])
        except OSError:
            self.forget()
            raise
        self._keep(probe, _digest(data))
        return data

    def variable(self, name: str) -> str | None:
        """A variable's value. Only a digest is kept."""
        self._observe(("variable", name))
        return os.environ.get(name)

    def texts_in_json(self, path: str, keys: tuple[str, ...]) -> tuple[str, ...]:
        """One list in a JSON file whose other content changes all the time."""
        return self._observe(("texts", "\0".join((path, *keys))))  # type: ignore[return-value]

    def read_ref(self, path: str) -> bytes | None:
        """`read`, but a symlink to `refs/...` gives `ref: refs/...`, as it does for git."""
        return self._observe(("ref", path))  # type: ignore[return-value]

    def is_foreign(self, path: str) -> bool:
        """Whether another user owns it."""
        return self._observe(("owner", path)) not in (None, os.geteuid())

    def list(self, path: str) -> tuple[str, ...] | None:
        """A folder's sorted names, those of folders ending in `/`, or None if none is there."""
        return self._observe(("list", path))  # type: ignore[return-value]

    def exists(self, path: str) -> bool:
        return bool(self._observe(("exists", path)))

    def is_set(self, variable: str) -> bool:
        """Whether the environment has a variable. Its value is not kept, as it may be a secret."""
        return bool(self._observe(("set", variable)))

    def real(self, path: str) -> str:
        """The absolute path, with symlinks resolved."""
        return str(self._observe(("real", path)))

    def forget(self) -> None:
        """Give up the record, because the result rests on something that it cannot hold."""
        self.seen = None

    def _observe(self, probe: Probe) -> Observed:
        try:
            observed = _observe(probe)
        except OSError:
            self.forget()
            raise
        self._keep(probe, observed)
        return observed

    def _keep(self, probe: Probe, observed: Observed) -> None:
        if self.seen is not None and self.seen.setdefault(probe, observed) != observed:
            self.forget()
