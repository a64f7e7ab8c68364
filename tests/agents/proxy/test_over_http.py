"""The proxy before a server at a URL."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mcp_client import eventually

PROGRAM = Path(__file__).with_name("http_server.py")


class Deployment:
    def __init__(self, listener):
        self._fd, self._process = listener.fileno(), None
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"

    def deploy(self, release):
        self.stop()
        command = [sys.executable, PROGRAM, str(self._fd), str(release)]
        self._process = subprocess.Popen(command, pass_fds=[self._fd])

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()


@pytest.fixture
def server(repo, ok, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cr3t")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        made = Deployment(listener)
        made.deploy(1)
        try:
            ok(f"server add notes --url {made.url} --header", "Authorization=Bearer ${TOKEN}")
            ok("grant worker mcp__notes__*")
            yield made
        finally:
            made.stop()


def test_calls_progress_and_cancellation_arrive_in_either_era(connect):
    for era in ("old", "new"):
        client = connect(era=era)
        id = client.start("tools/call", name="wait", _meta={"progressToken": "p"})
        assert client.told("notifications/progress")["params"]["progressToken"] == "p"
        assert client.call("read", region="süd")["result"]["content"][0]["text"] == "read süd"
        assert client.ask("tools/call", name="read", arguments=None)["result"]["isError"]
        assert not Path("cancelled").exists()
        client.send(method="notifications/cancelled", params={"requestId": id})
        eventually(Path("cancelled").exists)
        Path("cancelled").unlink()


def test_a_session_outlasts_a_deployment_and_what_changed_is_withheld(connect, server):
    client = connect()
    for first in (client.names, lambda: client.call("read", region="eu")):
        assert "result" in client.call("read", region="eu")
        server.deploy(2)
        first()
        assert "its annotations" in client.call("write")["error"]["message"]
    assert client.names() == ["read", "wait"]
    assert not Path("written-2").exists()


def test_a_refused_credential_is_told_by_its_status(connect, monkeypatch):
    monkeypatch.setenv("TOKEN", "expired")
    client = connect(greet=False)
    assert "error" in client.ask("initialize")
    eventually(lambda: "HTTP 401 Unauthorized" in client.stderr)


def test_a_call_fails_when_the_server_dies_under_it_and_a_later_one_succeeds(connect, server, era):
    client = connect(era=era)
    id = client.start("tools/call", name="wait", _meta={"progressToken": "p"})
    client.told("notifications/progress")
    server.deploy(1)
    assert "error" in client.reply(id)
    eventually(lambda: "result" in client.call("read", region="eu"))
