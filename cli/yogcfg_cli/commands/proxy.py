"""`yogcfg proxy`. An agent waits for each of its servers, so typer is not loaded first.

A start is kept in the verdict cache, so that the next time the server boots while Git and YAML
load. What the role may call is never taken from there.
"""

import gc
import os
import signal
import sys
from contextlib import ExitStack
from typing import Annotated

from yogcfg.agents.proxy.starting import ServerStart
from yogcfg.base.disk import Disk
from yogcfg.base.options import Option, Options
from yogcfg.base.suggestions import addressing
from yogcfg.base.text import one_line
from yogcfg_cli import notices, verdict_cache
from yogcfg_cli.plain_call import plain_options
from yogcfg_cli.sharing import takes


@takes("workspace", "policy", "repo")
def command(
    shared: Options,
    server: Annotated[str, Option((), "A server of the workspace.", "SERVER")],
    role: Annotated[str, Option(("--role",), "The role whose tools are served.", "NAME")],
) -> None:
    """Run between an agent and an MCP server, and offer only a role's tools, as they were reviewed.

    An agent's host starts it as a stdio server. A revoked tool is refused from the next call.

    Example: yogcfg proxy git --role reviewer -C ~/agents/main
    """
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    key = verdict_cache.key_of(["proxy", server, role, repr(shared)])
    may_cache = not os.environ.get("YOGCFG_NO_CACHE")
    kept = verdict_cache.recall(key) if may_cache else None
    with addressing(**shared._asdict()), ExitStack() as running:
        process = (
            running.enter_context(ServerStart.loads(kept).run()) if type(kept) is str else None
        )

        from yogcfg.agents.proxy.proxy import read_start, serve
        from yogcfg.workspace.context import Context

        context = Context.open(shared, Disk(remember=may_cache))
        if process is None:
            start = read_start(context, server, role, shared.workspace)
            process = running.enter_context(start.run())
            if may_cache:
                verdict_cache.remember(key, context.store.disk, start.dumps())
        gc.freeze()  # what was imported stays, so no collection need look at it
        gc.enable()  # it runs for as long as the agent does
        serve(process, context, role, shared.workspace, tell=notices.tell)


def run_plain(arguments: list[str]) -> int | None:
    """The exit code, or None if the words after `proxy` are for typer to read."""
    given = plain_options(command, arguments)
    if given is None:
        return None
    try:
        command(**given)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from yogcfg_cli import boundary, terminal

        failure = boundary.failure_of(error)
        terminal.show_failure(failure)
        gone = f"the tools of {given['server']} are gone: {failure.message}"
        notices.tell(one_line(f"{gone}; {failure.hint or 'to see why: yogcfg drift --live'}"))
        return boundary.FAILED
    return 0
