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
    tools: Annotated[
        list[str] | None, typer.Argument(metavar="TOOL", help="Names or globs.")
    ] = None,
    memory: Annotated[
        bool, typer.Option("--memory", help="Have it briefed, and let it store what it learns.")
    ] = False,
    schema: Annotated[
        str | None, typer.Option(metavar="FILE", help="The JSON Schema of one tool's input.")
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Take only tools that are annotated as read-only.")
    ] = False,
    where: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=GLOB", help="The argument must match.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=GLOB", help="It must be such a path.")
    ] = None,
    domain: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=DOMAIN", help="It must be a URL there.")
    ] = None,
    most: Annotated[
        list[str] | None, typer.Option("--max", metavar="FIELD=N", help="It must be at most N.")
    ] = None,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Let a role call tools, or just some calls of them.

    A built-in tool is limited as in 'Bash(git log:*)', and a server's tool by the options below.
    A glob is stored as the names that it matches now. Refuses a denied tool, and a grant that
    the next converge would undo.

    Example: yogcfg grant reviewer 'mcp__git__*' --read-only
    """
    result = grant(
        Context.open(shared),
        role,
        tools or (),
        memory=memory,
        schema=schema,
        read_only=read_only,
        where=where or (),
        path=path or (),
        domain=domain or (),
        max=most or (),
        message=message,
    )
    terminal.emit(result, editing.grant_edit_lines, as_json)
