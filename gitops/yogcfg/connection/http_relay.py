"""A program that makes a server at a URL look like one on standard input and output.

As a process of its own, the SDK's transport gets the same limits and clean-up as any server, and
its second of imports holds up nobody else. It is run by its path, and imports nothing of ours.
The URL and headers come in a variable, since other users can see arguments.
"""

import asyncio
import json
import logging
import os
import sys
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import INVALID_REQUEST, PROTOCOL_VERSION_META_KEY, jsonrpc_message_adapter

Message = dict[str, Any]


class _Stamps:
    """The HTTP headers that repeat parts of a message, which the SDK leaves to its sessions."""

    def __init__(self) -> None:
        self._version: str | None = None
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}

    def headers(self, message: Message) -> dict[str, str]:
        method, params = message.get("method", ""), message.get("params") or {}
        meta = params.get("_meta")
        version = meta.get(PROTOCOL_VERSION_META_KEY) if isinstance(meta, dict) else None
        if not isinstance(version, str):
            agreed = None if method == "initialize" else self._version
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: agreed} if agreed else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        name = params.get(inbound.NAME_BEARING_METHODS.get(method))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = name
        headers = {key: inbound.encode_header_value(value) for key, value in headers.items()}
        arguments = params.get("arguments")
        if method == "tools/call" and name in self._mirrored and isinstance(arguments, dict):
            headers |= inbound.mcp_param_headers(self._mirrored[name], arguments)
        return headers

    def learn(self, method: str, result: Message) -> None:
        if method == "initialize" and isinstance(result.get("protocolVersion"), str):
            self._version = result["protocolVersion"]
        elif method == "tools/list" and isinstance(result.get("tools"), list):
            for tool in result["tools"]:
                schema = tool.get("inputSchema") if isinstance(tool, dict) else None
                if schema and inbound.find_invalid_x_mcp_header(schema) is None:
                    self._mirrored[str(tool.get("name"))] = inbound.x_mcp_header_map(schema)


class _OneLine(logging.Formatter):
    """The SDK logs tracebacks, which would push the cause out of the lines that we show."""

    def format(self, record: logging.LogRecord) -> str:
        return record.getMessage()


async def _say_status(response: httpx2.Response) -> None:
    """The transport's own error leaves the status out, and 401 is the one that users need."""
    if response.is_error and response.request.method == "POST":
        logging.warning("HTTP %s %s", response.status_code, response.reason_phrase)


def _emit(message: Message) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


def _fail(request: Message, why: str) -> None:
    error = {"code": INVALID_REQUEST, "message": why}
    _emit({"jsonrpc": "2.0", "id": request["id"], "error": error})


def _fields(arrived: SessionMessage) -> Message:
    return arrived.message.model_dump(by_alias=True, exclude_unset=True)


class _Relay:
    """A server forgets its sessions when it restarts. Our client cannot know, so we open another.

    Of the requests that were open, only a list is sent again. A call may have run already, and the
    server that would get it is no longer the one that was checked.
    """

    def __init__(self, stdin: asyncio.StreamReader) -> None:
        self._stdin, self._stamps = stdin, _Stamps()
        self._open: dict[object, Message] = {}
        self._handshake: Message | None = None
        self._has_served = True

    async def serve(self, incoming: Any, outgoing: Any) -> bool:
        """Run one session, and say whether another is needed."""
        self._outgoing = outgoing
        if self._handshake:
            await self._reopen(self._handshake, incoming)
        async with asyncio.TaskGroup() as tasks:
            both = [tasks.create_task(self._receive(incoming)), tasks.create_task(self._forward())]
            await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            for task in both:
                task.cancel()
        return both[1].cancelled()

    async def _reopen(self, handshake: Message, incoming: Any) -> None:
        if not self._has_served:
            raise ConnectionError("the server forgets each session at once")
        self._has_served = False
        lost, self._open = self._open, {}
        await self._send(handshake)
        async for arrived in incoming:
            if isinstance(arrived, SessionMessage) and "method" not in (reply := _fields(arrived)):
                self._open.clear()
                if "error" in reply:
                    raise ConnectionError(f"no new session: {reply['error']['message']}")
                break
        await self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        _emit({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        for request in lost.values():
            if request["method"] == "tools/list":
                await self._send(request)
            else:
                _fail(request, "the server ended its session, and a new one is now open")

    async def _receive(self, incoming: Any) -> None:
        """It returns when the session is lost."""
        async for arrived in incoming:
            if not isinstance(arrived, SessionMessage):
                continue
            if getattr(arrived.metadata, "error_type", None) is SessionNotFoundError:
                return
            fields = _fields(arrived)
            request = None if "method" in fields else self._open.pop(fields.get("id"), None)
            if request and "result" in fields:
                self._has_served = True
                self._stamps.learn(request["method"], fields["result"])
                if request["method"] == "initialize":
                    self._handshake = request
            _emit(fields)
        raise ConnectionError("the connection was closed")

    async def _forward(self) -> None:
        while line := await self._stdin.readline():
            await self._send(json.loads(line))

    async def _send(self, fields: Message) -> None:
        is_request = "method" in fields and "id" in fields
        try:
            message = jsonrpc_message_adapter.validate_json(json.dumps(fields), by_name=False)
        except ValueError:
            if is_request:
                _fail(fields, "it cannot be sent over HTTP")
            return
        if is_request:
            self._open[fields["id"]] = fields
        elif fields.get("method") == "notifications/cancelled":
            self._open.pop(cancelled_request_id_from_params(fields.get("params")), None)
        metadata = ClientMessageMetadata(headers=self._stamps.headers(fields))
        await self._outgoing.send(SessionMessage(message, metadata))


async def _relay(url: str, headers: dict[str, str], limit: int) -> None:
    stdin = asyncio.StreamReader(limit=limit + 1)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    relay, is_needed = _Relay(stdin), True
    # How long a call may take is for the client to say.
    timeout = httpx2.Timeout(30, read=None, pool=None)
    hooks = {"response": [_say_status]}
    # Each open call holds a connection, so a cap on them could keep a cancellation waiting.
    limits = httpx2.Limits(max_connections=None)
    async with httpx2.AsyncClient(
        headers=headers, timeout=timeout, limits=limits, event_hooks=hooks
    ) as client:
        while is_needed:
            async with streamable_http_client(
                url, http_client=client, max_sse_event_size=limit, keep_open_on_network_error=True
            ) as streams:
                is_needed = await relay.serve(*streams)


if __name__ == "__main__":
    _handler = logging.StreamHandler()
    _handler.setFormatter(_OneLine())
    logging.basicConfig(handlers=[_handler])
    try:
        asyncio.run(_relay(**json.loads(os.environ["YOGCFG_RELAY"])))
    except Exception as _error:
        while isinstance(_error, ExceptionGroup):
            _error = _error.exceptions[0]
        sys.exit(f"{type(_error).__name__}: {_error}")
