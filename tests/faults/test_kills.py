"""Writes that are cut short."""

import os
import random
import shutil
import signal
import time
from collections import Counter

import pytest

from tests.commands import finish, in_process, spawn
from tests.faults.processes import SOAK, Forked
from tests.faults.scenes import (
    WRITES,
    age,
    busy_repo,
    copy_of,
    follow,
    locks,
    on_ref_update,
    tips,
)

pytestmark = pytest.mark.soak

needs_proc = pytest.mark.skipif(
    not os.path.exists(f"/proc/self/task/{os.getpid()}/children"), reason="needs Linux's /proc"
)


def shape(repo, write):
    """Each branch's parents and tree. A ledger's names hold the time, so its files are counted."""
    return {
        ref: (
            repo.git("log", "-1", "--format=%P" if write == "handoff" else "--format=%P %T", tip),
            len(repo.git("ls-tree", "-r", tip).splitlines()),
        )
        for ref, tip in tips(repo).items()
    }


def wait_for_lock(repo, seconds):
    folder, deadline = repo.git_dir / "refs/heads/config", time.monotonic() + seconds
    while time.monotonic() < deadline and ".lock" not in "".join(os.listdir(folder)):
        time.sleep(0.0001)


def interrupted(tmp_path, write, rounds, interrupt):
    """Interrupt a write in fresh copies of a repository, and yield each with its outcome.

    A third of the moments are spread over the work, and a third come just after the ref is locked.
    The rest close in on the instant at which it moves, however loaded the machine is. It goes on
    until both outcomes have been seen in processes that did not finish.
    """
    start, chance, seen = busy_repo(tmp_path / "start"), random.Random(write), Counter()
    for name in ("warm", "timed"):
        whole, began = copy_of(start, tmp_path / name), time.monotonic()
        assert in_process(*WRITES[write], "-C", whole.path).code == 0
        turning_point = time.monotonic() - began
    outcomes = {"before": shape(start, write), "after": shape(whole, write)}
    assert outcomes["before"] != outcomes["after"]
    for number in range(rounds + 400):
        repo = copy_of(start, tmp_path / str(number))
        forked = Forked(lambda repo=repo: in_process(*WRITES[write], "-C", repo.path))
        if number % 3 == 2:
            wait_for_lock(repo, 2 * turning_point)
        near = turning_point * chance.uniform(0.97, 1.03)
        time.sleep([turning_point * chance.random(), near, chance.random() ** 3 / 200][number % 3])
        seen["gits hit"] += interrupt(forked) or 0
        ran = forked.result()
        now = shape(repo, write)
        assert now in outcomes.values()
        outcome = "before" if now == outcomes["before"] else "after"
        if number % 3 == 1:
            turning_point *= 1.12 if outcome == "before" else 0.92
        assert ran is None or (ran.code, outcome) == (0, "after") or ran.code == 130, ran
        seen["finished" if ran and ran.code == 0 else outcome] += 1
        seen["left a lock"] += bool(locks(repo))
        repo.fsck()
        yield repo
        assert shape(repo, write) == outcomes["after"]
        shutil.rmtree(repo.path, ignore_errors=True)
        if seen["before"] and seen["after"] and seen["before"] + seen["after"] >= rounds:
            return
    pytest.fail(f"the signals did not land on both sides of the commit: {seen}")


def recover(repo, *arguments):
    """Run the write again, and do what it says about each lock. Returns how many it named."""
    age(*locks(repo), *repo.git_dir.glob("packed-refs.new"))
    for named in range(len(locks(repo)) + 2):
        ran = in_process(*arguments, "-C", repo.path, "--json")
        if ran.code == 0:
            return named
        error = ran.json.get("error") or ran.json["workspaces"][0]["error"]
        assert error["code"] == "stale-lock"
        follow(error["hint"])
    pytest.fail("the locks never end")


@needs_proc
@pytest.mark.parametrize("write", WRITES)
def test_sigkill_leaves_a_branch_wholly_before_or_wholly_after(tmp_path, way, write):
    rounds = 50 if SOAK else 6
    for repo in interrupted(tmp_path, write, rounds, Forked.kill_with_children):
        recover(repo, *WRITES[write])
        findings = in_process("doctor", "-C", repo.path, "--json").json["findings"]
        assert {finding["code"] for finding in findings} <= {"stale-lock"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
@pytest.mark.parametrize("write", WRITES if SOAK else ["join"])
def test_sigterm_and_ctrl_c_leave_no_lock_at_any_moment(tmp_path, way, write, number):
    rounds = 25 if SOAK else 6
    for repo in interrupted(tmp_path, write, rounds, lambda it: os.killpg(it.pid, number)):
        assert locks(repo) == []
        assert recover(repo, *WRITES[write]) == 0


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, -15), (signal.SIGINT, 130)])
def test_a_signal_while_the_ref_is_locked_waits_for_the_swap(tmp_path, number, code):
    repo, pid = busy_repo(tmp_path / "store"), tmp_path / "pid"
    wait = f"until [ -s {pid} ]; do sleep 0.1; done"
    on_ref_update(repo, "prepared", f"{wait}; kill -{number:d} -$(cat {pid}) $PPID")
    process = spawn(
        *("converge", "default", "-C", repo.path),
        start_new_session=True,
    )
    pid.write_text(str(process.pid))
    ran = finish(process)
    assert (ran.code, ran.err.strip(), locks(repo), repo.count()) == (code, "", [], 2)


@pytest.mark.parametrize("arguments", [*WRITES.values(), ("join", "child", "--retire")], ids=str)
def test_a_kill_while_the_ref_is_locked_is_named_and_fixed(tmp_path, arguments):
    repo = busy_repo(tmp_path / "store")
    before = tips(repo)
    on_ref_update(repo, "prepared", "kill -9 $(cat pid) $PPID")

    def work():
        (repo.git_dir / "pid").write_text(str(os.getpid()))
        os.chdir(repo.git_dir)
        return in_process(*arguments, "-C", repo.path)

    assert Forked(work).result() is None
    assert tips(repo) == before
    assert recover(repo, *arguments) > 0
    assert tips(repo) != before
    # git also locks HEAD for its reflog, which does not stop pygit2.
    assert locks(repo) in ([], [repo.git_dir / "HEAD.lock"])
    for finding in in_process("doctor", "-C", repo.path, "--json").json["findings"]:
        follow(finding["hint"])
    assert in_process("doctor", "-C", repo.path).code == 0
    repo.fsck()


def test_a_git_that_dies_after_moving_the_ref_does_not_make_the_write_twice(repo, cli):
    on_ref_update(repo, "committed", "kill -9 $PPID")
    ran = cli("handoff", "create", "--task", "Parse", "--json")
    assert (ran.code, repo.count(), ran.json["commit"]) == (0, 2, repo.tip())
