"""What `resume` adds to the newest ledger, and that every reader judges it alike."""

from pathlib import Path

import pytest

from tests.knowledge import add, ran, says
from tests.memory.handoffs.samples import STRICT
from yogcfg.memory.commands import resume as resuming

FACT = {"subject": "server", "predicate": "port", "value": "eighty"}


def cited(text, source):
    return {"text": text, "sources": [source]}


def texts(name, *options):
    return [note["text"] for note in ran("resume", *options)[name]]


def test_a_small_handoff_hides_no_earlier_decision(cli, create):
    findings = [cited("of a", "a.py"), cited("of b", "b.py")]
    create(
        {
            "task": "old task",
            "next_steps": "old step",
            "decisions": ["d1", "d2"],
            "findings": findings,
        }
    )
    create({"decisions": ["d1", "d3"]})
    create({"task": "typo", "decisions": ["d3"]})
    Path("a.py").write_text("edited\n")
    assert (texts("earlier_decisions"), texts("earlier_findings")) == (["d1", "d2"], ["of b"])
    out = cli("resume").out
    assert out.split().count("d3") == 1 and "old" not in out and "of a" not in out
    assert "1 stale note of earlier handoffs" in out


def test_a_joined_child_is_heard(cli, create):
    create({"task": "ours"})
    cli("fork", "default", "child"), create({"task": "theirs", "decisions": "d"}, "-w", "child")
    cli("join", "child")
    assert (ran("resume")["ledger"]["task"], texts("earlier_decisions")) == ("ours", ["d"])


def test_a_strict_policy_withholds_an_earlier_ledger_whole(repo, create):
    create({"decisions": ["d"], "findings": [cited("f", "a.py")]}), create({"task": "t"})
    Path("a.py").write_text("edited\n")
    assert texts("earlier_decisions") == ["d"]
    repo.commit(STRICT)
    assert texts("earlier_decisions") == []
    repo.commit({".yogcfg/policy.yaml": 'version: 1\nledger: {"\\x73trict": true}\n'})
    assert texts("earlier_decisions") == []


def test_a_damaged_earlier_ledger_is_reported_and_hides_no_other(repo, cli, create):
    old = create({"decisions": "d"}).json["id"]
    create({"task": "t"})
    repo.commit({next(path for path in repo.files() if old in path): "{}"})
    assert "- t\n" in cli("resume").out and "1 record that could not be read" in cli("resume").out
    assert cli("resume", "--check").code == 2


def test_it_looks_back_a_stated_distance_and_further_for_a_topic(cli, create, monkeypatch):
    monkeypatch.setattr(resuming, "HANDOFFS", 2), monkeypatch.setattr(resuming, "CLAIMS", 2)
    for number in range(4):
        create({"decisions": f"d{number}"}), add(f"s{number}", "p", "v")
    assert texts("earlier_decisions") == ["d2"]
    assert [claim["subject"] for claim in ran("resume")["claims"]] == ["s3", "s2"]
    assert "all but the newest 2 handoffs and the newest 2 claims" in cli("resume").out
    assert texts("earlier_decisions", "--about", "d0") == ["d2", "d1", "d0"]


@pytest.mark.parametrize("about", ["a.py", "a.py:1", "streaming"])
def test_what_is_asked_about_comes_first_and_outlasts_a_cut(cli, create, about):
    create({"findings": [cited("it streams", "a.py")]})
    create({"task": "t", "findings": [f"unrelated finding {n}" for n in range(20)]})
    assert "it streams" not in cli("resume", "--budget", 300).out
    lines = cli("resume", "--budget", 300, "--about", about).out.splitlines()
    assert lines[3] == "On what you asked about:" and lines[4].endswith("it streams (a.py)")


def test_an_agent_starts_from_its_own_ledger(cli, create):
    create({"task": "build", "agent": "builder"}), create({"task": "review", "decisions": "d"})
    result = ran("resume", "--agent", "builder")
    assert (result["ledger"]["task"], len(result["earlier_decisions"])) == ("build", 1)
    assert cli("resume", "--agent", "nobody").out.startswith("No handoff by nobody")


def test_claims_alone_make_a_briefing(cli):
    add("server", "port", "80", "--source", "a.py:1")
    assert cli("resume", "--check").out.endswith(": server port: 80 (a.py:1)\n")


def test_a_fact_that_ask_calls_stale_is_stale_for_every_reader(cli, create):
    add(*FACT.values(), "--source", "a.py")
    create({"facts": [FACT]})
    assert cli("resume").out.count("eighty") == 1
    Path("a.py").write_text("edited\n")
    assert says("server", "port") == "stale"
    for command in (
        ["resume"],
        ["handoff", "show"],
        ["handoff", "list"],
        ["ask", "server", "port"],
    ):
        done = cli(*command, "--check", "--json")
        assert done.code == 1 and "eighty" not in done.out, command
    (row,) = ran("status")["workspaces"]
    assert (row["stale"], row["stale_claims"], ran("resume")["withheld"]) == (1, 1, 1)
    assert "  stale  " in cli("claim", "list", "--stale").out


def test_a_contradicted_fact_is_marked_beside_its_rival(cli, create):
    create({"facts": [FACT]}), add("server", "port", "ninety")
    assert cli("resume").out.count("[contradicted]") == 2


def test_an_approved_term_that_goes_stale_is_named(cli):
    add(*FACT.values(), "--source", "a.py"), ran("bank", "approve", "--all")
    Path("a.py").write_text("edited\n")
    done = cli("resume", "--check")
    assert done.code == 1 and "a.py: source-changed (1 approved server port value)" in done.out
    assert "claim list --stale" in cli("status").out


def test_a_check_away_from_the_project_is_no_pass(cli, create):
    create({"facts": [FACT | {"sources": ["a.py"]}]})
    for command in (["resume"], ["handoff", "list"], ["ask", "server", "port"]):
        assert cli(*command, "--check").code == 0
        assert cli(*command, "--project-id", "other").code == 0
        assert cli(*command, "--check", "--project-id", "other").code == 2
    assert ran("status", "--project-id", "other")["workspaces"][0]["stale"] is None
