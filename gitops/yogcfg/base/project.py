"""Bind what an agent says to the project files that it came from, and check them again later.

A binding is a path inside the project and a digest of the content. Line endings do not count, so
that a binding holds in another clone on another system.
"""

import enum
import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from yogcfg.errors import InvalidInputError

MAX_SOURCES = 64
MAX_SOURCE_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True, order=True)
class Binding:
    path: str
    sha256: str


class Freshness(enum.StrEnum):
    FRESH = "fresh"
    CHANGED = "source-changed"
    MISSING = "source-missing"
    UNVERIFIED = "unverified"  # the binding's project is not at hand


class Project:
    """The folder that sources are relative to. It reads each file once, so make one a request."""

    def __init__(self, root: Path, id: str) -> None:
        self.root = root.resolve()
        self.id = id
        self._digests: dict[str, str | None] = {}

    def relative(self, path: str) -> str:
        """A source's name in the project. The name is kept, and its symlinks are not."""
        if not path or "\0" in path:
            raise _unusable(repr(path), "names no file", self.root)
        given = self.root / path
        # Only the file system knows where `link/..` leads.
        if ".." in given.parts or not given.is_relative_to(self.root):
            given = Path(os.path.realpath(given.parent), given.name)
        if given.name == ".." or not given.is_relative_to(self.root):
            given = Path(os.path.realpath(given))
        if not given.is_relative_to(self.root):
            raise _unusable(path, "is outside the project", self.root)
        return given.relative_to(self.root).as_posix()

    def read(self, path: str) -> bytes:
        """The content of a regular file inside the project."""
        try:
            real = Path(os.path.realpath(self.root / path))
            if not real.is_relative_to(self.root):
                raise _unusable(path, "is outside the project", self.root)
            status = real.stat()
            if not stat.S_ISREG(status.st_mode):
                raise _unusable(path, "is not a regular file", self.root)
            if status.st_size > MAX_SOURCE_BYTES:
                cause = f"the source {path} is larger than {MAX_SOURCE_BYTES >> 20} MiB"
                raise InvalidInputError("too-large", cause)
            return real.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise _unusable(path, "does not exist", self.root, "source-missing") from None
        except (OSError, ValueError) as error:
            raise _unusable(path, f"cannot be read: {error}", self.root) from None

    def bind(self, paths: list[str]) -> dict[str, Binding]:
        """A binding for each of one record's sources, by the path as it was given."""
        names = {path: self.relative(path) for path in paths}
        distinct = dict.fromkeys(names.values())
        if len(distinct) > MAX_SOURCES:
            cause = f"{len(distinct)} sources are more than the limit of {MAX_SOURCES}"
            raise InvalidInputError("too-large", cause)
        digests, total = {}, 0
        for name in distinct:
            data = self.read(name)
            total += len(data)
            if total > MAX_SOURCE_BYTES:
                cause = f"the sources are together larger than {MAX_SOURCE_BYTES >> 20} MiB"
                raise InvalidInputError("too-large", cause)
            digests[name] = self._digests[name] = content_digest(data)
        return {path: Binding(name, digests[name]) for path, name in names.items()}

    def check(self, binding: Binding) -> Freshness:
        if binding.path not in self._digests:
            try:
                self._digests[binding.path] = content_digest(self.read(binding.path))
            except InvalidInputError as error:
                self._digests[binding.path] = "" if error.code == "too-large" else None
        now = self._digests[binding.path]
        if now is None:
            return Freshness.MISSING
        return Freshness.FRESH if now == binding.sha256 else Freshness.CHANGED


def freshness(binding: Binding, project_id: str | None, project: Project | None) -> Freshness:
    """How a binding made in `project_id` stands, seen from `project`."""
    if project is None or project.id != project_id:
        return Freshness.UNVERIFIED
    return project.check(binding)


def content_digest(data: bytes) -> str:
    """The SHA-256 that a binding holds."""
    # As in Git, a NUL marks a binary file, in which a carriage return is content.
    if b"\0" not in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(data).hexdigest()


def _unusable(path: str, why: str, root: Path, code: str = "invalid-source") -> InvalidInputError:
    hint = f"sources are relative to {root}; --project DIR names another folder"
    return InvalidInputError(code, f"the source {path} {why}", hint)
