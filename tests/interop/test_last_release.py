"""A teammate's older yogcfg refuses a format that it would only half understand."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.claude_projects import Project, hook
from tests.repositories import FIXTURES, GitRepo, git

RELEASE = "d56e7d0"
PACKAGES = ("gitops", "cli", "templates")


@pytest.fixture
def old(tmp_path):
    """Run that release's source, taken from our history, on a stored repository."""
    if not git(FIXTURES.parent, "rev-parse", "-q", "--verify", RELEASE, check=False):
        pytest.skip("this checkout lacks the project's history")
    git(FIXTURES.parent, "archive", f"--output={tmp_path}/old.tar", RELEASE, *PACKAGES)
    subprocess.run(["tar", "-xf", "old.tar"], cwd=tmp_path, check=True)
    path = os.pathsep.join(str(tmp_path / each) for each in PACKAGES)

    def run(repo, *words):
        env = {**os.environ, "PYTHONPATH": path, "YOGCFG_REPO": str(repo.path)}
        command = [sys.executable, "-P", "-m", "yogcfg_cli", *words]
        return subprocess.run(command, env=env, input="", capture_output=True, text=True)

    return run


def stored(folder, name):
    repo = GitRepo.create(folder / name)
    repo.git("fast-import", "--quiet", input=(FIXTURES / f"{name}.fi").read_bytes())
    return repo


def test_it_reads_a_memory_grant_as_no_wider(old, tmp_path, monkeypatch, cli):
    project = Project(tmp_path, monkeypatch)
    assert cli("init", "--policy", "claude-code").code == 0
    before = project.start("reviewer").tools
    assert cli("grant", "reviewer", "--memory", "--read-only").code == 0
    ran = old(project.repo, "exec", "--role", "reviewer", "--dry-run", "--json", "--", "claude")
    tools = json.loads(ran.stdout)["env"]["YOGCFG_TOOLS"].split(",")
    assert {*before} < {*tools} == {*project.start("reviewer").tools}
    assert "--allowedTools" not in ran.stdout and old(project.repo, "mcp", "--memory").returncode


def test_it_reads_its_own_format(old, tmp_path):
    assert old(stored(tmp_path, "stored-servers-v1"), "drift", "--strict").returncode == 0


@pytest.mark.parametrize(
    ("workspace", "key"),
    [("default", "lock"), ("sse", "type"), ("oauth", "oauth"), ("renamed", "host_name")],
)
def test_it_starts_nothing_and_drops_nothing(old, tmp_path, workspace, key):
    repo = stored(tmp_path, "stored-servers-v2")
    tips = repo.git("for-each-ref")
    for words in (
        ["drift", workspace],
        ["proxy", "my_notes", "--role=reviewer", "-w", workspace],
        ["exec", "--role=reviewer", "-w", workspace, "--", "touch", "started"],
        ["server", "update", "--allow=control", "-w", workspace],
    ):
        ran = old(repo, *words)
        assert ran.returncode and f"servers.my_notes.{key} " in ran.stdout + ran.stderr, ran
    assert repo.git("for-each-ref") == tips and not Path("started").exists()


def test_it_starts_no_role_without_its_guards(old, tmp_path):
    ran = old(stored(tmp_path, "stored-adopted"), "exec", "--role=auditor", "touch", "started")
    assert ran.returncode == 2 and "version" in ran.stderr and not Path("started").exists()


def test_what_it_adopted_can_start_following(old, tmp_path, monkeypatch, cli):
    project = Project(tmp_path, monkeypatch)
    project.agent("a", tools="Read, Bash, Edit, mcp__notes", hooks=hook("Bash"))
    assert old(project.repo, "init", "--from", ".", "--allow=control").returncode == 0
    assert old(project.repo, "revoke", "a", "mcp__notes__write").returncode == 0
    assert old(project.repo, "grant", "a", "Grep").returncode == 0
    project.agent("a", tools="Read, Bash, mcp__notes", hooks=hook("Bash"))
    project.adopt()
    assert set(project.roles["a"]["tools"]) == {"Read", "Bash", "Grep", "mcp__notes__read"}
    assert project.roles["a"]["hooks"] == hook("Bash")
    assert cli("drift", "--project", ".", "--strict").code == 0


@pytest.mark.parametrize("workspace", ["default", "served"])
def test_it_never_takes_a_limited_grant_for_the_whole_tool(old, tmp_path, workspace):
    repo = stored(tmp_path, "stored-limits")
    words = ["exec", "--role=limited", "-w", workspace, "--dry-run", "--json"]
    assert json.loads(old(repo, *words, "claude").stdout)["command"] is None
    start = json.loads(old(repo, *words, "--converge", "claude").stdout)
    assert start["command"] is None or start["env"]["YOGCFG_TOOLS"] == ""
    config = old(repo, "server", "config", "--role=limited", "-w", workspace)
    assert json.loads(config.stdout) == {"mcpServers": {}}
