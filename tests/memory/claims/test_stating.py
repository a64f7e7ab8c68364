import hashlib

import jsonschema
import pytest
import rfc8785

from tests.faults.processes import at_once
from tests.knowledge import add, ids, ran, revise, says, states, withdraw
from yogcfg.formats.validation import published_schema
from yogcfg.memory.claims.audit import claim_faults


def path_of(repo, id):
    return next(path for path in repo.files() if path.endswith(f"{id}.json"))


def test_a_claim_is_one_record_named_by_its_content(repo, cli, tmp_path):
    (tmp_path / "OWNERS").write_text("platform\n")
    id = add(
        *("parser", "owner", "platform team", "--quote", "Platform owns it.", "--agent", "scout"),
        *("--source", "OWNERS", "--confidence", "1", "--kind", "library", "--alias", "pp"),
        *("--origin", "ruby", "--status", "draft", "--since", "3", "--until", "12"),
        *("--value-kind", "team", "--project-id", "app"),
    )

    record = repo.record(path_of(repo, id))
    jsonschema.validate(record, published_schema("claim-record"))
    assert hashlib.sha256(rfc8785.dumps(record)).hexdigest() == id
    assert record.pop("time").endswith("Z")
    assert record == {
        "version": 1,
        "subject": "parser",
        "predicate": "owner",
        "value": "platform team",
        "quotes": ["Platform owns it."],
        "agent": "scout",
        "confidence": 1,
        "kind": "library",
        "aliases": ["pp"],
        "origin": "ruby",
        "status": "draft",
        "since": 3,
        "until": 12,
        "value_entity": "platform team",
        "value_kind": "team",
        "workspace": "default",
        "sources": [{"path": "OWNERS", "sha256": hashlib.sha256(b"platform\n").hexdigest()}],
        "project": "app",
    }
    assert ran("claim", "show", id[:6])["claim"]["quotes"] == ["Platform owns it."]
    assert (repo.count(), cli("drift").code) == (2, 0)
    repo.fsck()


def test_stating_what_is_live_makes_no_commit(repo):
    id = add("parser", "owner", "café")
    before = repo.state()
    again = ran("claim", "add", " parser", "owner", "cafe\u0301 ", "--alias", "pp")
    assert (again["id"], again["changed"], repo.state()) == (id, False, before)
    assert "not stored" in again["warnings"][0]
    assert (revise(id, "café"), repo.state()) == (id, before)

    revise(id, "café", "--alias", "pp")
    assert says("pp", "owner") == "café"


def test_stating_what_was_replaced_supersedes_the_end_of_its_chain(repo):
    first = add("parser", "owner", "a")
    end = withdraw(revise(first, "b"))
    again = ran("claim", "add", "parser", "owner", "a")
    assert (again["id"] != first, again["supersedes"]) == (True, [end])
    assert states() == [*((value, "historical") for value in ("a", "b", "")), ("a", "current")]


def test_two_revisions_of_one_claim_contradict_each_other(repo):
    first = add("parser", "owner", "a")
    sides = [revise(first, "b"), revise(first, "c")]
    answer = ran("ask", "parser", "owner")
    assert (answer["reason"], ids(answer["claims"])) == ("contradicted", sides)
    assert ids(answer["history"]) == [first]
    withdraw(sides[1])
    assert says("parser", "owner") == "b"


def test_only_overlapping_windows_contradict(repo):
    for value, since, until in (("a", 1, 5), ("b", 6, 9), ("c", 9, 0)):
        add("king", "name", value, "--since", since, "--until", until)
    assert states() == [("a", "current"), ("b", "contradicted"), ("c", "contradicted")]
    answers = [says("king", "name", "--at", at) for at in (0, 1, 5, 6, 9, 10)]
    assert answers == ["never_stated", "a", "a", "b", "contradicted", "c"]
    assert says("king", "name") == "c"


def test_the_policy_names_predicates_that_hold_several_values(repo):
    first = add("parser", "reviewer", "b")
    add("parser", "reviewer", "a")
    assert says("parser", "reviewer") == "contradicted"
    repo.commit({".yogcfg/policy.yaml": "version: 1\nclaims: {multi_valued: [reviewer]}\n"})
    assert says("parser", "reviewer") == "a, b"
    withdraw(first)
    assert says("parser", "reviewer") == "a"


def test_withdrawing_what_is_not_live_changes_nothing(repo):
    first = add("parser", "owner", "a")
    second = revise(first, "b")
    late = ran("claim", "withdraw", first)
    assert (late["changed"], late["id"]) == (False, second)
    assert "still live" in late["warnings"][0]
    assert withdraw(second) == withdraw(second)


def test_withdrawing_a_value_withdraws_it_whoever_else_stated_it(repo):
    ran("fork", "default", "child")
    id = add("parser", "owner", "a")
    add("parser", "owner", "a", "-w", "child")
    ran("join", "child")
    assert states() == [("a", "current")] * 2
    withdraw(id)
    assert says("parser", "owner") == "retracted"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["add", " ", "owner", "a"], "invalid-claim"),
        (["add", "parser", "owner", ""], "invalid-claim"),
        (["add", "parser", "owner", "\udcff"], "invalid-claim"),
        (["add", "parser", "owner", "a" * 10_001], "too-large"),
        (["add", "parser", "owner", "a", "--since", "5", "--until", "4"], "invalid-claim"),
        (["add", "parser", "owner", "a", "--since", "-1"], "invalid-claim"),
        (["add", "parser", "owner", "a", "--confidence", "nan"], "invalid-claim"),
        (["add", "parser", "owner", "a", "--status", "approved"], "usage"),
        (["add", "parser", "owner", "a", "--source", "absent"], "source-missing"),
        (["add", "parser", "token", "ghp_" + "a1" * 18], "secret"),
        (["add", "worker", "grants", "python"], "derived-claim"),
        (["add", "Worker", "Model", "huge"], "derived-claim"),
        (["add", "default", "parent", "other"], "derived-claim"),
        (["revise", "abcdef", "a"], "unknown-claim"),
        (["withdraw", "../x"], "unknown-claim"),
    ],
)
def test_a_bad_claim_is_refused_and_nothing_is_written(repo, cli, arguments, code):
    before = repo.state()
    assert cli("claim", *arguments, "--json").error == code
    assert repo.state() == before


def test_a_dry_run_writes_nothing(repo):
    before = repo.state()
    assert ran("claim", "add", "parser", "owner", "a", "--dry-run")["changed"]
    assert repo.state() == before


def test_an_agent_may_state_and_may_not_sign(repo, cli, monkeypatch):
    monkeypatch.setenv("LITANY_TOOL_ID", "call-1")
    term = ran("claim", "add", "parser", "owner", "a")["term"]
    assert cli("bank", "approve", term, "--json").error == "inside-agent"


def test_processes_that_state_at_once_lose_nothing_and_repeat_nothing(repo):
    runs = at_once(["claim", "add", "app", "depends_on", f"lib-{n % 3}"] for n in range(6))
    assert [run.code for run in runs] == [0] * 6
    assert (says("app", "depends_on"), repo.count()) == ("lib-0, lib-1, lib-2", 4)


def test_text_stays_text_on_a_terminal(repo, cli):
    add("parser", "owner", "\x1b[31m[bold]a\u202e", "--quote", "\x9b2J")
    for command in (["claim", "list"], ["bank", "review"], ["bank", "export"]):
        out = cli(*command).out
        assert "[bold]a" in out and not set(out) & set("\x1b\x9b\u202e")


def test_an_altered_claim_is_refused_and_the_audit_finds_it(repo, cli, session):
    path = path_of(repo, add("parser", "owner", "a"))
    add("app", "depends_on", "parser", "--alias", "web")
    assert not list(claim_faults(session.read("default")[1]))

    edge = next(path for path in repo.files() if "/dependents/" in path)
    repo.commit({path: repo.show(path).replace(b'"a"', b'"b"'), edge: None})
    assert cli("ask", "parser", "owner", "--json").error == "damaged-record"
    assert [fault.path for fault in claim_faults(session.read("default")[1])] == [path, edge]

    repo.commit({path: repo.show(path).replace(b'"version": 1', b'"version": 4')})
    assert cli("claim", "list", "--json").error == "unknown-version"
