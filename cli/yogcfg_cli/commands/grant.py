"""`yogcfg grant`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.grants.commands.grant import GrantEdit, grant
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing
from yogcfg_cli.sharing import runs

OUTPUTS = {"grant": GrantEdit}


@runs(grant)
def command(
    shared: Options,
    role: editing.Role,
    tools: editing.Tools,
    schema: Annotated[
        str | None, typer.Option(metavar="FILE", help="The JSON Schema of one tool's input.")
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Take only tools that are annotated as read-only.")
    ] = False,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Let a role call tools: the grant and their descriptions, in one commit.

    A glob is stored as the names that it matches now. Refuses a denied tool, and a grant that
    the next converge would undo.

    Example: yogcfg grant reviewer 'mcp__git__*' --read-only
    """
    result = grant(
        Context.open(shared), role, tools, schema=schema, read_only=read_only, message=message
    )
    terminal.emit(result, editing.grant_edit_lines, as_json)
