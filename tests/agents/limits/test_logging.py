"""What the gate and the proxy write to the call log."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.commands import YOGCFG
from tests.hosted_workspace import POLICY
from yogcfg.agents.logged_arguments import LoggedArguments
from yogcfg.calls import log
from yogcfg.servers.entries import parse_server

READ, TOOL, ARGUMENTS = "mcp__notes__read", "gen_ai.tool.name", "gen_ai.tool.call.arguments"


def files(pattern="calls*.jsonl"):
    return sorted(Path.home().glob(f".local/state/yogcfg/calls/*/{pattern}"))


def lines():
    return [json.loads(line) for file in files() for line in file.read_text().splitlines()]


def settled(proxied):
    """The proxy logs a call after it has passed the reply on."""
    proxied("absent")
    return lines()[:-1]


def test_a_call_is_logged_once_with_its_commit_and_no_argument(grant, limited, proxied):
    grant("Bash(git log:*)")
    grant(READ, "--path", "path=./src/**")
    started, tip = limited.start("a"), limited.repo.tip()
    assert not started.gate("Bash", command="git log private")
    assert started.gate("Bash", command="rm private")
    assert not started.gate(READ, path="src/private")
    proxied("read", path="src/private")
    proxied("read", path="private")
    found = settled(proxied)
    assert [(each[TOOL], each["allowed"], each.get("outcome")) for each in found] == [
        ("Bash", True, None),
        ("Bash", False, None),
        (READ, True, "ok"),
        (READ, False, None),
    ]
    assert {(e["workspace"], e["role"], e["commit"]) for e in found} == {("default", "a", tip)}
    assert "outside its limits" in found[1]["reason"] and found[2]["duration_ms"] >= 0
    (file,) = files()
    assert "private" not in file.read_text() and limited.repo.tip() == tip
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_the_policy_adds_arguments_or_turns_the_log_off(grant, limited, proxied, cli):
    grant("Bash", READ)
    started, before = limited.start("a"), limited.repo.tip()
    for keys, flagged in (("arguments: true", "now logged"), ("log: false", "switched off")):
        limited.repo.commit({".yogcfg/policy.yaml": f"{POLICY}calls: {{{keys}}}\n"})
        assert flagged in cli("diff", before, "default").out
        started.gate("Bash", command="deploy --token hunter22")
        proxied("read", path="a", password="hunter22")
        proxied("absent")
    assert [(each[ARGUMENTS], each.get("masked")) for each in lines()] == [
        ({"command": "deploy --token [secret]"}, ["command"]),
        ({"path": "a", "password": "[secret]"}, ["password"]),
        ({}, None),
    ]


def test_a_call_that_cannot_be_checked_is_logged_as_refused(grant, limited):
    started = limited.start("a")
    limited.repo.commit({"providers.yaml": "roles: ["})
    assert started.gate("TodoWrite")
    assert [(e["role"], e["reason"]) for e in lines()] == [("a", "it could not be checked")]


def test_each_start_is_a_new_session_even_when_it_is_remembered(limited):
    command = [YOGCFG, "exec", "--role", "a", "--env-only", "printenv", log.SESSION]
    assert len({subprocess.check_output(command) for _ in range(3)}) == 3


@pytest.mark.parametrize(
    "value",
    [
        "curl -H 'Authorization: Bearer hunter22' https://example.com",
        "curl -H 'Authorization: Digest hunter22' -H 'X-Api-Key: hunter22'",
        'curl -H "Cookie: a=b; id=hunter22"',
        "curl -su me:hunter22 https://example.com",
        "curl 'https://example.com?a=1&access_token=hunter22&b=2'",
        "git clone https://me:hunter22@example.com/a",
        "API_TOKEN=hunter22$x make",
        "export DB_PASSWORD='a hunter22'",
        "run -v --password hunter22",
        "run --db.password hunter22",
        "run --token \\\n  hunter22",
        "aws configure set aws_secret_access_key hunter22",
        r'curl -d "{\"token\": \"hunter22\"}"',
        "mysql -u me -phunter22",
        "docker login -u me -p hunter22",
        "sshpass -p 'a hunter22' ssh h",
        "redis-cli -h db -a hunter22 ping",
        "mongosh -u me -p hunter22",
        "git clone https://hunter22@example.com/a",
        "migrate -database 'app:hunter22@tcp(db)/shop'",
        ["redis-cli", "-a", "hunter22"],
        {"command": "mysql", "args": ["-phunter22"]},
        "echo ghp_" + "hunter22" * 5,
        "echo inherited-walrus33-Zx81 doubtful-walrus33-Qp17",
        '{"apiKey": "hunter22"}',
        ["run", "--token", "hunter22"],
        {"headers": {"Authorization": "hunter22"}},
        {"secrets": 1, "password": ["hunter22"]},
        [{"name": "X-Auth-Token", "value": "hunter22"}],
        "x" * 4090 + " --token hunter22",
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_credential_in_an_argument_is_masked(value, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "inherited-walrus33-Zx81")
    monkeypatch.setenv("ODD", "doubtful-walrus33-Qp17")
    server = parse_server("s", {"command": "s", "args": ["${ODD}"]})
    logged = LoggedArguments([server]).fields({"it": value}, "/")
    assert not re.search("hunter22|walrus33", json.dumps(logged)) and logged["masked"] == ["it"]


def test_ordinary_arguments_are_logged_as_they_are():
    given = {
        "command": 'git push -u origin main && mkdir -p a && gh --token "$TOKEN" --no-auth x',
        "path": "src/auth/token.py",
        "max_tokens": 5,
        "edits": [{"old": "a", "new": None}],
    }
    logged = LoggedArguments([]).fields(given, "/")
    assert (logged["arguments"], logged["masked"]) == (given, [])


def test_many_writers_mix_and_lose_no_line_while_the_log_rotates():
    script = (
        "import sys; from yogcfg.calls import log; log.ROTATE_AT = 100_000\n"
        "for n in range(150): log.append('./log', 0, {'id': f'{sys.argv[1]}-{n}', 'x': 'x' * 900})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, str(n)]) for n in range(4)]
    assert [each.wait() for each in writers] == [0] * 4
    texts = [file.read_text() for file in Path("log").iterdir()]
    ids = [json.loads(line)["gen_ai.tool.call.id"] for text in texts for line in text.splitlines()]
    assert len(ids) == len(set(ids)) == 600 and len(texts) == 6


def test_only_the_latest_files_are_kept(monkeypatch):
    monkeypatch.setattr(log, "ROTATE_AT", 1)
    for number in range(12):
        log.append("./log", 0, {"n": number})
        time.sleep(0.002)
    kept = sorted(json.loads(file.read_text())["n"] for file in Path("log").iterdir())
    assert kept == [*range(4, 12)]


def test_a_full_disk_stops_no_call_and_costs_only_the_torn_line(grant, limited):
    started = limited.start("a")
    started.gate("TodoWrite")
    (file,), (check,) = files(), started.settings["hooks"]["PreToolUse"][-1]["hooks"]
    room = os.path.getsize(file) + 20
    done = subprocess.run(
        check["command"],
        shell=True,
        input=b'{"tool_name": "TodoWrite", "tool_input": {}}',
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 0 and "cannot log" in json.loads(done.stdout)["systemMessage"]
    started.gate("TodoWrite")
    first, torn, last = file.read_text().splitlines()
    assert (json.loads(first)[TOOL], len(torn), json.loads(last)[TOOL]) == (
        "TodoWrite",
        20,
        "TodoWrite",
    )
    assert len(files("gap-*")) == 1
