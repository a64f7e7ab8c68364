"""A statement stands the same way on every surface, and an approval holds where it was given."""

import json
from pathlib import Path

import pytest

import yogcfg
from tests import projects
from tests.knowledge import add, ran, revise, says
from tests.repositories import git
from yogcfg.memory.commands import resume as resuming


@pytest.fixture(autouse=True)
def conf(repo):
    Path("conf").write_text("port = 1\n")


def port(value, *options):
    return add("db", "port", value, "--source", "conf:1", *options)


def approve():
    ran("bank", "approve", "--all")


def test_a_stale_claim_does_not_contradict_a_fresh_one(cli):
    port("1")
    Path("conf").write_text("# moved\n"), Path("new.toml").write_text("port = 2\n")
    add("db", "port", "2", "--source", "new.toml:1")
    assert (says("db", "port"), cli("ask", "db", "port", "--check").code) == ("2", 0)
    assert [(c["value"], c["trust"]) for c in ran("resume")["claims"]] == [("2", "current")]
    assert [term["dst"] for term in ran("bank", "list")["terms"]] == ["2"]


def test_after_a_join_each_code_branch_has_its_own_value(cli):
    cli("fork", "default", "child"), port("1")
    Path("conf").write_text("port = 2\n")
    port("2", "-w", "child"), ran("join", "child")
    for value in "21":
        Path("conf").write_text(f"port = {value}\n")
        assert (says("db", "port"), cli("resume", "--check").code) == (value, 0)


def test_a_stale_claim_is_not_made_true_by_repeating_it():
    port("1")
    Path("conf").write_text("port = 2\n")
    assert "is stale" in ran("claim", "add", "db", "port", "1")["warnings"][0]
    assert says("db", "port") == "stale"


@pytest.mark.parametrize("how", ["earlier", "import", "join"])
def test_a_repeat_that_never_saw_the_source_goes_stale_with_it(cli, how):
    cli("fork", "default", "child")
    if how != "import":
        add("db", "port", "1", "-w", "child" if how == "join" else "default")
    port("1")
    Path("conf").write_text("port = 2\n")
    if how == "import":
        ran("claim", "import", "-", input='{"subject": "db", "predicate": "port", "value": "1"}')
    ran("join", "child")
    assert "is stale" in ran("claim", "add", "db", "port", "1")["warnings"][0]
    assert says("db", "port") == "stale" and "port: 1" not in cli("resume").out
    assert [term["dst"] for term in ran("bank", "list")["terms"]] == [""]
    id = port("2")
    assert says("db", "port") == "2"
    revise(id, "3")
    assert says("db", "port") == "3"


def test_only_a_person_can_free_a_stale_value_of_its_source(repo):
    id, store = port("1"), yogcfg.open(repo.path)
    approve()
    Path("conf").write_text("port = 2\n")
    assert "is stale" in store.claim_revise(id, "1", confined=True).warnings[0]
    assert says("db", "port", "--approved") == "stale"
    other = store.claim_revise(id, "3", confined=True).id
    assert not store.claim_revise(other, "1", confined=True).changed
    revise(other, "1")
    assert says("db", "port") == "1"


def test_an_agents_source_cannot_make_stale_what_was_approved_without_one(repo):
    add("db", "port", "1"), approve()
    yogcfg.open(repo.path).claim_add("db", "port", "1", sources="conf", confined=True)
    Path("conf").write_text("port = 2\n")
    assert says("db", "port", "--approved") == "1"


def test_search_marks_what_was_superseded_or_declined(cli):
    ran(
        "handoff",
        "create",
        "--from",
        "-",
        input="facts: [{subject: db, predicate: port, value: 1}]",
    )
    revise(ran("claim", "list")["claims"][0]["id"], "2")
    ran("bank", "decline", ran("bank", "list")["terms"][0]["id"])
    assert {(hit["label"], hit["text"]) for hit in ran("search", "port")["results"]} == {
        ("historical", "db port: 1"),
        ("declined", "db port: 2"),
        ("handoff", "[overruled] db port: 1"),
    }


def test_ask_check_fails_if_one_value_of_a_list_is_stale(cli):
    add("app", "depends_on", "a"), add("app", "depends_on", "b", "--source", "conf:1")
    assert cli("ask", "app", "depends_on", "--check").code == 0
    Path("conf").write_text("edited\n")
    assert cli("ask", "app", "depends_on", "--check").code == 1


def test_resume_check_covers_the_claims_that_the_briefing_leaves_out(cli, monkeypatch):
    monkeypatch.setattr(resuming, "CLAIMS", 1)
    port("1"), add("a", "p", "v"), add("b", "p", "v")
    assert cli("resume", "--check").code == 0
    Path("conf").write_text("port = 2\n")
    assert cli("resume", "--check").code == 1


def test_a_shallow_clone_withholds_a_value_whose_line_has_changed(tmp_path):
    projects.start({"conf": "port = 1\n"}), port("1")
    projects.commit({"other": "x\n"})
    git(".", "clone", "-q", "--depth=1", f"file://{Path.cwd()}", "ci")
    assert ran("ask", "db", "port", "--project", "ci")["unverified"]
    Path("ci/conf").write_text("port = 2\n")
    assert says("db", "port", "--project", "ci") == "stale"


def test_an_approval_holds_for_the_state_of_the_code_that_it_was_given_on():
    port("1"), approve()
    Path("conf").write_text("port = 2\n")
    port("2")
    assert says("db", "port", "--approved") == "unapproved"
    approve()
    for value in "12":
        Path("conf").write_text(f"port = {value}\n")
        assert says("db", "port", "--approved") == value
        assert ran("bank", "review")["terms"] == []


@pytest.mark.parametrize("how", ["revise", "add", "handoff"])
@pytest.mark.parametrize(("verdict", "then"), [("approve", "2"), ("decline", "1")])
def test_an_agents_value_waits_for_review_behind_an_approved_one(repo, cli, how, verdict, then):
    id, store = port("1"), yogcfg.open(repo.path)
    approve()
    if how == "revise":
        store.claim_revise(id, "2", confined=True)
    elif how == "add":
        store.claim_add("db", "port", "2", confined=True)
    else:
        store.handoff_create({"facts": [{"subject": "db", "predicate": "port", "value": "2"}]})
        assert "[pending] [no source] db port: 2" in cli("resume").out
    assert (says("db", "port"), [c["value"] for c in ran("resume")["canon"]]) == ("1", ["1"])
    (term,) = ran("bank", "review")["terms"]
    ran("bank", verdict, term["id"])
    assert (says("db", "port", "--approved"), ran("bank", "review")["terms"]) == (then, [])


def test_an_agent_cannot_withdraw_an_approved_value(cli, monkeypatch):
    id = port("1")
    approve()
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    assert cli("claim", "withdraw", id, "--json").error == "approved-claim"


def test_what_an_agent_adds_or_imports_is_reported_as_pending(cli, monkeypatch):
    port("1"), approve()
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    assert "db port: pending" in cli("claim", "add", "db", "port", "2").out
    ran("claim", "import", "-", input='{"subject": "db", "predicate": "port", "value": "3"}')
    decisions = {claim["value"]: claim["decision"] for claim in ran("claim", "list")["claims"]}
    assert decisions == {"1": "approved", "2": "pending", "3": "pending"}


def test_what_an_agent_withdraws_on_other_code_stays_approved_on_this(cli, monkeypatch):
    id = port("1")
    approve()
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    Path("conf").write_text("# gone\n")
    ran("claim", "withdraw", id)
    Path("conf").write_text("port = 1\n")
    assert says("db", "port", "--approved") == "1"


def test_a_stale_claim_is_not_named_among_those_that_a_new_one_contradicts():
    port("1")
    Path("conf").write_text("# gone\n")
    id = add("db", "port", "2")
    warnings = ran("claim", "add", "db", "port", "3")["warnings"]
    assert warnings == [f"it contradicts 1 live claim: {id[:12]}"]


@pytest.mark.parametrize("how", ["add", "revise", "import"])
def test_a_stale_value_does_not_return_with_another_start(monkeypatch, how):
    id = port("1")
    Path("conf").write_text("port = 2\n")
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    if how == "import":
        ran("claim", "import", "-", input='{"subject":"db","predicate":"port","value":1,"since":2}')
    else:
        ran("claim", how, *([id] if how == "revise" else ["db", "port"]), "1", "--since", "2")
    assert says("db", "port") == "stale"


@pytest.mark.parametrize("topic", [("DB", "port"), ("db", "Port"), ("database", "port")])
@pytest.mark.parametrize("how", ["add", "fact", "import"])
def test_another_spelling_does_not_displace_an_approved_value(cli, monkeypatch, topic, how):
    port("1", "--alias", "database"), approve()
    monkeypatch.setenv("YOGCFG_ROLE", "worker")
    said = {"subject": topic[0], "predicate": topic[1], "value": "2"}
    if how == "add":
        add(*topic, "2")
    elif how == "fact":
        ran("handoff", "create", "--from", "-", input=json.dumps({"facts": [said]}))
        assert "[pending] [no source] db port: 2" in cli("resume").out
    else:
        ran("claim", "import", "-", input=json.dumps(said))
    assert says(*topic) == "1"
    assert len(ran("bank", "review")["terms"]) == 1


def test_a_stale_value_does_not_return_in_another_spelling():
    port("1")
    Path("conf").write_text("port = 2\n")
    add("DB", "port", "1")
    assert says("DB", "port") == "stale"
