"""`yogcfg grant`."""

from typing import Annotated

import typer

from yogcfg.operations.editing.grant import GrantEdit, grant
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing

OUTPUTS = {"grant": GrantEdit}


def command(
    role: editing.Role,
    tools: editing.Tools,
    schema: Annotated[
        str | None, typer.Option(metavar="FILE", help="The JSON Schema of one tool's input.")
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Take only tools that are annotated as read-only.")
    ] = False,
    workspace: options.Workspace = "default",
    message: editing.Message = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Let a role call tools: the grant and their descriptions, in one commit.

    A glob is stored as the names that it matches now. Refuses a denied tool, and a grant that
    the next converge would undo.

    Example: yogcfg grant reviewer 'mcp__git__*' --read-only
    """
    result = grant(
        Session.open(repo, policy),
        role,
        tools,
        schema=schema,
        read_only=read_only,
        workspace=workspace,
        message=message,
        dry_run=dry_run,
        allow=allow or (),
    )
    terminal.emit(result, editing.grant_edit_lines, as_json)
