"""What a record keeps of a source: its path and a digest, of the file or of some of its lines.

Line endings do not count, so that a binding holds in another clone on another system. Bound lines
are found again by their content, within the blocks that enclosed them. A binding of format version
2 knows no blocks, and holds anywhere in its file.
"""

import codecs
import enum
import hashlib
import re
import zlib
from dataclasses import dataclass

import msgspec

from yogcfg.base.blocks import Blocks
from yogcfg.errors import InvalidInputError

_RANGE = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", re.DOTALL)
_MAX_COMPARED = 1 << 26  # bytes, in the search for one binding's lines


class Binding(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """The fields with defaults are those of lines. `place` came with format version 3."""

    path: str
    sha256: str
    start: int = 0
    end: int = 0
    copy: int = 0  # which of the equal runs of lines in its place it was, from 1
    copies: int = 0
    first_crc32: int = 0  # of the first line, which says where to look
    place: str = ""  # a digest of the blocks around the lines

    @property
    def version(self) -> int:
        """The format version that a record needs to hold it."""
        return 3 if self.place else 2 if self.start else 1

    @property
    def is_sound(self) -> bool:
        numbers = self.start, self.end, self.copy, self.copies, self.first_crc32, self.place
        has_lines = 1 <= self.start <= self.end and 1 <= self.copy <= self.copies
        is_digest = re.fullmatch("[0-9a-f]{64}", self.sha256)
        is_place = re.fullmatch("([0-9a-f]{16})?", self.place)
        return bool(is_digest and is_place) and (has_lines or not any(numbers))


class Freshness(enum.StrEnum):
    """How a source stands against the project's files."""

    FRESH = "fresh"
    CHANGED = "source-changed"
    MISSING = "source-missing"
    UNVERIFIED = "unverified"  # the binding's project is not at hand

    @property
    def is_stale(self) -> bool:
        return self in (Freshness.CHANGED, Freshness.MISSING)


@dataclass(frozen=True)
class Source:
    """A cited file, or lines of one: where it is now, and how it stands.

    The lines are null for a whole file, and as they were if it is stale.
    """

    path: str
    start: int | None
    end: int | None
    state: Freshness

    @property
    def place(self) -> str:
        """As a source is written."""
        if self.start is None:
            return self.path
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")


def split_source(source: str) -> tuple[str, tuple[int, int] | None]:
    """The path and the lines of `PATH`, `PATH:LINE` or `PATH:START-END`."""
    found = _RANGE.fullmatch(source)
    if found is None:
        return source, None
    return found[1], (int(found[2]), int(found[3] or found[2]))


def content_digest(data: bytes) -> str:
    """The SHA-256 that the binding of a whole file holds."""
    # As in Git, a NUL marks a binary file, in which a carriage return is content.
    if b"\0" not in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(data).hexdigest()


class Lines:
    """A text file's lines, indexed so that a binding is looked for only where it could start."""

    def __init__(self, data: bytes) -> None:
        self._lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
        self._blocks: dict[bool, Blocks] = {}
        self._starts: dict[int, list[int]] = {}
        for number, line in enumerate(self._lines, 1):
            self._starts.setdefault(zlib.crc32(line), []).append(number)

    def __len__(self) -> int:
        return len(self._lines)

    def between(self, start: int, end: int) -> bytes:
        return b"\n".join(self._lines[start - 1 : end]) + b"\n"

    def bind(self, path: str, start: int, end: int) -> Binding:
        digest = hashlib.sha256(self.between(start, end)).hexdigest()
        first = zlib.crc32(self._lines[start - 1])
        copies = self._copies(digest, first, end - start)
        if copies is None:
            cause = f"{path} repeats line {start} too often for these lines to be found again"
            raise InvalidInputError("too-large", cause, "start at another line, or give fewer")
        place = self._place(path, start, end - start)
        copies = [copy for copy in copies if self._place(path, copy, end - start) == place]
        return Binding(path, digest, start, end, copies.index(start) + 1, len(copies), first, place)

    def find(self, binding: Binding) -> int | None:
        """The line at which the bound lines start now.

        If one of several copies is gone, it may have been the bound one, so none is taken for it.
        """
        further = binding.end - binding.start
        copies = self._copies(binding.sha256, binding.first_crc32, further) or []
        if binding.place:
            copies = [n for n in copies if self._place(binding.path, n, further) == binding.place]
        return copies[binding.copy - 1] if copies and len(copies) >= binding.copies else None

    def _place(self, path: str, start: int, further: int) -> str:
        markdown = path.lower().endswith((".md", ".markdown", ".mdx"))
        if markdown not in self._blocks:
            self._blocks[markdown] = Blocks(self._lines, markdown=markdown)
        return self._blocks[markdown].place(start - 1, start + further)

    def _copies(self, digest: str, first: int, further: int) -> list[int] | None:
        found, compared = [], 0
        for start in self._starts.get(first, ()):
            if start + further > len(self._lines):
                break
            text = self.between(start, start + further)
            if (compared := compared + max(len(text), 64)) > _MAX_COMPARED:
                return None
            if hashlib.sha256(text).hexdigest() == digest:
                found.append(start)
        return found
