"""Bind what an agent says to the project files that it came from, and check them again later."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from yogcfg.base.bindings import Binding, Freshness, Lines, Source, content_digest, split_source
from yogcfg.errors import InvalidInputError

UNIDENTIFIED = "(unidentified)"  # the id of a project that could be any
MAX_SOURCES = 64
MAX_SOURCE_BYTES = 16 * 1024 * 1024


class Checkout(Protocol):
    """What Git knows of a project."""

    def branch(self) -> str | None: ...

    def present_name(self, path: str, read: Callable[[str], bytes | None]) -> str:
        """The name of the file that one has become. `read` gives the files as they are."""


class Project:
    """The folder that sources are relative to. It remembers what it read, so make one a request."""

    def __init__(self, root: Path, id: str, checkout: Checkout | None = None) -> None:
        self.root = root.resolve()
        self.id = id
        self._checkout = checkout
        self._digests: dict[str, str] = {}
        self._lines: dict[str, Lines] = {}
        self._names: dict[str, str] = {}
        self._checked: dict[Binding, Source] = {}

    def branch(self) -> str | None:
        return self._checkout.branch() if self._checkout else None

    def split(self, source: str) -> tuple[str, tuple[int, int] | None]:
        """A source's path and lines. A file whose own name ends like `:12` is meant whole."""
        path, lines = split_source(source)
        if lines and os.path.lexists(self.root / source):
            path, lines = source, None
        return self.relative(path), lines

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

    def bind(self, sources: list[str]) -> dict[str, Binding]:
        """A binding for each of one record's sources, as it was written."""
        places = {source: self.split(source) for source in sources}
        distinct = dict.fromkeys(path for path, _ in places.values())
        if len(distinct) > MAX_SOURCES:
            cause = f"{len(distinct)} sources are more than the limit of {MAX_SOURCES}"
            raise InvalidInputError("too-large", cause)
        contents, total = {}, 0
        for path in distinct:
            data = contents[path] = self.read(path)
            total += len(data)
            if total > MAX_SOURCE_BYTES:
                cause = f"the sources are together larger than {MAX_SOURCE_BYTES >> 20} MiB"
                raise InvalidInputError("too-large", cause)
            digest = content_digest(data)
            if self._digests.get(path) != digest:
                self._digests[path] = digest
                self._lines.pop(path, None)
                self._checked.clear()
        return {
            source: self._bind_lines(source, path, contents[path], *lines)
            if lines
            else Binding(path, self._digests[path])
            for source, (path, lines) in places.items()
        }

    def check(self, binding: Binding) -> Source:
        if binding not in self._checked:
            now = self._look_for(binding, binding.path)
            if now.state.is_stale and (moved := self.present_name(binding.path)) != binding.path:
                now = self._look_for(binding, moved)
            self._checked[binding] = now
        return self._checked[binding]

    def present_name(self, path: str) -> str:
        """A file's name after it was renamed, or moved and left a stub."""
        if self._checkout and path not in self._names:
            self._names[path] = self._checkout.present_name(path, self._read_if_there)
        return self._names.get(path, path)

    def content(self, binding: Binding) -> bytes | None:
        """The file or the lines that were bound, if they are still as they were."""
        now = self.check(binding)
        if now.state is not Freshness.FRESH:
            return None
        if now.start and now.end:
            return self._lines_of(now.path).between(now.start, now.end)
        data = self.read(now.path)
        return data if content_digest(data) == binding.sha256 else None

    def _read_if_there(self, path: str) -> bytes | None:
        try:
            return self.read(path)
        except InvalidInputError:
            return None

    def _bind_lines(self, source: str, path: str, data: bytes, start: int, end: int) -> Binding:
        if b"\0" in data:
            raise InvalidInputError("invalid-source", f"{path} is binary, so it has no lines")
        lines = self._lines_of(path, data)
        if not 1 <= start <= end <= len(lines):
            cause = f"the source {source} names no lines of {path}, which has {len(lines):,}"
            hint = "write PATH:LINE or PATH:START-END; the first line is 1"
            raise InvalidInputError("invalid-source", cause, hint)
        return lines.bind(path, start, end)

    def _lines_of(self, path: str, data: bytes | None = None) -> Lines:
        if path not in self._lines:
            self._lines[path] = Lines(self.read(path) if data is None else data)
        return self._lines[path]

    def _look_for(self, binding: Binding, path: str) -> Source:
        state = Freshness.CHANGED
        try:
            if not binding.start:
                if path not in self._digests:
                    self._digests[path] = content_digest(self.read(path))
                if self._digests[path] == binding.sha256:
                    state = Freshness.FRESH
            elif start := self._lines_of(path).find(binding):
                return Source(path, start, start + binding.end - binding.start, Freshness.FRESH)
        except InvalidInputError as error:
            if error.code != "too-large":
                state = Freshness.MISSING
        return Source(path, binding.start or None, binding.end or None, state)


def check_source(binding: Binding, project_id: str | None, project: Project | None) -> Source:
    """How a binding made in `project_id` stands, seen from `project`."""
    if project is not None and project.id == project_id:
        return project.check(binding)
    # It may be this project, so what its files do not bear out is withheld.
    if project and project.id == UNIDENTIFIED and (now := project.check(binding)).state.is_stale:
        return now
    return Source(binding.path, binding.start or None, binding.end or None, Freshness.UNVERIFIED)


def _unusable(path: str, why: str, root: Path, code: str = "invalid-source") -> InvalidInputError:
    hint = f"sources are relative to {root}; in a flag, ./ starts from the current folder"
    return InvalidInputError(code, f"the source {path} {why}", hint)
