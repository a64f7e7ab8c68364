import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.commands import finish, spawn
from tests.lineage.families import (
    CLAIM,
    LEDGER,
    clear,
    contains,
    grant,
    granted,
    parents,
    refs,
    start_agent,
    write,
)
from tests.repositories import GitRepo, git
from yogcfg.base.options import Options
from yogcfg.errors import RefusedError
from yogcfg.store.backends.moves import Move
from yogcfg.store.transport import Remote
from yogcfg.workspace.context import Context


@pytest.fixture
def pair(kid, tmp_path):
    """Two bare clones of `kid`, which is their origin."""
    return [kid.clone(tmp_path / name, "--bare") for name in "ab"]


@pytest.fixture
def sync(ok):
    def run(*clones):
        return [ok("sync", "-C", clone.path) for clone in clones][-1]

    return run


@pytest.fixture
def failures(cli):
    def run(clone, *options):
        ran = cli("sync", "-C", clone.path, *options, "--json")
        assert ran.code == 2
        return {row["name"]: row["error"]["code"] for row in ran.json["workspaces"] if row["error"]}

    return run


def hook(repo, name, script):
    path = repo.git_dir / "hooks" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_workspaces_are_created_fast_forwarded_and_merged(kid, pair, ok, sync):
    a, b = pair
    ok("fork", "kid", "leaf", "-C", a.path)
    write(a, "kid", {"a": "1"})
    theirs, ours = grant(a, "default", "read_file, clients"), grant(b, "default", "bash, clients")

    rows = sync(a, b)["workspaces"]

    assert [(row["name"], row["took"], row["pushed"]) for row in rows] == [
        ("default", "merge", True),
        ("kid", "fast-forward", False),
        ("leaf", "branch", False),
    ]
    assert rows[0]["grants"] == [{"role": "worker", "added": [], "removed": ["bash"]}]
    assert (parents(b), granted(b)) == ([ours, theirs], "clients")
    assert sync(a)["changed"] and not sync(b)["changed"]
    assert refs(a) == refs(b) == refs(kid)
    assert b.git("rev-parse", "origin/config/default") == b.tip()
    kid.fsck()


def test_a_dry_run_moves_no_ref_and_no_push_only_takes(kid, pair, ok):
    a, _ = pair
    ok("fork", "default", "new")
    grant(kid, "default", "clients")
    write(a, "default", {"a": "1"})
    before = a.git("for-each-ref"), kid.state()

    rows = ok("sync", "-C", a.path, "--dry-run")["workspaces"]

    assert [(r["took"], r["pushed"]) for r in rows][::2] == [("merge", True), ("branch", False)]
    assert (a.git("for-each-ref"), kid.state()) == before
    ok("sync", "-C", a.path, "--no-push")
    assert (granted(a), kid.state()) == ("clients", before[1])


def test_a_conflict_skips_one_workspace_until_it_is_settled(kid, pair, ok, failures):
    a, _ = pair
    write(kid, "default", {"a": "1"})
    ours, other = write(a, "default", {"a": "2"}), write(a, "kid", {"b": "1"})
    assert failures(a) == {"default": "merge-conflict"}
    assert (a.tip(), kid.tip("kid")) == (ours, other)
    ok("sync", "-C", a.path, "--ours", "a")
    assert kid.show("a") == b"2"


def test_two_workspaces_of_one_name_are_a_lineage_conflict(kid, pair, ok, sync, failures):
    a, b = pair
    for clone, parent, name in [
        (a, "kid", "x"),
        (b, "default", "x"),
        (a, "kid", "Y"),
        (b, "kid", "y"),
    ]:
        ok("fork", parent, name, "-C", clone.path)
    sync(a)
    before = refs(b), refs(kid)
    assert failures(b) == dict.fromkeys("xyY", "lineage-conflict")
    assert (refs(b), refs(kid)) == before


def test_an_adoption_travels(kid, pair, ok, sync):
    a, b = pair
    kid.branch("config/plain")
    sync(a, b)
    ok("lineage", "adopt", "plain", "--parent", "default", "-C", a.path)
    write(b, "plain", {"a": "1"})
    sync(a, b, a)
    assert ok("join", "plain", "-C", a.path)["files"] == ["a"]


def test_a_retirement_travels_and_a_leftover_ref_revives_nothing(kid, pair, ok, sync):
    a, b = pair
    sync(b)
    start_agent(b, "a1", "kid")
    last = write(a, "kid", {"a": "1"})
    ok("join", "kid", "--retire", "-C", a.path)
    sync(a, b)
    b.git("update-ref", "refs/remotes/origin/config/kid", last)
    assert len(ok("lineage", "show", "-C", b.path)["workspaces"]) == 1
    sync(b)
    assert refs(a) == refs(b) == refs(kid)
    assert refs(b) == {"refs/heads/config/default": a.tip(), "refs/yogcfg/retired/kid": last}


def test_work_on_the_remote_survives_a_retirement_here(kid, pair, ok, failures):
    a, _ = pair
    ok("retire", "kid", "-C", a.path)
    unseen = write(kid, "kid", {"a": "1"})
    assert failures(a) == {"kid": "unseen-work"}
    assert kid.tip("kid") == unseen and "refs/heads/config/kid" not in refs(a)


def test_work_that_lands_during_the_push_survives_a_retirement(kid, pair, ok, failures):
    a, _ = pair
    ok("retire", "kid", "-C", a.path)
    unseen = kid.commit({"a": "1"}, "elsewhere", parent=kid.tip("kid"))
    hook(a, "pre-push", f"git --git-dir={kid.git_dir} update-ref refs/heads/config/kid {unseen}")
    assert failures(a) == {"kid": "unseen-work"}
    assert kid.tip("kid") == unseen


def test_work_here_survives_a_retirement_elsewhere(kid, pair, ok, sync, failures):
    a, b = pair
    tips = write(a, "kid", {"a": "1"}), write(b, "kid", {"b": "1"})
    ok("retire", "kid", "-C", a.path)
    sync(a)
    assert failures(b) == {"kid": "unseen-work"}
    assert b.tip("kid") == tips[1] and "refs/heads/config/kid" not in refs(kid)

    ok("join", "kid", "--retire", "-C", b.path)
    sync(b, a)
    assert refs(a) == refs(b) == refs(kid)
    assert all(contains(kid, "refs/yogcfg/retired/kid", tip) for tip in tips)


def test_a_parent_is_not_retired_from_under_a_child_forked_elsewhere(kid, pair, ok, sync, failures):
    a, b = pair
    ok("retire", "kid", "-C", a.path)
    ok("fork", "kid", "leaf", "-C", b.path)
    sync(a)
    assert failures(b) == {"kid": "has-children", "leaf": "parent-refused"}
    ok("join", "leaf", "--retire", "-C", b.path)
    ok("join", "kid", "--retire", "-C", b.path)
    sync(b, a)
    assert refs(a) == refs(b) == refs(kid)


def test_a_tombstone_removes_its_ledger_unless_that_was_pulled_again(kid, pair, sync):
    a, b = pair

    def exchange(n):
        write(b, "kid", {f"note{n}": "1"})  # so that the two must merge
        sync(*((a, b, a) if n % 2 else (b, a, b)))
        assert refs(a) == refs(b)
        return LEDGER in a.files("kid")

    write(a, "kid", {LEDGER: "1"})
    assert exchange(0)
    for n in (1, 2):
        clear(a, "kid", LEDGER)
        assert not exchange(n)
        write(a, "kid", {LEDGER: "1"})
        assert exchange(n + 2)


def test_a_checked_out_branch_is_skipped_and_the_rest_sync(kid, tmp_path, failures):
    clone = kid.clone(tmp_path / "work")
    old = clone.tip()
    write(kid, "default", {"a": "1"})
    child = write(kid, "kid", {"a": "1"})
    assert failures(clone) == {"default": "checked-out"}
    assert (clone.tip(), clone.tip("kid")) == (old, child)


def test_the_guards_apply_to_what_is_taken(kid, pair, ok, failures):
    a, _ = pair
    a.commit({"a": "1"}, "proposal/p1", parent=a.tip("kid"))
    write(kid, "kid", {"a": "1"})
    write(a, "default", {"b": "1"})
    start_agent(a, "a1")
    ok("sync", "-C", a.path, "--allow", "stale-proposals")
    a.commit({"a": "2"}, "proposal/p2", parent=a.tip("kid"))
    write(kid, "kid", {"a": "2"})
    ok("fork", "default", "new")
    assert failures(a) == {"kid": "stale-proposals", "new": "hold"}


def test_a_fast_forward_that_would_hold_an_agent_is_refused(kid, pair, ok, failures):
    a, _ = pair
    start_agent(a, "a1", "kid")
    write(kid, "kid", {"a": "1"})
    ok("join", "kid")
    assert failures(a) == {"default": "hold"}


def test_a_servers_rejection_is_shown_as_one(kid, pair, cli):
    a, _ = pair
    hook(kid, "update", 'case $1 in */kid) echo "kid is frozen" >&2; exit 1; esac')
    write(a, "default", {"a": "1"})
    write(a, "kid", {"a": "1"})
    before = refs(kid)
    ran = cli("sync", "-C", a.path, "--json")
    assert (ran.error, refs(kid)) == ("push-rejected", before)
    assert "kid is frozen" in ran.err


def test_a_missing_remote_is_named(kid, pair, cli, tmp_path):
    assert cli("sync", "--json").error == "unknown-remote"
    kid.git("remote", "add", "hub", tmp_path / "absent")
    assert cli("sync", "--json").error == "fetch-failed"


def test_a_mirror_loses_no_local_commit(kid, tmp_path, sync):
    mirror = kid.clone(tmp_path / "mirror", "--mirror")
    pushed = write(mirror, "default", {"a": "1"})
    later = mirror.commit({"b": "1"}, "elsewhere", parent=pushed)
    hook(mirror, "pre-push", f"git update-ref refs/heads/config/default {later}")
    sync(mirror)
    assert (kid.tip(), mirror.tip()) == (pushed, later)


@pytest.fixture
def daemon(kid):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = f"{kid.git('--exec-path')}/git-daemon"
    options = f"--listen=127.0.0.1 --port={port} --export-all --enable=receive-pack --reuseaddr"
    url = f"git://127.0.0.1:{port}/repo.git"
    with subprocess.Popen([program, *options.split(), f"--base-path={kid.path}"]) as server:
        try:
            while not kid.git("ls-remote", url, check=False):
                assert server.poll() is None
                time.sleep(0.05)
            yield url
        finally:
            server.terminate()


def test_three_clones_writing_through_a_daemon_end_on_identical_tips(kid, daemon, tmp_path, sync):
    clones = [GitRepo(tmp_path / name) for name in "abc"]
    for clone in clones:
        git(tmp_path, "clone", "-q", "--bare", daemon, clone.path)

    def work(clone):
        written = []
        for n in range(3):
            for workspace in ("default", "kid"):
                path = CLAIM.replace("one", f"{clone.path.name}{n}")
                written.append((workspace, path, write(clone, workspace, {path: "1"})))
            ran = finish(spawn("sync", "-C", clone.path))
            assert ran.code == 0, ran.err
        return written

    with ThreadPoolExecutor(3) as pool:
        writes = [each for written in pool.map(work, clones) for each in written]
    sync(*clones)

    assert all(refs(clone) == refs(kid) for clone in clones)
    for workspace, path, commit in writes:
        assert path in kid.files(workspace) and contains(kid, kid.tip(workspace), commit)
    kid.fsck()


def requiring(*tools):
    policy = f"version: 1\nengine: yog\nroles: {{worker: {{require: [{', '.join(tools)}]}}}}\n"
    return {".yogcfg/policy.yaml": policy}


@pytest.fixture
def revoked_there(kid, pair, sync):
    """A clone whose `kid` needs a merge, and whose policy requires what the remote revoked."""
    a, _ = pair
    write(kid, "default", requiring("bash"))
    sync(a)
    write(kid, "default", requiring("clients"))
    grant(kid, "kid", "read_file, clients")
    write(a, "kid", {"b": "1"})
    return a


def test_no_merge_converges_under_a_policy_that_was_not_taken(kid, revoked_there, ok, failures):
    write(kid, "default", {"a": "1"})
    write(revoked_there, "default", {"a": "2"})
    assert failures(revoked_there) == {"default": "merge-conflict", "kid": "default-not-taken"}
    ok("sync", "-C", revoked_there.path, "--ours", "a")
    assert (granted(kid, "kid"), kid.show("b", "kid")) == ("read_file, clients", b"1")


def test_a_dry_run_merges_under_the_policy_that_it_would_take(revoked_there, ok):
    _, row = ok("sync", "-C", revoked_there.path, "--dry-run")["workspaces"]
    assert row["grants"] == [{"role": "worker", "added": [], "removed": ["bash"]}]


def test_the_log_shows_both_sides_of_a_sync(kid, pair, ok, sync):
    a, _ = pair
    widened = grant(kid, "default", "bash, read_file, clients, python")
    narrowed = grant(kid, "default", "bash, read_file, clients")
    write(a, "default", {"a": "1"})
    sync(a)
    entries = ok("log", "--tool", "python")["entries"]
    assert [(each["commit"], each["grants"][0]["added"]) for each in entries] == [
        (narrowed, []),
        (widened, ["python"]),
    ]


def test_a_new_child_waits_for_a_parent_that_is_held_back(kid, pair, ok, cli, failures):
    a, b = pair
    for side in (kid, a, b):
        write(side, "kid", {"note.md": side.path.name})
    for parent, child in (("kid", "grand"), ("grand", "a-great"), ("default", "other")):
        ok("fork", "-C", a.path, parent, child)
    waiting = {"kid": "merge-conflict", "grand": "parent-refused", "a-great": "parent-refused"}

    assert failures(a, "--no-push") == {"kid": "merge-conflict"}
    assert failures(a, "--dry-run") == failures(a) == waiting
    assert cli("sync", "-C", a.path, "--json").json["error"]["code"] == "merge-conflict"
    assert {ref.rpartition("/")[2] for ref in refs(kid)} == {"default", "kid", "other"}

    ok("sync", "-C", a.path, "--ours", "note.md")
    assert failures(b) == waiting
    for side in (kid, b):
        assert (ran := cli("doctor", "-C", side.path)).code == 0, ran.out
    assert "yogcfg sync" in ran.out and "adopt" not in ran.out
    ok("sync", "-C", b.path, "--theirs", "note.md")
    assert refs(b) == refs(kid) and b.tip("a-great") == a.tip("a-great")


def test_a_changed_server_is_always_printed(kid, pair, cli):
    def servers(command, level, url, team):
        return (
            f"servers:\n  local: {{command: {command}, env: {{LEVEL: '{level}'}}}}\n"
            f"  far: {{url: 'https://{url}/mcp', headers: {{Team: {team}}}}}\n"
        )

    a, pin = pair[0], "descriptions/servers/local/read.json"
    write(kid, "default", {"mcp-servers.yaml": servers("one", 1, "a.example", "red")})
    assert '+ command: "one"' in cli("sync", "-C", a.path).out
    write(a, "default", {"note.md": "So that it is a merge.\n"})
    new = servers("two", 2, "b.example", "blue")
    write(kid, "default", {"mcp-servers.yaml": new, pin: '{"name": "read", "inputSchema": {}}'})

    row = cli("sync", "-C", a.path, "--dry-run", "--json").json["workspaces"][0]
    assert [each["server"] for each in row["servers"]] == ["local", "far"]
    out = cli("sync", "-C", a.path).out.replace('"', "")
    for shown in ("one -> two", "1 -> 2", "-> https://b.example/mcp", "red -> blue", "+read"):
        assert shown in out


def test_no_push_drops_a_commit_of_the_remotes(kid, pair):
    a, old = pair[0], kid.tip("kid")
    remote = Remote(Context.open(Options(repo=a.path)).store, None)
    with pytest.raises(RefusedError):
        remote.push([Move("refs/heads/config/kid", old, a.tip())])
    assert kid.tip("kid") == old
