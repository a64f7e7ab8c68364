"""One change in many workspaces, on a terminal: equal results stand once, and a summary ends it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from yogcfg.base.results import Failure
from yogcfg.grants.commands.revoke import WorkspaceEdit
from yogcfg_cli import terminal
from yogcfg_cli.render.review import grant_lines
from yogcfg_cli.terminal import Line, Styled


class Row(NamedTuple):
    name: str
    changed: bool
    commit: str | None
    error: Failure | None
    alone: str  # what it did, to follow its name
    together: str  # the same, to follow "3 workspaces"
    details: Sequence[Line]


def show_failures(errors: Iterable[Failure | None]) -> bool:
    """Print the errors, and say whether there were any."""
    failures = [*filter(None, errors)]
    for failure in failures:
        terminal.show_failure(failure)
    return bool(failures)


def grouped_lines(rows: Sequence[Row]) -> Iterator[Line]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row.error is None:
            groups[row.together, *map(terminal.flatten, row.details)].append(row)
    for first, *others in groups.values():
        if others:
            names = ", ".join(row.name for row in (first, *others))
            yield f"{len(others) + 1:,} workspaces {first.together}: {names}"
        else:
            outcome = terminal.outcome(first.commit, first.changed)
            yield [f"config/{first.name}: {first.alone}", outcome]
        yield from first.details
    if len(rows) > 1:
        yield _summary(rows)


def edit_lines(rows: Sequence[WorkspaceEdit], did: str) -> Iterator[Line]:
    def shown(row: WorkspaceEdit) -> Row:
        details: list[Line] = [*grant_lines(row.grants)]
        for found in row.problems:
            details.append(["  ", Styled("problem ", "red"), str(found)])
        verb = did if row.changed else "needed no change"
        return Row(row.name, row.changed, row.commit, row.error, verb, verb, details)

    return grouped_lines([*map(shown, rows)])


def _summary(rows: Sequence[Row]) -> Line:
    counts = Counter(map(_state, rows))
    states = ("changed", "unchanged", "refused", "skipped")
    parts = ", ".join(f"{counts[state]:,} {state}" for state in states if counts[state])
    is_dry = any(row.changed and not row.commit for row in rows)
    return [f"{len(rows):,} workspaces: {parts}", terminal.outcome(None, True) if is_dry else ""]


def _state(row: Row) -> str:
    if row.error:
        return "skipped" if row.error.code == "parent-refused" else "refused"
    return "changed" if row.changed else "unchanged"
