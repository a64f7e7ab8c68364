"""An HTTP client that notices what the SDK's transports pass over in a server's responses."""

import asyncio
import json
import logging
from typing import Any, Self
from urllib.parse import quote

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID

from yogcfg.base.masking import Mask
from yogcfg.servers.connection import messages

_TOKEN = "${OAUTH_TOKEN}"
_SHORTEST_TOKEN = 8  # a shorter one would be found inside ordinary words


class Watch:
    """What has been seen, over all of a relay's connections."""

    def __init__(self) -> None:
        self.may_be_sse = False  # the last POST was refused as a server of that transport would
        self.post_failed = asyncio.Event()
        self._tokens: set[str] = set()
        self._mask = Mask({})

    def note_token(self, token: str) -> None:
        if len(token) >= _SHORTEST_TOKEN and token not in self._tokens:
            self._tokens |= {token, json.dumps(token)[1:-1], quote(token), quote(token, safe="")}
            self._mask = Mask(dict.fromkeys(self._tokens, _TOKEN))

    def mask(self, text: str) -> str:
        """No other process of ours knows the access tokens, so none could mask them."""
        return self._mask.known(text)

    def mask_whole(self, text: str) -> str:
        """For a result, which may be too long to search for parts and encodings."""
        for token in sorted(self._tokens, key=len, reverse=True):
            text = text.replace(token, _TOKEN)
        return text


class WatchingClient(httpx2.AsyncClient):
    def __init__(self, watch: Watch, headers: dict[str, str], auth: httpx2.Auth | None) -> None:
        super().__init__(
            headers=headers,
            auth=auth,
            # How long a call may take is for the client to say.
            timeout=httpx2.Timeout(30, read=None, pool=None),
            # Each open call holds a connection, so a cap could keep a cancellation waiting.
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"request": [self._note_token] if auth else []},
        )
        self._watch = watch

    def factory(self, *_: object, **__: object) -> Self:
        """For the SSE transport, which wants to make its own client."""
        return self

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method != "POST":
            return await super().send(request, **options)
        try:
            response = await super().send(request, **options)
        except httpx2.RequestError:
            self._watch.post_failed.set()
            raise
        self._watch.may_be_sse = False
        if response.is_error:
            await self._examine(request, response)
            self._watch.post_failed.set()
        return response

    async def _note_token(self, request: httpx2.Request) -> None:
        self._watch.note_token(request.headers.get("Authorization", "").removeprefix("Bearer "))

    async def _examine(self, request: httpx2.Request, response: httpx2.Response) -> None:
        status, why = response.status_code, ""
        if status == 401:
            why = ": it refused the entry's credential, or takes an OAuth login instead"
        # The transport's own error leaves the status out.
        logging.warning("HTTP %s %s%s", status, response.reason_phrase, why)
        if MCP_SESSION_ID not in request.headers:
            is_refusal = status in (400, 404, 405)
            self._watch.may_be_sse = is_refusal and b'"jsonrpc"' not in await response.aread()
        elif status == 400 and await self._refuses_a_ping(request):
            response.status_code = 404  # as the specification has it for a forgotten session

    async def _refuses_a_ping(self, refused: httpx2.Request) -> bool:
        """Tells a forgotten session from a bad request, however the server words it."""
        headers = refused.headers.copy()
        del headers["Content-Length"]
        body = messages.request("yogcfg-session-check", "ping", {})
        ping = self.build_request("POST", refused.url, headers=headers, json=body, timeout=10)
        response = await super().send(ping, stream=True, auth=None)
        await response.aclose()
        return response.status_code in (400, 404)
