"""A file's text: its lines, the faults found in it, and splices into it.

Positions count code points after the BOM. A line ends at LF, CRLF or a lone CR.
"""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError
from yogcfg.formats.limits import MAX_DEPTH, MAX_DIGITS
from yogcfg.formats.values import KeyPath, dotted

BREAK = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
_INDENT = re.compile(r"[ \t]*")
_CONFLICT = re.compile(r"(?<![^\r\n])(?:<{7}|>{7})(?![^ \r\n])")
_HIDDEN = 0xD800


def hidden(character: str) -> str:
    """A stand-in for an ASCII character that is not to count as syntax: a lone surrogate."""
    return chr(_HIDDEN + ord(character))


def revealed(text: str) -> str:
    return text.translate({_HIDDEN + code: code for code in range(128)})


class Splice(NamedTuple):
    """`text` in the place of what lies between `start` and `end`."""

    start: int
    end: int
    text: str = ""


class Source(Struct, frozen=True, dict=True):
    """The decoded text of the file at `path`."""

    path: str
    text: str

    def line(self, at: int) -> int:
        return 1 + bisect.bisect_left(self._breaks, at)

    @functools.cached_property
    def _breaks(self) -> list[int]:
        return [found.start() for found in BREAK.finditer(self.text)]

    def line_start(self, at: int) -> int:
        start = self.text.rfind("\n", 0, at) + 1
        return max(start, self.text.rfind("\r", start, at) + 1)

    def line_end(self, at: int) -> int:
        """Where the line's break begins."""
        found = BREAK.search(self.text, at)
        return found.start() if found else len(self.text)

    def next_line(self, at: int) -> int:
        found = BREAK.search(self.text, at)
        return found.end() if found else len(self.text)

    def lines(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Each line with its position and its break."""
        for found in _LINE.finditer(self.text, start, end):
            if found[0]:
                yield found.start(), found[0]

    def column(self, at: int) -> int:
        return at - self.line_start(at)

    def indent(self, at: int) -> str:
        """The white space that opens the line."""
        found = _INDENT.match(self.text, self.line_start(at))
        return found[0] if found else ""

    def opens_line(self, at: int) -> bool:
        return len(self.indent(at)) == self.column(at)

    def newline(self, at: int) -> str:
        """The break that ends the line, else the one before it, else LF."""
        before = max(self.line_start(at) - 2, 0)
        found = BREAK.search(self.text, at) or BREAK.search(self.text, before)
        return found[0] if found else "\n"

    def spliced(self, splices: Iterable[tuple[int, int, str]]) -> str:
        """The text after `splices`. Insertions at one place keep their order."""
        parts, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            parts += [self.text[done:start], text]
            done = max(done, end)
        return "".join(parts) + self.text[done:]

    def fault(self, at: int, code: str, cause: str, hint: str) -> InvalidInputError:
        return InvalidInputError(code, cause, hint, path=self.path, line=self.line(at))

    def invalid(self, at: int, language: str, problem: str) -> InvalidInputError:
        """A syntax error. Conflict markers are named first, wherever the parser gave up."""
        hint = "fix the syntax at or just before that line"
        before = self.line_start(max(self.line_start(at) - 2, 0))
        if (odd := self.text.find("\xa0", before, self.line_end(at))) >= 0:
            hint = f"line {self.line(odd)} has a no-break space (U+00A0): type a plain one there"
        if marker := _CONFLICT.search(self.text):
            at = marker.start()
            problem = f"unresolved merge conflict at line {self.line(at)}"
            hint = "keep one side of the conflict, and remove the markers"
        cause = f"invalid {language}: {one_line(problem[:200])}"
        return self.fault(at, f"invalid-{language.lower()}", cause, hint)

    def duplicate(self, keys: KeyPath, first: int, second: int) -> InvalidInputError:
        lines = f"lines {self.line(first)} and {self.line(second)}"
        cause = f"duplicate key: {dotted(keys[-1:])} appears twice in {dotted(keys[:-1])} ({lines})"
        return self.fault(second, "duplicate-key", cause, "keep one of the two")

    def too_deep(self, at: int) -> InvalidInputError:
        cause = f"too deep: nested past the limit of {MAX_DEPTH} levels"
        return self.fault(at, "too-deep", cause, "flatten the structure")

    def huge_number(self, at: int) -> InvalidInputError:
        cause = f"number too large: past the limit of {MAX_DIGITS:,} digits, or a float's range"
        return self.fault(at, "number-too-large", cause, "put the number in quotes")
