"""`yogcfg revoke`."""

from yogcfg.operations.editing.grant import GrantEdit, revoke
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing

OUTPUTS = {"revoke": GrantEdit}


def command(
    role: editing.Role,
    tools: editing.Tools,
    workspace: options.Workspace = "default",
    message: editing.Message = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Take tools from a role.

    A running agent loses a server's tool at its next call, and a built-in one when it restarts.
    Refuses if the next converge would grant one again. Exits 1 if a litany agent keeps one.

    Example: yogcfg revoke worker bash -m "no shell in production"
    """
    result = revoke(
        Session.open(repo, policy),
        role,
        tools,
        workspace=workspace,
        message=message,
        dry_run=dry_run,
        allow=allow or (),
    )
    terminal.emit(result, editing.grant_edit_lines, as_json, int(not result.reached_all))
