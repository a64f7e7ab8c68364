"""`yogcfg mcp`."""

import importlib.metadata
import importlib.util
import os
import shlex
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError, NotFoundError
from yogcfg.memory.commands.search import Fetched
from yogcfg.memory.opening import staleness_in
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force
from yogcfg_cli import terminal
from yogcfg_cli.sharing import takes

OUTPUTS = {"fetch": Fetched}
_LOOPBACK = "127.0.0.1"
_PORT = 8765


@takes("workspace", "policy", "project", "project_id", "allow", "repo")
def command(
    shared: Options,
    write: Annotated[
        bool, typer.Option("--write", help="Add the tools that store handoffs and claims.")
    ] = False,
    memory: Annotated[
        bool, typer.Option("--memory", help="Serve as a role's memory; see grant --memory.")
    ] = False,
    http: Annotated[
        bool, typer.Option("--http", help=f"Listen on {_LOOPBACK}, in place of stdio.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help=f"For --http: {_PORT} by default, 0 for any."
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="For --http: where the bearer token is, or is to be made."
        ),
    ] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="For --http: serve every user of this machine.")
    ] = False,
) -> None:
    """Serve status, drift, handoffs and claims to an agent, over MCP.

    Writes go to the server's workspace alone. No tool changes a grant or approves a value.

    Example: yogcfg mcp -C ~/agents/main -w scout --write
    """
    _require_sdk()
    write |= memory
    if (port is not None or token_file or no_auth) and not http:
        raise InvalidInputError("usage", "--port, --token-file and --no-auth are for --http")
    if token_file and no_auth:
        raise InvalidInputError("usage", "give --token-file or --no-auth, not both")
    if shared.allow and not write:
        raise InvalidInputError("usage", "--allow is for --write")
    # A role's proxy has checked them, and whoever asks only for the tools names no repository.
    shared = shared if memory else _checked(shared)

    from yogcfg_cli.server import transport
    from yogcfg_cli.server.token import default_file, token_in
    from yogcfg_cli.server.tools import TOOLS, Scope

    scope = Scope(
        shared, excerpts=not memory, agent=os.environ.get("YOGCFG_ROLE") if memory else None
    )
    server = transport.build(scope, [tool for tool in TOOLS if write or not tool.writes])
    if not http:
        transport.serve_stdio(server)
        return
    token_file = token_file or default_file()
    token = None if no_auth else token_in(token_file)
    with socket.create_server((_LOOPBACK, _PORT if port is None else port)) as listener:
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/mcp"
        who = "every user of this machine can call it"
        if token:
            who = f"clients must send the bearer token in {token_file}"
        terminal.show([f"serving config/{shared.workspace} at {address}", who], sys.stderr)
        transport.serve_http(server, listener, token)


def _checked(shared: Options) -> Options:
    """A mistake stops the start, where the operator sees it, and not an agent's first call."""
    context = Context.open(shared)
    name, snapshot = context.read(shared.workspace)
    staleness_in(shared).project()
    if shared.policy:
        policy_in_force(context, name, snapshot)
    return shared._replace(repo=context.store.root, workspace=name)


def _require_sdk() -> None:
    """The hint names the SDK and not our extra, since yogcfg is in no package index."""
    if importlib.util.find_spec("mcp") is None:
        needs = importlib.metadata.requires("yogcfg") or ()
        sdk = next((need.partition(";")[0] for need in needs if need.startswith("mcp")), "mcp")
        install = shlex.join([sys.executable, "-m", "pip", "install", sdk.strip()])
        hint = f"run {install}, or install yogcfg again with its extra: pip install '.[mcp]'"
        raise NotFoundError("extra-missing", "the MCP server needs the mcp extra", hint)
