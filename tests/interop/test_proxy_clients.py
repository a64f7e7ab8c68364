"""The official clients and Codex use the real time server through the proxy."""

import asyncio
import contextlib
import json
import os
import subprocess
from pathlib import Path

import mcp
import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.interop import programs
from tests.interop.model import Model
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


class ResponsesModel(Model):
    """It speaks OpenAI's Responses API. A step is an output item, or a function to get one."""

    def events(self, path, request):
        self.requests.append(request)
        number = len(self.requests)
        done = {"type": "message", "role": "assistant", "content": []}
        step = self._steps.pop(0) if self._steps else done
        item = (step() if callable(step) else step) | {"call_id": f"call_{number}"}
        return [
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}"}},
        ]


def test_codex(commands, tmp_path):
    proxy, revoke = commands
    codex = programs.npm("@openai/codex@0.177.3") / "@openai/codex/bin/codex.js"
    search = {"type": "tool_search_call", "execution": "client", "arguments": {"query": "time"}}
    call = {"type": "function_call", "namespace": "mcp__time", "name": NOW}
    call["arguments"] = json.dumps(ARGUMENTS)

    def call_after_revoking():
        subprocess.run(revoke, check=True)
        return call

    with contextlib.closing(ResponsesModel()) as model:
        model.play(search, call, call_after_revoking)
        (tmp_path / "codex").mkdir()
        (tmp_path / "codex/config.toml").write_text(
            f"""
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            [model_providers.mock]
            name = "mock"
            base_url = "{model.url}/v1"
            wire_api = "responses"
            requires_openai_auth = false
            [mcp_servers.time]
            command = {json.dumps(proxy[0])}
            args = {json.dumps(proxy[1:])}
            required = true
            startup_timeout_sec = 60
            """
        )
        options = ["--skip-git-repo-check", "--ephemeral", "-m", "gpt-5.5", "ping"]
        environment = {**os.environ, "CODEX_HOME": str(tmp_path / "codex")}
        command = ["node", codex, "exec", *options]
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=120)
    items = model.requests[-1]["input"]
    found, answered, refused = (item for item in items if item["type"].endswith("_output"))
    [ours] = [each for each in found["tools"] if each["name"] == "mcp__time"]
    assert [tool["name"] for tool in ours["tools"]] == [NOW]
    assert "+09:00" in json.dumps(answered["output"])
    assert "not granted to clock" in json.dumps(refused["output"])
