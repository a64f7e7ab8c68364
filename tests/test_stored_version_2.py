"""Claims and ledgers of format version 2 open whole. The fixture is never regenerated."""

import hashlib

import jsonschema
import pytest

import yogcfg
from tests import projects
from tests.repositories import FIXTURES, GitRepo
from tests.test_stored_formats import HERE, RECORD
from yogcfg.formats.validation import published_schema

STREAM = FIXTURES / "stored-v2.fi"
PARSER = "def parse():\n    pass\n\ndef lex():\n    pass\n"


@pytest.fixture
def stored(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    projects.start({"parser.py": f"import os\n{PARSER}", "port.py": "PORT = 1\n"})
    return repo


@pytest.fixture
def opened(stored):
    return yogcfg.open(stored.path)


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "cbe53f68759104e1"


def test_it_is_healthy_and_only_a_record_with_a_new_field_has_the_new_version(stored, opened):
    assert opened.doctor().findings == ()
    versions = {}
    for path in filter(RECORD.search, stored.files("default")):
        record, kind = stored.record(path, "default"), "claim" if "/claims/" in path else "ledger"
        jsonschema.validate(record, published_schema(f"{kind}-record"))
        versions[record["value" if kind == "claim" else "task"]] = record["version"]
    newer = ("parse", "empty", "lex", "2", "Stream the parser", "Move the port")
    assert versions == {"1": 1} | dict.fromkeys(newer, 2)


def test_its_lines_are_found_where_they_moved_until_a_copy_of_them_is_gone(opened):
    def places():
        claims = opened.claim_list(**HERE).claims
        return {c.value: c.sources[0].place for c in claims if c.value and c.subject != "server"}

    assert places() == {"parse": "parser.py:2-3", "lex": "parser.py:5", "empty": "parser.py:6"}
    projects.commit({"parser.py": PARSER.replace("pass", "return", 1)})
    assert places() == {"lex": "parser.py:4"}


def test_each_state_of_a_file_has_its_own_value(opened):
    assert opened.ask("server", "port", **HERE).answer == "1"
    projects.commit({"port.py": "PORT = 2\n"})
    assert opened.ask("server", "port", **HERE).answer == "2"


def test_its_ledgers_know_their_branches_and_add_up(opened):
    resumed = opened.resume(**HERE)
    assert (resumed.ledger.branch, resumed.ledger.withheld) == ("feature", 1)
    (finding,) = resumed.earlier_findings
    assert (finding.text, finding.branch) == ("lex is a stub", "main")
    assert finding.sources[0].place == "parser.py:5-6"
