"""What holds an agent back in Claude Code alone also holds back its role."""

import contextlib
import json
import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

import yogcfg
from tests import hosted_workspace
from tests.claude_projects import LOCAL, SHARED, entry, hook, write
from tests.commands import YOGCFG, finish, spawn
from tests.mcp_client import Client
from tests.scripted_server import ScriptedServer, tool
from tests.web_server import WebServer

READ, WRITE = "mcp__notes__read", "mcp__notes__write"
USER, MANAGED = "~/.claude/settings.json", "../managed/managed-settings.json"


def test_a_hook_needs_consent_and_then_reaches_the_host(project):
    project.servers()
    project.agent("auditor", tools="Read, Bash", hooks=hook("Bash", "./only-log.sh"))
    refused = project.follow()
    assert refused.error == "control" and "PreToolUse on Bash: ./only-log.sh" in refused.err
    project.adopt()
    started = project.start("auditor")
    given, _ = started.settings["hooks"]["PreToolUse"]
    assert (given["matcher"], started.tools) == ("Bash", ["Bash", "Read"])
    missing = subprocess.run(["sh", "-c", given["hooks"][0]["command"]], capture_output=True)
    assert missing.returncode == 2
    assert b"version: 3" in project.repo.show(".yogcfg/policy.yaml")


@pytest.mark.parametrize(
    ("words", "options"), [(["--bare"], []), (["--safe-mode"], []), ([], ["--env-only"])]
)
def test_a_hook_that_will_not_run_costs_the_tools_that_it_guards(project, words, options):
    project.agent("a", tools="Read, Bash, mcp__notes", hooks=hook("Bash|mcp__notes__write"))
    project.adopt()
    started = project.start("a", *words, options=options)
    assert started.tools == ["Read", READ] and "a PreToolUse hook guards it" in started.said


def test_a_proxy_that_exec_did_not_start_withholds_what_a_hook_guards(project, cli):
    project.agent("a", tools="mcp__notes", hooks=hook(WRITE))
    project.adopt()
    theirs = cli("server", "config", "--role", "a").json["mcpServers"]["notes"]
    offered = []
    for proxy in (theirs, project.start("a").servers["notes"]):
        variables = [f"{name}={value}" for name, value in proxy.get("env", {}).items()]
        command = ["env", *variables, proxy["command"], *proxy["args"]]
        with contextlib.closing(Client(command)) as client:
            client.greet()
            offered.append(client.names())
    assert offered == [["read"], ["read", "write"]]


def test_the_mode_and_the_turns_are_passed_on_and_cannot_be_lifted(project):
    project.agent("a", tools="Read, Write", permissionMode="plan", maxTurns=3)
    project.agent("b", tools="Read", permissionMode="bypassPermissions")
    assert "skips prompts" in project.adopt()["left_out"][0]
    started = project.start("a", "--max-turns", "2")
    assert (started.flag("permission-mode"), started.flag("max-turns")) == ("plan", "3")
    assert project.start("b").flag("permission-mode") is None
    for word in ("--max-turns=4", "--permission-mode=auto", "--dangerously-skip-permissions"):
        assert project.plan("a", word).error == "widens-role"


def test_main_has_no_more_than_the_agent_that_the_settings_choose(project):
    project.agent("a", tools="Read")
    project.settings(agent="a")
    project.adopt()
    assert project.start("main").tools == ["Read"]


def test_a_shared_denial_enters_the_policy_and_a_personal_one_does_not(project, cli):
    project.settings(permissions={"deny": [WRITE]})
    project.settings(LOCAL, permissions={"deny": ["WebFetch"]})
    project.agent("a", tools="Read")
    project.adopt()
    assert cli("grant", "a", "mcp__notes__*").code == 0
    assert project.roles["a"]["tools"] == ["Read", READ]
    assert "WebFetch" in project.roles["main"]["tools"]


@pytest.mark.parametrize("path", [SHARED, LOCAL, USER, MANAGED])
@pytest.mark.parametrize("how", ["command", "name", "disabled", "unlisted"])
def test_a_server_that_the_host_would_not_load_is_left_out(project, path, how):
    project.adopt()
    lists = {
        "command": {"deniedMcpServers": [{"serverCommand": project.notes.command}]},
        "name": {"deniedMcpServers": [{"serverName": "notes"}]},
        "disabled": {"disabledMcpjsonServers": ["notes"]},
        "unlisted": {"allowedMcpServers": [{"serverName": "notes"}, {"serverCommand": ["x"]}]},
    }
    write(os.path.expanduser(path), lists[how])
    started = project.start("main")
    assert started.servers == {} and f"starts without {READ}, {WRITE}" in started.said


def test_a_server_that_one_person_turned_down_is_left_out(project):
    project.adopt()
    choices = {str(project.path): {"disabledMcpjsonServers": ["notes"]}}
    write(Path.home() / ".claude.json", {"projects": choices})
    assert project.start("main").servers == {}


def test_a_list_that_admits_the_server_admits_its_proxy(project):
    project.settings(allowedMcpServers=[{"serverCommand": project.notes.command}])
    project.adopt()
    started = project.start("main")
    proxy = started.servers["notes"]
    command = [proxy["command"], *proxy["args"]]
    assert started.settings["allowedMcpServers"] == [{"serverCommand": command}]


def test_a_url_that_the_host_would_not_load_is_never_asked(project):
    with contextlib.closing(WebServer()) as web:
        denied = {"type": "http", "url": f"{web.url}?team=a"}
        project.servers(denied=denied, untyped={"url": f"{web.origin}/sse"})
        project.settings(deniedMcpServers=[{"serverUrl": web.url}])
        left_out = project.adopt()["left_out"]
        assert (len(left_out), web.requests, project.start("main").servers) == (2, [], {})


def test_a_server_keeps_the_name_that_the_projects_hooks_match(project):
    project.servers(**{"notes (local)": entry(project.notes)})
    project.agent("a", tools="mcp__notes__local___read")
    project.adopt()
    started = project.start("a")
    assert (list(started.servers), started.tools) == (["notes (local)"], ["mcp__notes_local__read"])


def test_servers_start_in_the_project_with_its_variables(project, cli, tmp_path, monkeypatch):
    script = 'echo "$PWD $CLAUDE_PROJECT_DIR $FILE" > seen; exec "$@"'
    args = ["-c", script, "sh", *project.notes.command]
    project.servers(notes={"command": "sh", "args": args, "env": {"FILE": "${NOTES_FILE}"}})
    project.settings(env={"NOTES_FILE": "notes.jsonl"})
    monkeypatch.chdir(tmp_path)
    assert cli("init", "store", "--from", "shop", "--allow", "control").code == 0
    assert (project.path / "seen").read_text().split() == [*[str(project.path)] * 2, "notes.jsonl"]
    entries = cli("file", "cat", "mcp-servers.yaml", "-C", "store").out
    assert "prompts" in entries and "resources" in entries


def test_what_is_no_agent_and_what_a_plugin_brings_are_listed(project):
    write(".claude/agents/digest.md", "---\nname: digest\n---\nSum up.\n")
    project.settings(enabledPlugins={"browser@market": True, "off@market": False})
    plugin, agent = project.adopt()["left_out"]
    assert "browser@market" in plugin and "digest.md: it has no description" in agent
    assert list(project.roles) == ["main"]


@pytest.mark.parametrize(
    ("server", "length", "code"), [("db", 128, 0), ("db", 129, 1), ("workspace", 30, 1)]
)
def test_a_name_that_the_host_would_drop_stops_a_start(project, cli, server, length, code):
    name = "x" * (length - len(f"mcp__{server}__"))
    project.notes.change(tools=[tool(name)])
    cli("init", "--policy", "claude-code")
    cli("server", "add", server, "--", *project.notes.command)
    project.repo.commit({"providers.yaml": f"roles: {{a: {{tools: [mcp__{server}__{name}]}}}}"})
    assert project.plan("a", options=["--strict"]).code == code


def test_a_role_too_large_for_a_variable_is_refused_with_the_cause(project, cli):
    project.notes.change(tools=[tool(f"{n:0110}") for n in range(1100)])
    project.adopt()
    refused = project.plan("main")
    assert refused.error == "too-large" and "YOGCFG_TOOLS" in refused.err


@pytest.mark.parametrize("trouble", ["changed", "down"])
def test_the_person_is_told_what_the_host_hides(project, tmp_path, monkeypatch, trouble):
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    project.adopt()
    proxy = project.start("main").servers["notes"]
    lines = [{"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}]
    lines += [{"method": "notifications/initialized"}, {"id": 2, "method": "tools/list"}]
    write("asked", "".join(json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in lines))
    words = " ".join([proxy["command"], *proxy["args"]])
    write(tmp_path / "bin/claude", f"#!/bin/sh\n{words} <asked >/dev/null 2>&1\nexit 0\n")
    project.notes.change(**{"tools": [tool("read")]} if trouble == "changed" else {"fault": "exit"})
    for _ in ("fresh", "remembered"):
        ran = finish(spawn("exec", "--role", "main", "--", "claude", "-p", "hi"))
        assert ran.code == 0 and "warning: " in ran.err
        assert ("withholding 'write'" if trouble == "changed" else "notes are gone") in ran.err


def test_on_a_screen_the_host_is_given_the_warnings_to_show(project, tmp_path, monkeypatch):
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    project.agent("a", tools="Read, Bash")
    project.adopt()
    project.agent("a", tools="Read")
    (shows,) = project.start("a").settings["hooks"]["SessionStart"][0]["hooks"]
    write("asked", {"hook_event_name": "SessionStart"})
    script = 'echo "warning: a server is down" > "$YOGCFG_NOTICES"'
    write(tmp_path / "bin/claude", f"#!/bin/sh\n{script}\n({shows['command']}) <asked >shown\n")
    for _ in ("fresh", "remembered"):
        screen, terminal = os.openpty()
        words = [YOGCFG, "exec", "--role", "a", "--", "claude"]
        ran = subprocess.run(words, stdout=terminal, stderr=subprocess.PIPE, text=True, check=True)
        os.close(screen), os.close(terminal)
        shown = json.loads(Path("shown").read_text())["systemMessage"]
        assert "starts without Bash" in shown and "a server is down" in shown
        assert "starts without Bash" in ran.stderr and "a server is down" not in ran.stderr


def test_a_remembered_start_sees_every_file_that_can_take_away(project, tmp_path, monkeypatch):
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    other = ScriptedServer(tmp_path / "other")
    project.servers(notes=entry(project.notes), other=entry(other))
    project.agent("a", tools=f"Read, Bash, Grep, {READ}, mcp__other__read")
    project.adopt()

    def start():
        ran = finish(spawn("exec", "--role", "a", "--", "claude"))
        arguments, variables = hosted_workspace.echoed(ran)
        soul = next(each for each in arguments if "prompt-file" in each).partition("=")[2]
        assert Path(soul).read_text() == "Do the task."
        return set(variables["YOGCFG_TOOLS"].split(",")), ran.err

    held, _ = start()
    shutil.rmtree(Path.home() / ".cache/yogcfg/starts")
    denial = {"disabledMcpjsonServers": ["notes"]}
    changes = {
        None: lambda: None,
        READ: lambda: write(os.path.expanduser(USER), denial),
        "mcp__other__read": lambda: project.servers(notes=entry(project.notes)),
        "Grep": lambda: project.settings(permissions={"deny": ["Grep"]}),
        "Bash": lambda: project.agent("a", tools="Read, Grep, mcp__notes, mcp__other"),
    }
    for lost, change in changes.items():
        change()
        held -= {lost}
        fresh = start()
        assert fresh[0] == held and start() == fresh


def test_a_server_that_never_answers_is_reported(project, monkeypatch):
    monkeypatch.setattr("yogcfg.agents.proxy._filter._SLOW", 0)
    project.adopt()
    project.notes.change(ignores=["initialize"])
    (ours, theirs), said = os.pipe(), []
    os.write(theirs, b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}\n')

    def hear(line):
        said.append(line)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        yogcfg.open().proxy("notes", "main", input=ours, output=os.pipe()[1], log=hear)
    assert "the server notes has not answered" in said[0]


@pytest.mark.parametrize("how", ["profile", "helper"])
def test_managed_settings_that_are_in_no_file_of_json_hold_too(project, tmp_path, monkeypatch, how):
    project.agent("a", tools="Read, Bash(ls), mcp__notes")
    project.adopt()
    monkeypatch.setattr("yogcfg.hosts.claude_code.settings.PROFILES", str(tmp_path))
    denial = {"deniedMcpServers": [{"serverCommand": project.notes.command}]}
    if how == "profile":
        data = plistlib.dumps({**denial, "allowManagedHooksOnly": True}, fmt=plistlib.FMT_BINARY)
        (tmp_path / "com.anthropic.claudecode.plist").write_bytes(data)
    else:
        write(MANAGED, {"policyHelper": {"path": "/usr/local/bin/policy"}})
    assert project.start("a").tools == ["Read"]


def test_a_deny_rule_that_names_no_tool_does_not_stop_adoption(project):
    project.settings(permissions={"deny": ["", "()", "WebFetch"]})
    project.adopt()
    assert "WebFetch" not in project.start("main").tools
