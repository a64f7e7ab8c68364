"""A credential that was committed by hand is masked wherever its entry is shown."""

import json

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
