import json
from pathlib import Path

import pytest

import yogcfg
from tests.knowledge import add, ran, says, states
from yogcfg.memory.claims.facts import Fact, fact_changes
from yogcfg.memory.commands.resume import resume
from yogcfg.snapshot.plan import Plan
from yogcfg.store.projects import find_project
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Writer


@pytest.fixture
def owners(repo, tmp_path):
    path = tmp_path / "OWNERS"
    path.write_text("one\n")
    return path


def test_a_changed_source_makes_the_answer_stale_until_it_is_restored(owners, cli):
    add("parser", "owner", "a", "--source", "OWNERS")
    owners.write_text("two\n")
    answer = ran("ask", "parser", "owner")
    assert (answer["status"], answer["answer"]) == ("stale", None)
    assert answer["stale"] == [
        {"path": "OWNERS", "start": None, "end": None, "state": "source-changed"}
    ]
    answer = ran("ask", "parser", "owner", "--include-stale")
    assert (answer["status"], answer["answer"]) == ("stale", "a")
    assert cli("ask", "parser", "owner", "--check").code == 1
    owners.unlink()
    assert says("parser", "owner") == "stale"
    owners.write_bytes(b"one\r\n")
    assert says("parser", "owner") == "a"


def test_no_output_shows_a_stale_value_or_quote_unasked(owners, cli, repo, session):
    bound = ("--source", "OWNERS", "--quote", "HIDDEN quote", "--entity")
    first = ran("claim", "add", "parser", "owner", "HIDDEN", *bound)
    add("parser", "size", "HIDDEN too", *bound), add("parser", "size", "big")
    ran("claim", "revise", add("parser", "age", "HIDDEN once", *bound), "new")
    add("HIDDEN", "desk", "north")
    ran("claim", "withdraw", ran("claim", "list", "HIDDEN")["claims"][0]["id"])
    ran("bank", "approve", first["term"])
    owners.write_text("two\n")

    commands = [
        *(
            [verb, "parser", p]
            for verb in ("explain", "timeline")
            for p in ("owner", "size", "age")
        ),
        *(["ask", "parser", predicate] for predicate in ("owner", "size")),
        *([verb, "parser", "desk", "--via", "owner"] for verb in ("ask", "explain")),
        ["ask", "Who owns the parser?", "--approved"],
        ["claim", "list", "parser"],
        ["claim", "show", first["id"]],
        ["bank", "review"],
        ["bank", "decline", first["term"], "--dry-run"],
    ]
    for command in commands:
        assert "HIDDEN" not in cli(*command).out + cli(*command, "--json").out, command
        assert "HIDDEN" in cli(*command, "--include-stale").out, command
    assert "HIDDEN" not in json.dumps(ran("ask", "parser", "age"))
    for command in ("list", "export"):
        for flags, shown in (([], ("", "auto")), (["--include-stale"], ("HIDDEN", "approved"))):
            terms = ran("bank", command, *flags)["terms"]
            assert [(t["dst"], t["status"]) for t in terms if t["sense"] == "owner"] == [shown]
    assert resume(session).canon == ()
    assert "HIDDEN" not in repo.git("log", "--format=%B", "--grep=parser", "config/default")
    assert cli("bank", "approve", first["term"], "--json").error == "stale-claim"


def test_one_fresh_support_is_enough_and_a_list_loses_only_its_stale_values(owners, tmp_path):
    (tmp_path / "README").write_text("one\n")
    for source in ("OWNERS", "README"):
        add("parser", "owner", "a", "--source", source)
        add("parser", "depends_on", source.lower(), "--source", source)
    owners.write_text("two\n")
    assert (says("parser", "owner"), says("parser", "depends_on")) == ("a", "readme")
    radius = ran("blast", "owners")
    assert (radius["affected"], radius["stale"][0]["path"]) == ([], "OWNERS")
    assert ran("blast", "owners", "--include-stale")["affected"][0]["name"] == "parser"


def test_a_claim_supersedes_what_was_read_from_the_file_before_it_changed(owners):
    add("parser", "owner", "a", "--source", "OWNERS")
    add("parser", "depends_on", "x", "--source", "OWNERS")
    owners.write_text("two\n")
    add("parser", "owner", "b", "--source", "OWNERS")
    add("parser", "depends_on", "y", "--source", "OWNERS")
    assert states("parser", "owner") == [(None, "historical"), ("b", "current")]
    assert states("parser", "depends_on") == [(None, "current"), ("y", "current")]
    add("parser", "depends_on", "x", "--source", "OWNERS")
    assert says("parser", "depends_on") == "x, y"
    add("parser", "owner", "c", "--source", "OWNERS")
    assert says("parser", "owner") == "contradicted"


def test_a_binding_is_unverified_where_its_project_is_not_at_hand(owners, cli):
    add("parser", "owner", "a", "--source", "OWNERS")
    owners.unlink()
    answer = ran("ask", "parser", "owner", "--project-id", "other")
    assert (answer["answer"], answer["claims"][0]["sources"][0]["state"]) == ("a", "unverified")
    assert cli("ask", "parser", "owner", "--project", "typo", "--json").error == "invalid-project"


def test_a_handoffs_facts_become_claims_in_its_commit(owners, repo):
    fact = "facts: [{subject: parser, predicate: owner, value: a, sources: [OWNERS]}]"
    ledger = ran("handoff", "create", "--from", "-", input=fact)["id"]
    (claim,) = ran("ask", "parser", "owner")["claims"]
    assert (claim["value"], repo.count()) == ("a", 2)
    affected = ran("blast", "--file", "./OWNERS")["affected"]
    assert [(a["kind"], a["name"]) for a in affected] == [
        ("claim", claim["id"]),
        ("ledger", ledger),
    ]
    assert ran("blast", "--file", "OWNERS", "--project-id", "other")["affected"] == []


def test_a_pulled_ledger_brings_its_facts_with_their_bindings(owners):
    ran("fork", "default", "child")
    fact = "facts: [{subject: parser, predicate: owner, value: a, sources: [OWNERS]}]"
    ledger = ran("handoff", "create", "--from", "-", input=fact)["id"]
    ran("handoff", "pull", ledger, "--from", "default", "-w", "child")
    assert says("parser", "owner", "-w", "child") == "a"
    owners.write_text("two\n")
    assert says("parser", "owner", "-w", "child") == "stale"


def take_in(session, *facts, time="2025-01-01T00:00:00.000000Z"):
    def plan(snapshot):
        project, policy = find_project(), policy_in_force(session, "default", snapshot)
        where = {"workspace": "default", "project": project, "project_id": project.id}
        changes = fact_changes(snapshot, facts, **where, agent=None, time=time, policy=policy)
        return Plan("handoff-pull", "facts", changes), None

    return Writer(session).transact("default", plan).changed


def test_a_fact_whose_source_has_changed_does_not_unseat_a_fresh_claim(owners, session):
    then = tuple(find_project().bind(["OWNERS"]).values())
    add("parser", "owner", "a", "--source", "OWNERS")
    owners.write_text("two\n")
    add("parser", "owner", "b", "--source", "OWNERS")
    assert not take_in(session, *(Fact("parser", "owner", value, None, then) for value in "ac"))
    assert says("parser", "owner") == "b"


def test_facts_that_disagree_are_all_kept_and_taking_them_again_revives_none(session):
    facts = [Fact("parser", "owner", value) for value in "aab"]
    take_in(session, *facts)
    assert states() == [("a", "contradicted"), ("b", "contradicted")]
    ran("claim", "withdraw", ran("claim", "list")["claims"][0]["id"])
    assert not take_in(session, *facts)
    assert take_in(session, facts[0], time="2025-01-02T00:00:00.000000Z")


def test_revising_the_details_keeps_the_binding_and_losing_it_warns(repo, cli):
    Path("TEAMS").write_text("web\n")
    first = cli("claim", "add", "a", "team", "web", "--source", "TEAMS", "--quote", "q", "--json")
    second = cli("claim", "revise", first.json["id"], "web", "--alias", "b", "--json").json
    assert (second["changed"], second["warnings"]) == (True, [])
    Path("TEAMS").write_text("api\n")
    assert says("b", "team") == "stale"
    third = cli("claim", "revise", second["id"], "api", "--json").json
    assert "never be seen as stale" in third["warnings"][0]


def test_a_confined_writer_leaves_another_projects_claim_alone(repo):
    Path("TEAMS").write_text("web\n")
    store = yogcfg.open(repo.path)
    id = store.claim_add("a", "team", "web", sources=Path("TEAMS"), project_id="one").id
    with pytest.raises(yogcfg.RefusedError, match="another project"):
        store.claim_withdraw(id, project_id="two", confined=True)
    assert store.claim_revise(id, "api", project_id="one", confined=True).supersedes == (id,)
