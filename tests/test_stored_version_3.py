"""Claims and handoffs of format version 3 open whole. The fixture is never regenerated."""

import hashlib

import jsonschema
import pytest

import yogcfg
from tests import projects
from tests.repositories import FIXTURES, GitRepo
from tests.test_stored_formats import HERE, RECORD
from yogcfg.formats.validation import published_schema

STREAM = FIXTURES / "stored-v3.fi"
NET = "class Net:\n    @cached\n    def fetch(\n        self,\n    ) -> int:\n        return 3\n"
FILES = {
    "net.py": f"import os\n{NET}",
    "app.toml": "[db]\nport = 1\nhosts = [\n  'a',\n  'b',\n]\n",
    "NOTES.md": "# Notes\n\n## Owner\nplatform\n",
}


@pytest.fixture
def stored(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    projects.start(FILES)
    return repo


@pytest.fixture
def opened(stored):
    return yogcfg.open(stored.path)


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "4907c78288af8d01"


def test_it_is_healthy_and_only_a_record_with_a_new_field_has_the_new_version(stored, opened):
    assert opened.doctor().findings == ()
    versions = {"claim": [], "ledger": []}
    for path in filter(RECORD.search, stored.files("default")):
        if "/decisions/" not in path:
            record, kind = (
                stored.record(path, "default"),
                "claim" if "/claims/" in path else "ledger",
            )
            jsonschema.validate(record, published_schema(f"{kind}-record"))
            versions[kind].append(record["version"])
    assert (versions["claim"], sorted(versions["ledger"])) == ([3] * 6, [2, 2, 3, 3])


def test_its_lines_hold_in_their_blocks_only(opened):
    assert opened.claim_list(stale=True, **HERE).claims == ()
    projects.commit({"net.py": NET.replace("Net", "Other")})
    stale = opened.claim_list(stale=True, **HERE).claims
    assert {claim.predicate for claim in stale} == {"retries", "cached"}


def test_the_agents_value_still_waits(opened):
    assert opened.ask("db", "port", approved=True, **HERE).answer == "1"
    assert [c.value for c in opened.claim_list(**HERE).claims if c.decision == "pending"] == ["2"]


def test_its_decisions_keep_their_branches_and_one_is_withdrawn(opened):
    resumed = opened.resume(**HERE)
    assert [(d.text, d.branches, d.withdrawn) for d in resumed.ledger.decisions] == [
        ("Keep Python 3.7", ("main",), True),
        ("No new API", ("main",), False),
        ("Add the API", ("next",), False),
    ]
    assert [note.text for note in resumed.earlier_decisions] == ["3.10 is the minimum"]
