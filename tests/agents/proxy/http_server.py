"""A server of the official SDK, on the socket that it inherits: `http_server.py FD RELEASE`."""

import asyncio
import socket
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("web", log_level="WARNING")


@server.tool()
def read(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return f"read {region}"


@server.tool(annotations={"destructiveHint": sys.argv[2] == "2"})
def write() -> str:
    Path(f"written-{sys.argv[2]}").touch()
    return "written"


@server.tool()
async def wait(context: Context) -> None:
    try:
        await context.report_progress(1)
        await asyncio.sleep(300)
    finally:
        Path("cancelled").touch()


async def guarded(scope, receive, send):
    if scope["type"] == "http" and (b"authorization", b"Bearer s3cr3t") not in scope["headers"]:
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body"})
    else:
        await app(scope, receive, send)


app = server.streamable_http_app()
listener = socket.socket(fileno=int(sys.argv[1]))
uvicorn.Server(uvicorn.Config(guarded, log_level="warning")).run([listener])
