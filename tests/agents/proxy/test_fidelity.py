"""The agent is offered what is right for it, and hears no credential in a complaint."""

import contextlib
import json

import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.mcp_client import Client
from tests.scripted_server import tool
from tests.web_server import WebServer

KEY = "Zq8xMadeUpValue41"
BARE = {"type": "array"}
WRAPPED = {"type": "object", "properties": {"result": BARE}, "required": ["result"]}


@pytest.fixture
def repin(repo, server):
    def repin(env=None, **script):
        server.change(**script)
        yogcfg.open(repo.path).server_update("notes", env=env, allow=["control"])

    return repin


def offered(client):
    return client.ask("tools/list")["result"]["tools"]


def answered(client, id, fields):
    """What the client gets when the server answers a call with `fields`, which are JSON text."""
    arguments = {"send": [f'{{"jsonrpc":"2.0","id":{id},{fields}}}'], "silent": True}
    return client.reply(client.start("tools/call", id=id, name="read", arguments=arguments))


@pytest.mark.parametrize("keeps_era", [False, True])
def test_each_revision_gets_its_own_definition(repin, connect, cli, server, keeps_era):
    older = tool("read") | {"outputSchema": WRAPPED, "execution": {"taskSupport": "optional"}}
    newer = tool("read", path={"type": "string"}) | {"outputSchema": BARE}
    repin(tools=[older], newer_tools=[newer], keeps_era=keeps_era)
    assert (offered(connect(era="old")), offered(connect(era="new"))) == ([older], [newer])
    assert cli("drift", "--live").code == 0
    server.change(newer_tools=[tool("read", force={"type": "boolean"})])
    assert (offered(connect(era="new")), cli("drift", "--live").code) == ([], 1)


def test_a_tool_is_read_only_if_it_is_so_in_both_revisions(repin, repo, cli):
    safe = [tool("peek", read_only=True), tool("look", read_only=True)]
    repin(tools=safe, newer_tools=[safe[0], tool("look", read_only=False)])
    assert cli("grant", "reviewer", "mcp__notes__*", "--read-only").code == 0
    granted = repo.git("show", "config/default:providers.yaml")
    assert "peek" in granted and "look" not in granted


def test_an_output_schema_that_no_longer_holds_is_left_out(repin, connect, server):
    repin(tools=[tool("read") | {"outputSchema": WRAPPED}])
    server.change(newer_tools=[tool("read") | {"outputSchema": BARE}])
    assert offered(connect(era="new")) == [tool("read")]


def test_a_new_restriction_withholds_the_tool_until_it_is_pinned(repin, connect, server, cli):
    marked = tool("write") | {"_meta": {"anthropic/requiresUserInteraction": True}}
    server.change(tools=[server.script["tools"][0], marked])
    client = connect()
    assert client.names() == ["read"] and cli("drift", "--live").code == 1
    assert "restrictions" in client.call("write")["error"]["message"] and server.calls == []
    repin()
    assert marked in offered(client)


def test_settings_reach_the_agent_as_the_server_has_them(repin, connect, server, monkeypatch):
    def listed(root):
        return tool("read", f"Reads {root}.", level={"enum": ["info", "warning"]})

    monkeypatch.setenv("LEVEL", "warning")
    monkeypatch.setenv("ROOT", "/srv/first")
    repin({"LOG_LEVEL": "${LEVEL}", "ROOT": "${ROOT}"}, tools=[listed("/srv/first")])
    monkeypatch.setenv("ROOT", "/srv/second")
    server.change(tools=[listed("/srv/second")])
    assert offered(connect()) == [listed("/srv/second")]


def test_errors_and_logs_are_masked_throughout(repin, connect, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    repin({"K": "${KEY}"})
    client = connect()
    error = {"code": 1, "message": f"bad {KEY}", "data": {KEY: [KEY]}}
    masked = {"code": 1, "message": "bad ${KEY}", "data": {"${KEY}": ["${KEY}"]}}
    assert answered(client, 1, f'"error":{json.dumps(error)}')["error"] == masked
    failed = {"isError": True, "content": [{"type": "text", "text": KEY}]}
    assert "${KEY}" in json.dumps(answered(client, 2, f'"result":{json.dumps(failed)}'))
    log = {"method": "notifications/message", "params": {"level": "error", "data": KEY}}
    client.call("read", send=[log])
    assert client.told("notifications/message")["params"]["data"] == "${KEY}"


def test_a_reply_that_cannot_be_written_again_fails_only_its_request(connect):
    client = connect()
    bad = ["1e999", *("[" * depth + "]" * depth for depth in (300, *range(960, 1001), 100_000))]
    for id, data in enumerate(bad):
        assert "error" in answered(client, id, f'"error":{{"code":1,"message":"m","data":{data}}}')
    assert "result" in client.call("read")


def test_the_users_own_credential_is_not_sent_and_that_is_said(repo, ok, cli, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", KEY)
    with contextlib.closing(WebServer()) as web:
        added = cli("server", "add", "web", "--header", "X-Key=v${NPM_TOKEN}", "--url", web.url)
        ok("grant worker mcp__web__read")
        with contextlib.closing(Client([YOGCFG, "proxy", "web", "--role", "worker"])) as client:
            client.greet()
            assert "result" in client.call("read")
            client.hang_up()
            assert "${NPM_TOKEN} as empty" in client.stderr
        assert {headers["X-Key"] for _, headers in web.requests} == {"v"}
    assert "${NPM_TOKEN} as empty" in added.err
