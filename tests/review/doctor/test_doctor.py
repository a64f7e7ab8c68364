"""Each finding of `doctor`, and that its remedy, run as printed, fixes it."""

import fnmatch
import json
import os
import time

import jsonschema
import pytest

from tests.faults.scenes import age, follow, locks, object_file
from tests.lineage.families import lineage
from tests.repositories import git
from yogcfg.base.results import to_json
from yogcfg.formats.validation import published_schema
from yogcfg.lineage.commands.fork import fork
from yogcfg.review.doctor.doctor import doctor, doctor_unlock
from yogcfg_cli.boundary import run

RECORDS = {
    "ledger": ".yogcfg/ledgers/*/ids/*",
    "pointer": ".yogcfg/ledgers/*/all/*",
    "claim": ".yogcfg/claims/entities/*/????????-*",
    "lookup": ".yogcfg/claims/entities/*/name-*",
    "decision": ".yogcfg/decisions/*",
    "tombstone": ".yogcfg/tombstones/*",
}


@pytest.fixture
def full(repo, cli):
    """A repository with every kind of record."""
    for arguments in (
        *(("handoff", "create", "--task", task) for task in ("Lex", "Parse")),
        ("handoff", "clear", "--keep", "1"),
        ("claim", "add", "parser", "owner", "platform team"),
    ):
        assert cli(*arguments).code == 0
    assert cli("bank", "approve", cli("bank", "list", "--json").json["terms"][0]["id"]).code == 0
    assert cli("fork", "default", "review").code == 0
    return repo


def path_of(repo, kind, workspace="default"):
    return fnmatch.filter(repo.files(workspace), RECORDS[kind])[0]


def findings(cli, code, *arguments):
    ran = cli("doctor", "--json", *arguments)
    assert ran.code == code, ran.out
    return ran.json["findings"]


def fix_by_hand(repo, workspace, hint):
    folder = repo.path.parent / "fix"
    repo.git("worktree", "add", "-q", folder, f"config/{workspace}")
    follow(hint, folder)
    git(folder, "commit", "-qm", "Fix a record")
    repo.git("worktree", "remove", folder)


def test_a_sound_repository_is_healthy_and_is_not_written_to(full, cli):
    full.branch("config/by-git", "config/review")
    before = full.state()
    assert cli("doctor").out == "3 workspaces checked: healthy\n"
    assert (findings(cli, 0), full.state()) == ([], before)


@pytest.mark.parametrize("kind", RECORDS)
def test_an_edited_record_is_found_and_the_hint_restores_it(full, cli, kind):
    path = path_of(full, kind)
    original = full.show(path)
    for digit in "01":
        edited = json.loads(original) | {"ledger" if kind == "pointer" else "x": digit * 64}
        full.commit({path: json.dumps(edited)}, "config/review")
    (found,) = findings(cli, 1)
    assert (found["code"], found["path"]) == ("damaged-record", path)
    assert found["workspaces"] == ["review"]
    fix_by_hand(full, "review", found["hint"])
    assert (findings(cli, 0), full.show(path, "review")) == ([], original)


@pytest.mark.parametrize("kind", ["claim", "lookup", "ledger", "pointer"])
def test_a_removed_file_is_brought_back_by_the_hint(full, cli, kind):
    path = path_of(full, kind)
    full.commit({path: None}, "config/review")
    fix_by_hand(full, "review", findings(cli, 1)[0]["hint"])
    assert findings(cli, 0) == [] and path in full.files("review")


@pytest.mark.parametrize("kind", RECORDS)
def test_a_record_that_was_added_in_the_wrong_place_is_removed_by_the_hint(full, cli, kind):
    path = path_of(full, kind)
    parts = path.split("/")
    parts[3] = "0" * 30
    stray = "/".join(parts) + "x" * (kind == "pointer")
    full.commit({stray: full.show(path)}, "config/review")
    (found,) = findings(cli, 1)
    assert found["path"] == stray
    fix_by_hand(full, "review", found["hint"])
    assert findings(cli, 0) == []


def test_a_claim_added_in_a_fork_needs_its_lookup_files_and_what_it_supersedes(full, cli):
    before = set(full.files("review"))
    old = cli("claim", "add", "lexer", "owner", "a", "-w", "review", "--json").json["id"]
    first = set(full.files("review")) - before
    assert cli("claim", "revise", old, "b", "-w", "review").code == 0
    assert findings(cli, 0) == []
    tip = full.tip("review")
    for lost in ([p for p in first if old[2:] in p], [p for p in first if "/terms/" in p]):
        full.branch("config/review", tip)
        full.commit(dict.fromkeys(lost), "config/review")
        (found,) = findings(cli, 1)
        fix_by_hand(full, "review", found["hint"])
        assert findings(cli, 0) == []


def test_forks_share_one_finding_and_read_no_record_again(full, session, cli, monkeypatch):
    ledger = path_of(full, "ledger")
    claim = full.git("rev-parse", f"config/default:{path_of(full, 'claim')}")
    full.commit({ledger: "{"})

    def reads_of_the_claim():
        read, ids = session.store.read, []
        with monkeypatch.context() as counting:
            counting.setattr(session.store, "read", lambda id: ids.append(id) or read(id))
            doctor(session)
        return ids.count(claim)

    alone = reads_of_the_claim()
    for number in range(5):
        fork(session, "default", f"f{number}")
        assert cli("claim", "add", f"s{number}", "is", "new", "-w", f"f{number}").code == 0
    (found,) = findings(cli, 1)
    assert found["workspaces"] == ["default", "f0", "f1", "f2", "f3", "f4"]
    assert "config/default, config/f0, config/f1 and 3 more: " in cli("doctor").out
    assert reads_of_the_claim() == alone > 0


def test_one_broken_thing_hides_no_other(full, cli):
    edited = {path_of(full, kind): "{" for kind in ("ledger", "claim", "decision", "tombstone")}
    lost = [
        object_file(full, f"config/review:{path}")
        for path in ("souls", path_of(full, "pointer").rpartition("/")[0])
    ]
    full.commit({**edited, lineage("review"): "{"}, "config/review")
    for file in (*lost, object_file(full, "config/default~3")):
        file.unlink()
    (full.git_dir / "refs/heads/config/broken").write_text("garbage\n")
    (full.git_dir / "refs/heads/config/dangling").write_text("1" * 40 + "\n")
    (full.git_dir / "refs/tags/gone").write_text("2" * 40 + "\n")
    age(full.git_dir / "HEAD.lock")
    found = findings(cli, 1)
    assert {each["path"] for each in found if each["code"] == "damaged-record"} == set(edited)
    said = " ".join(each["message"] for each in found)
    for named in (*(file.name for file in lost), "broken", "1" * 40, "tags/gone", "HEAD.lock"):
        assert named in said
    assert "follow the history" in said and lineage("review") in said
    assert all(each["hint"] for each in found)


@pytest.mark.parametrize("revision", ["", "~3", "^{tree}", ":souls", ":souls/worker.md"])
def test_a_missing_object_comes_back_from_a_clone(full, cli, tmp_path, revision):
    full.clone(tmp_path / "CLONE", "--mirror")
    object_file(full, f"config/review{revision}").unlink()
    found = findings(cli, 1)
    assert {each["code"] for each in found} == {"missing-object"}
    follow(found[0]["hint"])
    assert findings(cli, 0) == []


@pytest.mark.parametrize("edit", [{"request_id": "x"}, {"fork_commit": "1" * 40}])
def test_an_edited_lineage_record_is_fixed_by_adopting(full, cli, edit):
    record = full.record(lineage("review"), "review") | edit
    full.commit({lineage("review"): json.dumps(record)}, "config/review")
    (found,) = findings(cli, 1)
    assert (found["code"], found["workspaces"]) == ("damaged-lineage", ["review"])
    follow(found["hint"])
    assert findings(cli, 0) == []


@pytest.mark.parametrize("kept", ["same", "older", "newer", "apart"])
def test_a_half_finished_retirement_is_finished_by_the_hint(full, cli, kept):
    start = full.tip("review")
    retired = start if kept in ("same", "older") else full.commit({"a": "1"}, "x", parent=start)
    tip = full.commit({"b": "1"}, "config/review") if kept in ("older", "apart") else start
    full.git("update-ref", "refs/yogcfg/retired/review", retired)
    full.git("update-ref", "-d", "refs/heads/x")
    (found,) = findings(cli, 1)
    assert found["code"] == "unfinished-retirement"
    follow(found["hint"])
    assert findings(cli, 0) == []
    assert {tip, retired} <= set(full.git("rev-list", "--all").split())


def test_what_cannot_be_checked_exits_2(full, cli, tmp_path):
    full.commit({"a": "1"}, "config/review")
    shallow = full.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    single = full.clone(tmp_path / "single", "--single-branch")
    for clone, code in ((shallow, "shallow-clone"), (single, "single-branch-clone")):
        found = findings(cli, 2, "-C", clone.path)[0]
        assert (found["severity"], found["code"]) == ("unchecked", code)
        follow(found["hint"], clone.path)
        findings(cli, 0, "-C", clone.path)
    full.commit({path_of(full, "ledger"): '{"version": 99}'})
    assert [each["code"] for each in findings(cli, 2)] == ["unknown-version"]
    (full.git_dir / "packed-refs").write_text("garbage")
    assert [each["code"] for each in findings(cli, 2)] == ["check-failed", "broken-ref"]


def test_advice_exits_0_and_each_hint_ends_it(repo, cli, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "it's open", "config/default")
    tags = "".join(f"create refs/tags/t{number} config/default\n" for number in range(1001))
    repo.git("update-ref", "--stdin", input=tags)
    os.unlink(os.path.expanduser("~/.gitconfig"))
    found = findings(cli, 0)
    assert [each["code"] for each in found] == ["checked-out", "missing-identity", "needs-packing"]
    assert cli("doctor").out.count("advice: ") == 3
    for each in found:
        follow(each["hint"])
    assert findings(cli, 0) == []


@pytest.mark.parametrize(
    ("given", "file"),
    [
        ("refs/heads/config/default", "refs/heads/config/default.lock"),
        ("default", "refs/heads/config/default.lock"),
        ("config/$(v1.2)'", "refs/heads/config/$(v1.2)'.lock"),
        ("refs/yogcfg/retired/old", "refs/yogcfg/retired/old.lock"),
        ("HEAD", "HEAD.lock"),
        ("packed-refs", "packed-refs.lock"),
    ],
)
def test_unlock_removes_the_one_stale_lock_that_is_named(repo, cli, given, file):
    lock, other = repo.git_dir / file, repo.git_dir / "refs/z/z.lock"
    age(lock, other)
    found = findings(cli, 1)[0]
    assert (found["ref"], found["age_seconds"] // 600) == (file.removesuffix(".lock"), 6)
    assert "would remove" in cli("doctor", "--unlock", given, "--dry-run").out and lock.exists()
    ran = cli("doctor", "--unlock", given)
    assert (ran.code, locks(repo), "refs/z/z" in ran.err) == (0, [other], True)
    age(lock)
    follow(found["hint"])
    assert locks(repo) == [other]


def test_unlock_prints_the_json_of_its_schema(repo, session, capsys):
    age(repo.git_dir / "HEAD.lock")
    assert not to_json(doctor_unlock(session, "HEAD", dry_run=True))["removed"]
    assert run(["doctor", "--unlock", "HEAD", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    jsonschema.validate(printed, published_schema("doctor-unlock"))
    assert (printed["ref"], printed["removed"]) == ("HEAD", True)


@pytest.mark.parametrize("left", [["packed-refs.new"], ["packed-refs.new", "packed-refs.lock"]])
def test_what_a_killed_pack_refs_leaves_is_cleared_in_one_step(full, cli, left):
    full.git("pack-refs", "--all")
    age(*(full.git_dir / name for name in left))
    ran = cli("retire", "review", "--json")
    assert ran.error == "stale-lock"
    assert [each["ref"] for each in findings(cli, 1)] == ["packed-refs"]
    follow(ran.json["error"]["hint"])
    assert cli("retire", "review").code == 0


def test_a_fresh_lock_is_advice_and_is_not_removed(repo, cli, monkeypatch):
    monkeypatch.setattr("yogcfg.store.backends.locks.STALE_SECONDS", 600)
    (repo.git_dir / "HEAD.lock").touch()
    assert [each["code"] for each in findings(cli, 0)] == ["fresh-lock"]
    assert cli("doctor", "--unlock", "HEAD", "--json").error == "fresh-lock"
    assert len(locks(repo)) == 1


def test_a_lock_from_a_clock_that_was_ahead_is_watched_and_then_removed(repo, cli, monkeypatch):
    monkeypatch.setattr("yogcfg.store.backends.locks.STALE_SECONDS", 0.1)
    (repo.git_dir / "HEAD.lock").touch()
    os.utime(repo.git_dir / "HEAD.lock", (time.time() + 3600,) * 2)
    assert [each["code"] for each in findings(cli, 1)] == ["stale-lock"]
    assert (cli("doctor", "--unlock", "HEAD").code, locks(repo)) == (0, [])


def test_unlock_removes_nothing_else_and_nothing_for_an_agent(repo, cli, tmp_path, monkeypatch):
    kept = [tmp_path / "outside/a.lock", repo.git_dir / "config.lock", repo.git_dir / "HEAD.lock"]
    age(*kept)
    (repo.git_dir / "refs/linked").symlink_to(tmp_path / "outside")
    for given in ("refs/linked/a", "refs/../../../outside/a", kept[0], "config", "default", ""):
        assert cli("doctor", "--unlock", given, "--json").error == "unknown-lock"
    monkeypatch.setenv("LITANY_TOOL_ID", "call-1")
    assert cli("doctor", "--unlock", "HEAD", "--json").error == "inside-agent"
    assert all(path.exists() for path in kept)


def test_a_missing_ledger_hides_no_removed_claim(full, cli):
    full.commit({path_of(full, "claim"): None}, "config/review")
    object_file(full, f"config/review:{path_of(full, 'ledger')}").unlink()
    assert {each["code"] for each in findings(cli, 1)} == {"missing-object", "damaged-record"}
