"""The log and comparisons on a terminal."""

from collections.abc import Iterable, Iterator

from yogcfg.base.text import counted
from yogcfg.grants.changes import GrantChange
from yogcfg.grants.comparison import ChangeKind, Comparison, FileDifference
from yogcfg.operations.review.log import WorkspaceLog
from yogcfg_cli import terminal
from yogcfg_cli.terminal import Line, Styled

_COLOURS = {
    ChangeKind.ADDED: "green",
    ChangeKind.REMOVED: "red",
    ChangeKind.MODIFIED: "yellow",
    ChangeKind.REFORMATTED: "dim",
}


def grant_lines(changes: Iterable[GrantChange]) -> Iterator[Line]:
    for change in changes:
        added = (Styled(f" +{tool}", "green") for tool in change.added)
        removed = (Styled(f" -{tool}", "red") for tool in change.removed)
        yield [f"  {change.role}:", *added, *removed]


def change_line(change: ChangeKind, name: str) -> Line:
    return ["  ", Styled(f"{change:<8}", _COLOURS[change]), f" {name}"]


def log_lines(log: WorkspaceLog) -> Iterator[Line]:
    for entry in log.entries:
        when = entry.time[:16].replace("T", " ")
        yield [
            Styled(entry.commit[:7], "yellow"),
            Styled(f" {when}Z {entry.author}  ", "dim"),
            entry.subject,
        ]
        if entry.unreadable:
            yield _unreadable_line(entry.unreadable)
        yield from grant_lines(entry.grants or ())
    if not (log.entries or log.omitted):
        yield "no commit matches"
    if log.omitted:
        yield Styled(f"{counted(log.omitted, 'older commit')} past --limit", "dim")
    if log.hidden:
        yield Styled(f"{counted(log.hidden, 'ledger or claim commit')} hidden (see --all)", "dim")
    if log.shallow:
        yield Styled("this clone is shallow: `git fetch --unshallow` brings the rest", "dim")


def comparison_lines(found: Comparison) -> Iterator[Line]:
    if found.grants or found.unreadable:
        yield Styled("grants", "bold")
        yield from map(_unreadable_line, found.unreadable)
        yield from grant_lines(found.grants or ())
    if found.schemas:
        yield Styled("schemas", "bold")
        for schema in found.schemas:
            yield from _file_lines(schema, schema.tool)
    if found.files:
        yield Styled("files", "bold")
        for file in found.files:
            yield from _file_lines(file, file.path)
    if found.records:
        yield Styled("records", "bold")
        for each in found.records:
            counts = {"added": each.added, "removed": each.removed, "modified": each.modified}
            yield f"  {each.folder}: " + ", ".join(f"{n:,} {how}" for how, n in counts.items() if n)
    if not (found.grants or found.unreadable or found.schemas or found.files or found.records):
        yield "no differences"
    yield from terminal.diff_lines(found.diff or "")


def _file_lines(file: FileDifference, name: str) -> Iterator[Line]:
    retyped = file.old_kind and file.new_kind and file.old_kind is not file.new_kind
    yield change_line(
        file.change, f"{name} ({file.old_kind} -> {file.new_kind})" if retyped else name
    )
    for field in file.fields:
        if field.old is None:
            yield Styled(f"    + {field.field}: {field.new}", "green")
        elif field.new is None:
            yield Styled(f"    - {field.field}: {field.old}", "red")
        else:
            yield f"    ~ {field.field}: {field.old} -> {field.new}"


def _unreadable_line(why: str) -> Line:
    return ["  ", Styled("unreadable: ", "red"), why]
