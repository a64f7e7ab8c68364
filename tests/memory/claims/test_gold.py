"""Lacuna's synthetic corpus and its gold answers."""

import json

import pytest

from tests.knowledge import ran
from yogcfg.memory.commands.ask import ask
from yogcfg.memory.commands.blast import blast


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def gold(repo, corpora):
    assert ran("claim", "import", corpora / "lacuna/claims.jsonl")["added"] == 174
    questions = lines(corpora / "lacuna/gold.jsonl")
    assert len(questions) == 64
    return questions


def outcome(answer):
    if answer.reason:
        return {"status": answer.status, "reason": answer.reason}
    if answer.question.asks != "value":
        return {"status": answer.status, "affected": list(answer.values)}
    return {"status": answer.status, "answer": answer.answer, "claim": answer.claims[-1].foreign_id}


def test_every_claim_has_the_expected_state_and_a_second_import_is_nothing(gold, repo, corpora):
    path = corpora / "lacuna/claims.jsonl"
    found = {claim["foreign_id"]: claim["state"] for claim in ran("claim", "list")["claims"]}
    assert found == {row["id"]: row["expected_state"] for row in lines(path)}
    assert (ran("claim", "import", path)["known"], repo.count()) == (174, 2)


def test_every_question_is_right_in_its_structured_form(gold, session):
    for each in gold:
        if each["op"] == "blast":
            affected = blast(session, each["subject"], kind="service").affected
            assert [service.name for service in affected] == each["expected"]["affected"]
        else:
            answer = ask(session, each["subject"], each["predicate"], via=each["via"])
            assert outcome(answer) == each["expected"], each["id"]


def test_every_question_is_right_as_a_sentence(gold, session):
    found = {each["text"]: outcome(ask(session, each["text"])) for each in gold}
    assert found == {each["text"]: each["expected"] for each in gold}
