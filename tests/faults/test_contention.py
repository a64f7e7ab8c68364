"""Many writers on one branch, beside git's own."""

import contextlib
import fcntl
import os
import random
import signal
import time
from pathlib import Path

import pytest

from tests.commands import finish, in_process, spawn
from tests.faults.processes import SOAK, Forked
from tests.faults.scenes import locks, tips
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob
from yogcfg.store.git import git_dialogue
from yogcfg.write.writer import Writer

pytestmark = pytest.mark.soak


def mixed_writes(writer, count):
    """Make `count` writes that each need a commit, and return those commits."""
    chance, commits = random.Random(writer), []
    for number in range(count):
        name = f"w{writer}-{number}"
        arguments = chance.choice(
            [
                ("handoff", "create", "--task", name, "--project-id", "p"),
                ("claim", "add", name, "owner", "platform team"),
                ("file", "put", "-", f"notes/{name}.md"),
                ("grant", "reviewer", name, "--schema", "schema.json"),
            ]
        )
        ran = in_process(*arguments, "--json", input=name)
        assert ran.code == 0, ran.err
        commits.append(ran.json["commit"])
    return commits


def swap_with_git(repo, old, new):
    """Beside two packings git can misread the old value, so it is read again under the lock."""
    with git_dialogue("-C", repo.git_dir, "update-ref", "--stdin") as git:
        is_locked = git.step("prepare", f"start\nupdate refs/heads/config/default {new} {old}\n")
        return is_locked and repo.tip() == old and git.step("commit")


def until_stopped(action, pause=0.05):
    def work():
        results = [action()]
        while not os.path.exists("stop"):
            time.sleep(pause)
            results.append(action())
        return results

    return Forked(work)


def test_every_acknowledged_write_is_reachable_and_none_fails(repo, cli, way):
    writers, count = (16, 50) if SOAK else (6, 8)
    Path("schema.json").write_text('{"type": "object"}')

    def commit_with_git():
        try:
            tip = repo.tip()
            commit = repo.git("commit-tree", f"{tip}^{{tree}}", "-p", tip, "-m", "by git")
        except AssertionError:
            return None  # it lost a race with gc, and was told so
        return commit if swap_with_git(repo, tip, commit) else None

    rivals = [
        until_stopped(commit_with_git),
        until_stopped(lambda: repo.git("pack-refs", "--all", check=False)),
        until_stopped(lambda: repo.git("gc", "--quiet", check=False), 0.05 if SOAK else 0.25),
    ]
    try:
        running = [Forked(lambda n=n: mixed_writes(n, count)) for n in range(writers)]
        ours = [commit for forked in running for commit in forked.result()]
    finally:
        Path("stop").touch()
        theirs, packings, collections = (rival.result() for rival in rivals)
    theirs = list(filter(None, theirs))

    history = repo.git("rev-list", "config/default").split()
    assert len(set(ours)) == writers * count
    assert sorted(history[:-1]) == sorted(ours + theirs)
    # No write undid another: nothing was ever removed, and every grant is still there.
    assert repo.git("log", "--diff-filter=D", "--format=%H", "config/default") == ""
    granted = [Path(path).stem for path in repo.files() if path.startswith("descriptions/tools/w")]
    grant = repo.show("providers.yaml").decode().rpartition("[")[2].rstrip("]\n").split(", ")
    assert sorted(grant) == sorted(["read_file", *granted])
    assert theirs and packings and collections and locks(repo) == []
    repo.fsck()
    assert cli("doctor").code == 0


def test_a_writer_that_would_win_every_race_is_kept_off_until_we_have_planned(repo, session, way):
    won = []

    def plan(_):
        with contextlib.suppress(AssertionError):  # git found the branch locked
            won.append(repo.commit({"theirs": str(len(won))}))
        return Plan("file-put", "ours", {"ours": Blob(b"ours")}), None

    written = Writer(session).transact("default", plan)
    assert 1 < len(won) < 10
    assert repo.git("rev-list", "config/default").split()[:-1] == [written.commit, *won[::-1]]
    assert locks(repo) == []


def test_a_lock_that_keeps_changing_hands_is_not_called_stale(repo, cli, way, monkeypatch):
    monkeypatch.setattr("yogcfg.store.backends.storage.STALE_SECONDS", 2)
    lock = repo.git_dir / "refs/heads/config/default.lock"

    def hold():
        for _ in range(60):
            os.utime(lock, (time.time() + 60,) * 2)  # a date that cannot make it stale
            time.sleep(0.05)
        lock.unlink()

    lock.touch()
    holder = Forked(hold)
    ran = cli("claim", "add", "parser", "owner", "platform team")
    holder.result()
    assert (ran.code, repo.count()) == (0, 2)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="needs Linux's /proc")
def test_packing_in_the_background_holds_nothing_of_ours_and_loses_no_write(repo, cli, tmp_path):
    for name in ("a", "b"):
        repo.commit({name: name})
        repo.git("repack", "-q")
    repo.git("config", "gc.autoPackLimit", 1)
    # A git that the detached gc finds first, and that keeps its repack waiting at a gate.
    programs, gate, waiting = tmp_path / "programs", tmp_path / "gate", tmp_path / "waiting"
    programs.mkdir()
    real = Path(repo.git("--exec-path"))
    (programs / "git").write_text(
        f'#!/bin/sh\nif [ "$1" = repack ]; then echo $PPID > {waiting}.new\n'
        f"mv {waiting}.new {waiting}; until [ -e {gate} ]; do sleep 0.05; done; fi\n"
        f'GIT_EXEC_PATH={real} exec {real}/git "$@"\n'
    )
    (programs / "git").chmod(0o755)
    try:
        env = os.environ | {"GIT_EXEC_PATH": str(programs)}
        # This returns only once every copy of its pipes is closed.
        assert finish(spawn("claim", "add", "parser", "owner", "platform", env=env)).code == 0
        wait_for(waiting.exists)
        status = Path(f"/proc/{int(waiting.read_text())}/status").read_text()
        assert not int(status.partition("SigBlk:")[2].split()[0], 16) & 1 << signal.SIGTERM - 1
        folder = os.open(repo.git_dir, os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(folder)
        commits = [cli("claim", "add", "lexer", "owner", "platform", "--json").json["commit"]]
    finally:
        gate.touch()
    repo.git("config", "gc.auto", 0)
    for number in range(10):
        commits.append(cli("claim", "add", f"s{number}", "is", "new", "--json").json["commit"])
    wait_for(lambda: not (repo.git_dir / "gc.pid").exists())
    assert repo.git("rev-list", "-11", "--reverse", "config/default").split() == commits
    assert "\npacks: 1\n" in repo.git("count-objects", "-v") and len(tips(repo)) == 1
    repo.fsck()
