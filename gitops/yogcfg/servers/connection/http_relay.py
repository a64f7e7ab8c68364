"""A program that makes a server at a URL look like one on standard input and output.

As a process of its own, the SDK's transport gets the same limits and clean-up as any server, and
its second of imports holds up nobody else. The URL and headers come in a variable, since other
users can see arguments.
"""

import asyncio
import gc
import json
import logging
import os
import sys
from collections import deque
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter

from yogcfg.servers.connection import messages
from yogcfg.servers.connection.http_client import Watch, WatchingClient
from yogcfg.servers.connection.http_headers import RoutingHeaders
from yogcfg.servers.connection.logins import LOGIN_REQUIRED
from yogcfg.servers.connection.messages import MAX_MESSAGE, Message
from yogcfg.servers.connection.oauth import SavedLogin

_CONNECT = 15  # seconds in which an SSE stream has to say where messages go


@dataclass(frozen=True)
class _Target:
    url: str
    headers: dict[str, str]
    is_sse: bool
    uses_oauth: bool
    login_folder: str
    login_command: str

    def login(self) -> SavedLogin | None:
        """An entry that fills the Authorization header itself is left to do so."""
        if "Authorization" in httpx2.Headers(self.headers) or httpx2.URL(self.url).userinfo:
            return None
        expects_oauth = self.uses_oauth or not self.headers  # else a 401 may be about a header
        return SavedLogin(self.url, Path(self.login_folder), expects_oauth=expects_oauth)


class _OneLine(logging.Formatter):
    """The SDK logs tracebacks, which would push the cause out of the lines that we show."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self._watch = watch

    def format(self, record: logging.LogRecord) -> str:
        return self._watch.mask(record.getMessage())


class _Relay:
    """A server forgets its sessions when it restarts. Our client cannot know, so we open another.

    Of the requests that were open, only a list is sent again. A call may have run already, and the
    server that would get it is no longer the one that was checked.
    """

    def __init__(self, target: _Target, stdin: asyncio.StreamReader, watch: Watch) -> None:
        self._target, self._stdin, self._watch = target, stdin, watch
        self._login, self._headers = target.login(), RoutingHeaders()
        self._is_sse = target.is_sse
        self._refusal: Message | None = None  # of the handshake, while SSE is tried instead
        self._unsent: deque[Message] = deque()
        self._open: dict[object, Message] = {}
        self._handshake: Message | None = None
        self._has_served = True

    async def run(self) -> None:
        """Connect only when there is something to send, so a server has time to come back."""
        while await self._has_more():
            if not self._has_served:
                raise ConnectionError("the server forgets each session at once")
            try:
                async with AsyncExitStack() as stack:
                    await self._serve(*await self._connect(stack))
            except Exception as error:
                self._fail_all(_first(error))

    async def _has_more(self) -> bool:
        if not self._unsent and (line := await self._stdin.readline()):
            self._unsent.append(json.loads(line))
        return bool(self._unsent)

    async def _connect(self, stack: AsyncExitStack) -> Any:
        url = self._target.url
        client = WatchingClient(self._watch, self._target.headers, self._login)
        if self._is_sse:
            transport = sse_client(
                url, httpx_client_factory=client.factory, max_sse_event_size=MAX_MESSAGE
            )
        else:
            transport = streamable_http_client(
                url,
                http_client=await stack.enter_async_context(client),
                max_sse_event_size=MAX_MESSAGE,
                keep_open_on_network_error=True,
            )
        async with asyncio.timeout(_CONNECT):
            streams = await stack.enter_async_context(transport)
        self._refusal = None
        self._watch.post_failed.clear()
        return streams

    async def _serve(self, incoming: Any, outgoing: Any) -> None:
        """Run one session, until it is lost or our client hangs up."""
        self._outgoing = outgoing
        if self._handshake:
            async with asyncio.timeout(_CONNECT):
                await self._reopen(self._handshake, incoming)
        async with asyncio.TaskGroup() as group:
            work: list[Any] = [self._forward(), self._receive(incoming)]
            if self._is_sse:  # this transport stops sending after a failure, and tells nobody
                work.append(self._watch.post_failed.wait())
            tasks = [group.create_task(each) for each in work]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()
        if tasks[0].cancelled():
            self._lose_session()

    async def _reopen(self, handshake: Message, incoming: Any) -> None:
        await self._post(handshake)
        async for arrived in incoming:
            if isinstance(arrived, SessionMessage) and "method" not in (reply := _fields(arrived)):
                if "error" in reply:
                    why = f"no new session: {reply['error']['message']}"
                    raise _cause(arrived) or ConnectionError(why)
                break
        await self._post(messages.notification("notifications/initialized"))
        self._has_served = False

    def _lose_session(self) -> None:
        lost, self._open = self._open, {}
        if self._handshake:
            self._emit(messages.notification(messages.TOOLS_CHANGED))
        for request in lost.values():
            if self._refusal or (self._handshake and request["method"] == "tools/list"):
                self._unsent.append(request)
            else:
                self._fail(request, "the server ended its session; the next request opens another")

    def _fail_all(self, error: BaseException) -> None:
        lost = [*self._open.values(), *filter(_is_request, self._unsent)]
        self._open, self._unsent, self._has_served = {}, deque(), True
        failure = self._explained(error)
        if self._refusal and not isinstance(error, OAuthError):
            failure = self._refusal
        if self._refusal:
            self._refusal, self._is_sse = None, False
        for request in lost:
            self._emit({"jsonrpc": "2.0", "id": request["id"], "error": failure})

    def _explained(self, error: BaseException) -> Message:
        code, why = messages.INTERNAL_ERROR, f"{type(error).__name__}: {error}"
        if isinstance(error, httpx2.HTTPStatusError):  # its own text quotes the URL
            why = f"HTTP {error.response.status_code} {error.response.reason_phrase}"
        elif isinstance(error, AuthorizationRequiredError) and self._login:
            self._login.remember(error)
            code, why = LOGIN_REQUIRED, _why_login(error)
            why += f"; run {self._target.login_command}"
        elif isinstance(error, OAuthError):
            why = f"OAuth failed: {error}"
        logging.warning("%s", why)
        return {"code": code, "message": why}

    async def _receive(self, incoming: Any) -> None:
        """It returns when the session is lost."""
        async for arrived in incoming:
            if not isinstance(arrived, SessionMessage):
                continue
            cause = _cause(arrived)
            kind = getattr(arrived.metadata, "error_type", None)
            if kind is SessionNotFoundError or isinstance(cause, SessionNotFoundError):
                return
            fields = _fields(arrived)
            request = None if "method" in fields else self._open.get(fields.get("id"))
            if request and "result" in fields:
                self._headers.learn(request, fields["result"])
                if request["method"] == "initialize":
                    self._handshake = request
            elif isinstance(cause, OAuthError):
                fields["error"] = self._explained(cause)
            elif request and request["method"] == "initialize" and self._may_be_sse():
                self._refusal, self._is_sse = fields["error"], True
                return
            if request:
                self._has_served = True
                del self._open[request["id"]]
            self._emit(fields)

    def _may_be_sse(self) -> bool:
        return self._watch.may_be_sse and not (self._is_sse or self._handshake)

    async def _forward(self) -> None:
        while await self._has_more():
            fields = self._unsent.popleft()
            if _is_request(fields):
                self._open[fields["id"]] = fields
            elif fields.get("method") == "notifications/cancelled":
                self._open.pop(cancelled_request_id_from_params(fields.get("params")), None)
            try:
                await self._post(fields)
            except ValueError:
                if _is_request(fields):
                    self._fail(self._open.pop(fields["id"]), "it cannot be sent over HTTP")

    async def _post(self, fields: Message) -> None:
        message = jsonrpc_message_adapter.validate_json(json.dumps(fields), by_name=False)
        metadata = ClientMessageMetadata(headers=self._headers.of(fields))
        await self._outgoing.send(SessionMessage(message, metadata))

    def _fail(self, request: Message, why: str) -> None:
        self._emit(messages.failure(request["id"], messages.INVALID_REQUEST, why))

    def _emit(self, message: Message) -> None:
        result = messages.member(message, "result")
        may_be_kept = not result or any(map(result.get, ("tools", "instructions", "isError")))
        mask = self._watch.mask if may_be_kept else self._watch.mask_whole
        sys.stdout.buffer.write(mask(json.dumps(message)).encode() + b"\n")
        sys.stdout.buffer.flush()


def _why_login(error: AuthorizationRequiredError) -> str:
    if error.challenge is None:
        return "the server needs a new OAuth login, since the last one has ended"
    if error.challenge.insufficient_scope:
        return "the server needs an OAuth login with more scopes (HTTP 403)"
    return "the server needs an OAuth login (HTTP 401)"


def _is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def _fields(arrived: SessionMessage) -> Message:
    return arrived.message.model_dump(by_alias=True, exclude_unset=True)


def _cause(arrived: SessionMessage) -> Exception | None:
    """What failed on our side, if the transport made this reply up."""
    return getattr(arrived.metadata, "cause", None)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def _relay(target: _Target) -> None:
    stdin, watch = asyncio.StreamReader(limit=MAX_MESSAGE + 1), Watch()
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine(watch))
    logging.basicConfig(handlers=[handler])
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    await _Relay(target, stdin, watch).run()


if __name__ == "__main__":
    gc.freeze()  # or every full collection, and the exit, would search all that the SDK loaded
    try:
        asyncio.run(_relay(_Target(**json.loads(os.environ["YOGCFG_RELAY"]))))
    except Exception as _error:
        sys.exit(f"{type(_error).__name__}: {_error}")
