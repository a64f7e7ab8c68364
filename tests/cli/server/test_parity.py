"""Python, `--json` and MCP give one answer to one question."""

import jsonschema
import pytest

import yogcfg
from tests.knowledge import add, ran, revise
from yogcfg.formats.validation import published_schema

QUESTIONS = [
    ("status", {}, []),
    ("status", {"workspaces": ["s*"]}, ["s*"]),
    ("drift", {"diff": True}, ["--diff"]),
    ("drift", {"exclude": ["scout"]}, ["--exclude", "scout"]),
    ("resume", {}, []),
    ("resume", {"budget": 150, "workspace": "scout"}, ["--budget", 150, "-w", "scout"]),
    ("ask", {"subject": "db", "predicate": "owner"}, ["db", "owner"]),
    ("ask", {"subject": "db", "predicate": "port"}, ["db", "port"]),
    ("ask", {"subject": "Who owns the db?", "approved": True}, ["Who owns the db?", "--approved"]),
    ("ask", {"subject": "worker", "predicate": "grants"}, ["worker", "grants"]),
    (
        "explain",
        {"subject": "api", "predicate": "owner", "via": "depends_on"},
        ["api", "owner", "--via", "depends_on"],
    ),
    ("timeline", {"subject": "db", "predicate": "owner"}, ["db", "owner"]),
    ("blast", {"entity": "db"}, ["db"]),
    ("blast", {"tool": "bash"}, ["--tool", "bash"]),
    ("blast", {"file": "parser.py"}, ["--file", "parser.py"]),
]


@pytest.fixture
def known(repo, source):
    revise(add("db", "owner", "ops"), "platform")
    add("db", "port", "5432", "--source", source)
    add("api", "depends_on", "db")
    ran("handoff", "create", "--task", "Move the db", "--ref", source)
    ran("fork", "default", "scout")
    repo.commit({"descriptions/tools/clients.json": None}, "config/scout")
    source.write_text("changed\n")
    return yogcfg.open(repo.path)


def test_every_surface_gives_the_same_answer(known, cli, connect):
    agent = connect()
    for name, arguments, words in QUESTIONS:
        answer = yogcfg.to_json(getattr(known, name)(**arguments))
        assert answer == cli(name, *words, "--json").json == agent(name, **arguments), name

    found = yogcfg.to_json(known.search("db"))
    assert found == agent("search", query="db") and found["total"] == 5
    jsonschema.validate(found, published_schema("search"))
    for hit in found["results"]:
        fetched = agent("fetch", id=hit["id"])
        assert fetched == yogcfg.to_json(known.fetch(hit["id"]))
        if hit["kind"] == "claim":
            assert fetched["claim"] == ran("claim", "show", hit["id"])["claim"]
        else:
            assert {"version": 1, **fetched["ledger"]} == ran("handoff", "show", hit["id"])


def test_every_surface_gives_the_same_failure(known, cli, connect):
    with pytest.raises(yogcfg.NotFoundError) as caught:
        known.resume(workspace="scuot")
    error = {key: getattr(caught.value, key) for key in ("code", "message", "hint")}
    assert error == cli("resume", "-w", "scuot", "--json").json["error"]
    assert error == connect().error("resume", workspace="scuot")
