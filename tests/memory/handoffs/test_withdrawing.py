"""What later handoffs do to a note: withdraw it, replace it, repeat it or merge it."""

from pathlib import Path

import pytest

from tests import projects
from tests.knowledge import ran
from tests.memory.handoffs.samples import ids
from tests.repositories import git
from yogcfg.memory.commands import resume as resuming
from yogcfg.memory.commands.handoff_writes import handoff_create
from yogcfg.memory.handoffs import lookup, repeats

OLD, NEW = "Keep Python 3.7", "3.10 is the minimum"


def replace_it(*options):
    return ran("handoff", "create", "--withdraw", "python 3.7", "--decision", NEW, *options)


def test_a_replaced_decision_is_marked_everywhere_and_the_task_stays(cli, create):
    id = create({"task": "Port it", "decisions": OLD}).json["id"]
    assert replace_it()["withdraws"] == 1
    briefing = cli("resume").out
    assert "Port it" in briefing and NEW in briefing and "newer" not in briefing
    for command in (["resume"], ["handoff", "show", id], ["search", "python"]):
        (line,) = (line for line in cli(*command).out.splitlines() if OLD in line)
        assert "[withdrawn]" in line, command
    cli("report", "-o", "page.html")
    assert "withdrawn" in Path("page.html").read_text().split(OLD)[0][-150:]
    assert ran("doctor")["findings"] == []


def test_a_withdrawn_decision_is_not_carried_until_it_is_made_again(cli, create):
    create({"decisions": OLD}), create({"task": "t", "withdraws": OLD})
    assert OLD not in cli("resume").out
    create({"decisions": OLD}), create({"task": "later"})
    assert cli("resume").out.count(OLD) == 1 and "withdrawn" not in cli("resume").out


def test_a_decision_that_was_copied_from_a_briefing_is_withdrawn_with_the_first(cli, create):
    create({"decisions": OLD}), create({"task": "t"})
    (line,) = (line for line in cli("resume").out.splitlines() if OLD in line)
    create({"decisions": line}), create({"task": "later", "withdraws": OLD})
    assert OLD not in cli("resume").out


def test_a_child_withdraws_for_its_parent_once_joined_and_no_merge_revives_it(cli, create):
    first = create({"decisions": [OLD, "other"]}).json["id"]
    cli("fork", "default", "child"), replace_it("-w", "child")
    last = create({"task": "t"}).json["id"]
    assert OLD in cli("resume").out
    cli("join", "child"), ran("handoff", "merge", first, last)
    assert OLD not in cli("resume").out and NEW in cli("resume").out


@pytest.mark.parametrize(
    ("words", "error"),
    [("keep", "ambiguous-note"), ("java", "unknown-note"), ("hid", "unknown-note")],
)
def test_a_withdrawal_must_name_one_note_that_can_be_read(create, words, error):
    create({"decisions": [OLD, "Keep the lexer", {"text": "hidden", "sources": "a.py"}]})
    Path("a.py").write_text("edited\n")
    assert create({"withdraws": words}).error == error


def test_a_stale_note_is_withdrawn_by_its_whole_text_with_its_repeats(cli, create):
    before = Path("a.py").read_text()
    create({"decisions": [{"text": OLD, "sources": "a.py"}]}), create({"decisions": f"{OLD}."})
    Path("a.py").write_text("edited\n")
    create({"task": "t", "withdraws": OLD})
    Path("a.py").write_text(before)
    assert OLD not in cli("resume").out


def test_a_repeated_finding_keeps_its_source_until_it_is_given_another(cli, create):
    create({"findings": [{"text": "mix is on", "sources": "a.py:1"}]})
    create({"findings": "Mix  is on."})
    Path("a.py").write_text("edited\n")
    assert "known to be stale" in create({"findings": "mix is on"}).json["warnings"][0]
    for command in (["resume"], ["handoff", "show"], ["search", "mix"]):
        assert "is on" not in cli(*command).out, command
    create({"findings": [{"text": "mix is on", "sources": "a.py:1"}]})
    assert "- mix is on (a.py:1)" in cli("resume", "--check").out


@pytest.mark.parametrize("name", ["decisions", "findings", "next_steps"])
@pytest.mark.parametrize("text", ["mix is on", "2026-01-31: mix is on (a.py:1)"])
def test_a_stale_finding_stays_withheld_in_any_list_and_as_it_was_briefed(cli, create, name, text):
    create({"findings": [{"text": "mix is on", "sources": "a.py:1"}]})
    Path("a.py").write_text("edited\n")
    assert "known to be stale" in create({name: [text, "mix is on (in tests)"]}).json["warnings"][0]
    out = cli("resume").out
    assert out.count("is on") == 1 and "mix is on (in tests)" in out


def test_a_repeat_that_never_saw_its_source_is_withheld_on_every_surface(cli, create):
    cli("fork", "default", "child"), create({"task": "t", "findings": "mix is on"})
    create({"findings": [{"text": "mix is on", "sources": "a.py:1"}]}, "-w", "child")
    cli("join", "child")
    Path("a.py").write_text("edited\n")
    for command in (["resume"], ["handoff", "show", ids(cli)[-1]], ["search", "mix"]):
        assert "is on" not in cli(*command).out, command
    assert cli("report", "-o", "page.html").code == 0
    assert "mix is on" not in Path("page.html").read_text()


@pytest.mark.parametrize("later", [0, 1])
def test_check_fails_on_a_stale_note_of_any_handoff_until_it_is_withdrawn(cli, create, later):
    create({"task": "t", "findings": [{"text": "mix is on", "sources": "a.py:1"}]})
    for _ in range(later):
        create({"task": "another"})
    Path("a.py").write_text("edited\n")
    assert cli("resume", "--check").code == 1
    create({"withdraws": "mix is on"})
    assert cli("resume", "--check").code == 0


def test_a_stale_claim_that_is_stated_again_is_not_called_current(cli, create):
    cli("claim", "add", "mix", "state", "on", "--source", "a.py:1")
    Path("a.py").write_text("edited\n")
    assert "mix state: stale" in cli("claim", "add", "mix", "state", "on").out


def test_a_merge_keeps_the_branch_that_a_decision_was_made_on(cli, create):
    projects.start({"a.py": "a\n"})
    create({"decisions": ["No new API", "Both"]})
    git(".", "switch", "-qc", "next"), create({"decisions": ["Add the API", "Both"]})
    merged = ran("handoff", "merge", *ids(cli))["id"]
    ran("handoff", "merge", merged, create({"task": "t"}).json["id"])
    made_on = {each["text"]: each["branches"] for each in ran("handoff", "show")["decisions"]}
    assert made_on == {"No new API": ["main"], "Both": ["main", "next"], "Add the API": ["next"]}
    assert "[on main] [no source] No new API" in cli("resume").out


def test_resume_and_create_read_no_more_handoffs_as_they_grow(session, monkeypatch):
    monkeypatch.setattr(resuming, "HANDOFFS", 2), monkeypatch.setattr(repeats, "REPEATED", 2)
    reads, read, counts = [], lookup.read, []
    monkeypatch.setattr(lookup, "read", lambda *given: reads.append(given) or read(*given))
    for number in range(8):
        reads.clear()
        handoff_create(session, decisions=f"d{number}"), resuming.resume(session)
        counts.append(len(reads))
    assert counts[3] == counts[-1] > 0


def briefed(cli, word, *options):
    return [line for line in cli("resume", *options).out.splitlines() if word in line]


def test_a_stale_next_step_stays_withheld_when_it_is_repeated(cli, create):
    create({"next_steps": [{"text": "remove the mix flag", "sources": "a.py:1"}]})
    Path("a.py").write_text("edited\n")
    assert "known to be stale" in create({"next_steps": "Remove the mix flag"}).json["warnings"][0]
    for command in (["resume"], ["handoff", "show"], ["search", "mix"]):
        assert "mix flag" not in cli(*command).out, command


@pytest.mark.parametrize("is_stale_first", [False, True])
@pytest.mark.parametrize("how", ["fact", "claim", "approved", "about"])
def test_a_stale_fact_does_not_return_as_a_finding(cli, create, how, is_stale_first):
    if how in ("fact", "about"):
        fact = {"subject": "the mix", "predicate": "run state", "value": "on", "confidence": 0.9}
        create({"facts": [fact | {"sources": "a.py:1"}]})
    else:
        cli("claim", "add", "the mix", "run state", "on", "--source", "a.py:1", "--since", "2")
    if how == "approved":
        cli("bank", "approve", "--all")
    (line,) = briefed(cli, ": on", *(["--about", "mix"] if how == "about" else []))
    if is_stale_first:
        Path("a.py").write_text("edited\n")
    create({"task": "t", "findings": line})
    Path("a.py").write_text("edited\n")
    for command in (["resume"], ["handoff", "show"], ["search", "mix"]):
        assert ": on" not in cli(*command).out, command


def test_a_finding_in_the_words_of_a_claim_does_not_outlast_it(cli, create):
    id = ran("claim", "add", "mix", "state", "on")["id"]
    assert "repeats a claim" in create({"findings": briefed(cli, ": on")}).json["warnings"][0]
    cli("claim", "revise", id, "off")
    assert briefed(cli, ": on") == []


def test_a_finding_beside_the_fact_that_it_repeats_goes_stale_with_it(cli, create):
    fact = {"subject": "mix", "predicate": "state", "value": "on", "sources": "a.py:1"}
    create({"facts": [fact], "findings": "mix state: on"})
    Path("a.py").write_text("edited\n")
    assert briefed(cli, ": on") == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("[perf] mix is on", []),
        ("mix is on\nand loud.", []),
        ("mix is on", ["--about", "mix is"]),
        ("mix is on" + " and on" * 60, ["--budget", "400"]),
    ],
)
def test_a_stale_note_is_known_however_the_briefing_put_it(cli, create, text, options):
    projects.start({"(x)/a.py": "a\n"})
    create({"findings": [{"text": text, "sources": "(x)/a.py:1"}]}), create({"task": "t"})
    git(".", "mv", "(x)/a.py", "(x)/c.py")
    (line,) = briefed(cli, "mix is on", *options)
    Path("(x)/c.py").write_text("edited\n")
    create({"findings": line})
    assert briefed(cli, "mix is on") == []


def test_a_line_that_was_briefed_as_withdrawn_is_not_decided_again(cli, create):
    create({"task": "t", "decisions": [{"text": OLD, "sources": "a.py"}]})
    create({"withdraws": OLD})
    create({"task": "u", "decisions": briefed(cli, OLD)})
    assert briefed(cli, OLD) == []


def test_a_withdrawal_covers_a_repeat_that_is_joined_later(cli, create):
    create({"decisions": OLD}), cli("fork", "default", "child")
    create({"task": "t", "decisions": f"{OLD.lower()}."}, "-w", "child")
    create({"task": "u", "withdraws": OLD}), cli("join", "child")
    assert briefed(cli, "3.7") == []


def test_a_decision_is_withdrawn_in_the_words_of_the_briefing(cli, create):
    create({"decisions": [OLD, {"text": "Keep the lexer", "sources": "a.py:1"}]})
    create({"task": "t"})
    assert create({"withdraws": briefed(cli, "Keep")}).json["withdraws"] == 2
    assert briefed(cli, "Keep") == []
