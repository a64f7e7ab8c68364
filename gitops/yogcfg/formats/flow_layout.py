"""Splices for collections in brackets or braces, which is all of JSON.

Such a collection is its entries and the gaps around them. A gap holds white space, comments and
at most one comma. A comment runs from `#` to the end of its line, or is a `/* */` whose commas
and line breaks are hidden. New entries go in first; then each removal joins the gaps on its
two sides.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from yogcfg.formats.block_layout import after_continuation, notes_within
from yogcfg.formats.nodes import Member, Node
from yogcfg.formats.source import BREAK, Source, Splice

_COMMA_OR_COMMENT = re.compile(r",|#[^\r\n]*")
_INLINE_COMMENT = re.compile(r"[^#\r\n]*?/\*")


def change(
    source: Source,
    node: Node,
    removed: Collection[Member],
    model: Member | None,
    added: Sequence[str],
) -> list[Splice]:
    """Remove entries, and put the `added` ones after the model."""
    if model is None:
        return [_first_entries(source, node, added)] if added else []
    edges = [node.body + 1, *(at for e in node.entries for at in (e.start, e.end)), node.end - 1]
    gaps = [source.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    has_trailing_comma = bool(_commas(gaps[-1]))
    items: list[Member | str] = list(node.entries)
    if added:
        index, new_gaps = _make_room(source, node, model, gaps, len(added))
        items[index + 1 : index + 1] = added
        gaps[index + 1 : index + 2] = new_gaps

    splices, start, written = [], node.body + 1, ""
    gap, is_opening = gaps[0], True
    for number, (item, after) in enumerate(zip(items, gaps[1:], strict=True), 1):
        if isinstance(item, Member) and item in removed:
            notes = notes_within(source, item.start, item.end, item.key, item.node)
            gap = _join(gap, notes, after, is_opening, is_last=number == len(items))
            continue
        written += _with_comma(gap, not is_opening)
        gap, is_opening = after, False
        if isinstance(item, str):
            written += item
        else:
            splices.append(Splice(start, item.start, written))
            start, written = item.end, ""
    written += _with_comma(gap, has_trailing_comma and not is_opening)
    return [*splices, Splice(start, node.end - 1, written)]


def _first_entries(source: Source, node: Node, added: Sequence[str]) -> Splice:
    """Fill an empty collection: within its padding, or above a closing bracket on its own line."""
    start, end = node.body + 1, node.end - 1
    if not BREAK.search(gap := source.text[start:end]):
        padding = gap[: len(gap) - len(gap.lstrip())]
        return Splice(start, start, padding + ", ".join(added))
    at, newline, outer = source.line_start(end), source.newline(start), source.indent(end)
    indent = outer + ("\t" if "\t" in outer else "  ")
    return Splice(at, at, f",{newline}".join(indent + text for text in added) + newline)


def _make_room(
    source: Source, node: Node, model: Member, gaps: list[str], count: int
) -> tuple[int, list[str]]:
    """The entry that new ones follow, and the gaps that replace the one after it."""
    index = node.entries.index(model)
    if not source.opens_line(model.start):
        separators = [gap for gap in gaps[1:-1] if gap.strip(" \t") == ","] or [", "]
        return index, [separators[-1]] * count + [gaps[index + 1]]

    # The rest of the model's line stays with it. Any entries there are about to go.
    while index + 1 < len(node.entries) and not BREAK.search(gaps[index + 1]):
        index += 1
    gap, end = gaps[index + 1], node.entries[index].end
    indent, newline = source.indent(model.start), source.newline(model.start)
    separator = f",{newline}{indent}"
    if not BREAK.search(gap):
        return index, [separator] * count + [gap]
    split = after_continuation(source, source.next_line(end), len(indent.expandtabs())) - end
    first = _with_comma(gap[:split], True) + indent
    return index, [first, *[separator] * (count - 1), newline + gap[split:]]


def _join(before: str, notes: str, after: str, is_opening: bool, *, is_last: bool) -> str:
    """The gap that is left when the entry between two gaps goes. Commas are settled later."""
    line_start = max(before.rfind("\n"), before.rfind("\r")) + 1
    line_end = BREAK.search(after)
    if line_start and line_end:
        return before[:line_start] + notes + after[line_end.end() :]
    if not notes and any(map(_INLINE_COMMENT.match, (before[line_start:], after))):
        return before + after.lstrip(", \t")  # it may be about a neighbour
    if notes:
        newline = "\r\n" if notes.endswith("\r\n") else notes[-1]
        if line_start:
            return before[:line_start] + notes + before[line_start:] + after.lstrip(", \t")
        if line_end:
            return after[: line_end.end()] + notes + after[line_end.end() :]
        indent = notes[: len(notes) - len(notes.lstrip(" \t"))]
        return newline + notes + (indent or " ")
    if line_end:
        return before if is_opening and not is_last and _is_bare(after) else after
    if not is_last:
        return before
    return after if _is_bare(before) else before + after.lstrip(", \t")


def _is_bare(gap: str) -> bool:
    """Whether the gap holds neither a comment nor a blank line."""
    return not gap.strip(", \t\r\n") and len(BREAK.findall(gap)) <= 1


def _commas(gap: str) -> list[int]:
    return [found.start() for found in _COMMA_OR_COMMENT.finditer(gap) if found[0] == ","]


def _with_comma(gap: str, wanted: bool) -> str:
    """The gap with exactly one comma, or with none."""
    commas = _commas(gap)
    if wanted and not commas:
        return "," + gap
    cuts = [-1, *commas[wanted:], len(gap)]
    gap = "".join(gap[start + 1 : end] for start, end in pairwise(cuts))
    # A comment must be set off from what comes before it.
    return " " + gap if gap.startswith("#") and commas[wanted:] else gap
