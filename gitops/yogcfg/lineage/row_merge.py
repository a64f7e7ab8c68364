"""Three-way merge of a YAML file by the rows of its block mappings, and of its `tools:` lists.

Git finds edits of neighbouring lines too close, and may carry an edit into another row that looks
alike. Rows are matched by key instead. Each keeps its bytes, and what is not a row merges as text.
"""

import enum
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from yogcfg.formats import Document
from yogcfg.formats.nodes import Kind, Member, Node, Style
from yogcfg.formats.source import Source

TextMerge = Callable[[bytes, bytes, bytes], bytes | None]  # of the base, ours and theirs


class _Around(enum.Enum):
    COMMENTS = enum.auto()  # the lines above a row
    KEY = enum.auto()  # a row up to its first inner row, or all of it
    REST = enum.auto()


@dataclass(frozen=True)
class _Lines:
    """Whole lines, and the parts that they divide into."""

    data: bytes
    parts: dict[Hashable, "_Lines"] = field(default_factory=dict, compare=False)
    column: int | None = field(default=None, compare=False)  # of the rows among the parts


def merge_rows(versions: Sequence[Document], merge_text: TextMerge) -> bytes | None:
    """The merge of the base, ours and theirs, or None if they conflict. It may not parse."""
    # The last row may not stay last, so it needs its line break while the rows are merged.
    paddings = [_padding(version.source) for version in versions]
    base, ours, theirs = map(_whole, versions, paddings)
    data = _merge(base, ours, theirs, merge_text)
    padding = paddings[2] if paddings[0] == paddings[1] else paddings[1]
    return data and data.removesuffix(padding.encode())


def _padding(source: Source) -> str:
    return "" if source.text[-1:] in "\r\n" else source.newline(len(source.text))


def _whole(document: Document, padding: str) -> _Lines:
    source = Source(document.path, document.source.text + padding)
    lines = _divide(source, None, document.root, 0, 0, len(source.text))
    data = document.data + padding.encode()
    bom = _Lines(data.removesuffix(lines.data))
    return _Lines(data, lines.parts | {_Around.COMMENTS: bom}, lines.column)


def _rows(node: Node, name: Hashable) -> dict[Hashable, Member]:
    """A grant is a set, so its items are rows that are matched by the tool that they name."""
    if node.style is not Style.BLOCK:
        return {}
    if node.kind is Kind.MAPPING:
        return {row.name: row for row in node.entries}
    tools: dict[Hashable, Member] = {item.node.resolved.text: item for item in node.entries}
    return tools if name == "tools" and len(tools) == len(node.entries) else {}


def _divide(source: Source, name: Hashable, node: Node, above: int, start: int, end: int) -> _Lines:
    """The row from `start` to `end` whose value is `node`, with its comments from `above`."""

    def between(start: int, end: int) -> _Lines:
        return _Lines(source.text[start:end].encode())

    rows = _rows(node, name)
    if not all(source.opens_line(row.start) for row in rows.values()):
        rows = {}
    at = source.line_start(node.entries[0].start) if rows else end
    parts: dict[Hashable, _Lines] = {
        _Around.COMMENTS: between(above, start),
        _Around.KEY: between(start, at),
    }
    for key, row in rows.items():
        after = source.next_line(row.end)
        parts[key] = _divide(source, key, row.node, at, source.line_start(row.start), after)
        at = after
    parts[_Around.REST] = between(at, end)
    column = source.column(node.entries[0].start) if rows else None
    return _Lines(between(above, end).data, parts, column)


def _merge(
    base: _Lines | None, ours: _Lines | None, theirs: _Lines | None, merge_text: TextMerge
) -> bytes | None:
    if base in (ours, theirs) or ours == theirs:
        kept = theirs if ours == base else ours
        return kept.data if kept else b""
    if base is None or ours is None or theirs is None:
        return None
    # Under another indentation, a row could land in the wrong mapping.
    if base.parts and base.column == ours.column == theirs.column:
        parts = [
            _merge(base.parts.get(name), ours.parts.get(name), theirs.parts.get(name), merge_text)
            for name in _order(base, ours, theirs)
        ]
        if None not in parts:
            return b"".join(filter(None, parts))
    return merge_text(base.data, ours.data, theirs.data)


def _order(base: _Lines, ours: _Lines, theirs: _Lines) -> list[Hashable]:
    """Ours, unless only theirs was reordered. The other side's new rows keep their followers."""
    shared = base.parts.keys() & ours.parts.keys() & theirs.parts.keys()
    was, mine, other = ([n for n in side.parts if n in shared] for side in (base, ours, theirs))
    first, second = (theirs, ours) if was == mine != other else (ours, theirs)
    names, at = list(first.parts), 0
    for name in reversed(second.parts):
        if name in first.parts:
            at = names.index(name)
        else:
            names.insert(at, name)
    return names
