"""Signing in with OAuth, and the proxy's use of the login."""

import contextlib
import json
import socket
import stat
import urllib.request
import webbrowser
from pathlib import Path

import pytest

from tests.web_server import WebServer
from yogcfg.servers.connection.logins import lacks_login
from yogcfg.servers.entries import parse_server


@pytest.fixture
def server(repo):
    with contextlib.closing(WebServer(oauth=True)) as started:
        yield started


@pytest.fixture(autouse=True)
def browser(monkeypatch, tmp_path):
    """The addresses opened by this process. Any other process that opens one fails the test."""
    opened = []

    def visit(url):
        opened.append(url)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setenv("BROWSER", f"sh -c 'touch {tmp_path}/opened' %s")
    yield opened
    assert not (tmp_path / "opened").exists()


@pytest.fixture
def add(ok, server):
    def add(*options, url=server.url):
        with server.older():
            ok("server add notes --login --url", url, *options)
        ok("grant worker mcp__notes__*")

    return add


def stored():
    return list((Path.home() / ".local/state/yogcfg/logins").rglob("*"))


def test_a_401_names_oauth_and_the_option_and_opens_nothing(server, cli, browser):
    error = json.loads(cli("server", "add", "notes", "--url", server.url, "--json").out)["error"]
    assert error["code"] == "login-required"
    assert "OAuth login (HTTP 401)" in error["message"]
    assert "--login" in error["hint"]
    assert browser == []


def test_a_401_to_an_entry_with_its_own_credential_says_both_causes(server, cli, monkeypatch):
    monkeypatch.setenv("KEY", "wrong-key")
    add = ["server", "add", "notes", "--url", server.url, "--header", "Authorization=${KEY}"]
    assert "refused the entry's credential, or takes an OAuth login" in cli(*add).err
    assert "beside an Authorization header" in cli(*add, "--login").err


@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_tokens_are_private_and_reach_no_commit_and_no_agent(server, repo, cli, ok, connect, path):
    ran = cli("server", "add", "notes", "--login", "--url", f"{server.origin}/{path}")
    assert f"{server.origin}/authorize?" in ran.err
    ok("grant worker mcp__notes__*")
    client = connect()
    assert client.call("read")["result"]["content"][0]["text"] == "You are Bearer ${OAUTH_TOKEN}."
    everything = ran.out + ran.err + client.stderr + repo.git("log", "-p", "--all")
    assert "oauth: true" in everything
    assert server.issued and not any(token in everything for token in server.issued)
    assert {stat.S_IMODE(each.stat().st_mode) for each in stored()} == {0o700, 0o600}


def test_a_running_proxy_follows_logout_and_login(server, add, cli, ok, connect):
    add()
    entry = parse_server("notes", {"url": server.url, "oauth": True})
    client = connect()
    assert "result" in client.call("read")
    assert not lacks_login(entry)
    assert json.loads(cli("server", "logout", "notes", "--json").out)["revoked"]
    assert (stored(), server.refresh, lacks_login(entry)) == ([], {}, True)
    assert "run yogcfg server login notes" in client.call("read")["error"]["message"]
    assert "run yogcfg server login notes" in client.stderr
    assert "not signed in" in cli("server", "logout", server.url).out
    ok("server login notes")
    assert "result" in client.call("read")


@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_a_login_outlasts_a_restart_and_its_end_fails_calls(server, add, connect, path):
    add(url=f"{server.origin}/{path}")
    client = connect()
    assert "result" in client.call("read")
    server.restart()
    client.call("read")
    assert "result" in client.call("read")
    server.access.clear()
    server.refresh.clear()
    assert "server login notes" in client.call("read")["error"]["message"]


def test_the_list_says_who_has_yet_to_sign_in(repo, server, cli, ok):
    repo.commit({"mcp-servers.yaml": f"servers: {{notes: {{url: '{server.url}', oauth: true}}}}"})
    assert "you are not signed in" in cli("server", "list").out
    assert "run yogcfg server login notes" in cli("server", "update").err
    ok("server login notes")
    assert json.loads(cli("server", "list", "--json").out)["servers"][0]["logged_in"] is True


def test_a_login_serves_its_own_url_alone(server, add, cli, ok, browser):
    add()
    server.revision = "2025-06-18"
    ok("server add twin --login --url", server.url)
    assert len(browser) == 1
    move = ["server", "update", "notes", "--allow", "control", "--url", f"{server.url}/2"]
    assert "--login" in cli(*move).err
    assert cli(*move, "--login").code == 0
    assert len(browser) == 2


def test_proxies_that_meet_an_expired_token_together_refresh_it_once(server, add, connect):
    add()
    clients = [connect() for _ in range(3)]
    assert all(client.names() for client in clients)
    for round in (1, 2):
        server.access.clear()
        calls = [(c, c.start("tools/call", name="read")) for c in clients for _ in range(3)]
        assert all("result" in client.reply(id) for client, id in calls)
        assert server.grants.count("refresh_token") == round
    server.access.clear()
    server.refresh.clear()
    assert all("server login notes" in c.call("read")["error"]["message"] for c in clients)


def test_the_next_login_asks_for_the_scope_that_a_call_lacked(server, add, ok, connect):
    server.scopes = {"write": "notes:write"}
    add()
    client = connect()
    assert "more scopes" in client.call("write")["error"]["message"]
    assert "result" in client.call("read")
    ok("server login notes")
    assert "result" in client.call("write")


def test_a_client_registered_by_hand_keeps_its_secret_out_of_git(
    server, repo, add, cli, connect, monkeypatch
):
    server.client = ("team", "client-s3cret")
    assert "--client-id" in cli("server", "add", "notes", "--login", "--url", server.url).err
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("YOGCFG_CLIENT_SECRET", "client-s3cret")
    add("--client-id", "team", "--callback-port", str(port))
    monkeypatch.delenv("YOGCFG_CLIENT_SECRET")
    history = repo.git("log", "-p", "--all")
    assert "clientId: team" in history and "s3cret" not in history
    server.access.clear()
    assert "result" in connect().call("read")


def test_a_declined_login_commits_nothing(server, repo, cli):
    server.declines, before = True, repo.git("for-each-ref")
    ran = cli("server", "add", "notes", "--login", "--url", server.url, "--json")
    assert json.loads(ran.out)["error"]["code"] == "login-failed"
    assert repo.git("for-each-ref") == before
    assert lacks_login(parse_server("notes", {"url": server.url, "oauth": True}))


def test_neither_a_command_nor_an_agent_signs_in(repo, cli, browser, monkeypatch):
    repo.commit({"mcp-servers.yaml": "servers: {notes: {command: notes}}\n"})
    assert "only one at a URL" in cli("server", "login", "notes").err
    assert "no effect" in cli("server", "add", "more", "--login", "--", "notes").err
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    assert "inside an agent" in cli("server", "login", "notes").err
    assert "inside an agent" in cli("server", "logout", "notes").err
    assert browser == []


def test_a_login_is_for_the_url_that_the_adopted_projects_variables_give(server, cli, monkeypatch):
    Path("project/.claude").mkdir(parents=True)
    Path("project/.claude/settings.json").write_text(f'{{"env": {{"NOTES": "{server.url}"}}}}')
    Path("project/.mcp.json").write_text('{"mcpServers": {}}')
    monkeypatch.delenv("YOGCFG_REPO", raising=False)
    assert cli("init", "adopted", "--from", "project", "--allow", "control").code == 0
    monkeypatch.chdir("adopted")
    added = cli("server", "add", "notes", "--login", "--url", "${NOTES}")
    assert added.code == 0, added
    for verb, is_in in (("logout", False), ("login", True)):
        assert cli("server", verb, "notes").code == 0
        assert cli("server", "list", "--json").json["servers"][0]["logged_in"] is is_in
