import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from tests.memory.handoffs.samples import HANDOFF, LEAN, STRICT
from tests.repositories import GitRepo, config
from yogcfg.errors import YogcfgError
from yogcfg.formats.validation import published_schema
from yogcfg.memory.commands.handoff_reads import handoff_export
from yogcfg.memory.commands.handoff_transfer import handoff_import
from yogcfg.memory.handoffs.record import Handoff, verified
from yogcfg.memory.handoffs.transfer import take_in


def test_an_export_is_verified_and_keeps_its_bindings(cli, create, tmp_path):
    id = create(HANDOFF).json["id"]
    other = GitRepo.create(tmp_path / "other")
    other.commit(config())
    exported = cli("handoff", "export", id).out
    Path("a.py").write_text("edited\n")
    take = ("handoff", "import", "-", "--json", "-C", other.path)
    assert cli(*take, input=exported.replace("only in b", "x")).error == "damaged-record"
    assert cli(*take, input=exported).json["id"] == id
    assert cli(*take, "--project-id", "p", input=exported).json["id"] != id
    assert cli("resume", "--check", "-C", other.path, "--project-id", "p").code == 1


def test_a_lean_ctx_ledger_is_adopted_unchecked(repo, cli):
    for value in (LEAN, {"ledger": LEAN}):
        cli("handoff", "import", "-", input=json.dumps(value))
    shown = cli("handoff", "show", "--json").json
    assert (repo.count(), shown["mark"], shown["facts"][0]["predicate"]) == (2, "unchecked", "k")
    assert shown["created_at"] == "2026-01-31T09:00:00.123456Z"
    repo.commit(STRICT)
    assert cli("resume", "--json").error == "ledger-withheld"


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(max_size=4), v))
RECORD = Handoff(project="p", workspace="w", created_at="2026-01-01T00:00:00.000000Z").record()


@given(st.sampled_from([LEAN, RECORD]), st.data())
def test_an_import_gives_a_sound_ledger_or_a_clear_error(base, data):
    inner = base | {data.draw(st.sampled_from([*base, "workflow"])): data.draw(VALUES)}
    try:
        id = hashlib.sha256(rfc8785.dumps(inner)).hexdigest()
    except rfc8785.CanonicalizationError:
        id = ""
    file = {"id": id, "ledger": inner}
    try:
        stored = take_in(file, "f", "q", "w", datetime.now(UTC), allow_secret=False)
    except YogcfgError as error:
        assert error.code.startswith(("invalid-", "damaged-record", "unknown-version"))
    else:
        assert verified(json.loads(json.dumps(stored.handoff.record())), stored.id).id == stored.id


@pytest.mark.parametrize(
    "value",
    [
        {"schema_version": 1},
        {"schema_version": 1, "created_at": "2026-01-31T09:00:00Z", "agent_id": "a"},
        {"session": {"user": "u"}, "knowledge": {}},
    ],
)
def test_a_file_that_only_resembles_a_ledger_is_refused(repo, cli, value):
    ran = cli("handoff", "import", "-", "--json", input=json.dumps(value))
    assert (ran.error, repo.count()) == ("invalid-ledger", 1)


@pytest.mark.parametrize("time", ["9999-12-31T23:59-10:00", "0001-01-01T00:00+10:00", "soon"])
def test_a_ledger_whose_time_is_not_in_the_calendar_is_refused(repo, cli, time):
    ran = cli("handoff", "import", "-", "--json", input=json.dumps(LEAN | {"created_at": time}))
    assert (ran.error, repo.count()) == ("invalid-ledger", 1)


def test_every_kind_of_stored_ledger_fits_the_published_schema(repo, session, cli, create):
    more = "snapshot: s\nworkflow: {a: 1}\noverlays: [o]\nevidence_keys: [k]\nintent: {urgency: 1}"
    made = create(HANDOFF + more, "--request-id", "k", "--agent", "a").json["id"]
    adopted = handoff_import(session, LEAN).id
    cli("handoff", "merge", made, adopted)
    handoff_import(session, handoff_export(session), project_id="other")
    stored = [repo.record(path) for path in repo.files() if "/ids/" in path and "/ledgers/" in path]
    assert len(stored) == 4
    for record in stored:
        jsonschema.validate(record, published_schema("ledger-record"))
