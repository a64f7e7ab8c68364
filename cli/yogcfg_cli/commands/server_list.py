"""`yogcfg server list`. It has a module of its own, since the others load the write path."""

from yogcfg.base.options import Options
from yogcfg.servers.commands.reads import server_list
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import servers
from yogcfg_cli.sharing import runs


@runs(server_list)
def command(shared: Options, as_json: options.Json = False) -> None:
    """List the servers, their pinned tools, and the roles that hold each. Starts no server.

    Example: yogcfg server list -w canary
    """
    result = server_list(Context.open(shared))
    terminal.emit(result, servers.listing_lines, as_json)
