"""How the proxy starts and ends, and that no server outlives it."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.commands import finish, spawn
from tests.mcp_client import Client, eventually
from tests.scripted_server import ScriptedServer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("nots --role worker", "notes"),
        ("notes --role workr", "worker"),
        ("notes --role worker -w absent", "there is no config/absent"),
        ("notes --role worker -C absent", "not a Git repository"),
        ("notes --role worker --policy absent", "there is no policy absent"),
        ("notes --role worker --policy -", "standard input"),
        ("notes", "--role"),
        ("notes --role", "--role"),
        ("notes extra --role worker", "extra"),
    ],
)
def test_a_mistake_is_named_on_stderr_and_leaves_no_server(server, words, said):
    ran = finish(spawn("proxy", *words.split()))
    assert (ran.code, ran.out, server.running) == (2, "", [])
    assert said in ran.err


def test_options_mean_the_same_however_they_are_given(connect, repo, ok, monkeypatch):
    ok("fork default team")
    ok("revoke -w team worker mcp__notes__write")
    monkeypatch.delenv("YOGCFG_REPO")
    assert connect(f"--repo={repo.path}", "--workspace=team").names() == ["read"]
    assert connect(f"-C{repo.path}", "-wteam").names() == ["read"]  # only typer reads this form
    monkeypatch.setenv("YOGCFG_WORKSPACE", "team")
    monkeypatch.chdir(repo.path)
    assert connect().names() == ["read"]
    assert connect("-w", "default").names() == ["read", "write"]


def test_a_variable_is_required_and_its_value_is_masked(connect, server, ok, monkeypatch):
    monkeypatch.setenv("NOTES_KEY", "s3cr3t-value")
    ok("server update notes --allow control --env KEY=${NOTES_KEY}")
    server.change(stderr="\x1b[1mkey $KEY")
    client, failed = connect(), {"id": 1, "error": {"code": 1, "message": "bad s3cr3t-value"}}
    client.start("ping", 1, arguments={"send": [failed], "silent": True})
    assert client.reply(1)["error"]["message"] == "bad ${NOTES_KEY}"
    assert client.stderr == "\\x1b[1mkey ${NOTES_KEY}\n"
    monkeypatch.delenv("NOTES_KEY")
    ran = finish(spawn("proxy", "notes", "--role", "worker"))
    assert (ran.code, "needs NOTES_KEY" in ran.err) == (2, True)


def test_a_remembered_start_comes_before_git_loads_and_takes_todays_variables(
    connect, server, ok, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NOTES_KEY", "first-value")
    ok("server update notes --allow control --env KEY=${NOTES_KEY}")
    connect().hang_up()
    [kept] = (tmp_path / "cache/yogcfg/verdicts").iterdir()
    assert b"first-value" not in kept.read_bytes()

    monkeypatch.setenv("NOTES_KEY", "second-value")
    server.change(stderr="$KEY $YOGCFG_ROLE")
    client = connect()
    assert (client.names(), client.stderr) == (["read", "write"], "${NOTES_KEY} worker\n")
    client.hang_up()

    Path("pygit2.py").write_text("raise SystemExit(3)")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    starts = len(server.pids)
    ran = finish(spawn("proxy", "notes", "--role", "worker"))
    assert (ran.code, len(server.pids), server.running) == (3, starts + 1, [])


def test_a_remembered_start_ends_with_the_next_commit(connect, server, ok, tmp_path):
    connect().hang_up()
    newer = ScriptedServer(tmp_path / "newer", tools=server.script["tools"])
    ok("server update notes --allow control --", *newer.command)
    assert "result" in connect().call("read")
    assert (server.calls, newer.calls) == ([], ["read"])
    ok("server remove notes --allow control")
    starts = newer.pids
    assert (finish(spawn("proxy", "notes", "--role", "worker")).code, newer.pids) == (2, starts)


def test_no_start_is_remembered_when_the_cache_is_off(connect, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("YOGCFG_NO_CACHE", "1")
    connect()
    assert not (tmp_path / "cache").exists()


def test_our_own_server_serves_the_proxys_workspace_with_no_variable_set(repo, ok, monkeypatch):
    ok("server add memory -- yogcfg mcp")
    ok("grant worker mcp__memory__ask")
    ok("fork default team")
    ok("claim add -w team billing owner platform")
    monkeypatch.delenv("YOGCFG_REPO")
    client = Client(["yogcfg", "proxy", "memory", "--role=worker", "-C", "store", "-w", "team"])
    client.greet()
    assert "platform" in json.dumps(client.call("ask", subject="billing")["result"])
    client.close()


def test_requests_that_are_piped_in_are_answered_before_it_ends(connect, server):
    client = connect(era="new", greet=False)
    id = client.start("tools/call", name="read")
    assert (client.hang_up(), server.running) == (0, [])
    assert "result" in client.reply(id)


def test_a_call_that_never_ends_does_not_keep_it_alive(connect, server):
    client = connect()
    id = client.start("tools/call", name="read", arguments={"silent": True})
    assert (client.hang_up(), server.running) == (0, [])
    assert "is being stopped" in client.reply(id)["error"]["message"]


@pytest.mark.parametrize("stubborn", [False, True], ids=["alone", "a child holds the pipe"])
def test_when_the_server_dies_open_calls_fail_and_the_exit_is_2(connect, server, stubborn):
    server.change(stubborn=stubborn)
    client = connect()
    ids = [client.start("tools/call", name="read", arguments={k: 3}) for k in ("silent", "exit")]
    assert all("exited with status 3" in client.reply(id)["error"]["message"] for id in ids)
    assert (client.process.wait(60), server.running) == (2, [])


def test_a_server_that_dies_at_once_leaves_its_last_words(connect, server):
    server.change(fault="exit", stderr="no such database")
    client = connect(greet=False)
    assert client.process.wait(60) == 2
    assert "no such database" in client.stderr and "exited with status 3" in client.stderr


@pytest.mark.parametrize(
    ("number", "code"),
    [(None, 0), (signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)],
)
def test_a_stubborn_server_and_its_child_end_however_the_proxy_does(connect, server, number, code):
    server.change(stubborn=True)
    client = connect()
    assert len(server.running) == 2
    if number:
        client.process.send_signal(number)
    else:
        client.process.stdin.close()
    assert client.process.wait(60) == code
    if number == signal.SIGKILL:
        eventually(lambda: not server.running)
    assert server.running == []


def test_a_client_that_stops_reading_ends_it(server):
    with spawn("proxy", "notes", "--role", "worker", stdin=subprocess.PIPE) as process:
        process.stdout.close()
        os.write(process.stdin.fileno(), b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        assert (process.wait(60), process.stderr.read(), server.running) == (0, b"", [])
