import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.knowledge import add, ran, says, states, withdraw
from yogcfg.errors import YogcfgError
from yogcfg.memory.commands.claim_import import claim_import

FIRST = '{"id": 1, "subject": "app", "predicate": "version", "value": 1.10, "colour": {"a": 1}}'
SECOND = '{"subject": "app", "predicate": "version", "value": true, "supersedes": 1}'
YAML = """\
claims:
  - {subject: app, predicate: version, value: true, supersedes: 1}
  - id: 1
    subject: app
    predicate: version
    value: 1.10
"""


def row(**fields):
    return json.dumps({"subject": "app", "predicate": "owner", "value": "a"} | fields)


def imported(*rows):
    return ran("claim", "import", "-", input="\n".join(rows))


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{SECOND}",
        f"\ufeff\r\n{FIRST}\r\n\r\n\ufeff{SECOND}\r\n",
        f"[{FIRST},\n{SECOND}]",
        f'{{\n"claims": [{FIRST}, {SECOND}]}}' + " " * (1 << 20),
        YAML,
    ],
    ids=["lines", "windows", "json", "large", "yaml"],
)
def test_every_format_gives_the_same_claims_in_one_commit(repo, text):
    assert imported(text)["added"] == 2
    assert (states(), repo.count()) == ([("1.10", "historical"), ("true", "current")], 2)
    assert imported(FIRST, SECOND)["changed"] is False


@pytest.mark.parametrize("fields", [{}, {"id": "x"}])
def test_importing_again_revives_nothing(repo, fields):
    id = add("app", "owner", "a")
    imported(row(**fields))
    withdraw(id)
    before = repo.state()
    assert imported(row(**fields))["known"] == 1
    assert (repo.state(), says("app", "owner")) == (before, "retracted")


def test_importing_again_does_not_refresh_a_stale_claim(repo, tmp_path):
    for content in ("one", "two"):
        (tmp_path / "OWNERS").write_text(content)
        imported(row(source="OWNERS"))
    assert says("app", "owner") == "stale"


def test_one_file_imported_on_two_branches_merges_to_the_same_claims(repo):
    ran("fork", "default", "child")
    imported(row())
    withdraw(ran("claim", "list")["claims"][0]["id"])
    ran("claim", "import", "-", "-w", "child", input=row())
    ran("join", "child")
    assert says("app", "owner") == "retracted"


def test_a_later_file_supersedes_by_an_earlier_files_ids(repo):
    imported(row(id="first"))
    imported(row(value="b", supersedes="first"))
    assert says("app", "owner") == "b"
    imported(row(value="", kind="retract"))
    assert says("app", "owner") == "retracted"


def test_an_empty_file_is_pointed_out(repo):
    assert imported("\n")["warnings"] == ["- holds no claims"]


def test_a_file_approves_nothing(repo):
    result = imported(row(status="approved", kind="service"))
    (term,) = ran("bank", "list")["terms"]
    assert (term["status"], term["origin"], term["kind"]) == ("draft", "seed", "service")
    assert "approves nothing" in result["warnings"][0]
    assert says("app", "owner", "--approved") == "unapproved"


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ('{"subject": "app",', "not valid JSON"),
        ('{"subject": "a", "subject": "b"}', "twice"),
        ("[1]", "a row is an object"),
        (row(value=None), "the value is missing"),
        (row(value=["a"]), "value is text"),
        (row(since="soon"), "since is a whole number"),
        (row(confidence=2), "confidence is from 0 to 1"),
        (row(time="01/02/2024"), "not an ISO 8601 time"),
        (row(id="ok", value="b"), "an earlier row has the id ok"),
        (row(supersedes="other"), "no claim on app owner"),
        (row(predicate="size", supersedes="ok"), "no claim on app size"),
        (row(id="loop", supersedes="loop"), "supersedes itself"),
        (row(kind="revise"), "does not say which claim"),
        (row(predicate="depends_on", value="", kind="retract"), "several values"),
        (row(subject="worker", predicate="grants"), "read from the config"),
        (row(source="absent"), "does not exist"),
        (row(quote="ghp_" + "a1" * 18), "the field quotes holds what looks like a GitHub token"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(repo, cli, tmp_path, bad, said):
    (tmp_path / "in.jsonl").write_text(f"{row(id='ok')}\n\n{bad}\n")
    before = repo.state()
    done = cli("claim", "import", "in.jsonl")
    assert done.code == 2 and "in.jsonl:3: " in done.err and said in done.err
    assert repo.state() == before


def test_a_bad_row_of_a_document_is_named_by_its_line(repo, cli):
    assert "-:3: the value is" in cli("claim", "import", "-", input=YAML.replace("1.10", "")).err
    assert "-:3: a row is" in cli("claim", "import", "-", input=f"[\n{row()},\n7]").err


FIELDS = (
    *("id", "subject", "predicate", "value", "kind", "polarity", "supersedes", "since", "until"),
    *("time", "evidence", "quote", "aliases", "source", "confidence", "status", "value_entity"),
)
SCALARS = (
    st.sampled_from(
        ["a", "b", "retract", "negative", "depends_on", "0001-01-01T00:00+09", "\ud800"]
    )
    | st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
)
VALUES = SCALARS | st.lists(SCALARS | st.fixed_dictionaries({"quote": SCALARS}), max_size=2)
ROWS = st.lists(st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=3), max_size=4)


@settings(max_examples=300)
@given(
    ROWS.map(lambda rows: "\n".join(row(**fields) for fields in rows))
    | ROWS.map(lambda rows: f"[{','.join(row(**fields) for fields in rows)}]")
    | st.text('{}[]-:,"&*a1 \n', max_size=30)
    | st.binary(max_size=20)
)
def test_any_input_is_imported_or_refused_at_a_line(session, data):
    try:
        result = claim_import(session, data, dry_run=True)
    except YogcfgError as error:
        assert (error.path, bool(error.line)) == ("-", True), error
    else:
        assert 0 <= result.added <= result.rows and result.changed == bool(result.rows)
