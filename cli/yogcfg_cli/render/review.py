"""The log and comparisons on a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from yogcfg.base.suggestions import suggest_git
from yogcfg.base.text import counted
from yogcfg.grants.changes import GrantChange
from yogcfg.servers.changes import ServerChange
from yogcfg.servers.fields import ChangeKind
from yogcfg.servers.wording import commit_reasons, field_line, server_lines, tool_lines
from yogcfg_cli import terminal
from yogcfg_cli.terminal import Line, Styled

if TYPE_CHECKING:
    from yogcfg.policy.comparison import Comparison, FileDifference
    from yogcfg.review.log import LogEntry, WorkspaceLog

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


def server_change_lines(changes: Iterable[ServerChange], *, brief: bool = False) -> Iterator[Line]:
    return (_marked(f"  {line}") for line in server_lines(changes, brief=brief))


def change_line(change: ChangeKind, name: str) -> Line:
    return ["  ", Styled(f"{change:<8}", _COLOURS[change]), f" {name}"]


def log_lines(log: WorkspaceLog) -> Iterator[Line]:
    for entry in log.entries:
        when = entry.time[:16].replace("T", " ")
        yield [
            Styled(entry.commit[:7], "yellow"),
            Styled(f" {when}Z {entry.author}{f' as {entry.role}' if entry.role else ''}  ", "dim"),
            entry.subject,
        ]
        yield from (Styled(f"    {line}", "dim") for line in _body(entry))
        if entry.unreadable:
            yield _unreadable_line(entry.unreadable)
        yield from server_change_lines(entry.servers, brief=True)
        yield from grant_lines(entry.grants or ())
    if not (log.entries or log.omitted):
        yield "no commit matches"
    if log.omitted:
        yield Styled(f"{counted(log.omitted, 'older commit')} past --limit", "dim")
    if log.hidden:
        yield Styled(f"{counted(log.hidden, 'handoff or claim commit')} hidden (see --all)", "dim")
    if log.shallow:
        fetch = suggest_git("fetch", "--unshallow")
        yield Styled(f"this clone is shallow: `{fetch}` brings the rest", "dim")


def comparison_lines(found: Comparison) -> Iterator[Line]:
    if found.grants or found.unreadable:
        yield Styled("grants", "bold")
        yield from map(_unreadable_line, found.unreadable)
        yield from grant_lines(found.grants or ())
    if found.servers:
        yield Styled("servers", "bold")
        yield from server_change_lines(found.servers)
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
    if found.wider:
        yield Styled("wider", "bold")
        yield from (f"  {each}" for each in found.wider)
    sections = (found.grants, found.servers, found.schemas, found.files, found.records)
    if not (found.unreadable or any(sections)):
        yield "no differences"
    yield from terminal.diff_lines(found.diff or "")


def _body(entry: LogEntry) -> Iterator[str]:
    """The message's body, less the lines that only repeat the changes shown below it."""
    told = {*commit_reasons(entry.servers), *map(str, entry.grants or ())}
    for change in entry.grants or ():
        told.update(f"grant {tool} to {change.role}" for tool in change.added)
        told.update(f"revoke {tool} from {change.role}" for tool in change.removed)
    body = entry.message.split("\n")[1:]
    return (line for line in body if line.strip() and line.removeprefix("- ") not in told)


def _file_lines(file: FileDifference, name: str) -> Iterator[Line]:
    retyped = file.old_kind and file.new_kind and file.old_kind is not file.new_kind
    yield change_line(
        file.change, f"{name} ({file.old_kind} -> {file.new_kind})" if retyped else name
    )
    yield from (_marked(f"    {field_line(field)}") for field in file.fields)
    yield from (_marked(f"    {line}") for line in tool_lines(file.tools))


def _marked(line: str) -> Styled:
    return Styled(line, {"+": "green", "-": "red"}.get(line.lstrip()[:1], ""))


def _unreadable_line(why: str) -> Line:
    return ["  ", Styled("unreadable: ", "red"), why]
