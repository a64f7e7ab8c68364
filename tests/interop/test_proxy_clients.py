"""The official clients and Codex use the real time server through the proxy."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import mcp
import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.interop import programs
from tests.repositories import GitRepo

NOW, ARGUMENTS = "get_current_time", {"timezone": "Asia/Tokyo"}


@pytest.fixture
def commands(tmp_path):
    """The proxy's command line, and the one that revokes the only tool of its role."""
    repo = GitRepo.create(tmp_path / "store")
    repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": "roles: {}\n"})
    server = str(programs.pip("mcp-server-time==2026.10.19") / "mcp-server-time")
    opened = yogcfg.open(repo.path)
    opened.server_add("time", [server])
    opened.grant("clock", f"mcp__time__{NOW}")
    return (
        [YOGCFG, "proxy", "time", "--role", "clock", "-C", str(repo.path)],
        [YOGCFG, "revoke", "clock", f"mcp__time__{NOW}", "-C", str(repo.path)],
    )


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_python_client(commands, mode, version):
    proxy, revoke = commands

    async def session():
        # The time server writes its zone into its schemas' texts, which is only wording.
        started = mcp.StdioServerParameters(command=proxy[0], args=proxy[1:], env={"TZ": "Japan"})
        async with mcp.Client(started, mode=mode, read_timeout_seconds=60) as client:
            assert client.protocol_version == version
            assert [tool.name for tool in (await client.list_tools()).tools] == [NOW]
            assert "+09:00" in (await client.call_tool(NOW, ARGUMENTS)).content[0].text
            with pytest.raises(mcp.MCPError, match="not granted to clock"):
                await client.call_tool("convert_time", {})
            subprocess.run(revoke, check=True)
            with pytest.raises(mcp.MCPError, match="not granted to clock"):
                await client.call_tool(NOW, ARGUMENTS)
            assert (await client.list_tools()).tools == []

    asyncio.run(session())


@pytest.mark.parametrize(
    ("library", "mode"), [("sdk", None), ("client", "legacy"), ("client", {"pin": "2026-07-28"})]
)
def test_the_typescript_clients(commands, library, mode):
    modules = programs.npm("@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/client@2.6.0")
    plan = dict(zip(("proxy", "revoke"), commands, strict=True))
    plan |= {"library": f"@modelcontextprotocol/{library}", "mode": mode}
    plan["call"] = {"name": NOW, "arguments": ARGUMENTS}
    command = ["node", Path(__file__).with_name("client.cjs"), json.dumps(plan)]
    environment = {**os.environ, "NODE_PATH": str(modules)}
    met = json.loads(subprocess.check_output(command, env=environment, timeout=120))
    assert "+09:00" in met.pop("result")
    assert met == {"before": [NOW], "refusal": -32602, "after": []}
