"""ruamel.yaml's pure parser, limited to YAML 1.2 and made to tell where its tokens lie.

As shipped, its scanner rejects valid tabs, misreads `[a:]` and `[?a]`, breaks lines at U+2028,
and changes its grammar after a `%YAML` directive. The overrides here fix that, and replace the
loops that are slow on a large file. They lean on its internals, so its minor version is pinned.
"""

import re
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from ruamel.yaml import tokens
from ruamel.yaml.parser import Parser
from ruamel.yaml.scanner import Scanner

from yogcfg.formats.limits import MAX_DEPTH
from yogcfg.formats.source import BREAK, Source

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_OLD_BREAKS = re.compile("[\x85\u2028\u2029]")
# The first group takes tabs that are indentation or escaped, and the second those that separate.
_TABS = re.compile(r"((?<![^\r\n])[ \t]++|\\\t)|(\t)")
_SPACE = re.compile(r"(?:[ \t\r\n]++|#[^\r\n]*+)*+")
_FOLD = re.compile(r"(?:[ \t]*+(?:\r\n?|\n))++(?P<indent> *+)[ \t]*+")
_MARKER = re.compile(r"(?<![^\r\n])(?:---|\.\.\.)(?![^ \t\r\n])")
_BLANKS = "\0 \t\r\n"
_LONGEST_KEY = 1024
_MOST_TOKENS_AN_EVENT = 1000  # Directives and `...` make no node, so no other limit counts them.


def _plain_line(stops: str) -> re.Pattern[str]:
    word = rf"(?!#)(?:[^:{stops}]++|:(?=[^{stops}]))++"
    return re.compile(rf"{word}(?:[ \t]++{word})*+")


@lru_cache
def _blank_lines(indent: int | None) -> re.Pattern[str]:
    """Lines of at most `indent` spaces, and then as many on the line after them."""
    spaces = " *+" if indent is None else f" {{0,{indent}}}+"
    return re.compile(rf"((?:{spaces}(?:\r\n?|\n))*+)({spaces})")


_PLAIN_IN_BLOCK = _plain_line(r" \t\r\n")
_PLAIN_IN_FLOW = _plain_line(r" \t\r\n,\[\]{}")


class _Mark(NamedTuple):
    at: int
    line: int
    column: int


class _Reader:
    """What the scanner reads through. It decides by `peek`, but takes its text from `prefix`.

    So `peek` can show it a separating tab as a space, and a line break of YAML 1.1 as an
    ordinary character, without changing any value.
    """

    encoding = None

    def __init__(self, text: str) -> None:
        if text.endswith(" ") and text.rstrip(" ").endswith(("\n", "\r")):
            text += "\n"  # In a block scalar, a last line of spaces counts as a whole line.
        self.text = text
        shown = _OLD_BREAKS.sub("\ufffd", text)
        if "\t" in text:
            shown = _TABS.sub(lambda found: found[1] or " ", shown)
        self.shown = shown + "\0" * 4
        self.index = self.line = self.column = 0

    def peek(self, offset: int = 0) -> str:
        return self.shown[self.index + offset]

    def prefix(self, length: int = 1) -> str:
        return self.text[self.index : self.index + length]

    def forward(self, length: int = 1) -> None:
        passed = self.prefix(length)
        self.index += length
        self.column += length
        if "\n" in passed or "\r" in passed:
            self.line += 1  # The scanner only asks whether the line is still the same.
            self.column = length - 1 - max(passed.rfind("\n"), passed.rfind("\r"))

    def get_mark(self) -> _Mark:
        return _Mark(self.index, self.line, self.column)


class _Scanner(Scanner):
    reader: Any = None
    scanner_processing_version = (1, 2)

    def __init__(self, source: Source, loader: Any) -> None:
        self.source = source
        self.reader = _Reader(source.text)
        self.taken: list[Any] = []
        self.last_taken: Any = None
        self.settled = False
        super().__init__(loader)

    def peek_token(self) -> Any:
        if not self.settled:
            while self.need_more_tokens():
                self.fetch_more_tokens()
            self.settled = True
        return self.tokens[0] if self.tokens else None

    def check_token(self, *choices: Any) -> bool:
        return isinstance(self.peek_token(), choices or tokens.Token)

    def get_token(self) -> Any:
        self.last_taken = self.peek_token()
        self.taken.append(self.tokens.pop(0))
        self.tokens_taken += 1
        self.settled = False
        if len(self.taken) > _MOST_TOKENS_AN_EVENT:
            raise self.source.invalid(self.reader.index, "YAML", "too many directives or markers")
        return self.last_taken

    def next_possible_simple_key(self) -> Any:
        # Candidates are kept oldest first, so here and below the first one decides.
        for key in self.possible_simple_keys.values():
            return key.token_number
        return None

    def stale_possible_simple_keys(self) -> None:
        reader, candidates = self.reader, self.possible_simple_keys
        while candidates:
            level, key = next(iter(candidates.items()))
            may_wrap = level and self.flow_context[level - 1] == "{"
            if (may_wrap or key.line == reader.line) and reader.index - key.index <= _LONGEST_KEY:
                return
            if key.required:
                raise self.source.invalid(key.index, "YAML", "expected a key with ':' after it")
            del candidates[level]

    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:
        if len(self.flow_context) >= MAX_DEPTH:
            raise self.source.too_deep(self.reader.index)
        super().fetch_flow_collection_start(TokenClass, to_push)

    def check_key(self) -> bool:
        return self.reader.peek(1) in _BLANKS

    def check_value(self) -> bool:
        following = self.reader.peek(1)
        if following in _BLANKS or not self.flow_context:
            return following in _BLANKS
        before = self.tokens[-1] if self.tokens else self.last_taken
        quoted = isinstance(before, tokens.ScalarToken) and not before.plain
        return quoted or following in ",[]{}" or before.id in "]}"

    def check_plain(self) -> bool:
        # A `-`, `?` or `:` that gets this far is no indicator.
        return self.reader.peek() not in ",[]{}#&*!|>'\"%@`"

    def scan_to_next_token(self) -> None:
        reader = self.reader
        if reader.peek() not in " \t\r\n#":
            return
        found = _SPACE.match(reader.text, reader.index)
        space, line = found[0] if found else "", reader.line
        reader.forward(len(space))
        if self.flow_context:
            return
        if reader.line != line:
            self.allow_simple_key = True
        before = space[max(len(space) - reader.column, 0) :]
        if "\t" in before and reader.peek() != "\0":
            # A tab may come before a value, but it cannot indent one, nor any key or dash.
            self.allow_simple_key = False
            if len(before) == reader.column and before.index("\t") <= self.indent:
                raise self.source.invalid(reader.index, "YAML", "a tab is used for indentation")

    def scan_block_scalar_indentation(self) -> Any:
        start = self.reader.index
        breaks, end = self.scan_block_scalar_breaks(None)
        passed = self.reader.text[start : self.reader.index]
        return breaks, max(map(len, BREAK.split(passed))), end

    def scan_block_scalar_breaks(self, indent: int | None) -> Any:
        reader = self.reader
        found = _blank_lines(indent).match(reader.text, reader.index)
        lines, spaces = found.groups() if found else ("", "")
        reader.forward(len(lines))
        end = reader.get_mark()
        reader.forward(len(spaces))
        return ["\n"] * len(BREAK.findall(lines)), end

    def scan_plain(self) -> Any:
        reader = self.reader
        text, start, end = reader.text, reader.get_mark(), reader.index
        pattern = _PLAIN_IN_FLOW if self.flow_context else _PLAIN_IN_BLOCK
        parts = []
        line = pattern.match(text, end)
        while line:
            parts.append(line[0])
            end = line.end()
            fold = _FOLD.match(text, end)
            if not fold or (not self.flow_context and len(fold["indent"]) <= self.indent):
                break
            line = None if _MARKER.match(text, fold.end()) else pattern.match(text, fold.end())
            if line:
                parts.append("\n" * (len(BREAK.findall(fold[0])) - 1) or " ")
        if not parts:
            raise self.source.invalid(end, "YAML", f"unexpected {reader.peek()!r}")
        reader.forward(end - start.at)
        return tokens.ScalarToken("".join(parts), True, start, reader.get_mark())


class EventParser(Parser):
    """The events of one text. `scanner.taken` collects the tokens that they were made from."""

    scanner: Any = None
    resolver: Any = SimpleNamespace(processing_version=(1, 2))

    def __init__(self, source: Source) -> None:
        if found := _UNPRINTABLE.search(source.text):
            problem = f"the character U+{ord(found[0]):04X} is not allowed"
            raise source.invalid(found.start(), "YAML", problem)
        loader = SimpleNamespace(comment_handling=None, doc_infos=[SimpleNamespace()])
        self.scanner = _Scanner(source, loader)
        super().__init__(loader)

    def parse_implicit_document_start(self) -> Any:
        while self.scanner.check_token(tokens.DocumentEndToken):
            self.scanner.get_token()
        return super().parse_implicit_document_start()
