"""Run commands in forked copies of the test process, whose imports are done already."""

import contextlib
import os
import pickle
import signal
import tempfile
import traceback
from pathlib import Path

from tests.commands import in_process

SOAK = bool(os.environ.get("YOGCFG_SOAK"))


class Forked:
    """`work` in a process group of its own. It has begun when the constructor returns."""

    def __init__(self, work):
        self._answer = tempfile.TemporaryFile()  # noqa: SIM115
        began, begin = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                os.write(begin, b".")
                try:
                    answer = work(), None
                except Exception:
                    answer = None, traceback.format_exc()
                os.write(self._answer.fileno(), pickle.dumps(answer))
            finally:
                os._exit(0)
        os.close(begin)
        os.read(began, 1)
        os.close(began)

    def kill_with_children(self):
        """SIGKILL it and the gits that it started, which have process groups of their own.

        Returns how many of those there were.
        """
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        children = children_of(self.pid)
        for pid in (*children, self.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return len(children)

    def result(self):
        """What `work` returned, or None if it was cut short. Sets `status`."""
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._answer as file:
            file.seek(0)
            value, failure = pickle.loads(file.read() or pickle.dumps((None, None)))
        assert not failure, failure
        return value


def at_once(lines):
    """Run each command line in a process of its own, all let go at one instant."""
    gate, opener = os.pipe()

    def work(line):
        os.close(opener)
        os.read(gate, 1)
        return in_process(*line)

    racers = [Forked(lambda line=line: work(line)) for line in lines]
    os.close(opener)
    os.close(gate)
    return [racer.result() for racer in racers]


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def run_after(prepare, *arguments):
    """Run a command in a process that `prepare` has changed for good."""

    def work():
        prepare()
        return in_process(*arguments)

    forked = Forked(work)
    ran = forked.result()
    assert ran, f"the command died with status {forked.status}"
    return ran
