"""The real litany, on a mock model."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.commands import finish, spawn
from tests.interop import programs
from tests.interop.model import Call
from tests.repositories import GitRepo

LITANY, BRAZEN = "0.0.15", "0.0.19"
POLICY = ".yogcfg/policy.yaml"
PROVIDER = '[[provider]]\nname = "anthropic"\nbase_url = "{}"\n'
PROVIDER += 'protocol = "anthropic_messages"\nauth = "none"\n'


@pytest.fixture(autouse=True)
def installed(model, tmp_path, monkeypatch):
    for folder in (programs.cargo("litany", LITANY), programs.cargo("brazen", BRAZEN)):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    (tmp_path / "brazen.toml").write_text(PROVIDER.format(model.url))
    monkeypatch.setenv("BRAZEN_CONFIG", str(tmp_path / "brazen.toml"))
    monkeypatch.setenv("LITANY_HOME", str(tmp_path / "litany"))
    monkeypatch.setenv("YOGCFG_REPO", str(tmp_path / "store"))
    assert litany("prime").returncode == 0


def litany(*arguments, **env):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": 120}
    return subprocess.run(["litany", *map(str, arguments)], env={**os.environ, **env}, **options)


@pytest.fixture
def repo(cli, tmp_path):
    """From our starter, whose workflow starts one agent for a prompt."""
    assert cli("init", "--policy", "litany").code == 0
    return GitRepo(tmp_path / "store", tmp_path / "store/repo.git")


def start(repo, *options):
    """The id of an agent that has had its turn."""
    done = litany("prompt", repo.path, "ping", *options)
    assert done.returncode == 0, done.stderr
    agent = done.stdout.strip()
    assert '"error"' not in (repo.path / "steps" / agent / "001/response.json").read_text()
    return agent


def can_use_bash(repo, model, agent):
    """Whether the agent's next call of it runs."""
    model.play(Call("bash", {"command": "true"}))
    assert litany("message", repo.path, agent, "again").returncode == 0
    deadline = time.monotonic() + 120
    while len(model.requests) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return not model.results[-1].get("is_error")


def editor(script):
    """litany passes the checkout as the one argument."""
    Path("editor").write_text(f'#!/bin/sh\ncd "$1"\n{script}\n')
    Path("editor").chmod(0o755)
    return {"EDITOR": os.path.abspath("editor")}


def test_a_repository_from_litany_is_clean(cli, tmp_path, monkeypatch):
    # `litany new` needs git 2.42.
    monkeypatch.setenv("PATH", str(programs.conda("git", "2.56")), prepend=os.pathsep)
    assert litany("new", tmp_path / "store").returncode == 0
    assert cli("drift", "--policy", "litany", "--strict").code == 0
    Path("p.yaml").write_text(
        f"version: 2\nengine: litany@{LITANY}\nroles: {{worker: {{require: all, prune: true}}}}\n"
    )
    assert cli("drift", "--policy", "p.yaml", "--strict").code == 0


def test_a_repository_from_init_starts_with_its_tools_described(repo, model):
    model.play(Call("bash", {"command": "echo $((6 * 7))"}))
    start(repo)
    assert {name: tool["description"] for name, tool in model.offered.items()} == {
        "bash": "Run one shell command and return what it printed.",
        "read_file": "Return the text of one file.",
    }
    assert "42" in json.dumps(model.results)


def test_a_stale_workspace_fails_until_it_is_converged(repo, model, cli):
    fetch = {"name": "fetch", "description": "Gets: a page.", "inputSchema": {"type": "object"}}
    stale = repo.show("providers.yaml").replace(b"- bash\n", b"- multi_tool\n      - fetch\n", 1)
    repo.commit(
        {
            "providers.yaml": stale,
            ".yogcfg/tools.json": json.dumps({"tools": [fetch]}),
            POLICY: repo.show(POLICY) + b"tools_from: [tools.json]\n",
        }
    )
    refused = litany("prompt", repo.path, "ping")
    assert refused.returncode and "multi_tool" in refused.stderr and not model.requests
    drift = cli("drift")
    assert drift.code == 1 and "prune multi_tool" in drift.out and "describe fetch" in drift.out
    assert cli("converge").code == 0
    start(repo)
    assert set(model.offered) == {"fetch", "read_file"}
    assert model.offered["fetch"]["description"] == "Gets: a page."


def test_a_running_agent_is_refused_a_revoked_tool_at_its_next_call(repo, model):
    def revoke_and_call():
        assert finish(spawn("revoke", "worker", "bash")).code == 0
        return Call("read_file", {"path": "goal.md"})

    touch = [Call("bash", {"command": f"touch {os.path.abspath(name)}"}) for name in ("a", "b")]
    model.play(touch[0], revoke_and_call, touch[1])
    start(repo)
    assert (Path("a").exists(), Path("b").exists()) == (True, False)
    assert [bool(result.get("is_error")) for result in model.results] == [False, False, True]


def test_litany_holds_exactly_the_agents_that_we_say(repo, model, cli):
    early = start(repo)
    assert early in cli("fork", "default", "kid").err
    assert cli("fork", "default", "kid", "--allow", "hold").code == 0
    cli("claim", "add", "parser", "owner", "us")
    late, child = start(repo), start(repo, "--config", "kid")
    revoked = [cli("revoke", "-w", name, "worker", "bash", "--json") for name in ("default", "kid")]
    said = json.dumps([each.json["problems"] for each in revoked])
    kept = {agent: can_use_bash(repo, model, agent) for agent in (early, late, child)}
    assert (
        kept == {agent: agent in said for agent in kept} == {early: True, late: False, child: False}
    )


def test_litany_config_keeps_our_files_and_is_guarded(repo, cli):
    own = b"tools: {bash: {type: object, title: Ours}}\n"
    repo.commit({POLICY: repo.show(POLICY) + own})
    assert cli("converge").code == 0
    said = os.path.abspath("said")
    script = (
        f"env -u GIT_DIR yogcfg revoke worker bash --json > {said}; echo More. >> souls/worker.md"
    )
    assert litany("config", repo.path, **editor(script)).returncode == 0
    assert json.loads(Path(said).read_text())["error"]["code"] == "checked-out"
    assert repo.show(POLICY).endswith(own) and repo.show("souls/worker.md").endswith(b"More.\n")
    # It puts its own schema back for a tool that it has, which drift then reports.
    assert repo.record("descriptions/tools/bash.json")["title"] != "Ours"
    assert "describe bash" in cli("drift").out


def test_an_agent_cannot_change_its_own_powers(repo, model):
    model.play(Call("bash", {"command": "yogcfg grant compactor bash"}))
    tip = repo.tip()
    start(repo)
    assert "LITANY_TOOL_ID is set" in json.dumps(model.results) and repo.tip() == tip


def replaced(path, old, new):
    return lambda repo: {path: repo.show(path).replace(old.encode(), new.encode(), 1)}


def appended(path, text):
    return lambda repo: {path: repo.show(path) + text.encode()}


def breakages():
    files = ("version", "workflow.yaml", "manifest.yaml", "providers.yaml", "souls/worker.md")
    files += ("descriptions/tools/bash.json", "descriptions/skills/bash.md")
    for path in files:
        contents = (None, "", "[", "- a\n", "word\n", b"\xff", ("120000", "absent"))
        yield from (lambda _, path=path, each=each: {path: each} for each in contents)
        yield lambda repo, path=path: {path: b"\xef\xbb\xbf" + repo.show(path)}
        yield lambda repo, path=path: {path: repo.show(path).replace(b"\n", b"\r\n")}
        yield lambda repo, path=path: {path: repo.show(path) * 2}
    yield from (lambda _, text=text: {"version": text} for text in ("0", "2", "3", "1.0", "-1"))
    listed = "\n      - bash\n      - read_file"
    tools = f"    tools:{listed}\n"
    for row in ("effort: extreme", "effort: High", "priority: 1", "max_output_tokens: -1"):
        yield replaced("providers.yaml", tools, f"{tools}    {row}\n")
    for grant in ("bash", "[bash, absent]", "[bash, 7]", "[[bash]]", "{bash: 1}", "[../x]"):
        yield replaced("providers.yaml", listed, f" {grant}")
    for old, new in [("  worker:", "  other:"), ("model:", "mode:"), ("claude-sonnet-5", "1.5")]:
        yield replaced("providers.yaml", old, new)
    yield from (appended("providers.yaml", f"{key}: {{}}\n") for key in ("models", "providers"))
    for action in ("dispatch(nobody)", "dispatch()", "explode", "land_response(goal.md)", "7"):
        yield replaced("workflow.yaml", "dispatch(compactor)", action)
    for old, new in [("events:", "event:"), ("worker_flush", "Flush"), ("4", "deep"), ("4", "010")]:
        yield replaced("workflow.yaml", old, new)
    for rows in (
        "retry: {max_attempts: 3}",
        "retry: {max_attempts: 3, backoff: linear}",
        "tool_output: {head_bytes: 1}",
        "tool_control: {command: ''}",
        "tool_control: {command: x, more: 1}",
        "context_files: AGENTS.md",
        "compaction: {intermediate: {trigger: every_n_commits}}",
        "compaction: {intermediate: {trigger: window_percent, n: 101}}",
        "compaction: {intermediate: {trigger: every_n_commits, n: 2, keep_recent: 2}}",
    ):
        yield appended("workflow.yaml", f"{rows}\n")
    for old, new in [
        *(("100000", tokens) for tokens in ("0", "many", "1e5")),
        *(("goal.md", path) for path in ("/etc/passwd", "../x", "''", "'[a'")),
        ("overflow: truncate", "overflow: spill"),
        ("overflow: truncate", "other: 1"),
        ("  worker:", "  other:"),
    ]:
        yield replaced("manifest.yaml", old, new)


def test_nothing_that_litany_refuses_is_clean(repo, cli, model):
    good, refused, wrongly_clean = repo.tip(), 0, []
    for breakage in breakages():
        for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/heads/agents").split():
            repo.git("update-ref", "-d", ref)
        repo.branch("config/default", good)
        repo.commit(files := breakage(repo))
        is_clean = cli("drift", "--no-cache").code == 0
        model.play()
        done = litany("prompt", repo.path, "ping")
        if done.returncode or not model.requests:
            refused += 1
            wrongly_clean += [(files, done.stderr)] if is_clean else []
    assert not wrongly_clean
    assert refused > 80
