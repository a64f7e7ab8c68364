"""A hook's credential is refused with the whole adoption, so no tool is granted unguarded."""

import json
from pathlib import Path

import pytest

from tests.claude_projects import Project, hook

KEY = "hunter22x"


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path, monkeypatch)
    made.servers()
    return made


def guarded(**handler):
    kind = "http" if "url" in handler else "prompt" if "prompt" in handler else "command"
    return {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": kind, **handler}]}]}


@pytest.mark.parametrize(
    "handler",
    [
        {"url": "http://h", "headers": {"Authorization": f"Bearer {KEY}"}},
        {"url": f"http://h?token={KEY}"},
        {"command": f"check --token {KEY}"},
        {"command": "check", "args": ["--token", KEY]},
        {"command": f"API_KEY={KEY} check"},
        {"command": f"curl -su me:{KEY} http://h"},
        {"command": f"""curl -d '{{"token": "{KEY}"}}' http://h"""},
        {"command": "redis-cli", "args": ["-a", KEY]},
    ],
    ids=str,
)
def test_a_literal_is_refused_until_it_is_allowed(project, handler):
    project.agent("a", tools="Bash", hooks=guarded(**handler))
    ran = project.follow("--allow", "control")
    assert ran.error == "secret" and KEY not in ran.out + ran.err
    assert "roles.a." in ran.json["error"]["message"]
    assert "allowedEnvVars" in ran.json["error"]["hint"]
    assert not project.repo.git("for-each-ref")

    asked = project.follow("--allow", "secret")
    assert asked.error == "control" and "***" in asked.out and KEY not in asked.out + asked.err
    assert project.follow("--allow", "secret", "--allow", "control").code == 0
    assert project.roles["a"] == {"tools": ["Bash"], "hooks": guarded(**handler)}
    project.agent("a", tools="Bash, Read", hooks=guarded(**handler))
    project.adopt()


def test_an_allowed_literal_reaches_the_host_by_a_private_file(project, cli):
    project.agent("a", tools="Bash", hooks=guarded(command=f"check --token {KEY}"))
    assert project.follow("--allow", "secret", "--allow", "control").code == 0
    ran = cli("exec", "--role", "a", "--dry-run", "--json", "claude")
    assert KEY not in ran.out + ran.err
    (flag,) = (word for word in ran.json["command"] if word.startswith("--settings="))
    settings = Path(flag.partition("=")[2])
    assert (KEY in settings.read_text(), settings.stat().st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize(
    "edit",
    [
        {"path": ["env", "API_TOKEN"], "set": KEY},
        {"path": ["env"], "set": {"API_TOKEN": KEY}},
        {"path": ["run"], "add": [f"check --token {KEY}"]},
    ],
    ids=str,
)
def test_what_a_committed_rule_writes_is_masked_wherever_it_is_told(repo, cli, edit):
    policy = {"version": 2, "rules": [{"file": "app.yaml", **edit}]}
    repo.commit({".yogcfg/policy.yaml": json.dumps(policy), "app.yaml": "a: 1\n"})
    for words in (["drift", "--diff"], ["status", "--json"], ["converge", "--allow", "secret"]):
        ran = cli(*words)
        assert "***" in ran.out and KEY not in ran.out + ran.err, ran
    assert KEY in repo.show("app.yaml").decode()
    assert KEY not in repo.git("log", "--format=%B", "config/default")


@pytest.mark.parametrize(
    "handler",
    [
        {"url": "http://h", "headers": {"Authorization": "Bearer $T"}, "allowedEnvVars": ["T"]},
        {"url": "http://h", "headers": {"Cookie": "id=$T", "X-Api-Key": "${T}"}},
        {"command": 'a --token "$T" && curl -u "me:$T" "http://h?key=$T" && mysql -p$T'},
        {"command": "date -u +%H:%M; docker run -u 1:1 a; bash --login -c 'mkdir -p a'"},
        {"command": "docker login --password-stdin host; python -c 'sorted(a, key=len)'"},
        {"prompt": "Refuse a command with a --token option."},
    ],
    ids=str,
)
def test_a_variable_or_mere_words_are_adopted(project, handler):
    project.agent("a", "Run it with API_KEY=yours.", tools="Bash", hooks=guarded(**handler))
    project.adopt()
    assert project.roles["a"]["hooks"] == guarded(**handler)


def test_it_is_refused_where_only_the_record_would_hold_it(project):
    project.agent("a", tools="Bash")
    project.adopt()
    project.repo.commit({"providers.yaml": "roles:\n  main:\n    tools: []\n"})
    project.agent("a", tools="Bash", hooks=hook("Bash", f"check --token {KEY}"))
    assert project.follow("--allow", "control").error == "secret"


@pytest.mark.parametrize("path", ["providers.yaml", ".claude/settings.json", ".mcp.json"])
def test_it_is_refused_in_a_file_that_is_put(repo, cli, tmp_path, path):
    (tmp_path / "new").write_text(json.dumps({"env": {"API_TOKEN": KEY}}))
    before = repo.state()
    ran = cli("file", "put", "new", path, "--allow", "control", "--json")
    assert (ran.error, repo.state()) == ("secret", before), ran


def test_a_rule_may_not_set_it_and_a_denial_may_quote_it(repo, cli, tmp_path):
    def put(**keys):
        (tmp_path / "new").write_text(json.dumps({"version": 2, **keys}))
        return cli("file", "put", "new", ".yogcfg/policy.yaml", "--allow", "control", "--json")

    rule = {"file": "workflow.yaml", "path": ["env", "API_TOKEN"], "set": KEY}
    assert put(rules=[rule]).error == "secret"
    assert put(deny=[{"tools": ["bash"], "reason": f"it ran with --token {KEY}"}]).code == 0
