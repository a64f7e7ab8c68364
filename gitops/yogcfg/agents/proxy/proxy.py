"""Serve one role's share of an MCP server, until the client or the server hangs up.

The server is started as soon as its entry is read. The policy and the rest of the proxy load while
it boots, and no message moves until they have.
"""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

from yogcfg.agents.proxy.starting import ServerStart, to_stderr
from yogcfg.base.options import InWorkspace
from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.providers import grants_of, missing_role
from yogcfg.servers.connection import pipes
from yogcfg.servers.connection.messages import MAX_MESSAGE
from yogcfg.servers.connection.process import GRACE, ServerProcess
from yogcfg.servers.entries import server_named
from yogcfg.workspace.context import Context, operation

if TYPE_CHECKING:
    from yogcfg.agents.proxy._filter import Filter

_TICK = 0.5  # seconds between looks at the tip, to tell an idle client of a change
_LAST_REPLIES = 5  # seconds for which a client that has closed its end is still answered


@operation
def proxy(
    context: Context,
    server: str,
    role: str,
    *,
    input: int = 0,
    output: int = 1,
    log: Callable[[str], None] = to_stderr,
    **_shared: Unpack[InWorkspace],
) -> None:
    """Serve a client that writes to the descriptor `input` and reads `output`. Both stay open.

    `log` gets each line of the server's stderr, and the reason for each refusal.
    """
    with read_start(context, server, role, context.options.workspace).run(log) as process:
        serve(process, context, role, context.options.workspace, input, output, log)


def read_start(context: Context, server: str, role: str, workspace: str) -> ServerStart:
    if context.options.policy == "-":
        raise InvalidInputError("usage", "the proxy cannot read its policy from standard input")
    name, snapshot = context.read(workspace)
    try:
        entry = server_named(snapshot, server)
        if role not in grants_of(snapshot):
            raise missing_role(snapshot, role)
    except YogcfgError as error:
        raise error.within(name) from None
    # Some hosts pass on few variables, and `yogcfg mcp` has to know whom it serves.
    ours = {"YOGCFG_REPO": context.store.root, "YOGCFG_WORKSPACE": name, "YOGCFG_ROLE": role}
    if context.options.policy:
        ours["YOGCFG_POLICY"] = os.fspath(context.options.policy)
    return ServerStart(name, entry, ours)


def serve(
    process: ServerProcess,
    context: Context,
    role: str,
    workspace: str,
    input: int = 0,
    output: int = 1,
    log: Callable[[str], None] = to_stderr,
    tell: Callable[[str], None] = lambda text: None,
) -> None:
    """`tell` also gets what a person must hear of: granted tools that cannot be served."""
    from yogcfg.agents.proxy._allowed_tools import Watcher
    from yogcfg.agents.proxy._filter import Filter
    from yogcfg.agents.proxy._journal import Journal

    def warn(text: str) -> None:
        log(f"yogcfg: {text}")

    def alert(text: str) -> None:
        warn(text)
        tell(one_line(text))

    watcher = Watcher(context, workspace, process.name, role)
    journal = Journal(context.store.git_dir, process, role, alert)
    was_blocking = os.get_blocking(output)
    try:
        writer = pipes.LineWriter(output)
        gate = Filter(watcher, process, writer.write, warn, alert, journal)
        _relay(gate, process, pipes.LineReader(input), writer)
    finally:
        journal.close()
        os.set_blocking(output, was_blocking)


def _relay(
    gate: "Filter", server: ServerProcess, reader: pipes.LineReader, out: pipes.LineWriter
) -> None:
    from yogcfg.servers.connection.handshake import RelayedHandshake

    next_tick, leave_at = time.monotonic() + _TICK, float("inf")
    is_gone, handshake = False, RelayedHandshake()
    while not (is_gone or out.broken or (reader.ended and not gate.owes_replies)):
        # Whoever writes faster than the other side reads has to wait, so memory stays bounded.
        sources = [server.stderr]
        if len(out.unsent) < MAX_MESSAGE:
            sources.append(server.output)
            if len(server.input.unsent) < MAX_MESSAGE:
                sources.append(reader)
        ready = pipes.wait(sources, (out, server.input), _TICK)
        if server.stderr in ready:
            server.read_stderr()
        if server.output in ready:  # first, as it may say that a tool has changed
            for line in server.output.read():
                if again := handshake.retry(line):
                    server.input.write(again)
                else:
                    gate.from_server(line)
        if reader in ready:
            for line in reader.read():
                handshake.from_client(line)
                gate.from_client(line)
        is_gone = server.output.ended
        if (now := time.monotonic()) >= next_tick:
            next_tick = now + _TICK
            gate.tick()
            # A child of the server may keep the pipe open.
            is_gone |= server.has_exited and not pipes.wait([server.output], (), 0)
            has_left = reader.ended or pipes.has_hung_up(reader.fd, out.fd)
            if has_left and now >= (leave_at := min(leave_at, now + _LAST_REPLIES)):
                break

    has_failed = is_gone and (gate.owes_replies or not reader.ended)
    why = f"the server {server.name} {server.ending() if is_gone else 'is being stopped'}"
    gate.end(why)
    _flush(out, server.input)
    if has_failed:
        raise YogcfgError("server-failed", why)


def _flush(*writers: pipes.LineWriter) -> None:
    deadline = time.monotonic() + GRACE
    while any(writer.unsent for writer in writers) and time.monotonic() < deadline:
        pipes.wait((), writers, deadline - time.monotonic())
