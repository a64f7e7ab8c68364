"""Start a server, and see that nothing of it is left afterwards.

The server and its children share a process group with a small shell, the guard. The guard waits
on a pipe that only we hold, so it wakes even if we are killed outright, and then ends the group.
While it lives, the group's id cannot pass to a stranger, so signalling the group is safe.
"""

import contextlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Self

from yogcfg.base.suggestions import suggest
from yogcfg.base.text import one_line
from yogcfg.errors import NotFoundError, YogcfgError
from yogcfg.servers.connection import pipes
from yogcfg.servers.entries import Command, Launch, Server
from yogcfg.servers.locks import locked_arguments
from yogcfg.servers.memory_server import is_memory
from yogcfg.servers.variables import expand, unsent_warnings

GRACE = 2  # seconds after its input is closed, and again after SIGTERM

_GUARD = f"trap '' TERM HUP INT; read _; sleep {GRACE}; kill -TERM 0; sleep {GRACE}; kill -KILL 0"
_STDERR_LINE = 65536
_TAIL_LINES = 10
_TAIL_WIDTH = 300


class ServerProcess:
    """A running server. `on_stderr` gets each line that it writes there, masked."""

    def __init__(
        self,
        server: Server,
        environ: Mapping[str, str],
        on_stderr: Callable[[str], None] = lambda line: None,
        folder: str | None = None,
    ) -> None:
        self.name, self.is_memory = server.name, is_memory(server)
        self.expanded = expand(server, environ)
        self._on_stderr = on_stderr
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)
        arguments, variables = _command(self.name, self.expanded.launch)
        if self.is_memory:
            require_sdk("yogcfg's own server")
            arguments = [sys.executable, "-P", "-m", "yogcfg_cli", *arguments[1:]]
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            process_group=0,
        )
        try:
            self._process = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**environ, **variables},
                process_group=self._guard.pid,
            )
        except (OSError, ValueError) as error:
            self._kill()
            why = f"could not be started: {arguments[0]}: {getattr(error, 'strerror', error)}"
            raise self.failure(why) from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self.input = pipes.LineWriter(self._process.stdin.fileno())
        self.output = pipes.LineReader(self._process.stdout.fileno())
        self.stderr = pipes.LineReader(self._process.stderr.fileno(), _STDERR_LINE)
        for warning in unsent_warnings(server):
            self.note(f"yogcfg: {warning}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def read_stderr(self) -> None:
        for line in self.stderr.read():
            # A line that was cut could end in half of a value, which masking would not find.
            text = line.decode(errors="replace").rstrip("\r")
            self.note(text if len(line) <= _STDERR_LINE else "(a line too long to show)")

    def note(self, text: str) -> None:
        """Count `text` among what the server said on stderr."""
        masked = self.expanded.mask(text)
        self._tail.append(masked[:_TAIL_WIDTH] + ("..." if masked[_TAIL_WIDTH:] else ""))
        self._on_stderr(masked)

    def close_input(self) -> None:
        """Ask the server to end."""
        self.input.abandon()
        if self._process.stdin:
            self._process.stdin.close()

    def stop(self) -> None:
        """Close its input, wait, signal it and its children, wait, and kill what is left."""
        if self._guard.returncode is not None:
            return
        try:
            self.close_input()
            self._drain_until(lambda: self.has_exited)
            self._signal(signal.SIGTERM)
            self._drain_until(lambda: self.has_exited and self.stderr.ended)
        finally:
            self._kill()
            self._process.kill()  # it may have left the group
            with self._process:
                pass

    def ending(self) -> str:
        """Stop a server that has closed its output, and say how it went."""
        self.stop()
        status = self._process.returncode
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"

    def failure(self, what: str, code: str = "server-failed") -> YogcfgError:
        """`what` goes on from the server's name. Stop it first, to have its last words."""
        cause = f"the server {self.name} {one_line(self.expanded.mask(what)):.1000}"
        if self._tail:
            said = "its stderr" if isinstance(self.expanded.launch, Command) else "the exchange"
            cause += "\n  ".join([f"; the end of {said}:", *map(one_line, self._tail)])
        return YogcfgError(code, cause)

    def _drain_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + GRACE
        while not done() and time.monotonic() < deadline:
            for ready in pipes.wait([self.output, self.stderr], [], 0.005):
                if ready is self.stderr:
                    self.read_stderr()
                else:
                    ready.read()

    def _signal(self, number: int) -> None:
        # macOS refuses to signal a group that holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, number)

    def _kill(self) -> None:
        self._signal(signal.SIGKILL)
        self._guard.communicate()


def _command(name: str, launch: Launch) -> tuple[list[str], dict[str, str]]:
    if isinstance(launch, Command):
        return locked_arguments(launch), dict(launch.env)
    from yogcfg.servers.connection.logins import login_folder

    require_sdk()
    target = {
        "url": launch.url,
        "headers": dict(launch.headers),
        "is_sse": launch.is_sse,
        "uses_oauth": launch.oauth is not None,
        "login_folder": str(login_folder(launch.url)),
        "login_command": suggest("server login", name),
    }
    relay = [sys.executable, "-P", "-m", "yogcfg.servers.connection.http_relay"]
    return relay, {"YOGCFG_RELAY": json.dumps(target)}


def require_sdk(what: str = "a server at a url") -> None:
    if importlib.util.find_spec("mcp") is None:
        hint = "install yogcfg again with that extra, as yogcfg[mcp]"
        raise NotFoundError("extra-missing", f"{what} needs the mcp extra", hint)
