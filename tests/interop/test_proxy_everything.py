"""The protocol's own example server, behind the proxy, on each transport."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.interop import programs
from tests.mcp_client import Client, eventually
from tests.repositories import GitRepo

PACKAGE = "@modelcontextprotocol/server-everything"
SLOW, ELICIT = "trigger-long-running-operation", "trigger-elicitation-request"
GRANTED = sorted([SLOW, ELICIT, "echo", "get-roots-list", "trigger-sampling-request"])


@pytest.fixture(params=["stdio", "streamableHttp", "sse"])
def connect(request, tmp_path):
    program = programs.npm(f"{PACKAGE}@2026.8.31") / PACKAGE / "dist/index.js"
    watch = str(Path(__file__).with_name("aborts.mjs"))
    command = ["node", "--import", watch, str(program), request.param]
    repo = GitRepo.create(tmp_path / "store")
    repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": "roles: {}\n"})
    opened = yogcfg.open(repo.path)
    with contextlib.ExitStack() as stack:
        if request.param == "stdio":
            opened.server_add("all", command)
        else:
            opened.server_add("all", url=stack.enter_context(listening(command)))
        opened.grant("worker", [f"mcp__all__{name}" for name in GRANTED])

        def connect(**capabilities):
            client = Client([YOGCFG, "proxy", "all", "--role", "worker", "-C", repo.path])
            stack.callback(client.close)
            client.greet(**capabilities)
            return client

        yield connect


@contextlib.contextmanager
def listening(command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {**os.environ, "PORT": str(port)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"on port" in line for line in process.stderr)
            yield f"http://127.0.0.1:{port}/{'sse' if 'sse' in command else 'mcp'}"
        finally:
            process.kill()


def test_progress_arrives_and_so_does_a_cancellation(connect):
    client = connect()
    assert client.names() == ["echo", SLOW]  # the others need a capability
    quick = {"duration": 0.3, "steps": 3}
    done = client.ask("tools/call", name=SLOW, arguments=quick, _meta={"progressToken": 1})
    assert "completed" in done["result"]["content"][0]["text"]
    steps = [client.told("notifications/progress")["params"] for _ in range(3)]
    assert steps == [{"progress": n, "total": 3, "progressToken": 1} for n in (1, 2, 3)]

    long = {"duration": 60, "steps": 600}
    id = client.start("tools/call", name=SLOW, arguments=long, _meta={"progressToken": 2})
    client.told("notifications/progress")
    assert client.call("echo", message="hi")["result"]["content"][0]["text"] == "Echo: hi"
    client.send(method="notifications/cancelled", params={"requestId": id, "reason": "too slow"})
    eventually(lambda: Path("aborts").exists() and "too slow" in Path("aborts").read_text())


def test_elicitation_sampling_and_roots_arrive_and_are_answered(connect):
    client = connect(elicitation={"form": {}}, sampling={}, roots={})
    assert client.names() == GRANTED
    sampled = {"role": "assistant", "model": "m", "content": {"type": "text", "text": "violet"}}
    filled = {"action": "accept", "content": {"name": "violet"}}
    for name, arguments, method, answer in [
        (ELICIT, {}, "elicitation/create", filled),
        ("trigger-sampling-request", {"prompt": "?"}, "sampling/createMessage", sampled),
    ]:
        id = client.start("tools/call", name=name, arguments=arguments)
        client.send(id=client.told(method)["id"], result=answer)
        assert "violet" in str(client.reply(id)["result"]["content"])
    client.send(id=client.told("roots/list")["id"], result={"roots": [{"uri": "file:///violet"}]})
    client.told("notifications/message")  # it logs that it has them
    assert "file:///violet" in str(client.call("get-roots-list")["result"])
    assert client.call("get-env")["error"]["code"] == -32602
    assert client.ask("resources/list")["error"]["code"] == -32601
