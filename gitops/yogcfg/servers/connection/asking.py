"""Ask a server for all of its tools, and its instructions.

The handshake is tried first, since some older servers exit on any other opening, while a newer one
only declines it. We declare every capability of a client, because a server may hide the tools that
need one, and a tool that was never pinned can never be granted.

A server that speaks both forms of the protocol may define its tools differently in each, so it is
asked in both. Most keep a connection to the form that opened it, and have to be started again.
"""

import contextlib
import itertools
import math
import os
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from yogcfg.base.suggestions import suggest
from yogcfg.errors import YogcfgError
from yogcfg.servers.connection import messages, pipes
from yogcfg.servers.connection.handshake import plainer
from yogcfg.servers.connection.listing import Listing, ListingError
from yogcfg.servers.connection.logins import LOGIN_REQUIRED
from yogcfg.servers.connection.messages import BadMessageError, Message
from yogcfg.servers.connection.process import ServerProcess
from yogcfg.servers.echoes import Echoes
from yogcfg.servers.entries import Server
from yogcfg.servers.pins import Definition
from yogcfg.servers.revisions import combined
from yogcfg.version import __version__

TIMEOUT = 60.0  # long enough for npx or uvx to download a server
# Seconds to wait for word of more tools, from a server that says that its list can change.
_FOR_FIRST_TOOLS, _FOR_MORE_TOOLS = 5.0, 1.0
_FOR_DISCOVERY = 2.0  # some older servers never answer a method that they do not know
_LISTINGS = 5

_CLIENT = {"name": "yogcfg", "version": __version__}
_CAPABILITIES: Message = {
    "roots": {"listChanged": True},
    "sampling": {"context": {}, "tools": {}},
    "elicitation": {"form": {}, "url": {}},
}
_TASKS: Message = {"requests": {"sampling": {"createMessage": {}}, "elicitation": {"create": {}}}}
_HANDSHAKE: Message = {
    "protocolVersion": "2025-11-25",
    "capabilities": {**_CAPABILITIES, "tasks": _TASKS},
    "clientInfo": _CLIENT,
}
_ENVELOPE = {
    messages.VERSION: "2026-07-28",
    messages.CAPABILITIES: _CAPABILITIES,
    messages.CLIENT: _CLIENT,
}
_ANSWERS: dict[str, Message] = {"ping": {}, "roots/list": {"roots": []}}


@dataclass(frozen=True)
class Offer:
    """What a server offers, as it would be pinned. `echoes` finds what could not be masked."""

    tools: tuple[Definition, ...]
    instructions: str | None
    echoes: Echoes = field(repr=False, compare=False)


def ask_server(
    server: Server,
    environ: Mapping[str, str] = os.environ,
    timeout: float = TIMEOUT,
    folder: str | None = None,
) -> Offer:
    """Start the server in `folder`, or here, ask, and stop it. Safe to call from threads.

    It fails with `server-failed`, `server-timeout`, `login-required` or `no-tools`.
    """
    began = time.monotonic()
    with _interview(server, environ, timeout, folder) as first:
        tools, instructions = first.run()
        patience = _FOR_DISCOVERY + 2 * (time.monotonic() - began)
        newer = first.newer_tools(tools, _FOR_DISCOVERY) if first.may_speak_both else []
    if newer is None:
        with _interview(server, environ, timeout, folder) as second:
            newer = second.newer_tools(tools, patience)
    if not all(map(messages.is_rewritable, (tools, newer))):
        raise first.process.failure("lists a tool that " + messages.UNWRITABLE, "invalid-tool")
    tools = combined(tools, newer or [])
    if not tools:
        raise first.process.failure("lists no tools", "no-tools")
    echoes = first.process.expanded.echoes.among(tools)
    return Offer(tuple(map(echoes.pinned, tools)), echoes.pinned(instructions), echoes)


@contextlib.contextmanager
def _interview(
    server: Server, environ: Mapping[str, str], timeout: float, folder: str | None
) -> Iterator["_Interview"]:
    with ServerProcess(server, environ, folder=folder) as process:
        try:
            yield _Interview(process, timeout)
        except TimeoutError:
            what, code = f"did not list its tools within {timeout:g} seconds", "server-timeout"
        except EOFError:
            what, code = f"{process.ending()} before it listed its tools", "server-failed"
        except ListingError as error:
            what, code = str(error), "server-failed"
        except RecursionError:
            what, code = "sent a list that is nested too deeply", "server-failed"
        else:
            return
    raise process.failure(what, code)


def _login_required(name: str, said: str) -> YogcfgError:
    status = re.search(r" \(HTTP \d{3}\)", said)
    cause = f"the server {name} needs an OAuth login{status[0] if status else ''}"
    return YogcfgError("login-required", cause, f"run {suggest('server login', name)}")


class _Interview:
    def __init__(self, process: ServerProcess, timeout: float) -> None:
        self.process = process
        self._deadline = time.monotonic() + timeout
        self._ids = itertools.count(1)
        self._lines: deque[bytes] = deque()
        self._has_changed = False
        self.may_speak_both = False  # it shook hands on the last revision that has a handshake

    def run(self) -> tuple[list[Definition], str | None]:
        meta, greeting = self._greet()
        instructions = greeting.get("instructions")
        if not isinstance(instructions, str | None):
            raise ListingError("gave instructions that are not text")
        self.may_speak_both = greeting.get("protocolVersion") == _HANDSHAKE["protocolVersion"]
        return self._tools(meta, greeting), instructions

    def newer_tools(self, older: list[Definition], patience: float) -> list[Definition] | None:
        """The tools under revision 2026-07-28, or None if this connection does not speak it."""
        try:
            reply = self._ask("server/discover", {"_meta": _ENVELOPE}, patience)
        except (TimeoutError, EOFError, ListingError):
            return None
        versions = messages.member(reply, "result").get("supportedVersions")
        if not (isinstance(versions, list) and _ENVELOPE[messages.VERSION] in versions):
            return None
        return self._tools(_ENVELOPE, reply["result"], {tool["name"] for tool in older})

    def _tools(
        self, meta: Message | None, greeting: Message, awaited: set[str] | None = None
    ) -> list[Definition]:
        """Nothing more is waited for once the `awaited` tools are there."""
        may_change = bool(messages.member(greeting, "capabilities", "tools").get("listChanged"))
        if meta and may_change:
            listen = {"_meta": meta, "notifications": {"toolsListChanged": True}}
            self._send(messages.request("listen", "subscriptions/listen", listen))
        for _ in range(_LISTINGS):
            self._has_changed, listing = False, Listing(meta)
            while not listing.add(self._ask("tools/list", listing.params)):
                pass
            if awaited is not None and awaited <= {tool["name"] for tool in listing.tools}:
                break
            if may_change:
                self._await_change(_FOR_MORE_TOOLS if listing.tools else _FOR_FIRST_TOOLS)
            elif not listing.tools:  # some announce a change without having said that they might
                self._await_change(_FOR_MORE_TOOLS)
            if not self._has_changed:
                break
        return listing.tools

    def _greet(self) -> tuple[Message | None, Message]:
        params: Message | None = _HANDSHAKE
        while params:
            old = self._ask("initialize", params)
            params = plainer(params, old)
        if "result" in old:
            self._send(messages.notification("notifications/initialized"))
            return None, old["result"]
        new = self._ask("server/discover", {"_meta": _ENVELOPE})
        if "result" in new:
            return _ENVELOPE, new["result"]
        said = dict.fromkeys(map(messages.complaint, (old, new)))
        raise ListingError(f"could not be reached, or refused us: {'; '.join(said)}")

    def _ask(self, method: str, params: Message, patience: float = math.inf) -> Message:
        id, until = next(self._ids), min(self._deadline, time.monotonic() + patience)
        self._send(messages.request(id, method, params))
        while True:
            line = self._next_line(until)
            try:
                message = messages.parse(line)
            except BadMessageError as error:
                if error.id == id or len(line) > messages.MAX_MESSAGE:
                    raise ListingError(f"gave a bad answer to {method}: {error}") from None
                self.process.note(f"(on stdout) {line.decode(errors='replace')}")
                continue
            if "method" in message:
                self._hear(message)
            elif messages.member(message, "error").get("code") == LOGIN_REQUIRED:
                raise _login_required(self.process.name, messages.complaint(message))
            elif message.get("id") in (id, None):
                return message

    def _await_change(self, seconds: float) -> None:
        until = min(self._deadline, time.monotonic() + seconds)
        with contextlib.suppress(TimeoutError, EOFError):
            while not self._has_changed:
                with contextlib.suppress(BadMessageError):
                    self._hear(messages.parse(self._next_line(until)))

    def _hear(self, message: Message) -> None:
        method = message.get("method")
        if method == messages.TOOLS_CHANGED:
            self._has_changed = True
        elif method in _ANSWERS and "id" in message:
            self._send(messages.success(message["id"], _ANSWERS[method]))
        elif method and "id" in message:
            why = "yogcfg only lists tools"
            self._send(messages.failure(message["id"], messages.METHOD_NOT_FOUND, why))

    def _send(self, message: Message) -> None:
        self.process.input.write(messages.encode(message))

    def _next_line(self, deadline: float) -> bytes:
        process = self.process
        while not self._lines:
            if process.output.ended:
                raise EOFError
            if time.monotonic() > deadline:
                raise TimeoutError
            was_gone = process.has_exited  # a child of the server may keep the pipe open
            ready = pipes.wait([process.output, process.stderr], [process.input], 0.1)
            if process.stderr in ready:
                process.read_stderr()
            if process.output in ready:
                self._lines.extend(process.output.read())
            elif was_gone:
                raise EOFError
        return self._lines.popleft()
