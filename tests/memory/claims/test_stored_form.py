"""Stored claims and decisions, against their published schemas."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.knowledge import add, ran, revise, withdraw
from yogcfg.base.bindings import Binding
from yogcfg.formats.validation import published_schema
from yogcfg.memory.claims.decisions import Decision
from yogcfg.memory.claims.index import claim_id_in, term_id
from yogcfg.memory.claims.record import MAX_POSITION, Claim, parse_claim
from yogcfg.snapshot.records import id_in, record_blob, record_id

TEXT = st.text(st.characters(max_codepoint=0xA0) | st.characters(codec="utf-8"), min_size=1)
OWNER = term_id("parser", "owner", 0, 0)
SOURCE = {"path": "OWNERS", "sha256": "0" * 64}


def stored(repo, kind):
    paths = [p for p in repo.files() if (claim_id_in(p) if kind == "claim" else "/decisions/" in p)]
    return {path: repo.record(path) for path in paths}


def validator(kind):
    return Draft202012Validator(published_schema(f"{kind}-record"))


@given(TEXT, st.none() | st.floats(0, 1), st.integers(0, MAX_POSITION))
def test_a_claim_has_the_id_that_any_record_would_and_reads_back(text, confidence, since):
    claim = Claim(subject=text, predicate="p", value=text, quotes=(text,), since=since)
    claim = claim.but(
        confidence=confidence, sources=(Binding(text, "0" * 64),), project="p"
    ).sealed()
    assert claim.id == record_id(claim.record())
    assert parse_claim(record_blob(claim.record()).data, "path", claim.id) == claim


def test_what_each_command_stores_fits_the_schema_and_uses_all_of_it(repo, tmp_path):
    (tmp_path / "OWNERS").write_text("a\n")
    details = "--source OWNERS --quote q --agent x --confidence 1 --kind k --alias p --value-kind t"
    first = add("parser", "owner", "a", *details.split())
    add("parser", "owner", "b"), ran("bank", "approve", OWNER, "--claim", first)
    ran("bank", "decline", OWNER, "--value", "b")
    withdraw(revise(first, "c")), ran("bank", "approve", OWNER)
    ran("claim", "import", "-", input="{id: 1, subject: s, predicate: p, value: v}")
    fact = "facts: [{subject: lexer, predicate: owner, value: a, sources: [OWNERS]}]"
    ran("handoff", "create", "--from", "-", input=fact)
    (tmp_path / "OWNERS").write_text("b\n")
    add("lexer", "owner", "b", "--source", "OWNERS:1")

    for kind, shape, count in (("claim", Claim, 7), ("decision", Decision, 3)):
        found = stored(repo, kind).values()
        assert len(found) == count
        for record in found:
            validator(kind).validate(record)
        fields = {"version", *shape.__struct_fields__} - {"id", "commit"}
        assert set().union(*found) == fields == set(validator(kind).schema["properties"])


MISFITS = [
    {"expires": 3},
    {"id": "mine"},
    {"until": ...},
    {"since": -1},
    {"supersedes": ["v1"]},
]
CLAIM_MISFITS = [
    {"status": ...},
    {"status": "approved"},
    {"agent": None},
    {"confidence": 2},
    {"sources": [SOURCE]},
    {"sources": [SOURCE | {"start": 3}], "project": "p"},
    {"sources": [SOURCE | {"lines": "1-3"}], "project": "p"},
]


@pytest.mark.parametrize(
    ("kind", "misfits"), [("claim", MISFITS + CLAIM_MISFITS), ("decision", MISFITS)]
)
def test_a_record_outside_its_schema_is_refused_though_its_id_is_right(repo, cli, kind, misfits):
    add("parser", "owner", "a"), ran("bank", "approve", OWNER)
    [(path, sound)] = stored(repo, kind).items()
    for change in [*misfits, {"version": 4}]:
        record = {name: value for name, value in (sound | change).items() if value is not ...}
        assert not validator(kind).is_valid(record)
        old, path = path, path.replace(id_in(path)[-64:], record_id(record))
        repo.commit({old: None, path: json.dumps(record)})
        code = "unknown-version" if "version" in change else "damaged-record"
        assert cli("ask", "parser", "owner", "--json").error == code, change
