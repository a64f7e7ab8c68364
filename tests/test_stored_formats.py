"""What a release stored opens whole. No fixture is regenerated: a new format gets its own."""

import hashlib
import re
from pathlib import Path

import jsonschema
import pytest

import yogcfg
from tests.repositories import FIXTURES, GitRepo
from yogcfg.formats.validation import published_schema

STREAM = FIXTURES / "stored-v1.fi"
HERE = {"project_id": "shop"}
RECORD = re.compile(r"([0-9a-f]{64}|lineage)\.json$")  # and no pointer or lookup file


@pytest.fixture
def stored(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    Path("parser.py").write_text("def parse(): ...\n")
    return repo


@pytest.fixture
def opened(stored):
    return yogcfg.open(stored.path)


def test_the_fixture_is_the_one_that_was_released():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "116c25538ef45909"


def test_it_is_healthy_and_converged_under_its_own_policy(opened):
    assert (opened.doctor().checked, opened.doctor().findings) == (4, ())
    report = opened.drift()
    assert report.policy == "config/default:.yogcfg/policy.yaml"
    # It was made without the files that litany needs in order to start, and nothing else is amiss.
    found = {(each.kind, each.path) for row in report.workspaces for each in row.findings}
    assert found == {("problem", path) for path in ("version", "workflow.yaml", "manifest.yaml")}
    assert [entry.commit[:7] for entry in opened.log(operations=["converge"]).entries] == [
        "2adc21c"
    ]


def test_every_record_fits_its_published_schema(stored):
    kinds = {
        "lineage.json": "lineage-record",
        "claims/": "claim-record",
        "decisions/": "decision-record",
        "/ids/": "ledger-record",
    }
    seen = set()
    for workspace in ("scout", "early", "by-hand"):
        for path in (path for path in stored.files(workspace) if RECORD.search(path)):
            if schema := next((kinds[part] for part in kinds if part in path), None):
                jsonschema.validate(stored.record(path, workspace), published_schema(schema))
                seen.add(schema)
    assert seen == set(kinds.values())


def test_its_lineage_is_believed_and_its_retired_name_stays_taken(opened):
    assert {node.name: node.parent for node in opened.lineage_show().workspaces} == {
        "default": None,
        "by-hand": "default",
        "early": "default",
        "scout": "default",
    }
    assert not opened.fork("default", "scout", request_id="fork-1").changed
    with pytest.raises(yogcfg.YogcfgError, match="retired"):
        opened.fork("default", "done")


def test_its_ledgers_are_served_and_bound(opened):
    listed = opened.handoff_list(workspace="scout", **HERE).ledgers
    assert [(row.id[:6], row.mark) for row in listed] == [
        ("a8ae0f", "partly-bound"),
        ("6188eb", "partly-bound"),
        ("71f395", "partly-bound"),
        ("5942c4", "unchecked"),
    ]
    assert [row.id[:6] for row in opened.handoff_list(agent="scout-1", **HERE).ledgers] == [
        "71f395"
    ]
    ledger = opened.handoff_show(**HERE)
    parts = (ledger.decisions, ledger.findings, ledger.next_steps, ledger.facts, ledger.refs)
    assert [item.text for (item,) in parts] == [
        "Keep the lexer",
        "It reads the file whole",
        "Profile it",
        "parser version: 1.10 (confidence 0.9)",
        "def parse(): ...",
    ]
    with pytest.raises(yogcfg.YogcfgError) as raised:
        opened.handoff_create(task="Another", agent="scout-1", request_id="turn-1", **HERE)
    assert raised.value.code == "request-conflict"
    Path("parser.py").write_text("changed\n")
    assert opened.handoff_show(**HERE).withheld == 3


def test_its_tombstone_keeps_a_cleared_ledger_from_coming_back(stored, opened):
    before_the_clear = opened.log(operations=["handoff-clear"], all=True).entries[0].commit + "^"
    opened.fork("default", "old", at=before_the_clear)
    assert len(opened.handoff_list(workspace="old", **HERE).ledgers) == 2
    opened.join("old", records_only=True)
    assert [row.task for row in opened.handoff_list(**HERE).ledgers] == ["Speed up the parser"]


@pytest.mark.parametrize(
    ("question", "options", "said"),
    [
        (("パーサー", "owner"), {"approved": True}, "platform team"),
        (("parser", "licence"), {}, "retracted"),
        (("parser", "region"), {"at": 4}, "eu"),
        (("parser", "region"), {}, "us"),
        (("parser", "contact"), {"via": "vendor"}, "sales desk"),
        (("parser", "tags"), {}, "fast, small"),
        (("db", "port"), {}, "5432"),
        (("db", "engine"), {}, "retracted"),
        (("cache", "size"), {}, "contradicted"),
        (("Who owns the lexer?",), {}, "platform team"),
    ],
)
def test_its_claims_and_decisions_give_the_same_answers(opened, question, options, said):
    answer = opened.ask(*question, **options, **HERE)
    assert (answer.answer or answer.reason) == said


def test_its_bank_and_its_dependencies_are_whole(opened):
    assert len(opened.claim_list(**HERE).claims) == 18
    approved = opened.bank_list(status="approved", **HERE).terms
    assert [term.id for term in approved] == ["01f2e7df160147d3", "fedb1ff90ba51ef4"]
    assert [each.name for each in opened.blast("parser").affected] == ["app"]
