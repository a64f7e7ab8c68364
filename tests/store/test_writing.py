"""Which way a write takes, and that both ways check, lock and flush alike."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pygit2
import pytest

from tests.commands import YOGCFG, in_process
from tests.faults.processes import Forked
from tests.faults.scenes import WRITES, age, busy_repo, follow, locks, on_ref_update, tips
from tests.repositories import config
from yogcfg.errors import YogcfgError
from yogcfg.store.backends.moves import Attempt, Move
from yogcfg.store.backends.storage import Storage

DEFAULT, OTHER = "refs/heads/config/default", "refs/heads/config/other"
GRANT = ("grant", "worker", "python")
both_ways = pytest.mark.usefixtures("way")


@pytest.fixture
def writers(tmp_path, monkeypatch):
    """Run a command, and return the git programs that wrote for it."""

    def run(*arguments):
        trace = tmp_path / "trace"
        trace.write_text("")
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace))
            ran = in_process(*arguments)
        assert ran.code == 0 and "git config" in trace.read_text(), ran
        return set(re.findall(r"git (unpack-objects|index-pack|update-ref)", trace.read_text()))

    return run


@pytest.mark.parametrize("arguments", [*WRITES.values(), GRANT], ids=lambda words: words[0])
@pytest.mark.parametrize("kind", ["bare", "packed", "clone"])
def test_an_ordinary_write_is_made_by_pygit2(tmp_path, writers, arguments, kind):
    repo = busy_repo(tmp_path / "store")
    if kind == "packed":
        repo.git("gc", "-q")
    elif kind == "clone":
        repo = repo.clone(tmp_path / "clone")
        repo.git("switch", "-q", "--detach")
    before = tips(repo)
    assert writers(*arguments, "-C", repo.path) == set()
    assert tips(repo) != before
    repo.fsck()


def test_git_writes_what_pygit2_cannot(repo, writers, tmp_path):
    writers("fork", "default", "kid")
    assert writers("retire", "kid") == {"update-ref"}
    with ThreadPoolExecutor() as pool:
        assert pool.submit(writers, *GRANT).result() == {"update-ref"}
    for number in range(101):
        (tmp_path / "many").mkdir(exist_ok=True)
        (tmp_path / "many" / str(number)).write_text(str(number))
    assert writers("file", "put", "many", "many") == {"index-pack"}
    for number in range(17):
        repo.commit(config("multi_tool"), f"config/w{number}", parent=repo.tip())
    assert writers("converge") == {"update-ref"}
    repo.git("config", "core.sharedRepository", "group")
    assert writers("revoke", "worker", "bash") == {"unpack-objects", "update-ref"}
    repo.fsck()


def test_git_stores_the_objects_whose_folder_gc_keeps_taking_from_pygit2(
    repo, writers, monkeypatch
):
    gone = Attempt(False, "failed to rename lockfile: No such file or directory")
    monkeypatch.setattr("yogcfg.store.backends.pygit2_writes.write_objects", lambda *_: gone)
    assert (writers(*GRANT), repo.count()) == ({"unpack-objects"}, 2)
    repo.fsck()


@pytest.mark.parametrize("folder", ["hooks", "elsewhere"])
def test_a_reference_transaction_hook_can_refuse_a_write(repo, cli, folder):
    on_ref_update(repo, "prepared", "")
    (repo.git_dir / "hooks/reference-transaction").write_text("#!/bin/sh\nexit 1\n")
    if folder != "hooks":
        (repo.git_dir / "hooks").rename(repo.git_dir / folder)
        repo.git("config", "core.hooksPath", folder)
    assert (cli(*GRANT, "--json").error, repo.count()) == ("write-failed", 1)


@both_ways
def test_a_write_through_a_symbolic_ref_moves_its_target(repo, cli):
    repo.git("symbolic-ref", OTHER, DEFAULT)
    assert cli(*GRANT, "-w", "other").code == 0
    assert (repo.git("symbolic-ref", OTHER), repo.count()) == (DEFAULT, 2)


@both_ways
@pytest.mark.parametrize("logs", ["true", "false"])
def test_the_reflog_names_the_write_and_its_committer(repo, cli, monkeypatch, logs):
    repo.git("update-ref", "--create-reflog", OTHER, DEFAULT)
    repo.git("config", "core.logAllRefUpdates", logs)
    monkeypatch.setenv("GIT_COMMITTER_NAME", "CI")
    cli(*GRANT, "-w", "other")
    entry = repo.git("reflog", "-1", "--format=%H %gn <%ge> %gs", OTHER)
    assert entry == f"{repo.tip('other')} CI <operator@example.com> yogcfg: grant"


@both_ways
@pytest.mark.parametrize(
    ("ref", "is_missing"),
    [
        (f"{DEFAULT}/below", False),
        ("refs/heads/config", False),
        (f"{OTHER}..", False),
        (OTHER, True),
    ],
)
def test_no_ref_is_made_that_git_could_not_read(repo, session, ref, is_missing):
    repo.git("pack-refs", "--all")
    before = tips(repo)
    with pytest.raises(YogcfgError) as caught:
        Storage(session.store).swap([Move(ref, None, "1" * 40 if is_missing else repo.tip())], "t")
    assert (caught.value.code, tips(repo), locks(repo)) == ("write-failed", before, [])


@both_ways
def test_a_swap_is_made_only_if_every_ref_is_as_expected(repo, session):
    old, new, storage = repo.tip(), repo.commit({"a": "1"}), Storage(session.store)
    before = tips(repo)
    for moves in (
        [Move(DEFAULT, None, old)],
        [Move(DEFAULT, old, old)],
        [Move(OTHER, old, new)],
        [Move(OTHER, None, new), Move(DEFAULT, old, old)],
        [Move(OTHER, None, new), Move(DEFAULT, None, None)],
        [Move(OTHER, None, new), Move(DEFAULT, old, new)],
    ):
        assert (storage.swap(moves, "test"), tips(repo), locks(repo)) == (False, before, [])
    assert storage.swap([Move(OTHER, None, old), Move(DEFAULT, new, new)], "test")
    assert tips(repo) == before | {OTHER: old}


def at_commit(monkeypatch, before=lambda: None, after=lambda: None):
    """Run code on either side of the moment at which pygit2 moves the refs that it has locked."""
    commit = pygit2.ReferenceTransaction.commit
    monkeypatch.setattr(
        pygit2.ReferenceTransaction, "commit", lambda it: (before(), commit(it), after())
    )


def test_a_kill_under_pygit2s_lock_is_named_and_fixed(repo, cli, monkeypatch):
    with monkeypatch.context() as patch:
        at_commit(patch, before=lambda: os.kill(os.getpid(), signal.SIGKILL))
        assert Forked(lambda: cli(*GRANT)).result() is None
    assert (repo.count(), locks(repo)) == (1, [repo.git_dir / f"{DEFAULT}.lock"])
    age(*locks(repo))
    follow(cli(*GRANT, "--json").json["error"]["hint"])
    assert (cli(*GRANT).code, repo.count()) == (0, 2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_another_thread_takes_waits_for_the_swap(repo, cli, monkeypatch, number):
    def work():
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        at_commit(monkeypatch, before=lambda: (os.kill(os.getpid(), number), time.sleep(0.2)))
        return cli(*GRANT)

    forked = Forked(work)
    assert (forked.result(), forked.status, locks(repo), repo.count()) == (None, -number, [], 2)


def test_a_failure_after_the_ref_has_moved_does_not_make_the_write_twice(repo, cli, monkeypatch):
    def fail():
        repo.commit({"theirs": "1"})
        raise pygit2.GitError("failed to open directory for fsync")

    at_commit(monkeypatch, after=fail)
    ran = cli("handoff", "create", "--task", "Parse", "--json")
    assert (repo.count(), ran.json["commit"]) == (3, repo.git("rev-parse", "config/default^"))


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH")
@both_ways
def test_objects_are_on_disk_before_the_ref_moves_and_the_ref_before_success(repo, tmp_path):
    calls = "trace=fsync,fdatasync,write,?link,linkat,?rename,renameat,renameat2"
    trace = ["strace", "-f", "-y", "-s", "500", "-o", tmp_path / "calls", "-e", calls]
    subprocess.run([*trace, YOGCFG, "fork", "default", "other"], check=True, capture_output=True)

    flushed, unflushed_folders, named = set(), set(), []
    for call in (tmp_path / "calls").read_text().splitlines():
        if "forked from" in call:
            break
        if found := re.search(r"sync\(\d+<(.*?)>", call):
            flushed.add(found[1])
            unflushed_folders.discard(found[1])
        elif found := re.search(r'(?:link|rename)\w*\(.*?"(.*?)".*?"(.*?)"', call):
            old, new = (repo.git_dir / path for path in found.groups())
            assert str(old) in flushed, call
            assert not unflushed_folders or new.is_relative_to(repo.git_dir / "objects"), call
            unflushed_folders |= {str(new.parent), str(new.parent.parent)}
            named.append(new)
    assert not unflushed_folders
    made = repo.git("rev-list", "--objects", "--no-object-names", OTHER, f"^{DEFAULT}").split()
    assert {*named[:-1]} == {repo.git_dir / "objects" / id[:2] / id[2:] for id in made}
    assert named[-1] == repo.git_dir / OTHER


@pytest.fixture
def git_of_version(tmp_path, monkeypatch):
    def pretend(version):
        program = tmp_path / "bin/git"
        program.parent.mkdir()
        says = f'[ "$1" != --version ] || exec echo "git version {version}"'
        program.write_text(f'#!/bin/sh\n{says}\nexec {shutil.which("git")} "$@"\n')
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    return pretend


@pytest.mark.parametrize("version", ["2.30.0", "2.36.0"])
def test_what_git_does_not_flush_is_flushed_for_it(repo, cli, monkeypatch, git_of_version, version):
    git_of_version(version)
    flushed = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    cli(*GRANT)
    for file in (
        repo.git_dir / DEFAULT,
        repo.git_dir / "objects" / repo.tip()[:2] / repo.tip()[2:],
    ):
        assert {folder.stat().st_ino for folder in file.parents[:3]} <= flushed
        assert (file.stat().st_ino in flushed) == (version == "2.30.0")


def test_a_git_that_is_too_old_is_named_before_anything_is_written(repo, cli, git_of_version):
    before = repo.state()
    git_of_version("2.29.3 (Apple Git-1)")
    ran = cli(*GRANT, "--json")
    assert (ran.error, repo.state()) == ("git-too-old", before)
    assert "git 2.29 is too old: yogcfg needs 2.30" in ran.err


@pytest.mark.parametrize("count", [1, 20], ids=["one", "many"])
def test_a_commit_that_gits_own_comparison_misses_is_not_overwritten(repo, session, count):
    """The hook stands in for a `packed-refs` that git wrongly takes to be unchanged."""
    start = repo.tip()
    ours, theirs = (repo.commit({name: "1"}, name, parent=start) for name in ("ours", "theirs"))
    groups = {str(n): [Move(f"refs/heads/config/w{n}", start, ours)] for n in range(count)}
    for name in groups:
        repo.branch(f"config/w{name}")
    on_ref_update(repo, "prepared", "")
    (repo.git_dir / "hooks/reference-transaction").write_text(
        '#!/bin/sh\ngrep -q /w0$ && [ "$1" = prepared ] || exit 0\n'
        f"echo {theirs} >refs/heads/config/w0\n"
    )
    assert Storage(session.store).swap_each(groups, "test") == groups.keys() - {"0"}
    assert (repo.tip("w0"), locks(repo)) == (theirs, [])


@pytest.mark.parametrize(
    ("state", "hook", "failed"),
    [("prepared", "! grep -q /w7$", {"7"}), ("committed", "kill -9 $PPID", set())],
    ids=["one is refused", "git dies once they have moved"],
)
def test_branches_that_move_together_are_each_reported_as_they_are(
    repo, session, state, hook, failed
):
    start = repo.tip()
    ours = repo.commit({"ours": "1"}, "ours", parent=start)
    groups = {str(n): [Move(f"refs/heads/config/w{n}", None, ours)] for n in range(20)}
    on_ref_update(repo, state, "")
    (repo.git_dir / "hooks/reference-transaction").write_text(
        f'#!/bin/sh\n[ "$1" = {state} ] || exit 0\n{hook}\n'
    )
    made = Storage(session.store).swap_each(groups, "test")
    moved = repo.git("for-each-ref", f"--points-at={ours}", "--format=%(refname)", "**/w*")
    assert made == groups.keys() - failed
    assert set(moved.split()) == {groups[key][0].ref for key in made}
    assert locks(repo) == []


@both_ways
@pytest.mark.parametrize("seconds", [3600, 0])
def test_a_live_lock_is_waited_for_until_the_deadline(repo, session, monkeypatch, seconds):
    old, new = repo.tip(), repo.commit({"a": "1"}, "spare", parent=repo.tip())
    lock, attempts, attempt = repo.git_dir / f"{DEFAULT}.lock", itertools.count(1), Storage._attempt
    lock.touch()

    def freed_at_the_fifth(*arguments):
        if next(attempts) == 5:
            lock.unlink()
        return attempt(*arguments)

    monkeypatch.setattr(Storage, "_attempt", freed_at_the_fifth)
    monkeypatch.setattr("yogcfg.store.backends.storage.STALE_SECONDS", 3600)
    monkeypatch.setattr("yogcfg.store.backends.storage._BUSY_SECONDS", seconds)
    with contextlib.nullcontext() if seconds else pytest.raises(YogcfgError, match="kept the"):
        Storage(session.store).swap([Move(DEFAULT, old, new)], "test")
    assert repo.tip() == (new if seconds else old)


def test_a_swap_that_fails_once_is_tried_again(repo, cli):
    on_ref_update(repo, "prepared", "exit 1")
    assert (cli(*GRANT).code, repo.count()) == (0, 2)


def test_a_retirement_whose_git_dies_after_the_swap_has_succeeded(repo, cli):
    cli("fork", "default", "other")
    on_ref_update(repo, "committed", f"git rev-parse -q --verify {OTHER} || kill -9 $PPID")
    assert cli("retire", "other").code == 0
    assert OTHER not in tips(repo)


@both_ways
def test_a_branch_that_is_locked_and_has_moved_is_only_a_lost_race(repo, session):
    old, new = repo.tip(), repo.commit({"a": "1"}, "spare", parent=repo.tip())
    repo.commit({"theirs": "1"})
    (repo.git_dir / f"{DEFAULT}.lock").touch()
    assert Storage(session.store).swap([Move(DEFAULT, old, new)], "test") is False
