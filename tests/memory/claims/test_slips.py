from pathlib import Path

import pytest

import yogcfg
from tests.knowledge import add, ran


def warnings(*arguments, **options):
    return ran("claim", *arguments, **options)["warnings"]


def test_a_quote_that_is_not_in_the_cited_lines_is_warned_of(repo):
    Path("a.py").write_text("one\ntwo  and\nthree\n")
    assert not warnings("add", "a", "p", "v", "--source", "a.py:2-3", "--quote", "two and three")
    assert warnings("add", "b", "p", "v", "--source", "a.py:2-3", "--quote", "one") == [
        "the quote of b p is in none of its sources"
    ]


def test_a_new_subject_that_differs_by_case_is_warned_of_once(repo):
    add("parser", "owner", "a")
    assert "differs only by case from parser" in warnings("add", "Parser", "tier", "1")[0]
    assert not warnings("add", "Parser", "region", "eu")


def test_an_imported_field_that_is_nearly_known_is_warned_of(repo):
    row = '{"subject": "s", "predicate": "p", "value": "v", "soruce": "a.py", "colour": "red"}'
    (warning,) = warnings("import", "-", input=row)
    assert "soruce is ignored; did you mean source?" in warning


def test_rows_in_place_of_text_are_our_error(repo):
    with pytest.raises(yogcfg.InvalidInputError, match="not as list"):
        yogcfg.open(repo.path).claim_import([{"subject": "s"}])


def test_a_predicate_or_a_fact_that_is_nearly_a_known_one_is_warned_of(repo):
    add("ruff", "line_length", "100")
    assert "is nearly line_length" in warnings("add", "ruff", "line length", "80")[0]
    fact = {"subject": "Ruff", "predicate": "lineLength", "value": "90"}
    assert len(yogcfg.open(repo.path).handoff_create({"facts": [fact]}).warnings) == 2


@pytest.mark.parametrize(("name", "code"), [("config/x", None), ("caf\udce9", "invalid-input")])
def test_a_record_holds_any_workspace_name_or_says_why_not(repo, cli, name, code):
    repo.branch(f"config/{name}")
    there = f"config/{name}"
    for command in (
        ("claim", "add", "s", "p", "v", "-w", there),
        ("handoff", "create", "--task", "t", "-w", there),
        ("fork", there, "kid"),
    ):
        done = cli(*command, "--json")
        assert done.json.get("error", {}).get("code") == code
        assert code is None or "caf" in done.json["error"]["message"]


def test_a_source_whose_name_is_not_utf8_is_refused(repo, cli):
    Path("f\udce9").write_text("x")
    assert (
        cli("claim", "add", "s", "p", "v", "--source", "f\udce9", "--json").error == "invalid-input"
    )
