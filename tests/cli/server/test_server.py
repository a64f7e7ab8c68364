import json
import subprocess
import sys

import jsonschema
import pytest
from mcp import MCPError

from tests.knowledge import add, ran, says

READS = ["status", "drift", "resume", "ask", "explain", "timeline", "blast", "search", "fetch"]
WRITES = ["handoff_create", "claim_add", "claim_revise", "claim_withdraw"]
TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_one_agent_hands_off_and_the_next_resumes(repo, connect, source, mode):
    finding = {"text": "parse() is a stub", "sources": ["parser.py"]}
    handoff = {"task": "Stream the parser", "findings": [finding], "request_id": "run-1"}
    first = connect("--write", mode=mode)
    made = first("handoff_create", **handoff)
    assert (made["commit"], repo.count()) == (repo.tip(), 2)
    assert first("handoff_create", **handoff)["replayed"] and repo.count() == 2

    second = connect(mode=mode)
    resumed = second.result("resume")
    assert resumed.structured_content["ledger"]["id"] == made["id"]
    assert resumed.content[0].text == resumed.structured_content["briefing"]
    assert "parse() is a stub" in resumed.content[0].text
    source.write_text("def parse(): return 1\n")
    assert "is a stub" not in second.result("resume").model_dump_json()


def test_only_write_offers_the_write_tools(repo, connect):
    reader = connect()
    assert list(reader.tools()) == READS
    with pytest.raises(MCPError, match="no tool claim_add"):
        reader("claim_add", subject="a", predicate="b", value="c")

    tools = connect("--write").tools()
    assert list(tools) == READS + WRITES
    for name, tool in tools.items():
        assert tool.description and tool.annotations.read_only_hint == (name in READS)
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"


def test_an_agent_cannot_choose_what_the_operator_set(repo, connect, source, tmp_path_factory):
    ran("fork", "default", "scout")
    agent, before = connect("--write", "-w", "scout"), repo.state()
    claim = {"subject": "parser", "predicate": "owner", "value": "ops"}
    for name in ("workspace", "project", "project_id", "allow", "digests", "session"):
        assert agent.error("claim_add", **claim, **{name: "default"})["code"] == "usage"
        assert agent.error("handoff_create", task="t", **{name: "default"})["code"] == "usage"
    assert agent.error("ask", subject="parser", include_stale=True)["code"] == "usage"
    assert agent.error("claim_add", **claim, status="approved")["code"] == "usage"
    grant = {"subject": "worker", "predicate": "grants", "value": "python"}
    assert "derived" in agent.error("claim_add", **grant)["code"]
    outside = tmp_path_factory.mktemp("outside") / "notes.txt"
    outside.write_text("private\n")
    assert agent.error("handoff_create", refs=[str(outside)])["code"] == "invalid-source"
    assert agent("claim_add", **claim, dry_run=True)["commit"] is None
    assert repo.state() == before

    assert agent("claim_add", **claim)["commit"] == repo.tip("scout")
    assert (says("parser", "owner", "-w", "scout"), repo.count()) == ("ops", 1)
    assert agent("ask", subject="parser", predicate="owner", workspace="default")["answer"] is None


def test_claims_are_revised_and_withdrawn(repo, connect):
    agent = connect("--write")
    first = agent("claim_add", subject="db", predicate="port", value="1", since=3, agent=None)
    second = agent("claim_revise", id=first["id"][:8], value="2")
    assert says("db", "port") == "2"
    assert ran("claim", "show", second["id"])["claim"]["since"] == 3
    agent("claim_withdraw", id=second["id"])
    assert says("db", "port") == "retracted"


def test_the_servers_allow_lifts_a_guard(repo, connect):
    refusal = connect("--write").error("handoff_create", task=f"use {TOKEN}")
    assert refusal["code"] == "secret" and TOKEN not in json.dumps(refusal)
    assert connect("--write", "--allow", "secret")("handoff_create", task=f"use {TOKEN}")["changed"]


def test_it_sees_commits_made_while_it_runs(repo, connect):
    agent = connect()
    assert agent("drift")["status"] == "clean"
    add("parser", "owner", "ops")
    repo.branch("config/late")
    repo.commit({"descriptions/tools/clients.json": None}, "config/late")
    repo.git("gc", "--quiet", "--prune=now")
    assert agent("ask", subject="Who owns the parser?")["answer"] == "ops"
    assert [each["status"] for each in agent("drift")["workspaces"]] == ["clean", "drift"]


def test_a_bad_call_is_explained_and_the_server_goes_on(repo, connect):
    agent = connect()
    assert agent.error("ask", subjcet="x")["hint"] == "did you mean subject?"
    assert "subject" in agent.error("ask")["message"]
    assert "budget" in agent.error("resume", budget="many")["message"]
    assert agent.error("resume", workspace="defualt")["hint"] == "did you mean default?"
    repo.branch("config/caf\udce9")
    assert len(agent("drift")["workspaces"]) == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["-w", "scuot"], "there is no config/scuot"),
        (["--project", "absent"], "not a folder"),
        (["--policy", "absent.yaml"], "absent.yaml"),
        (["--port", "1"], "--http"),
        (["--no-auth"], "--http"),
        (["--http", "--no-auth", "--token-file", "token"], "not both"),
        (["--allow", "secret"], "--write"),
    ],
)
def test_a_mistake_in_the_set_up_stops_the_start(repo, cli, arguments, said):
    done = cli("mcp", *arguments)
    assert (done.code, done.out) == (2, "") and said in done.err


def test_without_the_extra_it_says_how_to_install_it(repo):
    program = "import sys, yogcfg_cli.entry as e; sys.modules['mcp'] = None; e.main()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)
    assert done.returncode == 2 and "-m pip install 'mcp" in done.stderr


def test_an_agent_cannot_take_back_another_projects_claim(repo, connect, source):
    id = add("parser", "owner", "ops", "--source", "parser.py", "--project-id", "other")
    assert connect("--write").error("claim_withdraw", id=id)["code"] == "other-project"
