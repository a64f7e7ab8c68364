"""Lineage records at paths of their own open whole. The fixture is never regenerated.

Release 0.2.0 forked `team`, `merged` and `untouched`, and git merged `merged` into `team`. The
repair of that, and the other workspaces, have the newer layout.
"""

import hashlib

import jsonschema
import pytest

import yogcfg
from tests.repositories import FIXTURES, GitRepo
from yogcfg.formats.validation import published_schema

STREAM = FIXTURES / "stored-lineage.fi"


@pytest.fixture
def stored(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    return repo


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "97c7fcfacfe9d8f6"


def test_every_workspace_has_its_parent(stored):
    opened = yogcfg.open(stored.path)
    assert {node.name: node.parent for node in opened.lineage_show().workspaces} == {
        "default": None,
        **dict.fromkeys(("rebased", "team", "untouched"), "default"),
        **dict.fromkeys(("merged", "scout"), "team"),
        "by-hand": "scout",
    }
    assert opened.doctor().findings == ()
    assert opened.fork("team", "scout", request_id="k2").replayed
    assert opened.fork("default", "untouched", request_id="k1").replayed


def test_every_record_fits_its_published_schema(stored):
    paths = [path for path in stored.files("by-hand") if path.startswith(".yogcfg/lineage/")]
    records = [stored.record(path, "by-hand") for path in paths]
    for record in records:
        jsonschema.validate(record, published_schema("lineage-record"))
    assert {record["workspace"] for record in records} == {"team", "merged", "scout", "by-hand"}
