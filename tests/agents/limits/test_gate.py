"""The gate, started by the very command that `exec` gives Claude Code."""

import json
import os
import shutil
import sys

import pytest

from tests.claude_projects import LOCAL, Started, hook, write
from tests.hosted_workspace import POLICY
from tests.scripted_server import tool as offered

READ = "mcp__notes__read"


def test_built_in_tools_are_held_to_their_limits(grant, limited):
    grant("Bash(git log:*)", "Bash(head:*)", "Write(./src/**)", "Edit(*.md)", "Glob(./src/**)")
    grant("WebFetch(domain:example.com)", "Task(scout, critic)")
    started = limited.start("a")
    assert started.flag("tools") == "TodoWrite,Bash,Write,Edit,Glob,WebFetch,Agent"
    pairs = [
        ("Bash", "command", "git log | head", "git log; touch x"),
        ("Write", "file_path", "src/b.py", "src/link"),
        ("Edit", "file_path", "docs/a.md", "../a.md"),
        ("WebFetch", "url", "https://example.com/a", "https://example.com@example.net"),
        ("Agent", "subagent_type", "critic", "general-purpose"),
    ]
    for tool, field, good, bad in pairs:
        assert started.gate(tool, **{field: good}) is None
        assert f"Allowed: {tool}(" in started.gate(tool, **{field: bad})
    refusals = [started.gate("Glob", path="src", pattern=p) for p in ("**/*.py", "/etc/*", "../*")]
    assert [*map(bool, refusals)] == [False, True, True]
    assert started.gate("StructuredOutput") is None and "not granted" in started.gate("Read")


def test_a_revocation_or_a_denial_holds_from_the_next_call(grant, deny, limited, cli):
    grant("Bash", "Read", "Grep", "Write")
    started = limited.start("a")
    assert [started.gate("Bash", command="git push") for _ in range(2)] == [None, None]
    deny("Bash(git push:*)", "Read(./.env)", "Write")
    assert "not here" in started.gate("Bash", command="ls && git push")
    assert "not here" in started.gate("Write", file_path="a")
    assert started.gate("Read", file_path="src/link") and started.gate("Grep", path=".env")
    assert started.gate("Grep", pattern=".env") is None
    assert started.gate("Bash", command="echo $HOME > x") is None
    assert cli("revoke", "a", "Bash").code == 0
    assert "not granted to a" in started.gate("Bash", command="ls")


def test_what_was_fetched_limits_at_once(grant, deny, limited):
    grant("Bash", "Read")
    started, before = limited.start("a"), limited.repo.tip()
    grant("Bash(ls)")
    limited.repo.git("remote", "add", "origin", "../nowhere")
    limited.repo.git("update-ref", "refs/remotes/origin/config/default", deny("Read(./.env)"))
    limited.repo.git("update-ref", "refs/heads/config/default", before)
    assert "fetched but not merged" in started.gate("Bash", command="rm x")
    assert "fetched but not merged" in started.gate("Read", file_path=".env")
    assert started.gate("Read", file_path="src/a.py") is None


def test_a_fetched_revocation_follows_a_rename_made_here(grant, limited, proxied, cli):
    grant(READ, "mcp__notes__send")
    repo, before = limited.repo, limited.repo.tip()
    assert cli("revoke", "a", READ).code == 0
    revoked = repo.tip()
    repo.branch("config/default", before)
    limited.notes.change(tools=[offered("show"), offered("send")])
    assert cli("server", "update", "notes", "--rename", "read=show", "--allow", "control").code == 0
    started = limited.start("a")
    assert started.gate("mcp__notes__show") is None
    repo.git("remote", "add", "origin", "../nowhere")
    repo.git("update-ref", "refs/remotes/origin/config/default", revoked)
    assert "fetched but not merged" in started.gate("mcp__notes__show")
    assert "fetched but not merged" in proxied("show")
    assert started.gate("mcp__notes__send") is None


def test_a_subagent_is_held_to_its_own_role_and_the_sessions(grant, limited):
    grant("Bash(git:*)", READ, "Read")
    grant("Bash(git log:*)", "Write", role="scout")
    grant(READ, "--path", "path=./src/**", role="scout")
    started = limited.start("a")
    assert started.gate("Bash", "scout", command="git log") is None
    assert "not granted to scout" in started.gate("Bash", "scout", command="git push")
    assert "not granted to a" in started.gate("Write", "scout")
    assert started.gate("Bash", "Explore", command="git push") is None
    assert started.gate(READ, "scout", path=os.path.abspath("src/a.py")) is None
    assert "absolute path" in started.gate(READ, "scout", path="src/a.py")
    assert started.gate(READ, "scout", path="/") and started.gate(READ, path="/") is None


@pytest.mark.parametrize("fault", ["program", "package", "repository", "roles"])
def test_it_fails_closed(grant, limited, fault):
    grant("Read")
    started = limited.start("a")
    assert started.gate("Read") is None
    gone = {"program": sys.executable, "package": "yogcfg_cli"}.get(fault, "\0")
    started = Started([word.replace(gone, "absent") for word in started.command], {}, "")
    if fault == "repository":
        shutil.rmtree(".git")
    if fault == "roles":
        limited.repo.commit({"providers.yaml": "roles: ["})
    assert started.gate("Read")


def test_no_variable_or_file_of_the_project_changes_what_it_runs(grant, limited, monkeypatch):
    grant("Bash", role="wide")
    started = limited.start("a")
    write("json.py", "raise SystemExit(0)")
    for name, value in {"PYTHONPATH": ".", "YOGCFG_ROLE": "wide", "YOGCFG_REPO": "/"}.items():
        monkeypatch.setenv(name, value)
    assert "not granted to a" in started.gate("Bash", command="ls")


def test_the_users_settings_are_merged_in_and_cannot_switch_it_off(grant, limited):
    grant("Bash(ls)")
    started = limited.start("a", "--settings", '{"disableAllHooks": true, "theme": "dark"}')
    assert started.settings.items() >= {"disableAllHooks": False, "theme": "dark"}.items()
    with open(f"{started.flag('plugin-dir')}/hooks/hooks.json") as file:
        assert "yogcfg_cli.gate" in json.dumps(json.load(file)["hooks"]["PreToolUse"])


@pytest.mark.parametrize("how", ["--bare", "--safe-mode", "--env-only", "disableAllHooks"])
def test_without_the_gate_limited_tools_are_withheld(grant, deny, limited, how):
    grant("Bash(ls)", "Read", "Write")
    grant(READ, "--max", "head=1")
    deny("Read(./.env)")
    if how == "disableAllHooks":  # overruling it would turn the person's other hooks on
        limited.settings(LOCAL, disableAllHooks=True, hooks=hook("Bash"))
    words, options = ([], [how]) if how == "--env-only" else ([how] * (how[0] == "-"), [])
    started = limited.start("a", *words, options=options)
    assert started.tools == ["TodoWrite", "Write", READ]
    assert "a starts without Bash(ls), Read: it is limited" in started.said


def test_a_limit_that_the_project_took_away_is_withheld_though_the_tool_stays(project):
    project.agent("a", tools="Bash(git log:*), Bash(git push:*)")
    project.adopt()
    project.agent("a", tools="Bash(git log:*)")
    started = project.start("a")
    assert "starts without Bash(git push:*)" in started.said
    assert started.gate("Bash", command="git log") is None
    assert started.gate("Bash", command="git push").endswith("Allowed: Bash(git log:*)")


def test_a_denied_path_may_be_named_in_a_files_content(grant, deny, limited):
    grant("Write", "Grep")
    deny("*(--path path=./.env)")
    gate = limited.start("a").gate
    assert gate("Write", file_path=".gitignore", content=".env\n") is None
    assert gate("Grep", pattern=".env") is None and gate("Write", file_path=".env", content="")


def test_a_denial_holds_on_each_line_of_a_script(grant, deny, limited):
    grant("Bash")
    deny("Bash(git push:*)")
    gate, first = limited.start("a").gate, "git log | grep a | head\n"
    assert "not here" in gate("Bash", command=f"{first}git push 2>&1 | tail")
    assert gate("Bash", command=f"{first}python3 - <<'E' 2>&1 | tail\nprint(1)\nE") is None


def test_paths_hold_in_a_work_tree_of_the_host(grant, deny, limited, monkeypatch):
    grant("Write(./src/**)", "Edit")
    deny("Edit(./conf/prod/**)")
    gate, copy = limited.start("a").gate, limited.path / ".claude/worktrees/w"
    write(copy / "src/a.py", "text")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(limited.path))
    assert gate("Write", file_path=f"{copy}/src/b") and gate(
        "Edit", file_path=f"{copy}/conf/prod/a"
    )
    monkeypatch.chdir(copy / "src")
    assert gate("Write", file_path="b") is None and gate("Write", file_path="../b")
    assert gate("Edit", file_path="b") is None and gate("Edit", file_path="../conf/prod/a")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(copy))
    assert "not here" in gate("Edit", file_path=f"{limited.path}/conf/prod/a")


def test_a_subagents_denial_reads_a_path_from_where_the_server_is(grant, limited, monkeypatch):
    grant(READ), grant(READ, role="scout")
    rule = "deny:\n  - roles: [scout]\n    tools: ['*(--path path=./.env)']\n"
    limited.repo.commit({".yogcfg/policy.yaml": POLICY + rule})
    gate = limited.start("a").gate
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(limited.path))
    monkeypatch.chdir("src")
    assert gate(READ, "scout", path=".env") and gate(READ, "scout", path="src/a.py") is None


@pytest.mark.parametrize("path", ["agents/x/b.md", "commands/b.md", "skills/b/SKILL.md"])
@pytest.mark.parametrize("folder", [".claude", "~/.claude"])
def test_hooks_that_were_switched_off_stay_off(grant, limited, folder, path):
    grant("Bash(ls)")
    limited.settings(LOCAL, disableAllHooks=True)
    assert "Bash" in limited.start("a").tools
    assert "Bash" not in limited.start("a", "--plugin-dir=x").tools
    write(os.path.expanduser(f"{folder}/{path}"), f"---\nhooks: {json.dumps(hook('*'))}\n---\n")
    started = limited.start("a")
    assert started.settings == {} and "disableAllHooks is set" in started.said
