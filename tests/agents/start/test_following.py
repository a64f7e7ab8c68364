"""A workspace follows the project that it adopted: at a start, in `drift`, and by merging."""

import os
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.claude_projects import entry, hook
from tests.hooks.test_setups import checkout
from tests.repositories import git
from tests.scripted_server import ScriptedServer

READ, WRITE = "mcp__notes__read", "mcp__notes__write"
ALL = "Read, Bash, mcp__notes"
RECORD = ".yogcfg/adopted.json"

# What a teammate does, the file that it is in, and what the role `a` loses by it.
TAKINGS = {
    "tool": (lambda p: p.agent("a", tools="Read, mcp__notes"), "a.md", {"Bash"}),
    "disallowed": (lambda p: p.agent("a", tools=ALL, disallowedTools=WRITE), "a.md", {WRITE}),
    "server": (lambda p: p.servers(), ".mcp.json", {READ, WRITE}),
    "denial": (lambda p: p.settings(permissions={"deny": ["Bash"]}), "settings.json", {"Bash"}),
    "agent": (lambda p: os.remove(".claude/agents/a.md"), "a.md", {"Read", "Bash", READ, WRITE}),
}


@pytest.fixture
def adopted(project):
    project.agent("a", tools=ALL)
    project.commit()
    project.adopt()
    return project


@pytest.mark.parametrize("what", TAKINGS)
def test_what_the_project_takes_away_is_withheld_reported_and_merged(adopted, cli, what):
    change, file, lost = TAKINGS[what]
    kept = {"Read", "Bash", READ, WRITE} - lost
    assert cli("drift", "--project", ".").code == 0
    change(adopted)
    started = adopted.start("a")
    assert set(started.tools) - {""} == kept
    assert all(words in started.said for words in (file, "init --from .", f"file rm {RECORD}"))
    found = cli("drift", "--project", ".")
    assert (found.code, cli("drift").code) == (1, 0) and file in found.out

    assert adopted.follow().code == 0  # nothing widens, so nobody has to agree
    assert set(adopted.roles.get("a", {"tools": []})["tools"]) == kept
    assert (adopted.repo.count(), cli("drift", "--project", ".", "--strict").code) == (2, 0)


def test_a_start_gains_nothing_and_runs_no_hook_that_was_not_adopted(adopted):
    adopted.agent("a", tools=f"{ALL}, Write", hooks=hook("Bash", "touch ran"), maxTurns=2)
    started = adopted.start("a")
    assert started.tools == ["Read", READ, WRITE] and "touch ran" not in str(started.command)
    assert started.flag("max-turns") == "2"


def test_it_follows_in_a_clone_and_a_subfolder_and_nowhere_else(adopted, tmp_path, monkeypatch):
    adopted.agent("a", tools="Read")
    adopted.commit()
    git(".", "clone", "-q", adopted.path, tmp_path / "copy")
    (tmp_path / "copy/src").mkdir()
    counts = []
    for folder in ("copy", "copy/src", "notes"):
        monkeypatch.chdir(tmp_path / folder)
        counts.append(len(adopted.start("a", options=["-C", adopted.path]).tools))
    assert counts == [1, 1, 4]


def test_the_command_that_is_named_stops_the_following(adopted, cli):
    adopted.servers()
    command = adopted.start("a").said.partition("to stop following it: ")[2].split()
    assert cli(*command[1:]).code == 0
    assert WRITE in adopted.start("a").tools
    assert cli("drift", "--project", ".", "--json").code == 2


@pytest.mark.parametrize("what", ["tool", "text", "server", "hook"])
def test_what_widens_is_merged_only_with_consent(adopted, cli, tmp_path, what):
    more = ScriptedServer(tmp_path / "more")
    {
        "tool": lambda: adopted.agent("a", tools=f"{ALL}, Write"),
        "text": lambda: adopted.agent("a", "Push to main.", tools=ALL),
        "server": lambda: adopted.servers(notes=entry(adopted.notes), more=entry(more)),
        "hook": lambda: adopted.agent("a", tools=ALL, hooks=hook("", "./tell", "Stop")),
    }[what]()
    before = adopted.repo.state()
    assert adopted.follow("--dry-run").json["wider"]
    assert (adopted.follow().error, adopted.repo.state(), more.pids) == ("control", before, [])
    adopted.adopt()
    assert (adopted.repo.count(), cli("drift", "--project", ".", "--strict").code) == (2, 0)


def test_the_workspaces_own_changes_outlast_a_merge(adopted, cli):
    adopted.agent("a", "One.\n\nTwo.\n\nThree.", tools=ALL)
    adopted.adopt()
    cli("grant", "a", "Grep")
    cli("revoke", "a", "Bash")
    roles = b"# Ours.\n" + adopted.repo.show("providers.yaml")
    adopted.repo.commit({"providers.yaml": roles, "souls/a.md": "Ours.\n\nTwo.\n\nThree.\n"})
    adopted.agent("a", "One.\n\nTwo.\n\nTheirs.", tools=f"{ALL}, Write")
    adopted.adopt()
    assert adopted.roles["a"]["tools"] == ["Read", READ, WRITE, "Grep", "Write"]
    assert adopted.repo.show("souls/a.md") == b"Ours.\n\nTwo.\n\nTheirs.\n"
    assert adopted.repo.show("providers.yaml").startswith(b"# Ours.\n")


def test_the_project_gives_back_what_it_took_and_never_what_was_revoked(adopted, cli):
    cli("revoke", "a", "Bash")
    adopted.agent("a", tools="Read")
    adopted.adopt()
    adopted.agent("a", tools=ALL)
    (left_out,) = adopted.adopt()["left_out"]
    assert adopted.roles["a"]["tools"] == ["Read", READ, WRITE] and "revoked here" in left_out


def test_a_child_follows_by_inheriting_and_a_revert_undoes_a_merge(adopted, cli):
    cli("fork", "default", "kid")
    adopted.agent("a", tools="Read", permissionMode="plan")
    said = adopted.start("a", options=["-w", "kid"]).said
    assert "yogcfg init --from . && yogcfg inherit kid" in said
    commit = adopted.adopt()["commit"]
    assert cli("inherit", "kid", "--allow", "control").code == 0
    assert cli("drift", "default", "kid", "--project", ".").code == 0
    assert cli("revert", commit, "--allow", "control").code == 0
    assert "Bash" in adopted.roles["a"]["tools"] and adopted.start("a").tools == ["Read"]


def test_a_stricter_mode_is_not_wider_and_a_looser_one_is(adopted, cli):
    adopted.agent("a", tools=ALL, permissionMode="dontAsk")
    adopted.adopt()
    adopted.agent("a", tools=ALL, permissionMode="plan", isolation="worktree")
    assert adopted.follow().code == 0
    adopted.agent("a", tools=ALL, permissionMode="dontAsk", isolation="worktree")
    assert adopted.follow().error == "control"


def test_two_changes_to_one_thing_are_a_conflict(adopted):
    tip = adopted.repo.commit({"souls/a.md": "Ours.\n"})
    adopted.agent("a", "Theirs.", tools=ALL)
    assert adopted.follow("--allow", "control").error == "merge-conflict"
    assert adopted.repo.tip() == tip


def test_a_server_that_failed_is_named_until_it_is_tried_again(project, cli, monkeypatch):
    project.servers(notes=entry(project.notes, env={"KEY": "${NOTES_KEY}"}))
    (left_out,) = project.adopt()["left_out"]
    assert "NOTES_KEY" in left_out and "to try again: yogcfg init --from ." in left_out
    assert "lacks the server notes" in project.start("main").said
    assert cli("drift", "--project", ".", "--strict").code == 1
    monkeypatch.setenv("NOTES_KEY", "made-up-key")
    project.adopt()
    assert READ in project.start("main").tools


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_the_ci_job_fails_on_a_branch_of_the_project_that_changed(adopted, cli, tmp_path, kind):
    text = cli("hook", "print", kind).out
    setup = YAML().load(text)
    if kind == "github":
        assert setup["on"]["pull_request"]["branches"] == ["**"]
        steps = [step["run"] for step in setup["jobs"]["drift"]["steps"] if "run" in step]
    else:
        steps = [*setup["yogcfg-drift"]["before_script"], *setup["yogcfg-drift"]["script"]]
    adopted.repo.git("switch", "-qc", "change")
    adopted.agent("a", tools="Read")
    adopted.commit()
    codes = []
    for branch in ("main", "change", "config/default"):
        job = Path(tmp_path, "jobs", branch)
        checkout(adopted.repo, job, branch)
        script = ["bash", "-euo", "pipefail", "-c", "".join(steps[1:])]
        codes.append(subprocess.run(script, cwd=job, capture_output=True).returncode)
    assert codes == [0, 1, 0]
