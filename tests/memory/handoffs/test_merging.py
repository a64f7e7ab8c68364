from pathlib import Path

import pytest

from tests.memory.handoffs.samples import HANDOFF, ids
from yogcfg.memory.commands.handoff_reads import handoff_list, handoff_show
from yogcfg.memory.commands.handoff_transfer import handoff_merge, handoff_pull
from yogcfg.memory.commands.handoff_writes import handoff_create


def test_a_merge_ignores_order_and_refreshes_nothing(cli, create):
    one = create(HANDOFF).json["id"]
    Path("a.py").write_text("edited\n")
    fact = {"subject": "parser", "predicate": "version", "value": "2"}
    two = create({"findings": [*"abcdefghijklmnopqrs", "only in a"], "facts": [fact]}).json["id"]
    merged = cli("handoff", "merge", one, two, "--json").json
    assert cli("handoff", "merge", two, one, "--json").json["id"] == merged["id"] == ids(cli)[0]
    assert [fact["value"] for fact in merged["conflicts"][0]["facts"]] == [None, "2"]
    out = cli("resume").out
    assert merged["dropped"] == {"findings": 2} and "only in b" in out and "only in a" not in out


def fact(subject, predicate, value):
    return {"subject": subject, "predicate": predicate, "value": value}


@pytest.fixture
def merged(session):
    """Merge some handoffs, and give the result and the ledger."""

    def run(*handoffs):
        result = handoff_merge(session, [handoff_create(session, each).id for each in handoffs])
        return result, handoff_show(session, result.id)

    return run


def test_equal_text_appears_once_with_every_binding(merged):
    _, ledger = merged(*({"findings": [{"text": "t", "sources": s}]} for s in ("a.py", "b.py", [])))
    (finding,) = ledger.findings
    assert ([s.path for s in finding.sources], ledger.mark) == (["a.py", "b.py"], "all-bound")


def test_the_task_survives_if_those_given_agree(merged):
    assert merged({"task": "t"}, {"task": "t"}, {"decisions": ["d"]})[1].task == "t"
    result, ledger = merged({"task": "t"}, {"task": "u"})
    assert (ledger.task, result.dropped) == (None, {"task": 2})


def test_caps_take_the_kept_end_of_every_input(merged):
    lists = ([f"{who}{n}" for n in range(20)] for who in "ab")
    _, ledger = merged(*({"findings": texts, "next_steps": texts} for texts in lists))
    assert [f.text for f in ledger.findings] == [f"{w}{n}" for w in "ab" for n in range(10, 20)]
    assert [s.text for s in ledger.next_steps] == [f"{w}{n}" for w in "ab" for n in range(10)]


def test_facts_that_disagree_outlast_the_cap(merged):
    result, _ = merged(
        *({"facts": [*(fact(w, f"p{n}", "v") for n in range(30)), fact("s", "p", w)]} for w in "ab")
    )
    (conflict,) = result.conflicts
    assert ([f.value for f in conflict.facts], result.dropped) == (["a", "b"], {"facts": 12})


def test_values_of_a_list_predicate_do_not_disagree_or_crowd_others_out(merged):
    needs = ({"facts": [fact("s", "depends_on", f"{w}{n}") for n in range(30)]} for w in "ab")
    result, ledger = merged(*needs, {"facts": [fact("third", "p", "v")]})
    assert result.conflicts == () and "third" in [f.subject for f in ledger.facts]


def test_facts_disagree_only_where_their_claims_would(merged):
    result, _ = merged(*({"facts": [fact("s", "p", value)]} for value in ("v", "v\n")))
    assert result.conflicts == ()


def test_a_pulled_merge_is_newer_than_its_inputs(session, cli):
    made = [handoff_create(session, findings=[text]).id for text in "ab"]
    cli("fork", "default", "child")
    for _ in range(3):
        made.append(handoff_merge(session, made[-2:]).id)
        handoff_pull(session, made[-1], source="default", workspace="child")
    listed = handoff_list(session, workspace="child").ledgers
    assert [row.id for row in listed] == made[::-1]
    assert len({row.created_at for row in listed}) == len(made)


@pytest.mark.parametrize("names", [["latest"], ["latest", "LATEST"], list("123456789")])
def test_a_merge_takes_two_to_eight_different_ledgers(cli, create, names):
    create({"task": "t"})
    assert cli("handoff", "merge", *names, "--json").error == "usage"


def test_a_merge_drops_stale_items_first_and_gives_the_tasks_that_it_drops(cli, create):
    old = [{"text": f"old {n}", "sources": ["a.py"]} for n in range(10)]
    one = create({"task": "first", "decisions": old}).json["id"]
    two = create({"task": "second", "decisions": [f"new {n}" for n in range(9)]}).json["id"]
    Path("a.py").write_text("edited\n")
    assert cli("handoff", "merge", one, two, "--json").json["dropped_tasks"] == ["first", "second"]
    kept = [each["text"] for each in cli("handoff", "show", "--json").json["decisions"]]
    assert kept == [None, *(f"new {n}" for n in range(9))]
