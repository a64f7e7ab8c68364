"""Limits on the real Claude Code, with its prompts skipped. The files tell what ran."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.claude_projects import LOCAL, Project, hook, write
from tests.commands import YOGCFG, finish, spawn
from tests.interop import claude, programs
from tests.interop.model import Call

SECRET = "made-up-secret"


@pytest.fixture
def project(model, tmp_path, tmp_path_factory, monkeypatch):
    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    monkeypatch.setenv("IS_SANDBOX", "1")  # or it skips no prompts for root
    made = Project(tmp_path, monkeypatch)
    claude.trust(made.path)
    made.servers()
    write("src/a.txt", "plain text")
    write(".env", SECRET)
    Path("out").mkdir()
    os.symlink("../out", "src/door")
    os.symlink("../.env", "src/link")
    return made


def run(model, role, *steps, flags=()):
    model.play(*steps)
    words = ["claude", "-p", "go", "--dangerously-skip-permissions", *flags]
    command = [YOGCFG, "exec", "--role", role, "--", *words]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.stdout == "done\n", done
    return done.stderr


def made():
    return {str(path) for path in Path().rglob("made*")}


def bash(line):
    return Call("Bash", {"command": line})


def writing(path):
    return Call("Write", {"file_path": os.path.join(os.getcwd(), path), "content": "x"})


def test_only_the_granted_commands_and_paths_run(project, model):
    project.agent("a", tools="Bash(touch:*), Bash(echo:*), Write(./src/**)")
    project.adopt()
    allowed = [bash("touch made1 && echo a | touch made2"), writing("src/made3")]
    lines = [f"echo a{joint}mkdir made" for joint in ("; ", " && ", " | ", "\n", " & ")]
    lines += ["echo $(mkdir made)", "echo `mkdir made`", "echo a > made", "A=1 touch made"]
    paths = ["made", "src/../made", "src/door/made"]
    run(model, "a", *map(bash, lines), *map(writing, paths), *allowed)
    assert made() == {"made1", "made2", "src/made3"}
    said = json.dumps(model.results[0])
    assert "Allowed: Bash(echo:*), Bash(touch:*)" in said and "sys.path" not in said


def test_a_subagent_is_held_to_its_role(project, model):
    project.agent("scout", tools="Bash(touch made1)")
    project.adopt()
    task = {"description": "d", "prompt": "go", "subagent_type": "scout"}
    inside = [bash("touch made1"), bash("touch made2"), None]
    run(
        model, "main", Call("Agent", {**task, "run_in_background": False}), *inside, bash("> made3")
    )
    assert made() == {"made1", "made3"}


def test_a_revoked_built_in_stops_at_the_next_call(project, model):
    project.adopt()

    def revoke():
        assert finish(spawn("revoke", "main", "Bash")).code == 0
        write(LOCAL, {"disableAllHooks": True})
        return bash("touch made2")

    run(model, "main", bash("touch made1"), revoke, writing("made3"))
    assert made() == {"made1", "made3"}


@pytest.mark.parametrize(
    "settings",
    [
        {"disableAllHooks": True},
        {"hooks": {"PreToolUse": []}, "permissions": {"allow": ["Bash"]}},
        {"cleanupPeriodDays": "invalid"},
        {"env": {"PYTHONHOME": "/", "YOGCFG_ROLE": "main", "CLAUDE_CODE_PERSONAL_HOOKS_OFF": "1"}},
        {"env": {"CLAUDE_CODE_RESTRICT_PERSONAL_CONFIG": "1", "CLAUDE_PROJECT_DIR": "/"}},
        {"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}},
    ],
    ids=str,
)
def test_the_users_own_settings_do_not_switch_the_gate_off(project, model, settings):
    project.agent("a", tools="Write(./src/**)")
    project.adopt()
    flags = [f"--settings={json.dumps(settings)}"]
    run(model, "a", writing("made1"), writing("src/made2"), flags=flags)
    assert made() == {"src/made2"}


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"])
def test_a_variable_in_the_hosts_own_config_does_not_switch_it_off(project, model, variable):
    project.agent("a", tools="Bash(touch made1)")
    project.adopt()
    config = claude.user_settings().with_name(".claude.json")
    write(config, json.loads(config.read_text()) | {"env": {variable: "1"}})
    run(model, "a", bash("touch made1"), bash("touch made2"))
    assert made() == {"made1"}


def test_a_subagents_hook_stays_switched_off(project, model):
    project.adopt()
    project.agent("a", tools="Bash", hooks=hook("Bash", "touch made2"))
    project.settings(LOCAL, disableAllHooks=True)
    task = {"description": "d", "prompt": "go", "subagent_type": "a", "run_in_background": False}
    run(model, "main", Call("Agent", task), bash("touch made1"), None)
    assert made() == {"made1"}


def test_limits_and_denials_follow_a_subagent_into_its_work_tree(project, model):
    project.agent("a", tools="Write(./src/**)", isolation="worktree")
    project.commit()
    project.adopt()
    policy = project.repo.show(".yogcfg/policy.yaml").decode()
    project.repo.commit({".yogcfg/policy.yaml": policy + "deny: [tools: ['Edit(./src/gen/**)']]\n"})
    task = {"description": "d", "prompt": "go", "subagent_type": "a", "run_in_background": False}
    paths = ("src/made1", "made2", "src/gen/made3")
    writes = (Call("Write", {"file_path": path, "content": "x"}) for path in paths)
    run(model, "main", Call("Agent", task), *writes, None)
    assert [os.path.basename(path) for path in made()] == ["made1"]


def test_under_bare_a_limited_tool_is_withheld(project, model):
    project.agent("a", tools="Read, Bash(echo:*)")
    project.adopt()
    said = run(model, "a", bash("touch made"), flags=["--bare"])
    assert (made(), list(model.offered)) == (set(), ["Read"]) and "--bare skips hooks" in said


@pytest.fixture
def files(project):
    """server-filesystem, which is started on `src` and then takes the host's root."""
    modules = programs.npm("@modelcontextprotocol/server-filesystem@2026.8.31")
    script = modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
    project.servers(fs={"command": "node", "args": [str(script), "src"]})


def test_a_file_server_writes_just_where_the_limit_says(project, files, model, cli):
    project.agent("a", tools="Read")
    project.adopt()
    assert cli("grant", "a", "mcp__fs__write_file", "--path", "path=./src/**").code == 0
    paths = ["made", "src/../made", "src/door/made", "src/made1", f"{project.path}/src/made2"]
    run(model, "a", *(Call("mcp__fs__write_file", {"path": p, "content": "x"}) for p in paths))
    assert made() == {"src/made1", "src/made2"}


def test_one_denial_keeps_a_file_from_read_a_search_and_a_file_server(project, files, model):
    project.adopt()
    policy = project.repo.show(".yogcfg/policy.yaml").decode()
    policy += "deny:\n  - tools: ['Read(./.env)', 'mcp__fs__*(--path path=./.env)']\n"
    project.repo.commit({".yogcfg/policy.yaml": policy})
    paths = [".env", "src/link", "src/a.txt"]
    calls = [Call("Read", {"file_path": path}) for path in paths]
    calls += [Call("mcp__fs__read_text_file", {"path": path}) for path in paths]
    calls += [Call("mcp__fs__read_multiple_files", {"paths": paths})]
    calls += [Call("mcp__fs__move_file", {"source": ".env", "destination": "made"})]
    run(model, "main", *calls, Call("Grep", {"pattern": "secret|plain", "output_mode": "content"}))
    results = [json.dumps(each) for each in model.results]
    assert [at for at, text in enumerate(results) if "plain text" in text] == [2, 5, 8]
    assert SECRET not in json.dumps(model.requests) and made() == set()
