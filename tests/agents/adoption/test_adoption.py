import json
import os
import pty
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import yogcfg
from tests.commands import finish, spawn
from tests.repositories import GitRepo, git
from tests.scripted_server import ScriptedServer

ADOPT = ("init", "store", "--from", "project", "--json")


@pytest.fixture
def notes(tmp_path):
    return ScriptedServer(tmp_path / "notes")


def entry(server, **more):
    return {"command": server.command[0], "args": server.command[1:], **more}


def project(servers=None, settings=None, local=None, **agents):
    files = {".claude/settings.json": settings, ".claude/settings.local.json": local}
    files[".mcp.json"] = servers and {"mcpServers": servers}
    files = {path: json.dumps(value) for path, value in files.items() if value}
    for name, rows in agents.items():
        about = "" if rows.startswith("name:") else f"name: {name}\ndescription: Helps.\n"
        files[f".claude/agents/{name}.md"] = f"---\n{about}{rows}\n---\n\nBe {name}.\n"
    Path("project/.claude/agents").mkdir(parents=True)
    for path, text in files.items():
        Path("project", path).write_text(text)


@pytest.fixture
def adopt(cli):
    """Each role's tools, and what was left out. The result is always clean."""

    def adopt():
        ran = cli(*ADOPT, "--allow", "control")
        assert ran.code == 0, ran
        assert cli("drift", "-C", "store", "--strict").code == 0
        roles = YAML(typ="safe").load(store().show("providers.yaml"))["roles"]
        return {name: role["tools"] for name, role in roles.items()}, ran.json["left_out"]

    return adopt


def store():
    return GitRepo("store", "store/repo.git")


def test_a_project_becomes_one_commit_of_its_own_repository(cli, notes, monkeypatch):
    rows = "name: critic\ndescription: Use when: asked\nmodel: haiku\ntools: Read, mcp__notes__read"
    project({"notes": entry(notes)}, reviewer=rows)
    monkeypatch.chdir("project")
    git(".", "init", "-q", "-b", "main")
    before = git(".", "status", "--porcelain", "--ignored", "-uall")

    ran = cli("init", "--from", ".", "--allow", "control")

    repo = GitRepo(".")
    assert (ran.code, repo.count()) == (0, 1) and str(notes.folder) in ran.err
    assert git(".", "status", "--porcelain", "--ignored", "-uall") == before
    roles = YAML(typ="safe").load(repo.show("providers.yaml"))["roles"]
    assert roles["critic"] == {"model": "haiku", "tools": ["Read", "mcp__notes__read"]}
    assert {"Bash", "Agent", "mcp__notes__write"} <= set(roles["main"]["tools"])
    assert b"      - Read\n      - mcp__notes__read\n" in repo.show("providers.yaml")
    assert repo.show("souls/critic.md") == b"Be reviewer.\n"
    assert cli("drift", "--live", "--strict").code == 0
    started = len(notes.pids)
    assert cli("init", "--from", ".", "--allow", "control", "--json").json["changed"] is False
    assert len(notes.pids) == started


def test_no_server_starts_without_consent_or_in_a_dry_run(cli, notes, monkeypatch):
    project({"notes": entry(notes, env={"NODE_OPTIONS": "--require x"})}, a="tools: mcp__notes")
    refused = cli(*ADOPT)
    assert refused.error == "control" and "NODE_OPTIONS='--require x'" in refused.err
    dry = cli(*ADOPT, "--dry-run", "--allow", "control").json
    assert (dry["servers"][0]["server"], dry["left_out"]) == ("notes", [])
    monkeypatch.setenv("YOGCFG_ROLE", "main")
    assert cli(*ADOPT, "--allow", "control").error == "inside-agent"
    assert not notes.pids and not Path("store").exists()


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 2)])
def test_a_yes_at_the_terminal_is_consent(notes, answer, code):
    project({"notes": entry(notes)})
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    ran = finish(spawn(*ADOPT, stdin=theirs))
    assert (ran.code, len(notes.pids), ran.json["version"]) == (code, int(code == 0), 1)


@pytest.mark.parametrize(
    ("rows", "granted", "said"),
    [
        ("tools: Read, Bash(git log:*)", ["Read", "Bash(git log:*)"], None),
        ("tools: [Read, 'Task(a, b)']", ["Read", "Agent(a, b)"], None),
        ("tools: Read, Bash(a | b)", ["Read"], "one plain command"),
        ("tools: Read, Bash(ls), Bash", ["Bash", "Read"], None),
        ("tools: Task, MultiEdit", ["Agent"], "retired"),
        ("tools: Raed, Grep", ["Grep"], "did you mean Read"),
        ("tools: mcp__notes__gone", [], "no such pinned tool"),
        ("tools: mcp__notes", ["mcp__notes__read", "mcp__notes__write"], None),
        ("tools: mcp__notes__*\ndisallowedTools: mcp__notes__write", ["mcp__notes__read"], None),
        ("tools: Read, Bash\ndisallowedTools: Bash(rm:*)", ["Read"], "some of its calls"),
        ("tools: Read\nmcpServers: [{x: {command: sh}}]", ["Read"], "no such setting"),
        ("tools: Read, Web*", ["Read"], "no such name or glob"),
        ("tools: Read, mcp__*", ["Read"], "no such name or glob"),
        ("color: red\ntools: Read\ncolor: blue", ["Read"], None),
        ("tools: Read, Monitor\ndisallowedTools: Bash", ["Read"], "disallows"),
        ("tools: []", [], None),
        ("tools:", [], None),
    ],
)
def test_an_agents_list_is_never_widened(adopt, notes, rows, granted, said):
    project({"notes": entry(notes)}, a=rows)
    roles, left_out = adopt()
    assert roles["a"] == granted
    assert [said in line for line in left_out] == ([True] if said else []), left_out


def test_what_the_settings_deny_or_disable_stays_out_of_every_role(adopt, notes, tmp_path):
    off = ScriptedServer(tmp_path / "off")
    deny = ["WebFetch", "Bash(*)", "Task", "mcp__my_notes__write", "Read(./.env)", "Agent(c)"]
    deny.append("Bash(curl * | sh)")
    project(
        {"my.notes": entry(notes), "off": entry(off), "denied": entry(off)},
        {
            "permissions": {"deny": [*deny, "Edit"]},
            "deniedMcpServers": [{"serverName": "denied"}],
            "disabledMcpjsonServers": ["off"],
        },
        a="color: red",
        b="tools: Read, Bash, Agent, Edit, mcp__my_notes, mcp__off__read",
        c="tools: Read",
    )
    roles, left_out = adopt()
    assert roles["b"] == ["Read", "mcp__my_notes__read"] and "c" not in roles
    assert roles["a"] == roles["main"] and "Write" in roles["a"]
    assert not {"WebFetch", "Bash", "Agent", "Edit", "mcp__my_notes__write"} & set(roles["a"])
    assert not off.pids
    assert any("curl * | sh" in line and "stays Claude Code's" in line for line in left_out)
    assert b"Read(./.env)" in store().show(".yogcfg/policy.yaml")


def test_a_server_or_agent_that_cannot_be_adopted_is_listed_with_why(adopt, notes, tmp_path):
    broken = ScriptedServer(tmp_path / "broken", fault="exit", stderr="no database")
    servers = {"notes": entry(notes, timeout=5), "broken": entry(broken)}
    project(servers | {"old": {"type": "ws", "url": "http://127.0.0.1:1"}}, main="tools: Read")
    Path("project/.claude/agents/README.md").write_text("Our agents.\n")
    roles, left_out = adopt()
    assert (list(roles), roles["main-2"]) == (["main", "main-2"], ["Read"])
    for words in ("no database", "must be http", "timeout of the server", "no front matter"):
        assert sum(words in line for line in left_out) == 1, words
    assert b"broken" not in store().show("mcp-servers.yaml")


def test_each_literal_credential_becomes_a_variable_of_its_own(cli, tmp_path):
    one, two = (ScriptedServer(tmp_path / name) for name in ("one", "two"))
    project(
        {"a": entry(one, env={"API_KEY": "alpha123"}), "b": entry(two, env={"API_KEY": "b456"})}
    )
    ran = cli(*ADOPT, "--allow", "control")
    servers = YAML(typ="safe").load(store().show("mcp-servers.yaml"))["servers"]
    assert [each["env"]["API_KEY"] for each in servers.values()] == ["${API_KEY}", "${B_API_KEY}"]
    everything = ran.out + ran.err + store().git("log", "-p", "--all")
    assert "alpha123" not in everything and "${B_API_KEY}: set that variable" in ran.err


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".claude/settings.json", '{"permissions": {"deny": ["Bash"]'),
        (".claude/settings.json", '{"permissions": {"deny": "Bash"}}'),
        (".claude/settings.json", '{"permissions": ["Bash"]}'),
        (".mcp.json", '{"servers": {}}'),
    ],
)
def test_a_file_that_could_hide_a_denial_or_a_server_is_an_error(cli, path, text):
    project()
    Path("project", path).write_text(text)
    ran = cli(*ADOPT, "--allow", "control")
    assert ran.code == 2 and path in ran.err and not Path("store").exists()


def test_files_as_windows_saves_them_give_the_same_tree(notes):
    project({"notes": entry(notes)}, {"permissions": {"deny": ["Bash"]}}, a="tools: Read, Grep")
    yogcfg.init("store", from_project="project", confirm=bool)
    for path in filter(Path.is_file, Path("project").rglob("*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    yogcfg.init("other", from_project="project", confirm=bool)
    trees = (git(f"{each}/repo.git", "rev-parse", "HEAD^{tree}") for each in ("store", "other"))
    assert len(set(trees)) == 1


def test_a_role_without_tools_is_named(cli):
    project({}, a="tools: []")
    assert cli(*ADOPT).json["warnings"] == ["the role a has no tools"]
