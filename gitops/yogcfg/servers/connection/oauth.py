"""OAuth, which the SDK does: discovery, registration, the browser, and refreshing under a lock.

Only `sign_in` is given a way to open a browser. A relay uses what that stored, and otherwise fails
the request.
"""

import contextlib
import shutil
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

import httpx2
from mcp.client import oauth as sdk

from yogcfg.servers.connection.logins import CHALLENGE, LOGIN, make_private, read_note, write_note


class SavedLogin(httpx2.Auth):
    """Looks for the login before each request, so that a running proxy follows it."""

    def __init__(self, url: str, folder: Path, *, expects_oauth: bool) -> None:
        self._url, self._folder, self._expects_oauth = url, folder, expects_oauth
        self._note: dict[str, Any] | None = None
        self._user: sdk.UserAuth | None = None

    def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if (note := read_note(self._folder / LOGIN)) != self._note:
            self._note, self._user = note, _saved_user(self._url, self._folder, note)
        return self._user.async_auth_flow(request) if self._user else self._anonymous(request)

    def remember(self, error: sdk.AuthorizationRequiredError) -> None:
        """Keep the scopes that the server wants, which it may name only when a tool is called."""
        if error.challenge:
            with contextlib.suppress(OSError):
                write_note(self._folder / CHALLENGE, params=error.challenge.params)

    async def _anonymous(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        response = yield request
        challenge = sdk.Challenge.from_response(response, self._url)
        if challenge and (self._expects_oauth or challenge.resource_metadata_url):
            error = sdk.AuthorizationRequiredError()
            error.challenge = challenge
            raise error


async def sign_in(
    url: str, folder: Path, client_id: str | None, client_secret: str | None, port: str | None
) -> None:
    """The SDK prints the address on stderr, opens it with `webbrowser`, and waits five minutes."""
    make_private(folder)
    asked = read_note(folder / CHALLENGE)
    (folder / CHALLENGE).unlink(missing_ok=True)  # one that cannot be met must not last
    client = None
    if client_id:
        issuer = (await _user(url, folder).discover()).authorization_server.issuer
        known = (read_note(folder / LOGIN) or {}).get("client") or {}
        if (known.get("issuer"), known.get("client_id")) == (issuer, client_id):
            client_secret = client_secret or known.get("client_secret")
        client = {"issuer": issuer, "client_id": client_id, "client_secret": client_secret}
    challenge = sdk.Challenge(server_url=url, params=asked["params"]) if asked else None
    await sdk.authorize_in_browser(_user(url, folder, client, port), challenge)
    write_note(folder / LOGIN, client=client)


async def sign_out(url: str, folder: Path) -> bool:
    """Forget the login, and say whether the authorization server also revoked it."""
    user = _saved_user(url, folder, read_note(folder / LOGIN))
    try:
        return user is not None and await user.delete_tokens()
    except sdk.OAuthError:
        return False
    finally:
        shutil.rmtree(folder)


def _saved_user(url: str, folder: Path, note: dict[str, Any] | None) -> sdk.UserAuth | None:
    return _user(url, folder, note.get("client")) if note else None


def _user(
    url: str, folder: Path, client: dict[str, Any] | None = None, port: str | None = None
) -> sdk.UserAuth:
    settings = sdk.ServerSettings(
        client=sdk.RegisteredClient(**client) if client else None,
        # The address that Claude Code uses, so that one registered client serves both.
        redirect_uri=f"http://localhost:{port}/callback" if port else None,
        allow_fixed_redirect_uri=bool(port),
    )
    app = sdk.OAuthApp(
        "yogcfg",
        store=sdk.FileOAuthStore(folder, encryption_key=None),
        server_settings={url: settings},
    )
    return app.auth(url, user_id="local")
