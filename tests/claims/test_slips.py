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
