"""Run the git program on one repository, whatever the environment points at."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import threading
import tty
from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO

from msgspec import Struct

from yogcfg.base.suggestions import suggest
from yogcfg.errors import StoreError

OLDEST_GIT = (2, 30)  # the first whose `update-ref --stdin` reports each transaction
_REPORTS_AT_ONCE = (2, 34)  # an older one holds its reports back, unless they go to a terminal

# A hook's environment names the hook's repository, which need not be ours.
_REDIRECTS = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES",
        "COMMON_DIR",
        "DIR",
        "INDEX_FILE",
        "NAMESPACE",
        "OBJECT_DIRECTORY",
        "PREFIX",
        "QUARANTINE_PATH",
        "WORK_TREE",
    )
)
# git inherits the mask. With SIGXFSZ in it, a file that grows too large is an error, not a death.
_DEFERRED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXFSZ)
_DAMAGE = re.compile(
    r"bad (tree )?object|is corrupt|Could not read [0-9a-f]{40}|unable to read tree"
)


class Run(Struct, frozen=True):
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="surrogateescape").removesuffix("\n")

    @property
    def said(self) -> str:
        """Why it failed, on one line."""
        if lines := [line.strip() for line in self.stderr.split("\n") if line.strip()]:
            return "; ".join(lines)
        if self.status < 0:
            return f"git was ended by a signal ({signal.strsignal(-self.status)})"
        return f"git exited with {self.status}"

    def failure(self, doing: str, code: str = "git-failed") -> StoreError:
        if code == "git-failed" and _DAMAGE.search(self.said):
            code = "missing-object"
        hint = f"{suggest('doctor')} shows the damage" if code == "missing-object" else None
        return StoreError(code, f"cannot {doing}: {self.said}", hint)


@contextlib.contextmanager
def signals_deferred() -> Iterator[None]:
    """For this thread, and the threads and processes that it starts meanwhile.

    Another thread, such as a progress bar's, could still take a signal that ends the process. So
    the main thread also catches those, and raises them again afterwards.
    """
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [each for each in _DEFERRED if is_main and signal.getsignal(each) is signal.SIG_DFL]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _DEFERRED)
    try:
        for each in fatal:
            signal.signal(each, lambda number, _: caught.append(number))
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number in caught:
            signal.raise_signal(number)


def run_git(
    *arguments: str,
    input: bytes = b"",
    env: Mapping[str, str] | None = None,
    check: bool = True,
) -> Run:
    """Run git to its end."""
    if (version := git_version()) < OLDEST_GIT:
        cause = "git {}.{} is too old: yogcfg needs {}.{} or later".format(*version, *OLDEST_GIT)
        raise StoreError("git-too-old", cause, "install a newer git, and put it first on PATH")
    run = _run(arguments, input, env or {})
    if check and run.status:
        raise run.failure("run git")
    return run


def git_version() -> tuple[int, int]:
    return _version_on(os.environ.get("PATH"))


@functools.cache
def _version_on(path: str | None) -> tuple[int, int]:
    """A git that does not say is tried, and fails by itself if it must."""
    found = re.search(r"(\d+)\.(\d+)", _run(["--version"], b"", {}).text)
    return (int(found[1]), int(found[2])) if found else OLDEST_GIT


def _run(arguments: Sequence[str], input: bytes, env: Mapping[str, str]) -> Run:
    try:
        with subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**_environment(), **env},
        ) as process:
            stdout, stderr = process.communicate(input)
    except FileNotFoundError:
        raise StoreError("git-missing", "the git program is not on PATH", "install git") from None
    return Run(process.returncode, stdout, stderr.decode(errors="surrogateescape"))


def run_git_apart(*arguments: str) -> None:
    """Run git for work that may outlast us, and whose outcome does not matter.

    It gets no pipe or terminal of ours, and no blocked signal: what it leaves running in the
    background keeps no caller waiting, and can be stopped.
    """
    with contextlib.suppress(OSError):
        subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,
        ).wait()


class Dialogue:
    """A running `git update-ref --stdin`, which confirms each step of a transaction."""

    def __init__(self, process: subprocess.Popen[bytes], reports: BinaryIO) -> None:
        self._process = process
        self._reports = reports
        self._said = b""

    def step(self, name: str, lines: str = "") -> bool:
        """Send `lines` and then the step, such as `prepare`. False if git has ended."""
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            data = f"{lines}{name}\n".encode(errors="surrogateescape")
            while data:
                data = data[os.write(self._process.stdin.fileno(), data) :]
        with contextlib.suppress(OSError):  # how a terminal ends, on Linux
            for line in self._reports:
                if line.endswith(f"{name}: ok\n".encode()):
                    return True
                if not line.endswith(b": ok\n"):
                    self._said += line
        return False

    def ending(self) -> Run:
        """How git ended, once a step has failed."""
        return Run(self._process.wait(), b"", self._said.decode(errors="surrogateescape"))


@contextlib.contextmanager
def git_dialogue(*arguments: str) -> Iterator[Dialogue]:
    """git lets go of its locks when its input ends, however we end. No group signal reaches it."""
    ours, theirs = os.pipe() if git_version() >= _REPORTS_AT_ONCE else os.openpty()
    with open(ours, "rb") as reports, open(theirs, "wb") as output:
        if output.isatty():
            tty.setraw(theirs)
        with subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=_environment(),
            start_new_session=True,
        ) as process:
            output.close()
            with reports:  # closed before we wait for git, which could be stuck in writing to it
                yield Dialogue(process, reports)


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return kept | {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1"}
