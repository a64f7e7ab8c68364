"""`grant --memory`, and the hooks that `exec` then gives Claude Code, called as it calls them."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.claude_projects import entry, write
from tests.mcp_client import Client
from tests.repositories import git
from tests.scripted_server import tool

HANDOFF = "mcp__yogcfg__handoff_create"
PINS = "descriptions/servers/yogcfg"


@pytest.fixture
def adopted(project):
    project.servers()
    project.agent("coder", tools="Read, Edit, Bash")
    write("shop.py", "LIMIT = 10\n")
    project.commit()
    project.adopt()
    return project


@pytest.fixture(scope="module")
def grant_files():
    return {}


@pytest.fixture
def granted(adopted, cli, grant_files):
    """The server is slow to start, so later tests commit what the first one's grant wrote."""
    repo = adopted.repo
    if grant_files:
        repo.commit(grant_files)
    else:
        assert cli("grant", "coder", "--memory", "--json").code == 0
        paths = repo.git("diff", "--name-only", "config/default^", "config/default").split()
        grant_files.update({path: repo.show(path) for path in paths})
    return adopted


def fire(start, name, **event):
    """What the hook answers Claude Code, if anything."""
    (hook,) = start.settings["hooks"][name][0]["hooks"]
    event = {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd(), **event}
    done = subprocess.run(
        hook["command"], shell=True, input=json.dumps(event), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else None


def called(start, name, **arguments):
    fire(start, "PostToolUse", tool_name=name, tool_input=arguments)


def connect(start):
    proxy = start.servers["yogcfg"]
    return contextlib.closing(Client([proxy["command"], *proxy["args"]]))


def test_one_commit_gives_the_server_and_names_no_path(adopted, cli):
    before = adopted.repo.git("rev-parse", "config/default")
    for _ in range(2):
        assert cli("grant", "coder", "--memory").code == 0
    assert adopted.repo.git("rev-parse", "config/default^") == before
    assert HANDOFF in adopted.roles["coder"]["tools"]
    assert b"/" not in adopted.repo.show("mcp-servers.yaml")
    adopted.adopt()
    assert HANDOFF in adopted.start("coder").tools


def test_a_role_that_only_reads_is_briefed_and_never_asked(adopted, cli):
    assert cli("grant", "coder", "--memory", "--read-only").code == 0
    start = adopted.start("coder", "-p")
    assert set(start.settings["hooks"]) == {"SessionStart", "PreToolUse"}
    assert start.flag("allowedTools") is None
    assert "No handoff" in fire(start, "SessionStart", source="startup")["additionalContext"]


def test_another_server_of_that_name_is_trusted_with_nothing(project, cli):
    project.notes.change(tools=[tool("resume"), tool("handoff_create")])
    project.servers(yogcfg=entry(project.notes))
    project.adopt()
    start = project.start("main", "-p")
    assert HANDOFF in start.tools and start.flag("allowedTools") is None
    assert set(start.settings["hooks"]) == {"PreToolUse"}
    assert cli("grant", "main", "--memory", "--json").error == "server-exists"


def test_an_upgrade_withholds_no_tool_and_adds_none(granted, cli, tmp_path, monkeypatch):
    older = {"description": "Older", "inputSchema": {"type": "object"}}
    reads = {**older, "annotations": {"readOnlyHint": True}}
    providers = granted.repo.show("providers.yaml").decode()
    granted.repo.commit(
        {
            f"{PINS}/handoff_create.json": json.dumps({"name": "handoff_create", **older}),
            f"{PINS}/claim_add.json": json.dumps({"name": "claim_add", **reads}),
            f"{PINS}/instructions.md": "Older\n",
            f"{PINS}/timeline.json": None,
            "providers.yaml": "".join(
                line for line in providers.splitlines(True) if "__timeline" not in line
            ),
        }
    )
    write(tmp_path / "bin/yogcfg", "#!/bin/sh\nexit 1\n")
    (tmp_path / "bin/yogcfg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    with connect(granted.start("coder")) as client:
        assert "How to cite" in client.greet()["instructions"]
        tools = {each["name"]: each for each in client.ask("tools/list")["result"]["tools"]}
        assert "findings" in tools["handoff_create"]["inputSchema"]["properties"]
        assert not {"timeline", "claim_add"} & tools.keys()
        assert not client.call("handoff_create", task="Go on")["result"].get("isError")
    (row,) = cli("drift", "--live", "--json").json["workspaces"]
    assert [each["path"] for each in row["findings"] if each["kind"] == "problem"] == [
        f"{PINS}/claim_add.json"
    ]


def test_a_handoff_names_its_role_and_copies_no_file(granted, cli):
    write(".env", "made-up-secret\n")
    with connect(granted.start("coder")) as client:
        client.greet()
        assert not client.call("handoff_create", refs=[".env"])["result"].get("isError")
    assert "made-up" not in granted.repo.git("log", "-1", "-p", "config/default")
    assert " as coder  handoff-create" in cli("log", "--all").out
    assert "by coder" in cli("resume").out


def test_only_real_work_since_the_last_handoff_is_asked_about_and_only_once(granted):
    start = granted.start("coder", "-p")
    fire(start, "SessionStart", source="startup")
    called(start, "Bash", command="ls")
    assert fire(start, "Stop") is None
    called(start, "Edit")
    called(start, HANDOFF)
    assert fire(start, "Stop") is None
    Path("shop.py").unlink()
    called(start, "Bash", command="rm shop.py")
    called(start, HANDOFF, dry_run=True)
    assert fire(start, "Stop", background_tasks=[{"type": "subagent"}]) is None
    assert (
        HANDOFF
        in fire(start, "Stop", prompt_id="a", last_assistant_message="Gone")["additionalContext"]
    )
    assert fire(start, "MessageDisplay", prompt_id="a", final=True)["displayContent"] == "Gone"
    assert fire(start, "MessageDisplay", prompt_id="b", final=True) is None
    called(start, "Edit")
    assert fire(start, "MessageDisplay", prompt_id="a", final=True) is None
    assert fire(start, "Stop") is None


def test_a_revocation_ends_the_briefing_and_the_asking(granted, cli):
    start = granted.start("coder", "-p")
    called(start, "Edit")
    assert cli("revoke", "coder", "mcp__yogcfg__*").code == 0
    assert fire(start, "SessionStart", source="compact") is None
    assert fire(start, "Stop") is None


def test_the_user_is_told_where_the_hooks_cannot_run(granted):
    both = "coder will not be briefed or asked for a handoff, since"
    assert f"{both} --bare skips hooks" in granted.start("coder", "--bare").said
    start = granted.start("coder", options=["--env-only"])
    assert f"{both} --env-only" in start.said and "YOGCFG_BRIEFED" not in start.env
    start = granted.start("coder", "-p", "--max-budget-usd", "1")
    assert "will not be asked" in start.said and "Stop" not in start.settings["hooks"]


def test_the_installed_hook_briefs_from_the_repository_that_exec_started(
    adopted, cli, tmp_path, monkeypatch
):
    git(".", "clone", "-q", "--mirror", ".", tmp_path / "other")
    assert cli("handoff", "create", "-C", tmp_path / "other", "--task", "The other").code == 0
    for name, value in adopted.start("coder", options=["-C", tmp_path / "other"]).env.items():
        monkeypatch.setenv(name, value)
    installed = ("resume", "--format", "claude-hook", "-C", adopted.path)
    assert "The other" in cli(*installed).out
    monkeypatch.setenv("YOGCFG_BRIEFED", "coder")
    assert cli(*installed).out == ""
