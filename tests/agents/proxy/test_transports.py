"""The proxy before servers at a URL that stray from the newest specification."""

import contextlib

import pytest

from tests.mcp_client import eventually
from tests.scripted_server import tool
from tests.web_server import WebServer


@pytest.fixture
def server(repo):
    with contextlib.closing(WebServer()) as started:
        yield started


@pytest.fixture
def add(ok, server):
    def add(url):
        with server.older():
            ok("server add notes --url", url)
        ok("grant worker mcp__notes__*")

    return add


def test_a_400_opens_a_new_session_only_if_the_session_is_what_it_refuses(server, add, connect):
    add(server.url)
    client = connect()
    assert client.call("read", bad=True)["error"]["message"] == "Bad Request"
    assert "result" in client.call("read")
    assert len(server.seen("initialize")) == 2  # with that of `server add`
    server.restart()
    server.tools[1] = tool("write", path={"type": "string"})
    client.call("read")
    assert "result" in client.call("read")
    assert "its input schema" in client.call("write")["error"]["message"]
    assert len(server.seen("initialize")) == 3


def test_an_sse_server_is_found_by_its_refusal_and_outlasts_a_restart(server, add, connect):
    add(f"{server.origin}/sse")
    client = connect()
    assert "result" in client.call("read")
    assert "error" in client.call("read", bad=True)
    assert "result" in client.call("read")
    server.tools.pop()
    server.restart()
    client.told("notifications/tools/list_changed")
    assert client.names() == ["read"]


def test_an_entry_of_type_sse_keeps_it_until_its_url_changes(server, repo, ok):
    entry = f"servers:\n  notes:\n    type: sse\n    url: {server.origin}/sse\n"
    repo.commit({"mcp-servers.yaml": entry})
    ok("server update --allow control")
    assert b"type: sse" in repo.show("mcp-servers.yaml")
    assert repo.show("descriptions/servers/notes/read.json")
    ok("server update --allow control --url", server.url)
    assert b"sse" not in repo.show("mcp-servers.yaml")


def test_a_server_that_is_away_fails_requests_and_not_the_proxy(server, add, connect):
    add(f"{server.origin}/sse")
    client = connect()
    assert "result" in client.call("read")
    server.close()
    eventually(lambda: "ConnectError" in client.ask("ping")["error"]["message"])
    assert client.hang_up() == 0


def test_the_headers_of_revision_2026_name_tasks_and_hide_a_tool_they_cannot_serve(
    server, ok, connect
):
    server.tools.append(tool("odd", region={"type": "string", "x-mcp-header": "a b"}))
    ok("server add notes --url", server.url)
    ok("grant worker mcp__notes__*")
    client = connect(era="new", greet=False)
    assert client.names() == ["read", "write"]
    for method in ("tasks/get", "tasks/update", "tasks/cancel"):
        client.ask(method, taskId="t1")
        assert [headers["Mcp-Name"] for headers in server.seen(method)] == ["t1"]
    assert connect().names() == ["odd", "read", "write"]  # an older revision has no such header
