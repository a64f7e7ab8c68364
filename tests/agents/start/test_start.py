import contextlib
import json
import subprocess
from pathlib import Path

import pytest

import yogcfg
from tests import hosted_workspace
from tests.commands import finish, spawn
from tests.mcp_client import Client
from tests.scripted_server import tool

POLICY = ".yogcfg/policy.yaml"


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    return hosted_workspace.hosted(tmp_path, monkeypatch)


@pytest.fixture
def repo(hosted):
    return hosted[0]


@pytest.fixture
def plan(cli, repo):
    return lambda *words: cli("exec", "--dry-run", "--json", *words)


def test_claude_gets_exactly_the_role_and_no_server_is_started(repo, hosted):
    ran = finish(spawn("exec", "--role", "reviewer", "--", "claude", "-p", "hi"))
    arguments, env = hosted_workspace.echoed(ran)
    soul = arguments.pop(3).removeprefix("--append-system-prompt-file=")
    assert Path(soul).read_text() == "Only read."
    assert "PreToolUse" in json.loads(arguments.pop(4).removeprefix("--settings="))["hooks"]
    assert arguments == [
        "--tools=Read,Grep",
        f"--mcp-config={env['YOGCFG_MCP_CONFIG']}",
        "--model=haiku",
        "--system-prompt-snapshot=off",
        *("--no-chrome", "--strict-mcp-config", "-p", "hi"),
    ]
    assert [env[f"YOGCFG_{name}"] for name in ("REPO", "WORKSPACE", "ROLE", "COMMIT", "TOOLS")] == [
        *(str(repo.path), "default", "reviewer", repo.tip()),
        "Read,Grep,mcp__notes__read",
    ]
    assert len(hosted[1].pids) == 1


def test_the_config_works_from_any_folder_with_no_variables(repo, cli, tmp_path, monkeypatch):
    Path("p.yaml").write_text(
        hosted_workspace.POLICY + "deny: [{tools: ['*_read'], workspaces: [kid]}]"
    )
    cli("grant", "reviewer", "mcp__notes__write")
    cli("fork", "default", "kid")
    words = ["--role", "reviewer", "-w", "kid", "-C", "store", "--policy", "p.yaml"]
    printed = cli("server", "config", *words).json
    assert cli("server", "config", *words, "--json").json["mcpServers"] == printed["mcpServers"]
    ((name, proxy),) = printed["mcpServers"].items()
    monkeypatch.chdir("/")
    with contextlib.closing(Client(["env", "-i", proxy["command"], *proxy["args"]])) as client:
        client.greet()
        assert (name, client.names()) == ("notes", ["write"])
    assert cli("server", "config", "--role", "main").json == {"mcpServers": {}}


@pytest.mark.parametrize(
    "words",
    [
        "--tools Bash",
        "--tools=Bash",
        "--mcp-config more.json",
        "--agents {}",
        "--chrome",
        "--model opus",
        "--append-system-prompt-file other.md",
        "--name -- --tools=Bash",
        "mcp serve",
        "attach 1",
        "--cloud",
    ],
)
def test_a_command_line_that_would_widen_the_role_is_refused(plan, words):
    assert plan("--role", "reviewer", "--", "claude", *words.split()).error == "widens-role"


def test_what_the_role_leaves_open_stays_the_users(plan):
    words = ["--model", "opus", "--allowedTools", "Bash", "-p", "use --tools wisely"]
    assert plan("--role", "main", "--", "/opt/claude", *words).json["command"][-6:] == words


def test_another_program_is_refused_unless_it_asks_only_for_the_variables(plan):
    assert plan("--role", "main", "--", "npx", "claude").error == "not-the-engine"
    started = plan("--role", "main", "--env-only", "--", "npx", "claude").json
    assert (started["command"], started["env"]["YOGCFG_TOOLS"]) == (["npx", "claude"], "Read,Bash")


def test_a_start_that_no_role_confines_gets_a_warning(repo, plan):
    assert "its own tools" in plan("--", "claude").err


def test_claude_does_not_start_as_a_role_that_the_engine_would_not_enforce(repo, plan):
    repo.commit({POLICY: "version: 2\n", "providers.yaml": "roles: {main: {tools: []}}"})
    refused = plan("--role", "main", "--", "claude")
    assert refused.code == 2 and "engine: claude-code" in refused.json["error"]["message"]
    assert plan("--role", "main", "--env-only", "--", "claude").json["command"] == ["claude"]


def test_an_alias_is_passed_as_its_target_and_no_tools_as_none(repo, plan):
    repo.commit({"providers.yaml": "roles: {a: {tools: [Task, Agent]}, b: {tools: []}}"})
    flags = [plan("--role", role, "--", "claude").json["command"][1] for role in "ab"]
    assert flags == ["--tools=Agent", "--tools="]


@pytest.mark.parametrize("name", ["default", "Read,Bash", "Read Bash"])
def test_a_declared_name_that_claude_would_read_as_others_is_refused(repo, plan, name):
    roles = json.dumps({"roles": {"a": {"tools": [name]}}})
    repo.commit(
        {
            POLICY: f"{hosted_workspace.POLICY}tools: {json.dumps({name: {}})}",
            "providers.yaml": roles,
        }
    )
    assert plan("--role", "a", "--", "claude").error == "invalid-tool-name"


def test_a_denial_stops_every_later_start_until_it_is_converged(repo, plan):
    tip = repo.commit({POLICY: hosted_workspace.POLICY + "deny: [{tools: [Bash]}]\n"})
    stopped = plan("--role", "main", "--", "claude")
    assert (stopped.code, stopped.json["command"]) == (1, None)
    assert plan("--converge", "--role", "main", "claude").json["command"][1] == "--tools=Read"
    assert finish(spawn("exec", "--converge", "--role", "mian", "claude")).code == 2
    assert repo.tip() == tip
    arguments, env = hosted_workspace.echoed(
        finish(spawn("exec", "--converge", "--role", "main", "claude"))
    )
    assert (arguments[0], env["YOGCFG_COMMIT"]) == ("--tools=Read", repo.tip())
    assert repo.tip() != tip


def test_an_unset_variable_stops_only_the_roles_that_need_it(repo, plan, monkeypatch):
    entry = repo.show("mcp-servers.yaml") + b"    env: {TOKEN: '${NOTES_TOKEN}', B: '${B:-}'}\n"
    repo.commit({"mcp-servers.yaml": entry})
    assert plan("--role", "reviewer", "claude").error == "unset-variable"
    assert plan("--role", "main", "claude").code == 0
    monkeypatch.setenv("NOTES_TOKEN", "very-private")
    started = plan("--role", "reviewer", "claude")
    assert started.code == 0 and "very-private" not in started.out


def test_live_stops_a_start_on_a_changed_server(hosted, plan):
    assert plan("--live", "--role", "reviewer", "claude").code == 0
    hosted[1].change(tools=[tool("read", read_only=False)])
    assert plan("--role", "reviewer", "claude").code == 0
    assert plan("--live", "--converge", "--role", "reviewer", "claude").code == 1
    hosted[1].change(fault="exit")
    assert plan("--live", "--role", "reviewer", "claude").code == 2


def test_the_printed_command_starts_the_same_thing(repo, cli):
    repo.commit({"souls/reviewer.md": "\ufeffIt's $HOME.\r\n\r\n`Read` only.\r\n"})
    printed = cli("exec", "--dry-run", "--role", "reviewer", "--", "claude", "a b").out
    arguments, env = json.loads(subprocess.check_output(["sh", "-c", printed]))
    start = yogcfg.open(repo.path).prepare_exec(["claude", "a b"], role="reviewer")
    assert ("claude", *arguments) == start.command and start.env.items() <= env.items()
    assert Path(arguments[3].partition("=")[2]).read_text() == "It's $HOME.\n\n`Read` only."


def test_a_started_role_cannot_change_its_own_powers(repo):
    script = "yogcfg claim add parser owner us && yogcfg grant reviewer Bash"
    ran = finish(spawn("exec", "--role", "reviewer", "--env-only", "--", "sh", "-c", script))
    assert ran.code == 2 and "YOGCFG_ROLE is set" in ran.err
    assert repo.git("log", "-1", "--format=%s", "config/default").startswith("claim")


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"providers.yaml": "roles: {a: {tool: [Read]}}"}, "incomplete-role"),
        ({"providers.yaml": "roles: {a: {tools: [], model: [x]}}"}, "invalid-model"),
        ({"providers.yaml": "roles: {a: {tools: [read]}}"}, "unknown-tool"),
        ({"providers.yaml": "roles: {a: {tools: ['Bash(a | b)']}}"}, "invalid-limit"),
        ({"providers.yaml": "roles: {a: {tools: [mcp__absent__x]}}"}, "unknown-tool"),
        ({"souls/main.md": "Read.".encode("utf-16")}, "not-utf8"),
        ({"souls/main.md": "Read.".encode("utf-16-le")}, "invalid-soul"),
        ({"souls/main.md": "x" * 1_100_000}, "too-large"),
        ({"providers.yaml": "roles: {a: {tools: [], maxTurns: 3}}"}, "old-policy"),
        ({"souls/main.md": ("120000", "reviewer.md")}, "not-a-file"),
    ],
)
def test_what_would_spoil_a_start_is_a_problem_that_converge_leaves(repo, cli, files, code):
    tip = repo.commit(files)
    (found,) = cli("converge", "--json").json["workspaces"][0]["findings"]
    assert (found["kind"], found["code"], repo.tip()) == ("problem", code, tip)


def test_a_retired_name_is_pruned_and_a_new_one_can_be_declared(repo, cli):
    repo.commit({"providers.yaml": "roles: {a: {tools: [MultiEdit, Task, Grepp, Teleport]}}"})
    assert "did you mean Grep?" in cli("converge").out
    assert b"[Task, Grepp, Teleport]" in repo.show("providers.yaml")
    repo.commit({POLICY: hosted_workspace.POLICY + "tools: {Grepp: {}, Teleport: {}}\n"})
    assert cli("drift", "--strict").code == 0
