"""`yogcfg server`."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError
from yogcfg.hosts.server_formats import FORMATS
from yogcfg.servers.commands.config import ServerConfig, server_config
from yogcfg.servers.commands.logins import ServerLogin, ServerLogout, server_login, server_logout
from yogcfg.servers.commands.reads import ServerListing
from yogcfg.servers.commands.writes import ServerEdit, server_add, server_remove, server_update
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.commands import server_list
from yogcfg_cli.render import editing, servers
from yogcfg_cli.sharing import runs

OUTPUTS = {
    "server-add": ServerEdit,
    "server-update": ServerEdit,
    "server-list": ServerListing,
    "server-config": ServerConfig,
    "server-remove": ServerEdit,
    "server-login": ServerLogin,
    "server-logout": ServerLogout,
}

command = typer.Typer(
    help="Keep MCP servers in a workspace, with a reviewed copy (a pin) of each tool.\n\n"
    "Example: yogcfg server add git -- uvx mcp-server-git",
    add_completion=False,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The server's name in the workspace.")]
Url = Annotated[str | None, typer.Option(metavar="URL", help="Reach the server over HTTP.")]
Env = Annotated[
    list[str] | None,
    typer.Option(metavar="K=V", help="A variable for the command. Write a secret as '${VAR}'."),
]
Header = Annotated[
    list[str] | None,
    typer.Option(metavar="K=V", help="A header for the URL. Write a secret as '${VAR}'."),
]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="DATE", help="Lock an npx or uvx server as it was at a date, or an age such as 14d."
    ),
]
Login = Annotated[bool, typer.Option("--login", help="First sign in to the URL with OAuth.")]
ClientId = Annotated[
    str | None, typer.Option(metavar="ID", help="Sign in as a client that was registered by hand.")
]
CallbackPort = Annotated[
    int | None, typer.Option(metavar="PORT", help="The port of that client's redirect address.")
]
_COMMAND = "yogcfg.server-command"


class _EndsInACommand(TyperCommand):
    """Keeps what follows `--` apart from the names before it, which the parser would join."""

    allow_extra_args = True  # so that we can say what is missing

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        if args[end:] == ["--"]:
            raise InvalidInputError("usage", "no command follows --")
        ctx.meta[_COMMAND] = args[end + 1 :]
        if rest := super().parse_args(ctx, args[:end]):
            hint = "put -- before the server's command"
            raise InvalidInputError("usage", f"unexpected argument {rest[0]!r}", hint)
        return []

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


@command.command(cls=_EndsInACommand)
@runs(server_add)
def add(
    shared: Options,
    ctx: typer.Context,
    name: Name,
    url: Url = None,
    env: Env = None,
    header: Header = None,
    as_of: AsOf = None,
    login: Login = False,
    client_id: ClientId = None,
    callback_port: CallbackPort = None,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Ask a server for its tools, and commit it with their pins. Grants nothing.

    Example: yogcfg server add git --as-of 14d -- uvx mcp-server-git
    """
    with terminal.progress("Asking the server") as progress:
        result = server_add(
            Context.open(shared),
            name,
            ctx.meta[_COMMAND],
            url=url,
            env=_pairs("--env", env),
            headers=_pairs("--header", header),
            as_of=as_of,
            login=login,
            client_id=client_id,
            callback_port=callback_port,
            message=message,
            progress=progress,
        )
    terminal.emit(result, servers.edit_lines, as_json)


@command.command(cls=_EndsInACommand)
@runs(server_update)
def update(
    shared: Options,
    ctx: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="The servers. All by default.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Carry a tool's grants over to its new name."),
    ] = None,
    url: Url = None,
    env: Env = None,
    header: Header = None,
    as_of: AsOf = None,
    login: Login = False,
    client_id: ClientId = None,
    callback_port: CallbackPort = None,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Ask servers again, show what changed, and commit the new pins.

    The lock of an npx or uvx server moves to its newest version. A removed tool leaves every role.

    A changed command, lock, instructions or granted tool needs --allow control.

    Example: yogcfg server update git --allow control
    """
    with terminal.progress("Asking the servers") as progress:
        result = server_update(
            Context.open(shared),
            names or (),
            ctx.meta[_COMMAND],
            url=url,
            env=_pairs("--env", env),
            headers=_pairs("--header", header),
            as_of=as_of,
            login=login,
            client_id=client_id,
            callback_port=callback_port,
            rename=_pairs("--rename", rename),
            message=message,
            progress=progress,
        )
    terminal.emit(result, servers.edit_lines, as_json)


command.command("list")(server_list.command)


@command.command()
@runs(server_config)
def config(
    shared: Options,
    role: Annotated[str, typer.Option("--role", metavar="NAME", help="A role in providers.yaml.")],
    host: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"Whose format to print: {', '.join(FORMATS)}."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print the settings that give a host just a role's server tools.

    Example: yogcfg server config --role reviewer --host codex
    """
    result = server_config(Context.open(shared), role, host=host)
    terminal.emit(result, lambda _: result.content.split("\n"), as_json)


@command.command()
@runs(server_remove)
def remove(
    shared: Options, name: Name, message: editing.Message = None, as_json: options.Json = False
) -> None:
    """Remove a server and its pins, and revoke its tools from every role.

    Example: yogcfg server remove git
    """
    result = server_remove(Context.open(shared), name, message=message)
    terminal.emit(result, servers.edit_lines, as_json)


@command.command()
@runs(server_login)
def login(shared: Options, name: Name, as_json: options.Json = False) -> None:
    """Sign in to a server with OAuth, in the browser. The tokens stay out of Git.

    Example: yogcfg server login docs
    """
    result = server_login(Context.open(shared), name)
    terminal.emit(result, servers.login_lines, as_json)


@command.command()
@runs(server_logout)
def logout(
    shared: Options,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The server's name, or its URL.")],
    as_json: options.Json = False,
) -> None:
    """Revoke and delete your OAuth tokens for a server.

    Example: yogcfg server logout docs
    """
    result = server_logout(Context.open(shared), name)
    terminal.emit(result, servers.logout_lines, as_json)


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    """An error never quotes a value, which may be a credential."""
    pairs: dict[str, str] = {}
    for text in given or ():
        key, mark, value = text.partition("=")
        if not (key and mark) or (flag == "--header" and ":" in key):
            raise InvalidInputError("usage", f"{flag} takes two parts with = between them")
        if pairs.setdefault(key, value) != value:
            raise InvalidInputError("usage", f"{flag} gives {key} two different values")
    return pairs
