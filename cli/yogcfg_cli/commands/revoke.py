"""`yogcfg revoke`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.suggestions import suggest
from yogcfg.grants.commands.revoke import Revocation, revoke
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing, rollouts
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"revoke": Revocation}


@runs(revoke)
def command(
    shared: Options,
    role: Annotated[str, typer.Argument(metavar="ROLE", help="A name or a glob.")],
    tools: editing.Tools,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Take tools from a role. The role and -w may be globs, and one `revert` then undoes it all.

    A running agent loses the tool at its next call. Refuses a tool that the policy requires.

    Example: yogcfg revoke '*' Bash -w 'prod-*' -m "no shell in production"
    """
    result = revoke(Context.open(shared), role, tools, message=message)
    is_refused = rollouts.show_failures(row.error for row in result.workspaces)
    lines = _fleet_lines if result.workspaces else editing.grant_edit_lines
    terminal.emit(result, lines, as_json, 2 if is_refused else int(not result.reached_all))


def _fleet_lines(result: Revocation) -> Iterator[Line]:
    yield from rollouts.edit_lines(result.workspaces, "revoked")
    if commit := next((row.commit for row in result.workspaces if row.commit), None):
        undo = suggest("revert", commit[:12], "--allow", "control", workspace=result.workspace)
        yield f"to undo: {undo}"
