"""The proxy before a started server that is strict about the handshake, or stops reading."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import spawn

SERVER = """
import json, os, sys, time
for asked in map(json.loads, sys.stdin):
    method, declared = asked["method"], asked.get("params", {}).get("capabilities", {})
    if method == "ping":
        with open("pid", "w") as file: file.write(str(os.getpid()))
        time.sleep(300)
    tools = [{"name": "read", "inputSchema": {"type": "object"}}]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s"}}
    hello["serverInfo"]["version"] = json.dumps(declared)
    reply = {"result": hello if method == "initialize" else {"tools": tools, "nextCursor": ""}}
    if any(declared.values()) or (declared and sys.argv[1] == "any"):
        reply = {"error": {"code": -32603, "message": "Unrecognized field"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


@pytest.fixture
def server(repo, ok, request):
    """It refuses the `fields` of capabilities, or `any` capability, and its pages never end."""
    Path("strict.py").write_text(SERVER)
    ok("server add notes --", sys.executable, "-IS", "strict.py", request.param)
    ok("grant worker mcp__notes__read")


@pytest.mark.parametrize(
    ("server", "declared"), [("fields", {"elicitation": {}}), ("any", {})], indirect=["server"]
)
def test_a_refused_handshake_is_tried_again_with_as_much_as_is_taken(connect, declared):
    client = connect(greet=False)
    greeting = client.greet(elicitation={"form": {}, "url": {}})
    assert json.loads(greeting["serverInfo"]["version"]) == declared
    assert client.names() == ["read"]


@pytest.mark.parametrize("server", ["fields"], indirect=True)
def test_it_ends_with_its_client_though_the_server_has_stopped_reading(server):
    with spawn("proxy", "notes", "--role", "worker", stdin=subprocess.PIPE) as process:
        try:
            with open(process.stdin.fileno(), "w", closefd=False) as stdin:
                for id, size in enumerate([0, 17 << 20, 17 << 20]):  # more than it will queue
                    ping = {"id": id, "method": "ping", "params": {"text": "x" * size}}
                    print(json.dumps({"jsonrpc": "2.0", **ping}), file=stdin)
            process.stdin.close()
            process.stdout.close()
            assert process.wait(60) == 0
        finally:
            process.kill()
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
