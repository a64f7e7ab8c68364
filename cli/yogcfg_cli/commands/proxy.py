"""`yogcfg proxy`."""

from typing import Annotated

import typer

from yogcfg.snapshot import layout
from yogcfg_cli import options
from yogcfg_cli.proxy_start import serve


def command(
    server: Annotated[str, typer.Argument(metavar="SERVER", help="A server of the workspace.")],
    role: Annotated[
        str, typer.Option("--role", metavar="NAME", help="The role whose tools are served.")
    ],
    workspace: options.Workspace = layout.DEFAULT,
    repo: options.Repo = None,
    policy: options.Policy = None,
) -> None:
    """Stand before an MCP server, and offer only a role's tools, as they were reviewed.

    An agent's host starts it as a stdio server. A revoked tool is refused from the next call.

    Example: yogcfg proxy git --role reviewer -C ~/agents/main
    """
    serve(server, role, workspace, repo, policy)
