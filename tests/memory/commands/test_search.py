import json
from pathlib import Path

import pytest

import yogcfg


@pytest.fixture
def known(repo):
    Path("notes.md").write_text("pelican\n")
    return yogcfg.open(repo.path)


def texts(known, query, **options):
    return [hit.text for hit in known.search(query, **options).results]


def test_the_most_words_come_first_and_then_what_is_still_live(known):
    known.claim_revise(known.claim_add("parser", "owner", "ops").id, "platform")
    known.claim_add("parser", "language", "Rust")
    known.claim_add("lexer", "language", "C")
    assert texts(known, "Who owns the parser?") == [
        "parser owner: platform",
        "parser owner: ops",
        "parser language: Rust",
    ]
    found = known.search("parser", limit=2)
    assert (len(found.results), found.total) == (2, 3)
    assert "parser owner: ops" not in texts(known, "parser", limit=2)


@pytest.mark.parametrize(
    ("value", "query", "finds"),
    [
        ("on GitHub", "github", True),
        ("on github", "GitHub", True),
        ("the launchDate", "date", True),
        ("Zu\u0308rich", "Z\u00fcrich", True),
        ("東京都にある", "東京", True),
        ("an update", "date", False),
    ],
)
def test_words_match_as_a_reader_would_expect(known, value, query, finds):
    known.claim_add("office", "place", value)
    assert known.search(query).total == finds


def test_a_long_line_is_excerpted_around_the_match(known):
    known.handoff_create(task="t", findings=["a " * 200 + "needle" + " b" * 200])
    (text,) = texts(known, "needle")
    assert text.startswith("...") and text.endswith("...") and "needle" in text


def test_withheld_text_is_neither_matched_nor_fetched(known):
    bound = {"sources": ["notes.md"]}
    handoff = {
        "task": "Survey",
        "findings": [{"text": "a pelican nests", **bound}, "a heron wades"],
        "facts": [{"subject": "bird", "predicate": "kind", "value": "pelican", **bound}],
        "refs": ["notes.md"],
    }
    known.handoff_create(handoff)
    known.claim_add("lake", "bird", "large", quotes="one pelican", **bound)
    hits = known.search("pelican").results
    assert len(hits) == 3

    Path("notes.md").write_text("gone\n")
    assert known.search("pelican").total == 0
    rest = known.search("heron bird")
    assert [hit.stale for hit in rest.results] == [True] * 3
    for result in (rest, *(known.fetch(hit.id) for hit in hits)):
        assert "pelican" not in json.dumps(yogcfg.to_json(result))


def test_a_strict_policy_withholds_the_whole_ledger(repo, known):
    id = known.handoff_create(task="Survey", refs=["notes.md"]).id
    repo.commit({".yogcfg/policy.yaml": "version: 1\nengine: yog\nledger: {strict: true}\n"})
    assert known.search("survey").total == 1
    Path("notes.md").unlink()
    assert known.search("survey").total == 0
    with pytest.raises(yogcfg.RefusedError):
        known.fetch(id)


def test_another_projects_ledger_is_not_found(known):
    id = known.handoff_create(task="Survey", project_id="other").id
    assert known.search("survey").total == 0
    with pytest.raises(yogcfg.NotFoundError, match="no claim, and no handoff"):
        known.fetch(id)
    assert known.fetch(id[:8], project_id="other").ledger.task == "Survey"


def test_a_damaged_record_is_reported_and_hides_no_other(repo, known):
    ids = [known.claim_add(name, "owner", "ops").id for name in ("db", "api")]
    (path,) = (path for path in repo.files() if path.endswith(f"{ids[0]}.json"))
    repo.commit({path: "{}"})
    found = known.search("ops")
    assert [hit.id for hit in found.results] == ids[1:]
    assert path in found.errors[0].message


@pytest.mark.parametrize("query", ["", " ? ", "x" * 1001])
def test_a_query_without_words_or_past_the_limit_is_refused(known, query):
    with pytest.raises(yogcfg.InvalidInputError):
        known.search(query)
