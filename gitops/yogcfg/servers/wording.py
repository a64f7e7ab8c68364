"""Changes to servers and tools as lines of text, for refusals, commits and every renderer.

A line that tells of an addition, a removal or a change starts with `+`, `-` or `~` after its
indentation. No text of a server's or a user's can start a line, or stay invisible in one.
"""

import difflib
import json
from collections.abc import Iterable, Iterator

from yogcfg.base.secrets import redacted
from yogcfg.servers.changes import ServerChange, ToolChange
from yogcfg.servers.fields import ChangeKind, FieldDifference
from yogcfg.servers.invisible import visible

_MARKS = {ChangeKind.ADDED: "+", ChangeKind.REMOVED: "-", ChangeKind.MODIFIED: "~"}
_SHORT_TEXTS = 60  # characters; two texts that are longer together are shown one above the other
_MATCHED_LINES = 500  # difflib takes quadratic time, so longer texts are shown whole


def server_lines(changes: Iterable[ServerChange], *, brief: bool = False) -> Iterator[str]:
    """Each changed field of an entry is always shown. `brief` only names the changed pins."""
    for change in changes:
        yield visible(f"server {change.server}: {change.change}" if change.server else "servers:")
        lines = [f"unreadable {why}" for why in change.unreadable]
        lines += map(field_line, change.fields)
        if said := change.instructions:
            mark = _MARKS[ChangeKind.between(said.old, said.new)]
            lines += [f"{mark} instructions"] if brief else _text_lines(said)
        if brief and change.tools:
            lines.append(f"tools: {' '.join(_MARKS[t.change] + t.tool for t in change.tools)}")
        else:
            lines += tool_lines(change.tools)
        yield from (f"  {visible(line)}" for line in lines)


def commit_reasons(changes: Iterable[ServerChange]) -> list[str]:
    """A credential that was let into the file once must not stop every later commit."""
    return [redacted(line.strip()) for line in server_lines(changes, brief=True)]


def tool_lines(changes: Iterable[ToolChange]) -> Iterator[str]:
    for change in changes:
        yield visible(f"{_MARKS[change.change]} tool {change.tool}")
        for field in change.fields:
            yield from (f"    {visible(line)}" for line in _text_lines(field))


def field_line(field: FieldDifference) -> str:
    if field.old is None or field.new is None:
        return f"{'-' if field.new is None else '+'} {field.field}: {field.old or field.new}"
    return f"~ {field.field}: {field.old} -> {field.new}"


def _text_lines(field: FieldDifference) -> list[str]:
    """Reworded text as a diff, and any other field on one line."""
    sides = [field.old or '""', field.new or '""']
    is_text = all(side.startswith('"') for side in sides)
    if not is_text or len("".join(sides)) <= _SHORT_TEXTS:
        return [field_line(field)]
    texts: list[str] = [*map(json.loads, sides)]
    old, new = (text.split("\n") if text else [] for text in texts)
    if max(len(old), len(new)) > _MATCHED_LINES:
        rows = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    else:
        rows = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]
    shown = ("    ..." if row.startswith("@") else f"    {row[0]} {row[1:]}" for row in rows)
    return [f"{_MARKS[ChangeKind.between(field.old, field.new)]} {field.field}:", *shown]
