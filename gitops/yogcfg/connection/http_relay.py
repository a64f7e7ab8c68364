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
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import INVALID_REQUEST, PROTOCOL_VERSION_META_KEY, jsonrpc_message_adapter


class _Stamps:
    """The HTTP headers that repeat parts of a message, which the SDK leaves to its sessions."""

    def __init__(self) -> None:
        self._version: str | None = None
        self._watched: dict[object, str] = {}
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}

    def headers(self, message: dict[str, Any]) -> dict[str, str]:
        method, params = message.get("method", ""), message.get("params") or {}
        if method in ("initialize", "tools/list"):
            self._watched[message.get("id")] = method
        meta = params.get("_meta")
        version = meta.get(PROTOCOL_VERSION_META_KEY) if isinstance(meta, dict) else None
        if not isinstance(version, str):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version} if self._version else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        name = params.get(inbound.NAME_BEARING_METHODS.get(method))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = name
        headers = {key: inbound.encode_header_value(value) for key, value in headers.items()}
        if method == "tools/call" and name in self._mirrored:
            headers |= inbound.mcp_param_headers(self._mirrored[name], params.get("arguments", {}))
        return headers

    def learn(self, message: dict[str, Any]) -> None:
        method = None if "method" in message else self._watched.pop(message.get("id"), None)
        result = message.get("result", {})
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


def _emit(message: dict[str, Any]) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


async def _relay(url: str, headers: dict[str, str], limit: int) -> None:
    stamps = _Stamps()
    stdin = asyncio.StreamReader(limit=limit + 1)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    # How long a call may take is for the client to say.
    timeout = httpx2.Timeout(30, read=None, pool=None)
    hooks = {"response": [_say_status]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=limit, keep_open_on_network_error=True
        ) as (incoming, outgoing),
        asyncio.TaskGroup() as tasks,
    ):

        async def receive() -> None:
            async for arrived in incoming:
                if isinstance(arrived, SessionMessage):
                    fields = arrived.message.model_dump(by_alias=True, exclude_unset=True)
                    stamps.learn(fields)
                    _emit(fields)
            raise ConnectionError("the connection was closed")

        receiving = tasks.create_task(receive())
        while line := await stdin.readline():
            fields = json.loads(line)
            try:
                message = jsonrpc_message_adapter.validate_json(line, by_name=False)
            except ValueError:
                if "method" in fields and "id" in fields:
                    error = {"code": INVALID_REQUEST, "message": "it cannot be sent over HTTP"}
                    _emit({"jsonrpc": "2.0", "id": fields["id"], "error": error})
                continue
            metadata = ClientMessageMetadata(headers=stamps.headers(fields))
            await outgoing.send(SessionMessage(message, metadata))
        receiving.cancel()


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
