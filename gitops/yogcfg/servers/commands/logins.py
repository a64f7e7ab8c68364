"""Sign in to a server with OAuth, and out. A login is one user's, so nothing is committed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from yogcfg.base.options import InWorkspace
from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.servers.commands.asking import site_of
from yogcfg.servers.connection.asking import ask_server
from yogcfg.servers.connection.logins import LOGIN, login_folder, read_note
from yogcfg.servers.connection.messages import member
from yogcfg.servers.connection.process import require_sdk
from yogcfg.servers.entries import Endpoint, Server, server_named
from yogcfg.servers.variables import expand
from yogcfg.snapshot import layout
from yogcfg.workspace.context import Context, operation
from yogcfg.write.guards import inside_agent, is_inside_agent

_CLIENT_SECRET = "YOGCFG_CLIENT_SECRET"


@dataclass(frozen=True)
class ServerLogin:
    """`url` is as it is committed."""

    server: str
    url: str


@dataclass(frozen=True)
class ServerLogout:
    """`revoked` says whether the authorization server, too, has ended the login."""

    server: str
    was_logged_in: bool
    revoked: bool


@operation
def server_login(context: Context, name: str, **_shared: Unpack[InWorkspace]) -> ServerLogin:
    """Sign in through the browser. The address is also printed on stderr."""
    if is_inside_agent():
        raise inside_agent("server login")
    server, environ = _entry(context, name)
    sign_in(server, environ, again=True)
    return ServerLogin(name, server.fields()["url"])


@operation
def server_logout(context: Context, name: str, **_shared: Unpack[InWorkspace]) -> ServerLogout:
    """Delete this user's tokens for a server, or for a URL that no entry has any more."""
    import asyncio

    if is_inside_agent():
        raise inside_agent("server logout")
    url = name if "://" in name else _endpoint(*_entry(context, name)).url
    folder = login_folder(url)
    was_logged_in, revoked = read_note(folder / LOGIN) is not None, False
    if folder.exists():
        require_sdk()
        from yogcfg.servers.connection import oauth

        revoked = asyncio.run(oauth.sign_out(url, folder))
    return ServerLogout(name, was_logged_in, revoked)


def with_login(
    fields: dict[str, Any], login: bool, client_id: str | None, callback_port: int | None
) -> dict[str, Any]:
    """An entry's fields, marked as those of a server that each user signs in to."""
    given = {"clientId": client_id, "callbackPort": callback_port}
    settings = {key: value for key, value in given.items() if value is not None}
    if not login:
        if settings:
            raise InvalidInputError("usage", "--client-id and --callback-port go with --login")
        return fields
    known = fields.get("oauth")
    return fields | {"oauth": ((known if isinstance(known, dict) else {}) | settings) or True}


def sign_in(server: Server, environ: Mapping[str, str], *, again: bool = False) -> None:
    """The server is asked first: its refusal says where to sign in, and for which scopes.

    Unless `again`, a login that works and is that of the entry's client is kept.
    """
    import asyncio

    target = _endpoint(server, environ)
    if any(name.lower() == "authorization" for name, _ in target.headers):
        cause = f"the server {server.name} has an Authorization header, so a login would be unused"
        raise InvalidInputError("usage", cause, "remove that header", path=layout.SERVERS)
    folder, settings = login_folder(target.url), dict(target.oauth or ())
    client, port = settings.get("clientId"), settings.get("callbackPort")
    require_sdk()
    try:
        ask_server(server, environ)
        note = read_note(folder / LOGIN)
        if not again and note and client in (None, member(note, "client").get("client_id")):
            return
    except YogcfgError as error:
        if error.code == "server-timeout":
            raise
    from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

    from yogcfg.servers.connection import oauth

    secret = os.environ.get(_CLIENT_SECRET) or None
    try:
        asyncio.run(oauth.sign_in(target.url, folder, client, secret, port))
    except OAuthError as error:
        hint = None
        if isinstance(error, PreRegistrationRequiredError):
            why = "its authorization server takes only clients that were registered by hand"
            hint = (
                "register one that returns to http://localhost:PORT/callback, and give --client-id "
                f"and --callback-port to server add or server update; a secret goes in "
                f"{_CLIENT_SECRET}"
            )
        else:
            why = ": ".join(filter(None, [str(error), error.description]))
        why = expand(server, environ).mask(why.replace(secret, "***") if secret else why)
        cause = f"the OAuth login to {server.name} failed: {one_line(why):.1000}"
        raise YogcfgError("login-failed", cause, hint) from None


def _entry(context: Context, name: str) -> tuple[Server, Mapping[str, str]]:
    """A server, and the variables that it is started with."""
    workspace, snapshot = context.read()
    with addressing(workspace=as_argument(workspace)):
        return server_named(snapshot, name), site_of(context, workspace, snapshot)[1]


def _endpoint(server: Server, environ: Mapping[str, str]) -> Endpoint:
    """With its variables expanded, since a login is bound to the URL that is really reached."""
    if isinstance(server.launch, Endpoint):
        launch = expand(server, environ).launch
        assert isinstance(launch, Endpoint)
        return launch
    cause = f"the server {server.name} is a command, and only one at a URL has a login"
    raise InvalidInputError("usage", cause, f"see the servers: {suggest('server list')}")
