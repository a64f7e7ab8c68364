"""Read TOML. tomlkit says what a file means, and a scan of the text that it accepted says where.

A table that is made of lines has the style BLOCK, and its lines may lie anywhere in the file.
"""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from yogcfg.formats.limits import MAX_DEPTH
from yogcfg.formats.nodes import Kind, Member, Node, Style
from yogcfg.formats.source import Source
from yogcfg.formats.values import lookup

Path = tuple[str | int, ...]

_STRING = r'"""(?:[^"\\]++|\\.|""?+(?!"))*+"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\]++|\\.)*+"|\'[^\']*+\''
_KEY = re.compile(rf"[ \t]*+({_STRING}|[^\s.=\]]++)[ \t]*+(\.?)", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}#]++(?: [0-9][^\s,\]}}#]*+)?", re.DOTALL)
_GAP = re.compile(r"(?:[\s,=]++|#[^\n]*+)*+")
_QUOTES = {'"': Style.DOUBLE, "'": Style.SINGLE}


@dataclass(frozen=True)
class Statement:
    """A header, or a key with its value. It takes up whole lines."""

    path: Path
    section: Path  # the table that the last header opened
    start: int
    end: int
    value: Node | None = None  # None for a header


class Scan:
    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._value = _parsed(source)
        self.root = Node(Kind.MAPPING, Style.BLOCK, 0, 0, len(source.text))
        self.nodes: dict[Path, Node] = {(): self.root}
        self.statements: list[Statement] = []
        section: Path = ()
        at = self._skip(0)
        while at < len(self._text):
            value = None
            if self._text[at] == "[":
                section, end = self._header(at)
                path = section
            else:
                path, value = self._pair(section, at, Style.BLOCK)
                end = value.end
            lines = source.line_start(at), source.next_line(end)
            self.statements.append(Statement(path, section, *lines, value))
            at = self._skip(lines[1])

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at

    def _keys(self, at: int) -> tuple[list[str], int]:
        names = []
        while found := _KEY.match(self._text, at):
            name, at = found[1], found.end()
            names.append(tomlkit.value(name).unwrap() if name[0] in _QUOTES else name)
            if not found[2]:
                break
        return names, at

    def _header(self, start: int) -> tuple[Path, int]:
        is_item = self._text.startswith("[[", start)
        names, end = self._keys(start + 1 + is_item)
        parent = self._tables((), names[:-1], start, Style.BLOCK)
        if not is_item:
            return self._tables(parent, names[-1:], start, Style.BLOCK), end
        path = (*parent, names[-1])
        items = self.nodes.get(path) or self._add(path, start, _lines(Kind.LIST, start))
        path = (*path, len(items.entries))
        self._add(path, start, _lines(Kind.MAPPING, start))
        return path, end

    def _tables(self, path: Path, names: list[str], start: int, style: Style) -> Path:
        """Go down through `names`, making tables. An array of tables stands for its last."""
        for name in names:
            path = (*path, name)
            if path not in self.nodes:
                self._add(path, start, _lines(Kind.MAPPING, start, style))
            node = self.nodes[path]
            if node.kind is Kind.LIST:
                path = (*path, len(node.entries) - 1)
        return path

    def _pair(self, table: Path, start: int, style: Style) -> tuple[Path, Node]:
        names, end = self._keys(start)
        if style is Style.PAIR and len(names) > 1:
            self.nodes[table].style = style  # its entries no longer lie one after another
        path = (*self._tables(table, names[:-1], start, style), names[-1])
        return path, self._inline(path, start, self._skip(end))

    def _inline(self, path: Path, start: int, at: int) -> Node:
        first = self._text[at]
        if first not in "[{":
            token = _SCALAR.match(self._text, at)
            end, value = token.end() if token else at, lookup(self._value, path)
            if isinstance(value, datetime.date | datetime.time):
                value = self._text[at:end]
            text = value if isinstance(value, str) else self._text[at:end]
            style = _QUOTES.get(first, Style.PLAIN)
            return self._add(path, start, Node(Kind.SCALAR, style, at, at, end, 0, text, value))
        kind = Kind.LIST if first == "[" else Kind.MAPPING
        node = self._add(path, start, Node(kind, Style.FLOW, at, at, at))
        at = self._skip(at + 1)
        while self._text[at] not in "]}":
            if kind is Kind.LIST:
                child = self._inline((*path, len(node.entries)), at, at)
            else:
                _, child = self._pair(path, at, Style.PAIR)
            at = self._skip(child.end)
        node.end = at + 1
        return node

    def _add(self, path: Path, start: int, node: Node) -> Node:
        if len(path) > MAX_DEPTH:
            raise self._source.too_deep(start)
        self.nodes[path[:-1]].entries.append(Member(start, path[-1], None, node))
        self.nodes[path] = node
        return node


def _lines(kind: Kind, start: int, style: Style = Style.BLOCK) -> Node:
    return Node(kind, style, start, start, start + 1)


def _parsed(source: Source) -> Any:
    try:
        return tomlkit.parse(source.text).unwrap()
    except RecursionError:
        raise source.too_deep(0) from None
    except (TOMLKitError, ValueError) as error:
        line = error.line if isinstance(error, ParseError) else 1
        starts = [at for at, _ in source.lines(0, len(source.text))]
        problem = re.sub(r" at line \d+ col \d+$", "", str(error))
        raise source.invalid(starts[min(line, len(starts)) - 1], "TOML", problem) from None
