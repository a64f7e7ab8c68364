"""The YAML test suite (github.com/yaml/yaml-test-suite), from `$YOGCFG_CORPORA` if that is set."""

import json
import os
import textwrap
from pathlib import Path

import pytest

from yogcfg.errors import RefusedError, YogcfgError
from yogcfg.formats import MISSING, delete_key, edit_list, load, same, set_value

pytestmark = pytest.mark.skipif("YOGCFG_CORPORA" not in os.environ, reason="no corpora")

TOOLS = ["roles", "worker", "tools"]
GRANT = "roles:\n  worker:\n    tools: [bash, multi_tool]\n"


@pytest.fixture(scope="module")
def cases():
    path = Path(os.environ["YOGCFG_CORPORA"], "yaml-test-suite", "cases.jsonl")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def accepted(text):
    try:
        return load(text.encode(), "providers.yaml")
    except YogcfgError:
        return None


def test_what_is_accepted_reads_as_the_suite_expects(cases):
    compared = 0
    for case in cases:
        doc = accepted(case["yaml"])
        if doc and case["valid"] and case["json"] is not None:
            assert same(doc.value, json.loads(case["json"].strip() or "null")), case["id"]
            compared += 1
    assert compared >= 250


def test_a_grant_beside_any_input_is_edited_exactly_or_not_at_all(cases):
    edited = 0
    for case in cases:
        text = case["yaml"]
        nested = "other:\n" + textwrap.indent(text, "  ")
        for whole in (text, GRANT + text, f"{text}\n{GRANT}", GRANT + nested, f"{nested}\n{GRANT}"):
            if doc := accepted(whole):
                data = edit_list(doc, TOOLS, add=["clients"], remove=["multi_tool"])
                has_grant = doc.get(TOOLS) is not MISSING
                want = whole.replace("multi_tool", "clients") if has_grant else whole
                assert data == want.encode(), case["id"]
                edited += has_grant
    assert edited >= 600


def test_any_top_level_key_is_set_and_deleted_or_the_edit_is_refused(cases):
    for case in cases:
        doc = accepted(case["yaml"])
        for key in doc.value if doc and isinstance(doc.value, dict) else ():
            rest = {name: value for name, value in doc.value.items() if name != key}
            try:
                changed, deleted = set_value(doc, [key], "x"), delete_key(doc, [key])
            except RefusedError as error:
                assert error.code.startswith("shared-") or key == "", case["id"]
                continue
            assert same(load(changed, doc.path).value, {**rest, key: "x"}), case["id"]
            assert same(load(deleted, doc.path).value, rest), case["id"]
