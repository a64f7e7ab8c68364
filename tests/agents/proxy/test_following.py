"""The proxy obeys the tip from the very next call."""

import pytest

from tests.mcp_client import eventually
from tests.scripted_server import ScriptedServer

CHANGED = "notifications/tools/list_changed"
POLICY = ".yogcfg/policy.yaml"


def refusal(client, name):
    error = client.call(name)["error"]
    assert error["code"] == -32602
    return error["message"]


def test_a_revocation_and_a_grant_hold_from_the_next_call(connect, server, ok, era):
    client = connect(era=era)
    assert "result" in client.call("write")
    ok("revoke worker mcp__notes__write")
    assert "not granted to worker" in refusal(client, "write")
    ok("grant worker mcp__notes__wipe")
    assert "result" in client.call("wipe")
    assert (client.names(), server.calls) == (["read", "wipe"], ["write", "wipe"])


def test_an_idle_client_is_told_that_its_list_changed(connect, ok):
    client = connect()
    assert client.greeting["capabilities"]["tools"]["listChanged"] is True
    client.names()
    ok("revoke worker mcp__notes__write")
    client.told(CHANGED)
    assert client.names() == ["read"]


def test_a_commit_that_leaves_the_list_alone_is_not_announced(connect, ok):
    client = connect()
    client.names()
    ok("grant reviewer mcp__notes__wipe")
    assert "result" in client.call("read")
    assert client.unread == []


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ("retired: [mcp__notes__write]", "retired"),
        ("deny: [{tools: ['mcp__*__wri*'], roles: [worker], reason: Only read}]", "Only read"),
    ],
)
def test_one_commit_on_default_takes_a_tool_from_a_running_child(
    connect, server, repo, ok, rule, why
):
    ok("fork default team")
    client, before = connect("-w", "team"), repo.tip("team")
    assert "result" in client.call("write")
    repo.commit({POLICY: f"version: 2\n{rule}\n"})
    assert why in refusal(client, "write")
    client.told(CHANGED)
    assert (client.names(), server.calls, repo.tip("team")) == (["read"], ["write"], before)


def test_a_denial_spares_its_exceptions(connect, repo, ok):
    ok("fork default release")
    denied, spared = connect(), connect("-w", "config/release")
    repo.commit({POLICY: "version: 2\ndeny: [{tools: [mcp__notes__write], except: [release]}]\n"})
    assert (denied.names(), spared.names()) == (["read"], ["read", "write"])


def test_a_policy_on_disk_is_followed_too(connect, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("version: 2\ndeny: [{tools: [mcp__notes__wipe*]}]\n")
    client = connect("--policy", policy)
    assert "result" in client.call("write")
    policy.write_text("version: 2\ndeny: [{tools: [mcp__notes__writ*]}]\n")
    assert "denie" in refusal(client, "write")
    policy.unlink()
    assert "cannot be read" in refusal(client, "read")


def test_it_follows_through_packing_and_a_rewind(connect, repo, ok):
    client, granted = connect(), repo.tip()
    assert "result" in client.call("write")
    ok("revoke worker mcp__notes__write")
    revoked = repo.tip()
    repo.branch("keep")
    repo.git("gc", "-q", "--prune=now")
    assert "not granted" in refusal(client, "write")
    for commit, outcome in [(granted, "result"), (revoked, "error")]:
        repo.branch("config/default", commit)
        repo.git("pack-refs", "--all")
        assert outcome in client.call("write")


def test_it_follows_a_ref_that_is_symbolic(connect, repo, ok):
    repo.git("symbolic-ref", "refs/heads/config/alias", "refs/heads/config/team")
    ok("fork default team")
    client = connect("-w", "alias")
    assert "result" in client.call("write")
    ok("revoke -w team worker mcp__notes__write")
    assert "error" in client.call("write")


@pytest.mark.parametrize(
    "files",
    [
        {"providers.yaml": "roles: [unclosed\n"},
        {"providers.yaml": "roles:\n  reviewer:\n    tools: []\n"},
        {"providers.yaml": None},
        {"mcp-servers.yaml": "servers: {}\n"},
        {POLICY: "version: 99\n"},
        {"descriptions/servers/notes/read.json": "{"},
    ],
)
def test_every_call_is_refused_while_the_workspace_cannot_be_read(connect, server, repo, files):
    client, good = connect(), repo.tip()
    assert "result" in client.call("read")
    repo.commit(files)
    assert "cannot be read" in refusal(client, "read")
    assert "cannot read" in client.ask("tools/list")["error"]["message"]
    assert client.stderr.count("refusing every call") == 1
    repo.branch("config/default", good)
    assert "result" in client.call("write")
    assert server.calls == ["read", "write"]


def test_a_workspace_or_repository_that_is_gone_allows_nothing(connect, repo, ok, tmp_path):
    ok("fork default team")
    client = connect("-w", "team")
    repo.path.rename(tmp_path / "moved")
    assert "cannot be read" in refusal(client, "read")
    (tmp_path / "moved").rename(repo.path)
    assert "result" in client.call("read")
    repo.git("branch", "-D", "config/team")
    assert "cannot be read" in refusal(client, "read")


def test_a_call_that_waits_for_the_list_meets_a_revocation_made_meanwhile(connect, server, ok):
    client = connect()
    server.change(fault="hang-list")
    waiting = client.start("tools/call", name="write")
    eventually(lambda: server.received[-1]["method"] == "tools/list")
    ok("revoke worker mcp__notes__write")
    late = {"id": server.received[-1]["id"], "result": {"tools": server.script["tools"]}}
    client.start("ping", arguments={"send": [late]})
    assert "not granted" in client.reply(waiting)["error"]["message"]
    assert server.calls == []


def test_a_changed_entry_keeps_the_process_and_the_new_pins_decide(connect, server, ok, tmp_path):
    client = connect()
    read, write, _ = server.script["tools"]
    stricter = {**write, "inputSchema": {"type": "object", "required": ["why"]}}
    newer = ScriptedServer(tmp_path / "newer", tools=[{**read, "description": "New."}, stricter])
    ok("server update notes --allow control --", *newer.command)
    assert [t["description"] for t in client.ask("tools/list")["result"]["tools"]] == ["New."]
    assert "input schema" in refusal(client, "write")
    assert "result" in client.call("read")
    assert (server.calls, newer.running) == (["read"], [])


def test_a_fetched_revocation_holds_from_the_next_call(connect, server, repo, ok, tmp_path):
    hub = repo.clone(tmp_path / "hub.git", "--bare")
    repo.git("remote", "add", "origin", hub.path)
    client = connect()
    ok("revoke worker mcp__notes__write -C", hub.path)
    ok("grant worker mcp__notes__wipe -C", hub.path)
    assert "result" in client.call("write")
    repo.git("fetch", "-q", "origin")
    assert "revoked (on origin/config/default" in refusal(client, "write")
    assert (client.names(), server.calls) == (["read"], ["write"])
