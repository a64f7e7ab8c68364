import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.memory.handoffs.samples import HANDOFF, LEAN, STRICT, ids
from tests.repositories import git
from yogcfg.base.project import Project
from yogcfg.memory.commands.handoff_writes import handoff_create
from yogcfg.memory.handoffs import lookup, views


def test_editing_one_source_withholds_exactly_its_items(cli, create):
    create(HANDOFF)
    Path("a.py").write_text("edited\n")
    shown = cli("handoff", "show", "latest", "--json", "--check")
    standings = [item["standing"] for item in shown.json["findings"]]
    assert (shown.code, standings) == (1, ["withheld", "withheld", "withheld", "fresh"])
    for command in ("handoff show", "resume", "resume --json", "resume --format claude-hook"):
        out = cli(*command.split()).out
        assert "source-changed" in out and "only in b" in out
        assert not any(text in out for text in ("only in a", "first line", ": 1.10", '"1.10"'))
    assert cli("resume", "--strict", "--json").error == "ledger-withheld"
    Path("a.py").unlink()
    assert "a.py: source-missing" in cli("resume").out
    Path("a.py").write_bytes(b"first line of a\r\n")
    assert cli("handoff", "show", "--check").code == 0


def test_an_altered_ledger_is_refused_whole(repo, session, cli, create):
    id = create(HANDOFF).json["id"]
    path = next(path for path in repo.files() if id in path)
    record = repo.record(path)
    record["findings"][0]["sources"] = []
    repo.commit({path: json.dumps(record)})
    assert cli("resume", "--json").error == "damaged-record"
    assert cli("handoff", "list").code == 2
    assert [e.code for e in lookup.all_handoffs(session.read("default")[1])] == ["damaged-record"]


def test_ledgers_list_in_order_within_their_project(session, cli):
    made = [handoff_create(session, task=str(n), agent="ab"[n % 2]).id for n in range(5)]
    other = handoff_create(session, refs=["a.py"], project_id="other").id
    assert ids(cli) == made[::-1] and ids(cli, "--agent", "b", "--limit", 1) == [made[3]]
    assert ids(cli, "--all-projects")[0] == other
    assert cli("handoff", "show", other, "--json").error == "unknown-ledger"
    snapshot = session.read("default")[1]
    assert (
        views.serve(lookup.find(snapshot, None, other), None, snapshot).refs[0].standing
        == "unverified"
    )
    assert lookup.handoffs_bound_to(snapshot, Project(Path(), "other"), "a.py") == [other]
    slow = datetime.now(UTC) - timedelta(days=1)
    assert lookup.next_time(snapshot, "other", slow) > slow + timedelta(hours=23)


def test_a_list_counts_what_is_stale_or_cannot_be_checked(cli, create):
    create({"refs": ["a.py", "b.py"]}, "--project-id", "other")
    create({"refs": ["a.py"]})
    assert cli("handoff", "list", "--check").code == 0
    Path("a.py").write_text("edited\n")
    listed = cli("handoff", "list", "--all-projects", "--check")
    ours, theirs = listed.out.splitlines()
    assert cli("handoff", "list", "--check").code == 1
    assert cli("handoff", "list", "--check", "--project-id", "third").code == 2
    assert listed.code == 2 and "[1 withheld]" in ours and "[2 unverified]" in theirs


def test_a_list_says_that_strictness_withholds_a_ledger(repo, cli):
    repo.commit(STRICT)
    cli("handoff", "import", "-", input=json.dumps(LEAN))
    listed = cli("handoff", "list", "--check")
    assert listed.code == 1 and "all withheld" in listed.out and "adopted" not in listed.out


def test_a_binding_holds_in_another_clone_of_the_project(tmp_path, cli, create):
    git(tmp_path, "init", "-q", "app")
    Path("app/a.py").write_text("one\ntwo\n")
    git("app", "add", ".")
    git("app", "commit", "-q", "-m", "first")
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", "app", "copy")
    create({"refs": ["a.py"]}, "--project", "app")
    assert b"\r\n" in Path("copy/a.py").read_bytes()
    assert cli("handoff", "show", "--project", "copy", "--check").code == 0


def test_the_agents_own_state_is_shown(cli, create):
    create({"intent": {"type": "fix"}, "evidence_keys": ["k1", "k2"], "snapshot": "a\n- b"})
    out = cli("handoff", "show").out
    assert '- {"type": "fix"}\n' in out and "- k1\n- k2\n" in out and "- a\n  | - b\n" in out
