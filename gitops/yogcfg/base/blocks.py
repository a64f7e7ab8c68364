"""Which block each line of a text file lies in, told from its layout and with no parser.

A line lies under the nearest earlier one that is indented less, under its `[section]` and, in
Markdown, under its headings. A decorator also belongs to the definition below it. Stored bindings
hold digests of what this module finds, so a change to its rules needs a new format version.
"""

import bisect
import hashlib
import re
from collections.abc import Sequence

_NONE = -1
_MAX_DECORATING = 1_000  # lines between a decorator and its definition
_COMMENT = (b"#", b"//", b"/*", b"* ", b"*/")
_ONLY_CLOSES = re.compile(rb"(?:[\])}]+|end|fi|done)[,;]?")
_SECTION = re.compile(rb"\[\[?[\w\"'*./][^=,\[\]]*\]\]?(?=\s*(?:[#;].*)?$)")
_HEADING = re.compile(rb"(#{1,6}) ")
_DEFINITION = re.compile(
    rb"(?:\w+ ){0,4}(?:class|def|fn|fun|func|function|interface) [^\s({:]+(?::+[^\s({:]+)*"
)
_DECORATOR = re.compile(rb"@[\w.]+(?:\(.*)?")
_LABEL = re.compile(rb"\w+:")
# A long string or a here-document, and what ends it. A docstring's start looks like its end.
_OPENS_TEXT = re.compile(
    rb"(?:[=(,] ?|return |^(?=.{3,5}\\$))[a-z]{0,2}(\"\"\"|\'\'\')"
    rb"| <<[-~]?['\"]?([A-Z]{2,})\b"
)


class Blocks:
    """Lines are counted from 0."""

    def __init__(self, lines: Sequence[bytes], *, markdown: bool) -> None:
        self._lines = lines
        self._parents: list[int] = []
        self._content: list[int] = []  # all but blank lines, comments and closing brackets
        self._paths: dict[int, bytes] = {_NONE: b""}
        above: list[tuple[float, int]] = []  # the open blocks: each one's depth and first line
        is_fenced, stripped = False, {line.strip() for line in lines}
        text_end, text_depth = b"", 0.0  # of the string that is open, whose lines may be flush left
        for number, line in enumerate(lines):
            text = line.strip()
            is_fenced ^= markdown and text.startswith(b"```")
            depth = _depth(line, text, markdown and not is_fenced, sections=not markdown)
            if text_end:
                depth = text_depth + 0.75 + max(depth, 0)
                text_end = b"" if text_end in text else text_end
            elif not (markdown or text.startswith(_COMMENT)):
                opened = _OPENS_TEXT.search(text)
                if opened and (text.count(opened[1]) == 1 if opened[1] else opened[2] in stripped):
                    text_end, text_depth = opened[1] or opened[2], depth
                elif _LABEL.fullmatch(text):  # `public:` and `out:` stay within their braces
                    braces = (d + 0.5 for d, n in above if lines[n].rstrip().endswith(b"{"))
                    depth = max([depth, *braces])
            if not text or (not markdown and text.startswith(_COMMENT)):
                inner = bisect.bisect_left(above, (depth, _NONE))
                self._parents.append(above[inner - 1][1] if inner else _NONE)
                continue
            closes = bool(_ONLY_CLOSES.fullmatch(text))
            # These go on with the header above them, as `) -> None:` and `} else {` do.
            if not closes and (text == b"{" or text[0] in b")]}"):
                depth += 0.25
            while above and above[-1][0] >= depth + (0.25 if text == b")" else 0):
                above.pop()
            self._parents.append(above[-1][1] if above else _NONE)
            if not closes:
                self._content.append(number)
                above.append((depth, number))

    def place(self, start: int, stop: int) -> str:
        """A digest of the blocks around some lines, and of whether they are a whole one."""
        first = next((n for n in range(start, stop) if self._lines[n].strip()), start)
        parent = self._parents[first]
        low, high = (bisect.bisect_left(self._content, n) for n in (start, stop))
        before = self._content[low - 1] if low else _NONE
        following = self._parents[self._content[high]] if high < len(self._content) else _NONE
        goes_on = following >= start
        is_decorated = before != _NONE and self._lines[before].lstrip().startswith(b"@")
        is_whole_list = (
            high - low > 1
            and before == parent != _NONE
            and following < parent
            and all(self._parents[n] == parent for n in self._content[low:high])
        )
        shape = bytes([goes_on, is_decorated, is_whole_list])
        digest = hashlib.sha256(self._path(parent) + shape + self._decorated(first))
        return digest.hexdigest()[:16]

    def _decorated(self, line: int) -> bytes:
        """The name of the definition that a decorator is for. Any other line has none."""
        if not _DECORATOR.fullmatch(self._lines[line].strip()):
            return b""
        at = bisect.bisect_right(self._content, line)
        for later in self._content[at : at + _MAX_DECORATING]:
            is_beside = self._parents[later] == self._parents[line]
            if is_beside and not self._lines[later].lstrip().startswith((b"@", b")")):
                return self._name(later)
        return b""

    def _path(self, header: int) -> bytes:
        """A digest of a block's name and of the names of those around it."""
        unknown = []
        while header not in self._paths:
            unknown.append(header)
            header = self._parents[header]
        path = self._paths[header]
        for header in reversed(unknown):
            name = self._name(header) + self._decorated(header)
            path = self._paths[header] = hashlib.sha256(path + name).digest() if name else path
        return path

    def _name(self, header: int) -> bytes:
        """A definition keeps its name when its parameters change."""
        text, parent = b" ".join(self._lines[header].split()), self._parents[header]
        if found := _DEFINITION.match(text):
            return found[0]
        if text == b"{":
            if parent == _NONE or not self._lines[parent].rstrip().endswith(b"["):
                return b""
        elif text.startswith(b")"):
            return b""
        elif not (text.endswith(b"(") or text.startswith(b"[[") or text == b"-"):
            return text
        # Calls and a list's entries open alike, and are told apart by their first line.
        return text + b"".join(line.strip() for line in self._lines[header + 1 : header + 2])


def _depth(line: bytes, text: bytes, headings: bool, *, sections: bool) -> float:
    if headings and (heading := _HEADING.match(line)):
        return len(heading[1]) - 7
    if sections and _SECTION.match(line):
        return -1
    indent = len(line[: len(line) - len(line.lstrip())].expandtabs())
    # YAML lets a list start in its key's own column.
    return indent + 0.5 if text.startswith(b"- ") or text == b"-" else indent
