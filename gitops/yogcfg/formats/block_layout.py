"""Splices for collections laid out by indentation, where an entry is a run of whole lines.

The text must end in a line break, so that the last line is like any other.
"""

from collections.abc import Collection, Sequence

from yogcfg.formats.nodes import Kind, Member, Node, walk
from yogcfg.formats.source import BREAK, Source, Splice


def notes_within(source: Source, start: int, end: int, *nodes: Node | None) -> str:
    """The whole-line comments and blank lines between two positions. They outlive `nodes`."""
    if not BREAK.search(source.text, start, end):
        return ""
    first, last = source.next_line(start), source.line_start(end)
    notes = {at: line for at, line in source.lines(first, last) if _is_note(line)}
    if notes:
        for _, node in (step for root in nodes if root for step in walk(root)):
            if node.kind is Kind.SCALAR:
                for at, _line in source.lines(node.body, node.end + 1):
                    notes.pop(at, None)
    return "".join(notes.values())


def after_continuation(source: Source, at: int, column: int) -> int:
    """From the line at `at`, the first that is not a comment indented deeper than `column`."""
    for start, line in source.lines(at, len(source.text)):
        comment = line.lstrip(" \t")
        if not comment.startswith("#") or len(line[: -len(comment)].expandtabs()) <= column:
            return start
    return len(source.text)


def dash_of(source: Source, item: Member) -> str:
    """The item's dash with the spacing after it."""
    dash = source.text[item.start : item.node.start]
    return dash if len(dash) > 1 and not dash[1:].strip(" \t") else "- "


def change(
    source: Source, node: Node, removed: Collection[Member], model: Member, lines: Sequence[str]
) -> list[Splice]:
    """Remove entries, and add `lines` after the model. At least one entry must result."""
    column = source.column(model.start)
    splices = [_cut(source, entry) for entry in node.entries if entry in removed]
    if lines:
        at = after_continuation(source, source.next_line(model.end), column)
        # A comment that continues a removed entry must not come to continue the new one.
        for cut in splices:
            if cut.start == at and not cut.text:
                at = after_continuation(source, cut.end, column)
        newline = source.newline(model.end)
        splices.append(Splice(at, at, "".join(" " * column + line + newline for line in lines)))
    first = node.entries[0]
    if first in removed and not source.opens_line(first.start):
        return _close_up(source, first, splices)
    return splices


def collapse(source: Source, node: Node, text: str) -> list[Splice]:
    """Put `text`, which may be empty, in the place of the whole collection."""
    cuts = [_cut(source, entry) for entry in node.entries]
    if node.lead and source.opens_line(node.body):
        return [Splice(node.lead, node.lead, text and f" {text}"), *cuts]
    kept = text + source.newline(node.body) + cuts[0].text
    return [Splice(node.body, cuts[0].end, kept), *cuts[1:]]


def _is_note(line: str) -> bool:
    return line.lstrip(" \t")[:1] in "#\r\n"


def _cut(source: Source, entry: Member) -> Splice:
    notes = notes_within(source, entry.start, entry.end, entry.key, entry.node)
    return Splice(source.line_start(entry.start), source.next_line(entry.end), notes)


def _close_up(source: Source, first: Member, splices: list[Splice]) -> list[Splice]:
    """Spare the dash that shares a line with the removed first entry, as in `- a: 1`.

    The next entry moves up beside it, unless a comment or a blank line is in the way.
    """
    pending = sorted(splices, key=lambda splice: splice[:2])
    start, end, text = pending.pop(0)
    while pending and pending[0].start == end:
        _, end, more = pending.pop(0)
        text += more
    following = text or source.text[end : source.next_line(end)]
    column = first.start - start
    if _is_note(following):
        opening = source.text[start : first.start].rstrip() + source.newline(start)
        return [Splice(start, end, opening + text), *pending]
    return [Splice(first.start, end if text else end + column, text[column:]), *pending]
