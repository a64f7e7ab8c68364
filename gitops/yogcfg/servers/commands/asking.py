"""Ask several servers what they offer, side by side, and equal ones once."""

import contextlib
import os
from collections.abc import Collection, Iterable, Mapping

from yogcfg.agents.adoption.adopted import project_folder
from yogcfg.base.options import Allow
from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError, RefusedError, YogcfgError
from yogcfg.servers.connection.asking import Offer, ask_server
from yogcfg.servers.echoes import Echoes
from yogcfg.servers.entries import Launch, Server, entry_changes
from yogcfg.servers.pins import Definition, Pins, pin_changes
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Progress
from yogcfg.workspace.policies import host_in_force

_AT_ONCE = 16

Answers = dict[Launch, Offer | YogcfgError]


def site_of(
    context: Context, workspace: str, snapshot: Snapshot
) -> tuple[str | None, Mapping[str, str]]:
    """The folder and variables of a workspace's servers: its project's, if that is at hand."""
    folder = project_folder(context.store, snapshot)
    if folder is None:
        return None, os.environ
    host = host_in_force(context, workspace, snapshot)
    return folder, {**os.environ, **host.server_variables(folder)}


def ask_servers(
    servers: Iterable[Server],
    environ: Mapping[str, str] = os.environ,
    progress: Progress | None = None,
    folder: str | None = None,
) -> Answers:
    """Each server's offer or failure, by its `launch`. One that fails does not stop the others."""
    distinct = {server.launch: server for server in servers}

    def ask(server: Server) -> Offer | YogcfgError:
        try:
            return ask_server(server, environ, folder=folder)
        except YogcfgError as error:
            return error

    if progress:
        progress(0, len(distinct))
    if len(distinct) < 2:  # without a thread, Ctrl-C stops the server at once
        return {launch: ask(server) for launch, server in distinct.items()}
    from concurrent.futures import ThreadPoolExecutor, as_completed  # it loads logging

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        futures = {launch: pool.submit(ask, server) for launch, server in distinct.items()}
        for done, _ in enumerate(as_completed(futures.values()), 1):
            if progress:
                progress(done, len(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return {launch: future.result() for launch, future in futures.items()}


def pinned(
    snapshot: Snapshot, server: Server, offer: Offer, allow: Collection[Allow] = ()
) -> Changes:
    """The files that record a server: its entry and its pins, which always move together."""
    tools = list(offer.tools)
    if Allow.SECRET not in allow:
        tools = [_without_credentials(Pins(snapshot, server.name), t, offer.echoes) for t in tools]
    return {
        **entry_changes(snapshot, {server.name: server}),
        **pin_changes(snapshot, server.name, tools, offer.instructions),
    }


def _without_credentials(pins: Pins, tool: Definition, echoes: Echoes) -> Definition:
    """Refuse a credential that could not be masked, unless the pin at hand says it all already."""
    if (found := next(echoes.unmasked(tool), None)) is None:
        return tool
    with contextlib.suppress(InvalidInputError):
        if tool["name"] in pins.paths and echoes.same(pin := pins.definition(tool["name"]), tool):
            return pin
    name, (place, variable) = echoes.mask.text(tool["name"]), found
    raise RefusedError(
        "secret",
        one_line(
            f"the server {pins.server} repeats {variable} at {place:.200} of its tool {name:.100}, "
            "where a call needs it, so it cannot be masked"
        ),
        "Git never forgets: if that value is no credential, write it in the entry in place of the "
        "variable, or pass --allow secret",
    )
