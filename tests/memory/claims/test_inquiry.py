import json

import jsonschema
import pytest

from tests.knowledge import add, ids, ran, revise, says, withdraw
from tests.repositories import PROVIDERS
from yogcfg.base.options import Options
from yogcfg.formats.validation import published_schema
from yogcfg.memory.commands.ask import ask
from yogcfg.memory.commands.claim_import import claim_import
from yogcfg.memory.commands.claim_writes import claim_add
from yogcfg.workspace.context import Context


def test_a_relation_is_decided_before_the_predicate(repo):
    question = ("billing", "contact", "--via", "vendor")
    assert says(*question) == "out_of_scope"
    add("billing", "status", "live")
    assert says(*question) == "never_stated"
    acme = add("billing", "vendor", "Acme")
    assert says(*question) == "unconnected"
    add("Acme", "region", "north")
    assert says(*question) == "unconnected"
    contact = add("Acme", "contact", "sales desk")
    answer = ran("ask", *question)
    assert (answer["answer"], ids(answer["claims"])) == ("sales desk", [acme, contact])
    withdrawal = withdraw(contact)
    answer = ran("ask", *question)
    assert (answer["reason"], ids(answer["claims"])) == ("retracted", [acme, contact, withdrawal])
    other = add("billing", "vendor", "Zenith")
    assert says(*question) == "contradicted"
    withdraw(acme), withdraw(other)
    assert says(*question) == "retracted"


def test_a_relation_with_several_targets_is_not_followed(repo):
    add("app", "depends_on", "a"), add("app", "depends_on", "b"), add("a", "owner", "x")
    assert says("app", "owner", "--via", "depends_on") == "contradicted"


def test_what_counts_as_an_entity(repo):
    add("parser", "owner", "platform", "--entity", "--alias", "Straße")
    add("parser", "depends_on", "lexer")
    add("parser", "status", "live")
    answers = [says(name, "owner") for name in ("PARSER", "STRASSE", "platform", "lexer", "live")]
    assert answers == ["platform", "platform", "never_stated", "never_stated", "out_of_scope"]


def test_an_exact_name_wins_and_an_alias_takes_over_no_subject(repo):
    add("Mercury", "type", "planet"), add("mercury", "type", "metal")
    add("Hermes", "type", "god", "--alias", "Mercury")
    answers = [says(name, "TYPE") for name in ("Mercury", "mercury", "MERCURY")]
    assert answers == ["planet", "metal", "contradicted"]


def test_evidence_is_capped_and_every_side_is_in_it(session):
    many = claim_add(session, "a", "p", "x", quotes=[f"quote {n}" for n in range(60)])
    one = claim_add(session, "a", "p", "y", quotes="the other side")
    answer = ask(session, "a", "p")
    assert (len(answer.evidence), answer.evidence_total) == (50, 61)
    assert {each.claim for each in answer.evidence} == {many.id, one.id}


def test_an_abstention_fails_only_a_check(repo, cli):
    add("parser", "owner", "a")
    codes = [cli("ask", "parser", p, *c).code for p in ("owner", "size") for c in ([], ["--check"])]
    assert codes == [0, 0, 0, 1]


def test_an_earlier_commit_answers_as_it_did(repo):
    revise(add("parser", "owner", "a"), "b")
    assert [says("parser", "owner", "--rev", rev) for rev in ("default~1", repo.tip())] == [*"ab"]


def test_a_batch_is_answered_in_order_or_not_at_all(repo, cli):
    add("app", "vendor", "Acme"), add("Acme", "contact", "desk")
    questions = (
        '{"subject": "app", "predicate": "contact", "via": "vendor"}\n\n'
        '{"subject": "nobody", "predicate": "owner", "via": null, "id": 7}\n'
    )
    done = cli("ask", "--batch", "-", "--check", input=questions)
    answers = [json.loads(line) for line in done.out.splitlines()]
    jsonschema.validate(answers[0], published_schema("ask"))
    assert [(a["answer"], a["reason"]) for a in answers] == [("desk", None), (None, "out_of_scope")]
    assert done.code == 1

    done = cli("ask", "--batch", "-", input=questions + '{"subject": "app"}\n')
    assert (done.code, done.out) == (2, "")
    assert "-:4: the predicate is missing" in done.err


def test_explain_weighs_every_claim(repo):
    first = add("king", "name", "a")
    second, other = revise(first, "b"), add("king", "name", "c", "--until", "3")
    explained = ran("explain", "king", "name")
    weights = {w["claim"]["id"]: w["weight"] for s in explained.pop("steps") for w in s["weighed"]}
    assert weights == {first: "superseded", second: "counts", other: "outside-window"}
    assert explained == ran("ask", "king", "name")


def test_the_config_answers_with_the_commit_that_made_it_so(repo, cli):
    start = repo.tip()
    grant = repo.commit({"providers.yaml": PROVIDERS.format(worker="bash, python")}, message="why")
    repo.commit({"providers.yaml": "roles: ["})
    resized = PROVIDERS.format(worker="bash, python").replace("large", "huge")
    model = repo.commit({"providers.yaml": resized})
    fork = ran("fork", "default", "child")["commit"]

    def cites(*question):
        answer = ran("ask", *question)
        return answer["answer"], [(c["value"], c["commit"]) for c in answer["claims"]]

    assert cites("worker", "grants") == ("bash, python", [("bash", start), ("python", grant)])
    assert cites("WORKER", "model", "-w", "child") == ("huge", [("huge", model)])
    assert cites("child", "parent") == ("default", [("default", fork)])
    assert [says("default", "parent"), says("worker", "owner")] == ["never_stated"] * 2
    assert [c["value"] for c in ran("ask", "worker", "model")["history"]] == ["large"]

    told = [
        line[32:].split("  (")[0] for line in cli("timeline", "worker", "grants").out.split("\n")
    ]
    assert [line for line in told if line] == [
        *("+ bash", "+ read_file", "+ clients"),
        *("- read_file", "- clients", "+ python"),
    ]
    assert ran("timeline", "worker", "grants")["claims"][-1]["quotes"] == ["why"]
    assert not [path for path in repo.files() if path.startswith(".yogcfg/claims")]


def test_the_config_outranks_a_claim_that_was_stored_before_the_role(repo):
    ran("bank", "approve", ran("claim", "add", "critic", "model", "tiny")["term"])
    repo.commit({"providers.yaml": "roles: {critic: {model: big}}"})
    assert (says("critic", "model"), ran("bank", "list")["terms"]) == ("big", [])
    assert [c["value"] for c in ran("timeline", "reviewer", "grants")["claims"]] == [
        "read_file",
        "",
    ]


@pytest.mark.parametrize("call", [ask, lambda *given: claim_add(*given, "new")])
def test_a_question_or_a_claim_reads_no_more_among_many_claims(repo, monkeypatch, call):
    def objects_read(rows):
        claims = [
            {"subject": f"s{n}", "predicate": "owner", "value": rows} for n in range(10, rows)
        ]
        claims.append({"subject": f"own-{rows}", "predicate": "owner", "value": "a"})
        claim_import(Context.open(Options(repo=repo.path)), json.dumps(claims))
        session, seen = Context.open(Options(repo=repo.path)), []
        read = session.store.read
        monkeypatch.setattr(session.store, "read", lambda id: seen.append(id) or read(id))
        call(session, f"own-{rows}", "owner")
        return len(seen)

    few = objects_read(20)
    assert 0 < objects_read(1000) <= few + 4


def test_an_empty_batch_is_warned_of(repo, cli, tmp_path):
    (tmp_path / "q.jsonl").write_text("")
    assert "holds no question" in cli("ask", "--batch", "q.jsonl", "--check").err
