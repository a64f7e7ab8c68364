"""Which block each line of a text file lies in, told from its layout and with no parser.

A line lies under the nearest earlier one that is indented less, under its `[section]` and under its
headings. A decorator or a comment also belongs to what follows it. Where a first line does not tell
a block from the others, nothing says which line does, so all of its text counts. Stored bindings
hold digests of what this module finds, so a change to its rules needs a new format version.
"""

import bisect
import hashlib
import re
from collections.abc import Sequence

_NONE = -1
_MAX_DECORATING = 1_000  # lines between a decorator and its definition
_COMMENT = re.compile(rb"#(?!\[)|//|/\*|\*/|<!--|\(\* |['%] |---? \w|;")
_LONG_COMMENT = re.compile(rb"/\*[*!]*(?:[\w ]|$)|<!--")
_ONLY_CLOSES = re.compile(rb"(?:[\])}]+|end|fi|done|</[\w:.-]+>)[,;]?")
_SECTION = re.compile(rb"\[(?!\w+\()\[?[\w\"'*./][^=,\[\]]*\]\]?(?=\s*(?:[#;].*)?$)")
_HEADING = re.compile(rb"(#{1,6}|={1,6}) ")
_BOLD = re.compile(rb"\*\*[^*]+\*\*:?\s*")  # a whole line, in the place of a heading
_UNDERLINE = re.compile(rb"([-=~^\"'`#*+_.:])\1+\s*")
_NEXT_DOCUMENT = re.compile(rb"---(?:\s|$)")
_DEFINITION = re.compile(
    rb"(?:\w+ ){0,4}(?:class|def|fn|fun|func|function|interface) [^\s({:]+(?::+[^\s({:]+)*"
)
_DECORATOR = re.compile(
    rb"\s*(?:@[\w.]+(?:(?:\(| +[#/\"]).*)?|#\[.*|\[\w+\(.*)\s*|\s+\[[A-Z]\w*\]\s*"
)
# The first line of a list's entry, or of a call.
_ENTRY = re.compile(rb"(?:[-*+]|\d+\.)(?: |$)|\[\[|.*(?:\S\(|\[ ?\{|\}, ?\{)$")
_FLAG = re.compile(rb"\s*(?:- )?[\"']?--?[a-z][\w-]*[\"']?,?\s*")  # names the item after it
_TAG = re.compile(rb"<[\w:.-]+")
_KEY = re.compile(rb".*?(?==|(?<!:):(?!:)|(?<=\w)\()|.*(?= )")
_NUMBER = re.compile(rb"\b\d+")
_LABEL = re.compile(rb"\w+:")
# A long string or a here-document, and what ends it. A docstring's start looks like its end.
_OPENS_TEXT = re.compile(
    rb"(?:[=(,] ?|return |^@\w+ |^(?=.{3,5}\\$))[a-z]{0,2}(\"\"\"|\'\'\')"
    rb"| <<[-~]?['\"]?([A-Z]{2,})\b"
)


class Blocks:
    """Lines are counted from 0."""

    def __init__(self, lines: Sequence[bytes], *, markdown: bool) -> None:
        self._lines, self._markdown = lines, markdown
        self._parents: list[int] = []
        self._content: list[int] = []  # all but blank lines, comments and closing brackets
        self._comments: set[int] = set()
        self._ends: dict[int, int] = {_NONE: len(lines)}  # the line after each block's content
        self._documents = [0]  # where each starts, in a YAML stream
        self._paths: dict[int, bytes] = {_NONE: b""}
        self._digests: dict[tuple[int, int], bytes] = {}
        self._alike: dict[tuple[int, tuple[bytes, bytes]], list[int]] = {}  # by parent and kind
        self._underlines: dict[tuple[bytes, bool], int] = {}
        above: list[tuple[float, int]] = []  # the open blocks: each one's depth and first line
        is_fenced, stripped = False, {line.strip() for line in lines}
        text_end, text_depth = b"", 0.0  # of the string that is open, whose lines may be flush left
        comment_end = b""
        for number, line in enumerate(lines):
            text = line.strip()
            is_fenced ^= markdown and text.startswith((b"```", b"~~~"))
            is_comment = bool(comment_end or (not markdown and _COMMENT.match(text)))
            if is_comment and not (comment_end or text_end) and _LONG_COMMENT.match(text):
                comment_end = b"*/" if text.startswith(b"/") else b"-->"
            comment_end = b"" if comment_end in text else comment_end
            depth = self._depth(number, text, headings=not (is_fenced or is_comment or text_end))
            if text_end:
                depth = text_depth + 0.75 + max(depth, 0)
                text_end = b"" if text_end in text else text_end
            elif not (markdown or is_comment):
                opened = _OPENS_TEXT.search(text)
                if opened and (text.count(opened[1]) == 1 if opened[1] else opened[2] in stripped):
                    text_end, text_depth = opened[1] or opened[2], depth
                elif _LABEL.fullmatch(text):  # `public:` and `out:` stay within their braces
                    braces = (d + 0.5 for d, n in above if lines[n].rstrip().endswith(b"{"))
                    depth = max([depth, *braces])
                elif self._content and _NEXT_DOCUMENT.match(line):
                    self._documents.append(number)
            if not text or is_comment:
                inner = bisect.bisect_left(above, (depth, _NONE))
                self._parents.append(above[inner - 1][1] if inner else _NONE)
                if text:
                    self._comments.add(number)
                continue
            closes = bool(_ONLY_CLOSES.fullmatch(text))
            # These go on with the header above them, as `) -> None:` and `} else {` do.
            if not closes and (text == b"{" or text[0] in b")]}"):
                depth += 0.25
            while above and above[-1][0] >= depth + (0.25 if text == b")" else 0):
                self._ends[above.pop()[1]] = self._content[-1] + 1
            self._parents.append(above[-1][1] if above else _NONE)
            if not closes:
                self._content.append(number)
                above.append((depth, number))
        self._ends.update((number, self._content[-1] + 1) for _, number in above)
        self._documents.append(len(lines))
        self._unsorted: dict[int, list[int]] = {}  # each block's lines, until `_alike` needs them
        for number, parent in enumerate(self._parents):
            self._unsorted.setdefault(parent, []).append(number)

    def place(self, start: int, stop: int) -> str:
        """A digest of the blocks around some lines, and of whether they are a whole one."""
        first = next((n for n in range(start, stop) if self._lines[n].strip()), start)
        parent = self._parents[first]
        low, high = (bisect.bisect_left(self._content, n) for n in (start, stop))
        before = self._content[low - 1] if low else _NONE
        following = self._parents[self._content[high]] if high < len(self._content) else _NONE
        goes_on = following >= start
        is_decorated = before != _NONE and self._lines[before].lstrip().startswith((b"@", b"#["))
        is_whole_list = (
            high - low > 1
            and before == parent != _NONE
            and following < parent
            and all(self._parents[n] == parent for n in self._content[low:high])
        )
        place = self._path(parent) + bytes([goes_on, is_decorated, is_whole_list])
        place += self._belonging(first)
        if len(self._documents) > 2:
            at = bisect.bisect_right(self._documents, first)
            place += self._digest(*self._documents[at - 1 : at + 1])
        return hashlib.sha256(place).hexdigest()[:16]

    def _path(self, header: int) -> bytes:
        """A digest of a block's name and of the names of those around it."""
        unknown = []
        while header not in self._paths:
            unknown.append(header)
            header = self._parents[header]
        path = self._paths[header]
        for header in reversed(unknown):
            name = self._name(header) + self._belonging(header)
            path = self._paths[header] = hashlib.sha256(path + name).digest() if name else path
        return path

    def _belonging(self, line: int) -> bytes:
        """What tells a line from others like it in its block."""
        owner, own = self._owner(line), self._context(line)
        if owner == _NONE:
            return own
        if line in self._comments:
            return self._path(owner) + own
        return self._name(owner) + self._context(owner) + own

    def _owner(self, line: int) -> int:
        """What a comment or a decorator stands above. Any other line has none."""
        is_comment = line in self._comments
        if is_comment or _DECORATOR.fullmatch(self._lines[line]):
            at = bisect.bisect_right(self._content, line)
            for later in self._content[at : at + (1 if is_comment else _MAX_DECORATING)]:
                is_beside = self._parents[later] == self._parents[line]
                goes_on = self._lines[later].lstrip().startswith((b"@", b")", b"#[", b"["))
                if is_comment or (is_beside and not goes_on):
                    return later
        return _NONE

    def _context(self, line: int) -> bytes:
        """A digest of an entry and its comments, or of all between a line's nearest look-alikes."""
        parent = self._parents[line]
        if line and line in self._ends and _FLAG.fullmatch(self._lines[line - 1]):
            return self._digest(line - 1, self._ends[line])
        if self._is_entry(line):
            at = bisect.bisect_left(self._content, line)
            return self._digest(self._content[at - 1] + 1 if at else 0, self._ends[line])
        if not (kind := self._kind(line))[0]:
            return b""
        for sibling in self._unsorted.pop(parent, ()):
            self._alike.setdefault((parent, self._kind(sibling)), []).append(sibling)
        if len(alike := self._alike[parent, kind]) == 1:
            return b""
        at = bisect.bisect_left(alike, line)
        start = self._ends.get(alike[at - 1], alike[at - 1] + 1) if at else parent + 1
        return self._digest(start, alike[at + 1] if at + 1 < len(alike) else self._ends[parent])

    def _is_entry(self, line: int) -> bool:
        text, parent = self._lines[line].strip(), self._parents[line]
        if line not in self._ends or _DEFINITION.match(text):
            return False
        is_listed = parent != _NONE and self._lines[parent].rstrip().endswith((b"[", b"{", b","))
        return bool(_ENTRY.match(text)) or (is_listed and text[0] in b"[{(")

    def _kind(self, line: int) -> tuple[bytes, bytes]:
        """What look-alikes share: a tag, a block's name, or a setting less its value."""
        kind, owner = self._name(line), self._owner(line)
        if tag := _TAG.match(kind):
            kind = tag[0]
        elif self._ends.get(line, 0) <= line + 1 and not _DEFINITION.match(kind):
            key = _KEY.match(_NUMBER.sub(b"0", kind))
            kind = key[0] if key and not (self._markdown and kind.startswith(b"#")) else b""
        return kind, b"" if owner == _NONE else self._name(owner)

    def _name(self, header: int) -> bytes:
        """A definition keeps its name when its parameters change."""
        text = b" ".join(self._lines[header].split())
        if found := _DEFINITION.match(text):
            return found[0]
        is_nameless = text.startswith(b")") or (text == b"{" and self._parents[header] != _NONE)
        return b"" if is_nameless else text

    def _digest(self, start: int, stop: int) -> bytes:
        """Of some lines, less what changes when a neighbour is added."""
        if (start, stop) not in self._digests:
            texts = (line.strip().rstrip(b",") for line in self._lines[start:stop])
            kept = (t for t in texts if t not in (b"", b"---") and not _ONLY_CLOSES.fullmatch(t))
            self._digests[start, stop] = hashlib.sha256(b"\n".join(kept)).digest()
        return self._digests[start, stop]

    def _depth(self, number: int, text: bytes, *, headings: bool) -> float:
        line = self._lines[number]
        if headings and text:
            if heading := _HEADING.match(line):
                return len(heading[1]) - 7
            if self._markdown and _BOLD.fullmatch(line):
                return -0.5
            if level := self._underlined(number, text):
                return level - 7
        if not self._markdown and _SECTION.match(line):
            return -1
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs())
        # YAML lets a list start in its key's own column.
        return indent + 0.5 if text.startswith(b"- ") or text == b"-" else indent

    def _underlined(self, number: int, text: bytes) -> float:
        """A heading's level, or 0. In reStructuredText each new style of line is the next level."""
        below = self._lines[number + 1] if number + 1 < len(self._lines) else b""
        if not (rule := _UNDERLINE.fullmatch(below)) or _UNDERLINE.fullmatch(text):
            return 0
        above = self._lines[number - 1].strip() if number else b""
        if self._lines[number][:1].isspace() and above != below.strip():
            return 0
        if self._markdown:
            return {b"=": 1, b"-": 2}.get(rule[1], 0)
        if len(below.strip()) < min(len(text), 4) or above not in (b"", below.strip()):
            return 0
        return 1 + self._underlines.setdefault((rule[1], bool(above)), len(self._underlines)) / 8
