"""What the commands that edit a workspace share: their options, and their results on a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from yogcfg.base.text import counted
from yogcfg_cli import terminal
from yogcfg_cli.render.review import change_line, grant_lines
from yogcfg_cli.terminal import Line, Styled

if TYPE_CHECKING:
    from yogcfg.grants.commands.grant import GrantEdit
    from yogcfg.workspace.commands.file_writes import FileWrite

Role = Annotated[str, typer.Argument(metavar="ROLE", help="A role in providers.yaml.")]
Tools = Annotated[list[str], typer.Argument(metavar="TOOL", help="Names or globs.")]
Message = Annotated[
    str | None, typer.Option("-m", "--message", metavar="TEXT", help="Why, for the commit's body.")
]


def grant_edit_lines(result: GrantEdit) -> Iterator[Line]:
    did = "changed" if result.changed else "is as asked"
    outcome = terminal.outcome(result.commit, result.changed)
    yield [f"config/{result.workspace}: the grant of {result.role} {did}", outcome]
    yield from grant_lines(result.grants)
    yield from (f"  described {tool}" for tool in result.described)
    for found in result.problems:
        yield ["  ", Styled("problem ", "red"), str(found)]


def file_write_lines(result: FileWrite) -> Iterator[Line]:
    outcome = terminal.outcome(result.commit, result.changed)
    yield [f"config/{result.workspace}: {counted(len(result.files), 'file')} changed", outcome]
    yield from (change_line(file.change, file.path) for file in result.files)
    yield from grant_lines(result.grants)
