"""Run the proxy on this process's own streams, without loading typer first.

An agent waits for each of its servers, so the plain command line that `exec` writes is read here.
Any other, such as one with `--help` or a mistake, is left to typer.

A start is kept in the verdict cache, so that the next time the server boots while Git and YAML
load. What the role may call is never taken from there.
"""

import gc
import os
import signal
import sys
from contextlib import ExitStack

from yogcfg.base.arguments import StrPath
from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import addressing
from yogcfg.base.text import one_line
from yogcfg.operations.proxy.starting import Start
from yogcfg.snapshot import layout
from yogcfg_cli import drift_cache, notices

_OPTIONS = {
    "--role": "role",
    "-w": "workspace",
    "--workspace": "workspace",
    "-C": "repo",
    "--repo": "repo",
    "--policy": "policy",
}


def run_plain(arguments: list[str]) -> int | None:
    """The exit code, or None if the words after `proxy` are for typer to read."""
    given = _plain_options(arguments)
    if given is None:
        return None
    try:
        serve(**given)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from yogcfg_cli import boundary, terminal

        failure = boundary.failure_of(error)
        terminal.show_failure(failure)
        notices.tell(one_line(f"the tools of {given['server']} are gone: {failure.message}"))
        return boundary.FAILED
    return 0


def serve(
    server: str,
    role: str,
    workspace: str = layout.DEFAULT,
    repo: StrPath | None = None,
    policy: str | None = None,
) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    key = drift_cache.key_of(["proxy", server, role, workspace, str(repo or ""), policy or ""])
    may_cache = not os.environ.get("YOGCFG_NO_CACHE")
    kept = drift_cache.recall(key) if may_cache else None
    with addressing(repo=repo, workspace=workspace, policy=policy), ExitStack() as running:
        process = running.enter_context(Start.loads(kept).run()) if type(kept) is str else None

        from yogcfg.operations.proxy.proxy import read_start, stand_before
        from yogcfg.workspace.session import Session

        session = Session.open(repo, policy, Disk(remember=may_cache))
        if process is None:
            start = read_start(session, server, role, workspace)
            process = running.enter_context(start.run())
            if may_cache:
                drift_cache.remember(key, session.store.disk, start.dumps())
        gc.freeze()  # what was imported stays, so no collection need look at it
        gc.enable()  # it runs for as long as the agent does
        stand_before(process, session, role, workspace, tell=notices.tell)


def _plain_options(arguments: list[str]) -> dict[str, str] | None:
    defaults = {n: os.environ.get(f"YOGCFG_{n.upper()}") for n in ("workspace", "repo", "policy")}
    given = {name: value for name, value in defaults.items() if value}
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if flag in _OPTIONS:
            given[_OPTIONS[flag]] = value if equals else next(words, "")
        elif word.startswith("-") or "server" in given:
            return None
        else:
            given["server"] = word
    return given if "server" in given and "role" in given and all(given.values()) else None
