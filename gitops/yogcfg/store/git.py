"""Run the git program on one repository, whatever the environment points at."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from yogcfg.base.suggestions import suggest
from yogcfg.errors import StoreError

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


@dataclass(frozen=True)
class Run:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="surrogateescape").removesuffix("\n")

    def failure(self, doing: str, code: str = "git-failed") -> StoreError:
        said = "; ".join(line.strip() for line in self.stderr.splitlines() if line.strip())
        ended = f"git exited with {self.status}"
        if self.status < 0:
            ended = f"git was ended by a signal ({signal.strsignal(-self.status)})"
        if code == "git-failed" and _DAMAGE.search(said):
            code = "missing-object"
        hint = f"{suggest('doctor')} shows the damage" if code == "missing-object" else None
        return StoreError(code, f"cannot {doing}: {said or ended}", hint)


@contextlib.contextmanager
def signals_deferred() -> Iterator[None]:
    """For this thread, and the threads and processes that it starts meanwhile."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _DEFERRED)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def run_git(
    *arguments: str,
    input: bytes = b"",
    env: Mapping[str, str] | None = None,
    check: bool = True,
    holds_locks: bool = False,
) -> Run:
    """Run git to its end. With `holds_locks`, no signal to us or our group cuts it short."""
    try:
        with (
            signals_deferred() if holds_locks else contextlib.nullcontext(),
            subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**_environment(), **(env or {})},
                start_new_session=holds_locks,
            ) as process,
        ):
            stdout, stderr = process.communicate(input)
    except FileNotFoundError:
        raise StoreError("git-missing", "the git program is not on PATH", "install git") from None
    run = Run(process.returncode, stdout, stderr.decode(errors="replace"))
    if check and run.status:
        raise run.failure("run git")
    return run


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


@contextlib.contextmanager
def git_dialogue(*arguments: str) -> Iterator[Callable[[bytes], bytes]]:
    """A git that is sent text, and answers with its next line, or with nothing once it has ended.

    It ends when its input does, however we end. No signal to our group reaches it.
    """
    with subprocess.Popen(
        ["git", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_environment(),
        start_new_session=True,
    ) as process:

        def say(text: bytes) -> bytes:
            assert process.stdin and process.stdout
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(text)
            return process.stdout.readline()

        yield say


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return kept | {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1"}
