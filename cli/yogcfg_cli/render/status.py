"""The status table. No name is ever cut: one that does not fit gets a line of its own."""

import textwrap
from collections.abc import Iterator, Sequence

from yogcfg.base.text import printable
from yogcfg.review.status import cells
from yogcfg.review.status.results import Concern, Overview, WorkspaceStatus, urgency
from yogcfg_cli.terminal import Line, Styled

_SHOWN = 25
_DEEPEST = 6
_HEADS = ("DRIFT", "PARENT", "HELD", "HANDOFF", "STALE", "CONTRADICTIONS", "TO REVIEW")
_COLOURS = {"clean": "green", "drift": "yellow"}


def status_lines(overview: Overview, width: int, everything: bool) -> Iterator[Line]:
    rows = list(overview.workspaces)
    labels = cells.repository_labels(rows)
    is_whole = everything or len(rows) <= cells.WHOLE
    shown = rows if is_whole else sorted(rows, key=urgency)[:_SHOWN]
    depths = cells.depths(shown) if is_whole else [0] * len(shown)
    names = [_indented(row, depth, labels) for row, depth in zip(shown, depths, strict=True)]
    table = [[Styled(head, "bold") for head in _HEADS], *map(_cells, shown)]
    if not any(row.held_agents for row in rows):  # only litany has such agents
        table = [[*row[:2], *row[3:]] for row in table]
    yield from _table(names, table, width)
    if not is_whole:
        urgent = sum(bool(row.concerns) for row in rows) - sum(bool(r.concerns) for r in shown)
        rest = f"{len(rows) - len(shown):,} more, of which {urgent or 'none'} need attention"
        yield Styled(f"... {rest}: --all lists them", "dim")

    count, parts = cells.totals(rows)
    having = ", ".join(text.replace(" ", "\xa0") for _, text in parts) or "nothing needs attention"
    yield ""
    yield from (line.replace("\xa0", " ") for line in textwrap.wrap(f"{count}: {having}", width))
    if overview.next_steps:
        yield from ("", Styled("Next:", "bold"))
    commands = [step.command for step in overview.next_steps]
    column = max(map(_width, commands), default=0)
    for command, step in zip(commands, overview.next_steps, strict=True):
        if column + _width(step.reason) + 6 <= width:
            gap = " " * (column - _width(command))
            yield [f"  {command}{gap}", Styled(f"  # {step.reason}", "dim")]
        else:
            yield from (Styled(f"  # {step.reason}", "dim"), f"  {command}")


def _table(names: Sequence[str], table: list[list[Styled]], width: int) -> Iterator[Line]:
    widths = [max(len(row[column].text) for row in table) for column in range(len(table[0]))]
    room = max(width - sum(widths) - 2 * len(widths), len("WORKSPACE"))
    titles = [Styled("WORKSPACE", "bold"), *(Styled(name, "") for name in names)]
    first = max(size for title in titles if (size := _width(title.text)) <= room)
    for title, row in zip(titles, table, strict=True):
        if _width(title.text) > first:
            yield title
            title = Styled("", "")
        line: list[str | Styled] = [title]
        gap = first - _width(title.text)
        for cell, size in zip(row, widths, strict=True):
            line += [" " * (gap + 2), cell]
            gap = size - len(cell.text)
        yield line


def _cells(row: WorkspaceStatus) -> list[Styled]:
    handoff, drift = row.handoff, cells.drift_cell(row)
    mark = "^" if handoff and handoff.inherited else ""
    found = [
        Styled(drift, _COLOURS.get(drift, "red")),
        Styled(cells.distance_cell(row), "red" if Concern.LINEAGE in row.concerns else ""),
        Styled(cells.count_cell(len(row.held_agents)), "yellow"),
        Styled(cells.age(handoff.created_at) + mark if handoff else "", ""),
        Styled(cells.count_cell(row.stale), "yellow"),
        Styled(cells.count_cell(row.contradictions), "red"),
        Styled(cells.count_cell(row.awaiting), ""),
    ]
    return [cell if cell.text else Styled("-", "dim") for cell in found]


def _indented(row: WorkspaceStatus, depth: int, labels: dict[str, str]) -> str:
    if not depth:
        return cells.name_cell(row, labels)
    return "  " * min(depth, _DEEPEST) + (f"({depth}) " if depth > _DEEPEST else "") + str(row.name)


def _width(text: str) -> int:
    if (shown := printable(text)).isascii():
        return len(shown)
    from rich.cells import cell_len  # slow to load

    return cell_len(shown)
