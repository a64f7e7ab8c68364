"""A tiny MCP server for the demo. It offers the tools in the tools.json beside it."""

import json
import sys
from pathlib import Path

ABOUT = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        method, given = request.get("method"), request.get("params", {})
        results = {
            "initialize": {"protocolVersion": "2025-06-18", **ABOUT},
            "tools/list": json.loads(Path(__file__).with_name("tools.json").read_bytes()),
            "tools/call": {"content": [{"type": "text", "text": f"{given.get('name')} ran"}]},
        }
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        if "id" in request:
            answer = {"result": results[method]} if method in results else unknown
            sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}) + "\n")
            sys.stdout.flush()
