"""Run the proxy on this process's own streams, without loading typer first.

An agent waits for each of its servers, so the plain command line that `exec` writes is read here.
Any other, such as one with `--help` or a mistake, is left to typer.
"""

import gc
import os
import signal
import sys

from yogcfg.base.suggestions import addressing
from yogcfg.operations.proxy.proxy import proxy
from yogcfg.snapshot import layout
from yogcfg.workspace.session import Session, StrPath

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

        terminal.show_failure(boundary.failure_of(error))
        return boundary.FAILED
    return 0


def serve(
    server: str,
    role: str,
    workspace: str = layout.DEFAULT,
    repo: StrPath | None = None,
    policy: str | None = None,
) -> None:
    gc.freeze()  # what was imported stays, so no collection need look at it
    gc.enable()  # it runs for as long as the agent does
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    with addressing(repo=repo, workspace=workspace, policy=policy):
        proxy(Session.open(repo, policy), server, role, workspace=workspace)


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
