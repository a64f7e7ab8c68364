"""A credential that was committed by hand is masked wherever its entry is shown."""

import json
from pathlib import Path

import pytest

from tests.scripted_server import tool

OLD, NEW = "Zq8xMadeUp41", "Yp7wMadeUp30"


def servers(secret, **more):
    local = {"command": "run", "args": ["--token", secret], "env": {"API_KEY": secret}, **more}
    remote = {
        "url": f"https://example.com/mcp?token={secret}",
        "headers": {"Authorization": f"Bearer {secret}"},
    }
    text = json.dumps({"servers": {"local": local, "remote": remote}}, indent=1)
    return {"mcp-servers.yaml": text}


@pytest.fixture
def rotated(repo):
    pin = {"descriptions/servers/local/read.json": json.dumps(tool("read"))}
    repo.commit(servers(OLD) | pin, message=f"Add servers with {OLD}")
    repo.commit(servers(NEW), "proposal", parent="config/default")
    return repo


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize(
    "words",
    [
        ["server", "list"],
        ["log"],
        ["diff", "default", "proposal"],
        ["diff", "default", "proposal", "--diff"],
        ["drift", "--rev", "proposal"],
    ],
    ids=" ".join,
)
def test_it_is_masked_in_text_and_json(rotated, cli, words, form):
    ran = cli(*words, *form)
    assert "MadeUp" not in ran.out + ran.err
    assert "example.com/mcp?token=***" in ran.out and "Bearer ***" in ran.out


def test_one_that_changes_is_still_a_change_and_wider(rotated, cli):
    found = cli("diff", "default", "proposal", "--json").json
    assert {"field": "env.API_KEY", "old": '"***"', "new": '"***"'} in found["servers"][0]["fields"]
    assert [each["server"] for each in found["wider"]] == ["local", "remote"]


def test_it_is_masked_in_a_file_that_cannot_be_read_as_entries(repo, cli):
    repo.commit(servers(OLD, unknown=1))
    repo.commit(servers(NEW, unknown=1), "proposal", parent="config/default")
    listed = f"servers:\n  a:\n    unknown: 1\n    args:\n      - --token\n      - {NEW}\n"
    repo.commit({"mcp-servers.yaml": listed}, "other", parent="config/default")
    for side in ("proposal", "other"):
        out = cli("diff", "default", side, "--diff", "--json").out
        assert "MadeUp" not in out and "***" in out


def test_who_masks_it_in_the_message_of_the_commit_that_granted(repo, cli):
    grant = {"providers.yaml": "roles:\n  worker:\n    tools: [mcp__local__read]\n"}
    repo.commit(servers(OLD) | grant, message=f"Add local\n\nenv.API_KEY: {OLD}")
    [holder] = cli("who", "mcp__local__read", "--json").json["holders"]
    assert holder["granted"]["message"] == "Add local\n\nenv.API_KEY: ***"


def test_file_cat_gives_the_bytes(rotated, cli):
    assert cli("file", "cat", "mcp-servers.yaml").out == servers(OLD)["mcp-servers.yaml"]


SHAPED = "ghp_" + "MadeUp" * 6
SETTINGS = ".claude/settings.json"


def hooked(**handler):
    hooks = {"PreToolUse": [{"hooks": [handler]}]}
    return {"providers.yaml": json.dumps({"roles": {"worker": {"tools": [], "hooks": hooks}}})}


def ruled(value):
    rule = {"file": SETTINGS, "path": ["env", "API_TOKEN"], "set": value}
    return {".yogcfg/policy.yaml": json.dumps({"version": 2, "rules": [rule]}), SETTINGS: "{}"}


ELSEWHERE = {
    "header": lambda s: hooked(type="http", url="http://h", headers={"X-Auth": f"Bearer {s}"}),
    "shape": lambda s: hooked(type="http", url="http://h", headers={"X": f"{SHAPED}{s}"}),
    "command": lambda s: hooked(type="command", command=f'a --token "{s}"; b --token x{s[::-1]}'),
    "key": lambda s: {"providers.yaml": f"roles:\n  worker:\n    api_key: {s}\n"},
    "comment": lambda s: {"providers.yaml": f"roles: {{}}  # token: {s}\n"},
    "settings": lambda s: {SETTINGS: json.dumps({"env": {"API_TOKEN": s}})},
    "broken": lambda s: {SETTINGS: f'{{"env": {{"API_TOKEN": "{s}"'},
    "rule": ruled,
    "script": lambda s: {".claude/hooks/check.sh": f"curl -u me:{s} http://h\n"},
    "private key": lambda s: {
        ".claude/id": "-----BEGIN PRIVATE KEY-----\n" + f"{s * 5}\n{'A' * 40}{s * 2}\n"
    },
}


@pytest.mark.parametrize("files", ELSEWHERE.values(), ids=ELSEWHERE)
def test_it_is_masked_in_any_other_file(repo, cli, files):
    assert cli("fork", "default", "kid").code == 0
    start = repo.git("rev-parse", "config/default").strip()
    old = repo.commit(files(OLD), "config/kid")
    repo.commit(files(NEW), "config/kid")
    for words in (
        ["diff", old, "kid"],
        ["diff", old, "kid", "--diff"],
        ["diff", "kid", start, "--diff", "--json"],
        ["drift", "--rev", "config/kid", "--diff"],
        ["join", "kid"],
    ):
        ran = cli(*words)
        said = ran.out + ran.err
        assert "MadeUp" not in said and "pUedaM" not in said, words
        assert "***" in said or "--diff" not in words or words[0] == "drift", words


def test_the_report_masks_what_a_rule_would_set(repo, cli):
    repo.commit(ruled(OLD))
    assert cli("report", "-o", "page.html").code == 0
    page = Path("page.html").read_text()
    assert "set env.API_TOKEN to ***" in page and "MadeUp" not in page


def test_what_only_speaks_of_a_credential_stays_readable(repo, cli):
    files = {
        "souls/worker.md": "The key: always ask. Pass --token to it.\nSecret: tell no one\n- a\n",
        ".claude/hooks/a.py": "token = sha256(sorted(rows, key=len))\n",
        ".github/workflows/a.yml": "id-token: write\ntoken: ${{ secrets.T2 }}\n",
        SETTINGS: '{"env": {"MAX_TOKENS": "4096", "API_TOKEN": "$TOKEN2"}}\n',
    }
    repo.commit(files, "proposal", parent="config/default")
    out = cli("diff", "default", "proposal", "--diff").out
    assert all(line in out for text in files.values() for line in text.splitlines())
