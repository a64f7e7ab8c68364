"""A stand-in for an agent. It lists the tools that it was started with, and reads two files."""

import json
import os
import sys
from subprocess import DEVNULL, PIPE, Popen
from typing import Any


def send(server: Popen[str], method: str, params: object, *, asks: bool = True) -> Any:
    assert server.stdin and server.stdout
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    server.stdin.write(json.dumps({**message, "id": method} if asks else message) + "\n")
    server.stdin.flush()
    return next(each for each in map(json.loads, server.stdout) if "id" in each) if asks else None


if __name__ == "__main__":
    entry = json.loads(os.environ["YOGCFG_MCP_CONFIG"])["mcpServers"]["notes"]
    command = [entry["command"], *entry["args"]]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True) as notes:
        me = {"clientInfo": {"name": "demo", "version": "1"}, "capabilities": {}}
        send(notes, "initialize", {"protocolVersion": "2025-06-18", **me})
        send(notes, "notifications/initialized", {}, asks=False)
        for tool in send(notes, "tools/list", {})["result"]["tools"]:
            sys.stdout.write(f"sees {tool['name']}: {tool['description']}\n")
        for path in ("notes/plan.md", "notes/../.env"):
            reply = send(notes, "tools/call", {"name": "read", "arguments": {"path": path}})
            said = reply.get("error", {}).get("message") or reply["result"]["content"][0]["text"]
            sys.stdout.write(f"reads {path}: {said}\n")
