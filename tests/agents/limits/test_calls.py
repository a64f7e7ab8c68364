"""`yogcfg calls`, on logs that the gate's own code and a real proxy have written."""

import contextlib
import json
import os
import re
import shlex
import sys
from pathlib import Path

import jsonschema
import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.hosted_workspace import POLICY
from tests.mcp_client import Client, eventually
from yogcfg.calls import log
from yogcfg.formats.validation import published_schema
from yogcfg_cli import gate

READ, SEND = "mcp__notes__read", "mcp__notes__send"
WITH_ARGUMENTS = POLICY + "calls: {arguments: true}\n"


@pytest.fixture
def ask(limited, monkeypatch):
    """Ask the gate in this process, which is much quicker. Gives whether it allowed the call."""
    monkeypatch.setenv("YOGCFG_NO_CACHE", "1")
    monkeypatch.setenv(log.SESSION, "one")
    (check,) = limited.start("a").settings["hooks"]["PreToolUse"][-1]["hooks"]
    started, answers = shlex.split(check["command"])[4], []
    monkeypatch.setattr(gate, "_PATIENCE", 0)
    monkeypatch.setattr(gate, "_answer", lambda why, warning: answers.append((why, warning)))

    def run(tool, subagent=None, *, workspace="default", **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": "id"}
        call["cwd"] = os.getcwd()
        call |= {"agent_id": "1", "agent_type": subagent} if subagent else {}
        Path("../call").write_text(json.dumps(call))
        session = started.replace('"default"', json.dumps(workspace))
        with open("../call") as stdin, monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["gate", session])
            patch.setattr(sys, "stdin", stdin)
            gate.main()
        assert not answers[-1][1]
        return not answers[-1][0]

    return run


@pytest.fixture
def arguments(limited):
    limited.repo.commit({".yogcfg/policy.yaml": WITH_ARGUMENTS})


def run_printed(cli, ran):
    assert ran.code == 0, ran
    commands = [line for line in ran.out.splitlines() if not line.startswith("#")]
    for words in map(shlex.split, commands):
        assert (done := cli(*words[1:])).code == 0, done
    return commands


def logged(cli, total):
    eventually(lambda: cli("calls", "--json").json["total"] == total)


def test_calls_are_counted_listed_and_filtered(grant, limited, ask, cli, monkeypatch):
    grant("Bash(ls)", "Read")
    ask("Bash", command="ls"), ask("Bash", command="rm"), ask("Read", "Explore")
    monkeypatch.setenv(log.SESSION, "two")
    ask("Task")
    result = cli("calls", "--json").json
    jsonschema.validate(result, published_schema("calls"))
    assert result == yogcfg.to_json(yogcfg.open().calls())
    assert (result["total"], result["sessions"]) == (4, 2)
    assert {each["commit"] for each in result["calls"]} == {limited.repo.tip()}

    def tools(*words):
        return [each["tool"] for each in cli("calls", "--json", *words).json["calls"]]

    assert tools("--refused") == ["Bash", "Agent"] and tools("-n", "1") == ["Agent"]
    assert tools("--tool", "Task", "--tool", "R*") == ["Read", "Agent"]
    assert tools("--role", "Explore") == ["Read"] and tools("-w", "other") == []
    assert tools("--since", result["calls"][2]["time"]) == ["Read", "Agent"]
    assert len(tools("--since", "1h", "-w", "config/default")) == 4
    assert "Bash" in cli("calls", "--tool", "bash").err and cli("calls", "--since", "x").code == 2
    text = cli("calls", "-n", "1").out
    assert text.index("ALLOWED") < text.index("refused: it is not") < text.index("the latest 1")


def test_a_damaged_line_costs_only_itself(ask, cli):
    ask("TodoWrite")
    (file,) = map(Path, cli("calls", "--json").json["files"])
    line = file.read_bytes()
    odd = line.replace(b"TodoWrite", b"\\udc80\\u001b[2J")
    Path("copy").write_bytes(
        b"\xef\xbb\xbf" + line[:-1] + b"\r\n" + line[:30] + b"\n\0\xff\n" + odd
    )
    ran = cli("calls", "copy", "copy", file.parent, "--json")
    assert (ran.json["total"], ran.json["damaged"]) == (3, 2) and "2 lines" in ran.err
    assert "\x1b" not in cli("calls", "copy").out
    (file.parent / "gap-2026-01-31T09").touch()
    assert "gap: some calls between 2026-01-31T09:00" in cli("calls").err
    for data, code in [
        (line.replace(b'"version":1', b'"version":2'), "unknown-version"),
        (line.decode().encode("utf-16"), "not-a-call-log"),
    ]:
        Path("copy").write_bytes(data)
        assert cli("calls", "copy", "--json").json["error"]["code"] == code
    assert cli("calls", "absent").code == 2


def test_an_empty_log_is_no_evidence(limited, cli):
    for words in (["--unused"], ["--suggest"], ["--against", "default"]):
        ran = cli("calls", *words)
        assert ran.code == 2 and "yogcfg " not in ran.out
    assert cli("calls").code == 0


def test_only_what_the_log_could_have_seen_is_called_unused(grant, limited, proxied, ask, cli):
    grant("Read", "Write", READ, SEND)
    grant("Read", role="idle")
    proxied("read", path="a")
    logged(cli, 1)
    assert run_printed(cli, cli("calls", "--unused")) == [f"yogcfg revoke a {SEND}"]
    ask("Read")
    grant("Edit")
    limited.repo.commit({".yogcfg/policy.yaml": POLICY.replace("prune: true", "require: [Write]")})
    ran = cli("calls", "--unused")
    assert run_printed(cli, ran) == ["yogcfg revoke a TodoWrite"]
    assert "in 2 sessions from" in ran.out and "idle has no logged call" in ran.out
    assert "keeps Edit: no logged" in ran.out and "keeps Write: the policy" in ran.out


def test_a_grant_that_works_without_a_call_is_kept(grant, limited, ask, cli):
    servers = limited.repo.show("mcp-servers.yaml").decode()
    limited.repo.commit({"mcp-servers.yaml": f"{servers}    expose: [resources]\n"})
    grant(READ, SEND, "--memory")
    ask("TodoWrite")
    run_printed(cli, cli("calls", "--unused"))
    memory = {"mcp__yogcfg__resume", "mcp__yogcfg__handoff_create"}
    assert set(limited.roles["a"]["tools"]) == {"TodoWrite", READ, *memory}
    with contextlib.closing(Client([YOGCFG, "proxy", "yogcfg", "--role", "a"])) as client:
        client.greet()
        id = client.call("handoff_create", task="a")["result"]["structuredContent"]["id"]
    assert yogcfg.open().handoff_show(id).tool_calls.by_tool == {"TodoWrite": 1}


def test_it_takes_arguments_to_tell_limited_grants_apart(grant, limited, ask, cli):
    grant("Bash(ls)", "Bash(wc:*)", "Bash(rm:*)", "Bash(wc -c)")
    ask("Bash", command="ls | wc -l")
    assert "Bash" not in cli("calls", "--unused", "--json").json["unused"][0]["command"]
    limited.repo.commit({".yogcfg/policy.yaml": WITH_ARGUMENTS})
    ask("Bash", command="ls | wc -l")
    since = cli("calls", "--json").json["last"]
    ran = cli("calls", "--unused", "--since", since, "--tool", "Bash")
    assert run_printed(cli, ran) == ["yogcfg revoke a 'Bash(rm:*)'"]


def test_a_subagents_server_call_counts_for_both_roles(grant, proxied, ask, cli):
    for role in ("a", "scout"):
        grant(READ, SEND, "Read", role=role)
    assert ask(READ, "scout", path="a")
    meta = {"claudecode/toolUseId": "id"}
    proxied.client.ask("tools/call", name="read", arguments={"path": "a"}, _meta=meta)
    logged(cli, 1)
    result = cli("calls", "--unused", "--json").json
    assert [(each["session"], each["subagent"]) for each in result["calls"]] == [("one", "scout")]
    unused = {each["role"]: set(each["grants"]) for each in result["unused"]}
    assert unused == {"a": {"TodoWrite", "Read", SEND}, "scout": {"Read", SEND}}
    used = {
        (h["role"], h["tool"]): h["last_used"] for h in cli("who", "*", "--json").json["holders"]
    }
    assert {key for key in used if used[key]} == {("a", READ), ("scout", READ)}
    assert f"scout holds {READ}" in cli("who", READ).out and "last used" in cli("who", READ).out
    assert cli("revoke", "scout", READ).code == 0
    assert f"1 call of scout to {READ}" in cli("calls", "--against", "default").out


def test_a_call_that_is_cancelled_or_never_answered_is_logged(grant, proxied, cli):
    grant(READ)
    client = proxied.client
    proxied("read", path="a")
    for id in (71, 72):
        client.start("tools/call", id, name="read", arguments={"silent": True})
    client.send(method="notifications/cancelled", params={"requestId": 71})
    client.start("tools/call", 73, name="read", arguments={"exit": 1})
    logged(cli, 4)
    outcomes = sorted(each["outcome"] for each in cli("calls", "--json").json["calls"])
    assert outcomes == ["cancelled", "ok", "unanswered", "unanswered"]


def test_a_replay_without_arguments_passes_only_what_it_knows(grant, deny, limited, ask, cli):
    grant("Bash(git log:*)", "Read", "Write")
    deny("Read(./.env)")
    ask("Bash", command="git log"), ask("Read", file_path="a"), ask("Write"), ask("Edit")
    assert "allows 3 of 3" in (ran := cli("calls", "--against", "default")).out and ran.code == 0
    assert cli("fork", "default", "tight").code == 0
    grant("Write(./src/**)", "-w", "tight")
    ran = cli("calls", "--against", "tight")
    assert ran.code == 2 and "cannot judge 1 call of a to Write" in ran.out
    assert cli("revoke", "a", "Bash", "-w", "tight").code == 0
    ran = cli("calls", "--against", "tight")
    assert ran.code == 1 and "would refuse 1 call of a to Bash" in ran.out
    ask("TodoWrite", workspace="tight")
    assert cli("calls", "--against", "tight").code == 0
    assert cli("calls", "--against", "tight", "-w", "default").code == 1
    assert "-w" in cli("calls", "--against", limited.repo.tip()).err


def test_a_masked_argument_is_not_judged(grant, arguments, ask, cli):
    grant("Bash", "Write")
    ask("Bash", command="deploy --token hunter22"), ask("Write", file_path="a", content="x" * 5000)
    assert "keeps all of Bash: in 1 call, the argument command" in cli("calls", "--suggest").out
    grant("Bash(deploy:*)", "Write(./a)")
    replay = cli("calls", "--against", "default", "--json").json["against"]
    assert (replay["allowed"], [each["tool"] for each in replay["unjudged"]]) == (1, ["Bash"])


def test_suggested_limits_run_as_printed_and_fit_the_calls(grant, arguments, proxied, ask, cli):
    grant("Bash", "Monitor", "Read", "WebFetch", "Glob", READ, SEND)
    lines = ["git log -5 | head -3", "git -C x push", "python3 -m pytest -q", "sh -c 'a, \"b\"'"]
    for line in (*lines, "npm run test -- x", "git log"):
        ask("Bash", command=line)
    for path in ("src/a.py", os.path.abspath("src/deep/b"), "my notes.md", "/usr/share/a", "~/a"):
        ask("Read", file_path=path)
    ask("WebFetch", url="https://example.com/a"), ask("Monitor", command="echo $HOME")
    ask("Glob", path="src", pattern="*.py")
    proxied("read", path="src/a.py"), proxied("send", url="https://example.com"), proxied("send")
    logged(cli, 17)
    ran = cli("calls", "--suggest")
    assert [shlex.split(line)[3:] for line in run_printed(cli, ran)] == [
        [
            *("Bash(git -C x push)", "Bash(git log:*)", "Bash(head:*)", "Bash(npm run test:*)"),
            *("Bash(python3 -m pytest:*)", "Bash(sh -c 'a, \"b\"')"),
        ],
        ["Glob(./src/**)"],
        ["Read(./my notes.md)", "Read(./src/**)", "Read(//usr/share/**)", "Read(~/a)"],
        ["WebFetch(domain:example.com)"],
        [READ, "--path", "path=./src/**"],
        [SEND, "--domain", "url=", "--domain", "url=example.com"],
    ]
    assert "keeps all of Monitor: in 1 call, it has a variable" in ran.out
    assert cli("calls", "--against", "default").code == 0
    assert not ask("Bash", command="git push") and "refused" in proxied("read", path=".env")
    assert run_printed(cli, cli("calls", "--suggest")) == []
    assert cli("revoke", "a", "Bash(head:*)").code == 0
    assert '{"command": "git log -5 | head -3"}' in cli("calls", "--against", "default").out


def test_the_report_marks_unused_grants_and_refusals(grant, arguments, ask, cli):
    def marks():
        assert cli("report", "-o", "page.html").code == 0
        page = Path("page.html").read_text()
        assert "private" not in page and "<img" not in page
        tools = re.findall(r'<details id="t-.*?<b>(.*?)</b>(.*?)</summary>', page, re.S)
        found = ((name, re.findall("unused grant|refused lately", rest)) for name, rest in tools)
        return {name: tags for name, tags in found if tags}

    grant("Bash(ls)")
    assert marks() == {}
    ask("Bash", command="ls"), ask("Bash", command="rm private"), ask("<img>")
    refused = ["refused lately"]
    assert marks() == {"TodoWrite": ["unused grant"], "Bash": refused, "&lt;img&gt;": refused}


def test_a_handoff_counts_the_calls_of_its_own_session(ask, cli, monkeypatch):
    def counts(*words):
        id = cli("handoff", "create", "--json", *words).json["id"]
        return yogcfg.open().handoff_show(id).tool_calls.by_tool

    ask("TodoWrite")
    monkeypatch.setenv(log.SESSION, "two")
    ask("TodoWrite"), ask("TodoWrite"), ask("Bash")
    assert counts("--task", "a", "--request-id", "r") == {"TodoWrite": 2}
    ask("TodoWrite")
    assert counts("--task", "a", "--request-id", "r") == {"TodoWrite": 2}
    Path("given.yaml").write_text("task: b\ntool_calls: [own]\n")
    assert counts("--from", "given.yaml") == {"own": 1}


def test_no_suggested_limit_lets_any_command_run(grant, arguments, ask, cli):
    grant("Bash", "Monitor")
    for line in ("uv run python a.py -v", "npx node -e 1", "uv tool run ruff", "ls *.py"):
        ask("Bash", command=line)
    ask("Monitor", command="sh -c 'ls *'")
    ran = cli("calls", "--suggest")
    run_printed(cli, ran)
    assert "keeps all of Monitor: in 1 call, it has a *" in ran.out
    assert ask("Bash", command="uv run python a.py")
    for line in ("uv run python -c x", "npx node -e 2", "uv tool run other"):
        assert not ask("Bash", command=line)
    assert cli("calls", "--against", "default").code == 0


def test_a_path_in_a_work_tree_is_suggested_as_the_projects(
    grant, arguments, limited, ask, cli, monkeypatch
):
    grant("Write")
    copy = limited.path / ".claude/worktrees/w"
    copy.mkdir(parents=True)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(limited.path))
    with contextlib.chdir(copy):
        ask("Write", file_path="src/a.py")
    assert run_printed(cli, cli("calls", "--suggest")) == ["yogcfg grant a 'Write(./src/**)'"]
    assert cli("calls", "--against", "default").code == 0


def test_a_reason_does_not_quote_an_odd_url(grant, deny, ask, cli):
    grant("Read")
    deny("Read(./.env)")
    ask("Read", file_path="file://[private]/a")
    assert not ask("Read", file_path=f"file://host{os.getcwd()}/%2Eenv?a")
    assert "private" not in cli("calls").out
