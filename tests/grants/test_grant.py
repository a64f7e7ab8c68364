import json

import pytest

from tests.repositories import PROVIDERS, config
from yogcfg.grants.commands.grant import grant

DEPLOY = '{"type": "object",   "required": ["env"]}\n'
POLICY = "version: 1\nroles:\n  worker: {prune: %s}\ntools:\n  deploy: {type: object}\n"


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "deploy.json").write_text(DEPLOY)
    return "deploy.json"


def test_a_grant_and_its_description_land_in_one_commit(repo, cli, schema):
    ran = cli("grant", "worker", "deploy", "--schema", schema, "-m", "ship it", "--json")

    assert (ran.code, repo.count(), ran.json["commit"]) == (0, 2, repo.tip())
    assert ran.json["grants"] == [{"role": "worker", "added": ["deploy"], "removed": []}]
    assert repo.show("descriptions/tools/deploy.json") == DEPLOY.encode()
    expected = PROVIDERS.format(worker="bash, read_file, clients, deploy")
    assert repo.show("providers.yaml") == expected.encode()
    assert repo.git("log", "-1", "--format=%B").startswith(
        "grant default: deploy to worker\n\n- ship it\n"
    )
    assert cli("drift").code == 0


def test_granting_again_and_a_dry_run_write_nothing(repo, cli):
    before = repo.state()
    assert not cli("grant", "worker", "bash", "--json").json["changed"]
    assert "worker: +python" in cli("grant", "worker", "python", "--dry-run").out
    assert repo.state() == before


def test_a_role_without_a_list_gets_one(repo, cli):
    repo.commit({"providers.yaml": PROVIDERS.format(worker="clients").rsplit("    tools", 1)[0]})
    assert cli("grant", "reviewer", "bash", "python").code == 0
    assert repo.show("providers.yaml").endswith(b"model: small\n    tools: [bash, python]\n")


def test_the_policy_supplies_the_description(repo, cli):
    repo.commit({".yogcfg/policy.yaml": POLICY % "true"})
    assert cli("grant", "reviewer", "deploy", "--json").json["described"] == ["deploy"]
    assert repo.record("descriptions/tools/deploy.json") == {"type": "object"}


@pytest.mark.parametrize(
    "text", [b"type: object\r\nrequired: [env]\r\n", b"\xef\xbb\xbf" + DEPLOY.encode()]
)
def test_a_schema_on_stdin_is_committed_as_plain_json(repo, cli, text):
    assert cli("grant", "worker", "deploy", "--schema", "-", input=text).code == 0
    assert json.loads(repo.show("descriptions/tools/deploy.json").decode()) == json.loads(DEPLOY)


def test_a_schema_may_be_a_mapping_and_replaces_the_description(repo, session):
    result = grant(session, "worker", "bash", schema={"type": "object", "required": ["command"]})
    assert (result.grants, result.described) == ((), ("bash",))
    assert repo.record("descriptions/tools/bash.json") == {
        "type": "object",
        "required": ["command"],
    }


@pytest.mark.parametrize(
    "text", ["", "[]", '{"type": 3}', '{"name": "deploy", "inputSchema": {"type": "object"}}']
)
def test_what_is_no_input_schema_is_refused(repo, cli, text):
    ran = cli("grant", "worker", "deploy", "--schema", "-", "--json", input=text)
    assert ran.error == "invalid-schema"


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["grant", "wroker", "bash"], "unknown-role", "did you mean worker"),
        (["grant", "worker", "pyton"], "no-schema", "did you mean python"),
        (["grant", "worker", "cd"], "no-schema", "--schema FILE"),
        (["grant", "reviewer", "multi_tool"], "retired-tool", "retired"),
        (["grant", "worker", "../x"], "invalid-tool-name", "slash"),
        (["grant", "worker", "a", "b", "--schema", "deploy.json"], "usage", "one tool"),
        (["grant", "worker", "a", "--schema", "absent.json"], "unreadable-file", "absent.json"),
        (["revoke", "worker", "bash", "clients"], "would-be-undone", "it is required"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(repo, cli, schema, arguments, code, said):
    before = repo.state()
    ran = cli(*arguments, "--json")
    assert (ran.error, repo.state()) == (code, before)
    assert said in ran.err


@pytest.mark.parametrize(
    ("policy", "arguments", "said"),
    [
        (POLICY % "true", ["grant", "worker", "python"], "nothing provides it"),
        (POLICY % "false", ["grant", "worker", "deploy", "--schema", "deploy.json"], "differs"),
        (
            "version: 1\nrules: [{file: providers.yaml, path: [roles, reviewer, tools], "
            "remove: [bash]}]",
            ["grant", "reviewer", "bash"],
            "a rule would remove bash",
        ),
    ],
)
def test_what_converge_would_undo_is_refused(repo, cli, schema, policy, arguments, said):
    tip = repo.commit({".yogcfg/policy.yaml": policy})
    ran = cli(*arguments, "--json")
    assert (ran.error, repo.tip()) == ("would-be-undone", tip)
    assert said in ran.err


def test_revoke_keeps_the_description_and_warns_of_a_misspelling(repo, cli):
    ran = cli("revoke", "worker", "bash", "read_fil")
    assert ran.code == 0
    assert "worker was not granted read_fil; did you mean read_file?" in ran.err
    assert repo.show("providers.yaml") == config("read_file, clients")["providers.yaml"].encode()
    assert "descriptions/tools/bash.json" in repo.files()


def test_remaining_problems_are_reported(repo, cli):
    repo.commit({"souls/reviewer.md": None})
    ran = cli("revoke", "worker", "bash", "--json")
    assert (ran.code, [found["code"] for found in ran.json["problems"]]) == (0, ["missing-soul"])


def test_revoke_exits_1_while_a_held_agent_keeps_the_tool(repo, cli):
    repo.branch("agents/a1")
    repo.commit({"facts.md": "child\n"}, "config/child", parent=repo.tip())

    ran = cli("revoke", "worker", "bash", "--json")

    assert (ran.code, ran.json["commit"]) == (1, repo.tip())
    assert "a1" in ran.json["problems"][0]["message"]
