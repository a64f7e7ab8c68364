import json
import tomllib

import pytest

from tests.scripted_server import ScriptedServer
from yogcfg.servers.variables import handed_on

LEVEL = "YOGCFG_IF_SET_LEVEL"
CODEX = {"env_vars": ["TOKEN", "LEVEL"], "required": True, "startup_timeout_sec": 60}
EDITOR = {"type": "stdio", "env": {"TOKEN": "${env:TOKEN}", LEVEL: "${env:LEVEL}"}}


@pytest.fixture
def config(repo, ok, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-value")
    ok("server add db --env A=${TOKEN} --env B=${LEVEL:-info}", ScriptedServer(tmp_path / "db"))
    ok("grant reviewer mcp__db__read")
    return lambda *words: cli("server", "config", "--role", "reviewer", *words)


@pytest.mark.parametrize(
    ("host", "key", "more"),
    [
        ("claude-code", "mcpServers", {"env": {"TOKEN": "${TOKEN}", LEVEL: "${LEVEL:-}"}}),
        ("codex", "mcp_servers", CODEX),
        ("gemini", "mcpServers", {"env": {"TOKEN": "${TOKEN}", LEVEL: "${LEVEL}"}}),
        ("opencode", "mcp", {"type": "local"}),
        ("vscode", "servers", EDITOR),
        ("cursor", "mcpServers", EDITOR),
    ],
)
def test_each_host_gets_its_own_format_and_no_value(config, host, key, more):
    start = config("--json").json["mcpServers"]["db"]
    if host == "opencode":
        start = {"command": [start["command"], *start["args"]]}
    ran = config("--host", host)
    assert (tomllib if host == "codex" else json).loads(ran.out) == {key: {"db": start | more}}
    assert "TOKEN set, and pass it on to db" in ran.err and "are not governed" in ran.err
    assert "made-up-value" not in ran.out + ran.err


def test_the_variables_are_named_without_a_host_too(config):
    ran = config()
    assert "must have TOKEN set" in ran.err
    assert [*ran.json["mcpServers"]["db"]] == ["command", "args"]
    assert config("--json").json["variables"] == {"db": ["TOKEN", "LEVEL"]}


def test_a_misspelt_host_gets_its_near_match(config):
    ran = config("--host", "codx")
    assert (ran.code, ran.out) == (2, "") and "codex" in ran.err


@pytest.mark.parametrize("reference", ["${TOKEN}", "${env:TOKEN}"])
def test_a_reference_that_the_host_left_as_it_was_is_no_value(config, cli, monkeypatch, reference):
    monkeypatch.setenv("TOKEN", reference)
    ran = cli("proxy", "db", "--role", "reviewer")
    assert ran.code == 2 and "needs TOKEN" in ran.err


@pytest.mark.parametrize(
    ("environ", "meant"),
    [
        ({LEVEL: "debug"}, {"LEVEL": "debug"}),
        ({LEVEL: ""}, {}),
        ({LEVEL: "${env:LEVEL}"}, {}),
        ({LEVEL: "", "LEVEL": ""}, {"LEVEL": ""}),
    ],
)
def test_a_host_that_hands_on_an_unset_variable_as_empty_does_not_lose_its_default(environ, meant):
    assert handed_on(environ) == meant
