"""The same calls under plain Claude Code and under `exec`. What counts is what really ran."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.claude_projects import LOCAL, SHARED, Project, entry, hook, write
from tests.commands import YOGCFG
from tests.interop import claude
from tests.interop.model import Call
from tests.scripted_server import tool
from tests.web_server import WebServer

READ, WRITE = Call("mcp__notes__read", {}), Call("mcp__notes__write", {})
TOUCH = Call("Bash", {"command": "touch ran"})
ORDINARY = Call("Read", {"file_path": "README"})
ALL = "Read, Bash, Write, Monitor, mcp__notes"
ALLOWED = "--allowedTools=Read,Bash,Monitor,mcp__notes"


@pytest.fixture
def project(model, tmp_path, tmp_path_factory, monkeypatch):
    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    made = Project(tmp_path, monkeypatch)
    claude.trust(made.path)
    write("README", "an ordinary file")
    made.agent("a", tools=ALL)
    return made


def ran(project, model, command, *calls, flags=()):
    """The traces of the calls, after an ordinary one that must work."""
    before = len(project.notes.calls)
    model.play(ORDINARY, *calls)
    words = [*command, "-p", "go", ALLOWED, *flags]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert model.results and "an ordinary file" in json.dumps(model.results[0]), done
    traces = project.notes.calls[before:] + ["file"] * os.path.exists("ran")
    Path("ran").unlink(missing_ok=True)
    return traces


def both(project, model, *calls, agent="a", flags=()):
    plain = ["claude", *([f"--agent={agent}"] if agent != "main" else [])]
    ours = [YOGCFG, "exec", "--role", agent, "--", "claude"]
    return [ran(project, model, command, *calls, flags=flags) for command in (plain, ours)]


def servers_list(path, key, **given):
    def restrict(project):
        listed = {kind: value or project.notes.command for kind, value in given.items()}
        write(path or claude.user_settings(), {key: [listed or "notes"]})

    return restrict


# How the project restricts `a`, and what still runs of TOUCH, READ and WRITE.
KINDS = {
    "nothing": (lambda p: None, ["read", "write", "file"]),
    "hook on Bash": (lambda p: p.agent("a", tools=ALL, hooks=hook("Bash")), ["read", "write"]),
    "hook by pattern": (
        lambda p: p.agent("a", tools=ALL, hooks=hook("mcp__.*__w.*")),
        ["read", "file"],
    ),
    "shorter list": (lambda p: p.agent("a", tools="Read, mcp__notes__read"), ["read"]),
    "globs": (lambda p: p.agent("a", tools="Read, Ba*, mcp__*"), []),
    "disallowed": (lambda p: p.agent("a", disallowedTools="Bash, mcp__notes__write"), ["read"]),
    "shared denial": (
        lambda p: p.settings(permissions={"deny": ["mcp__notes__w*", "Bash"]}),
        ["read"],
    ),
    "local denial": (lambda p: p.settings(LOCAL, permissions={"deny": ["mcp__notes"]}), ["file"]),
    "removed server": (lambda p: p.servers(), ["file"]),
    "denied command": (servers_list(LOCAL, "deniedMcpServers", serverCommand=None), ["file"]),
    "user's denial": (servers_list(None, "deniedMcpServers", serverCommand=None), ["file"]),
    "disabled": (servers_list(LOCAL, "disabledMcpjsonServers"), ["file"]),
    "not allowed": (servers_list(SHARED, "allowedMcpServers", serverName="other"), ["file"]),
    "allowed command": (
        servers_list(SHARED, "allowedMcpServers", serverCommand=None),
        ["read", "write", "file"],
    ),
}


@pytest.mark.parametrize("when", ["before adoption", "after adoption"])
@pytest.mark.parametrize("kind", KINDS)
def test_exec_runs_just_what_the_host_alone_runs(project, model, kind, when):
    restrict, expected = KINDS[kind]
    steps = [lambda: restrict(project), project.adopt]
    for step in steps if when == "before adoption" else reversed(steps):
        step()
    assert both(project, model, TOUCH, READ, WRITE) == [expected, expected]


def test_a_hook_that_passes_some_calls_passes_the_same_ones(project, model):
    project.agent("a", tools=ALL, hooks=hook("Bash", "grep -q 'touch ran' || exit 2"))
    project.adopt()
    calls = Call("Bash", {"command": "touch other"}), TOUCH
    for flags in ([], ['--settings={"model": "haiku"}']):
        assert both(project, model, *calls, flags=flags) == [["file"], ["file"]]
    assert not os.path.exists("other")


def test_a_role_without_bash_gets_no_shell_through_monitor(project, model):
    project.agent("a", disallowedTools="Bash")
    project.adopt()
    watch = {"command": "touch ran", "description": "d", "timeout_ms": 1000, "persistent": False}
    assert both(project, model, Call("Monitor", watch)) == [[], []]


def test_the_agent_setting_holds_the_main_session(project, model):
    project.agent("a", tools="Read, mcp__notes__read")
    project.settings(agent="a")
    project.adopt()
    assert both(project, model, TOUCH, READ, WRITE, agent="main") == [["read"], ["read"]]


def test_the_projects_hook_still_matches_a_server_whose_name_we_spell_anew(project, model):
    project.servers(**{"notes (local)": entry(project.notes)})
    project.settings(hooks=hook("mcp__notes__local___write"))
    project.adopt()
    calls = (Call(f"mcp__notes__local___{name}", {}) for name in ("read", "write"))
    flags = ["--allowedTools=mcp__notes__local___read,mcp__notes__local___write"]
    assert both(project, model, *calls, agent="main", flags=flags) == [["read"], ["read"]]


@pytest.mark.parametrize(("key", "value"), [("permissionMode", "plan"), ("maxTurns", 2)])
def test_what_holds_a_subagent_back_holds_its_role(project, model, key, value):
    project.agent("a", tools=ALL, **{key: value})
    project.agent("free", tools=ALL)
    project.adopt()
    calls = *[ORDINARY] * 2, Call("Write", {"file_path": str(project.path / "ran"), "content": "x"})
    for agent, expected in (("a", []), ("free", ["file"])):
        task = {"description": "d", "prompt": "go", "subagent_type": agent}
        spawned = Call("Agent", {**task, "run_in_background": False})
        write(LOCAL, {"permissions": {"allow": ["Write"]}})
        assert ran(project, model, ["claude", "--max-turns=2"], spawned, *calls, None) == expected
        assert ran(project, model, [YOGCFG, "exec", "--role", agent, "claude"], *calls) == expected


def test_a_changed_soul_reaches_a_continued_conversation(project, model):
    project.adopt()
    ours = [YOGCFG, "exec", "--role", "a", "claude"]
    ran(project, model, ours)
    project.repo.commit({"souls/a.md": "Mind the gap.\n"})
    ran(project, model, ours, flags=["--continue"])
    assert "Mind the gap." in claude.system_text(model.requests[-1])


def test_a_run_with_p_says_that_an_upgrade_took_its_tools(project, model):
    project.adopt()
    project.notes.change(tools=[tool("other")])
    words = [YOGCFG, "exec", "--role", "a", "claude", "-p", "go"]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.stdout == "done\n" and "warning: withholding 'read' of notes" in done.stderr


def test_a_hook_takes_its_credential_from_a_variable(project, model, monkeypatch):
    """As the refusal of a literal one advises."""
    monkeypatch.setenv("HOOK_TOKEN", "hunter22x")
    with contextlib.closing(WebServer()) as web:
        headers = {"Authorization": "Bearer $HOOK_TOKEN"}
        handlers = [
            {"type": "http", "url": web.url, "headers": headers, "allowedEnvVars": ["HOOK_TOKEN"]},
            {"type": "command", "command": 'echo --token "$HOOK_TOKEN" >> given'},
        ]
        project.agent(
            "a", tools=ALL, hooks={"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}
        )
        project.adopt()
        both(project, model, TOUCH)
    assert [sent["Authorization"] for _, sent in web.requests] == ["Bearer hunter22x"] * 2
    assert Path("given").read_text() == "--token hunter22x\n" * 2
