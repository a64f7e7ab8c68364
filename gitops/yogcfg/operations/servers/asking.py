"""Ask several servers what they offer, side by side, and equal ones once."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from yogcfg.connection.asking import Offer, ask_server
from yogcfg.errors import YogcfgError
from yogcfg.servers.entries import Launch, Server, entry_changes
from yogcfg.servers.pins import pin_changes
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.workspace.fleet import Progress

_AT_ONCE = 16

Answers = dict[Launch, Offer | YogcfgError]


def ask_servers(
    servers: Iterable[Server],
    environ: Mapping[str, str] = os.environ,
    progress: Progress | None = None,
) -> Answers:
    """Each server's offer or failure, by its `launch`. One that fails does not stop the others."""
    distinct = {server.launch: server for server in servers}

    def ask(server: Server) -> Offer | YogcfgError:
        try:
            return ask_server(server, environ)
        except YogcfgError as error:
            return error

    if progress:
        progress(0, len(distinct))
    if len(distinct) < 2:  # without a thread, Ctrl-C stops the server at once
        return {launch: ask(server) for launch, server in distinct.items()}
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        futures = {launch: pool.submit(ask, server) for launch, server in distinct.items()}
        for done, _ in enumerate(as_completed(futures.values()), 1):
            if progress:
                progress(done, len(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return {launch: future.result() for launch, future in futures.items()}


def pinned(snapshot: Snapshot, server: Server, offer: Offer) -> Changes:
    """The files that record a server: its entry and its pins, which always move together."""
    return {
        **entry_changes(snapshot, {server.name: server}),
        **pin_changes(snapshot, server.name, offer.tools, offer.instructions),
    }
