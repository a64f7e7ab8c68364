"""Spell the commands that hints suggest, so that each acts where the user was working.

A hint may come from code that knows neither the repository nor the workspace. So whoever starts
the work (a command, a method, a fleet, the writer) says what is being addressed, and `suggest`
repeats the options that the suggested command takes.
"""

import contextlib
import os
import shlex
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import MappingProxyType

_ON_MEMORY = ("ask", "bank", "blast", "claim", "explain", "resume", "search", "timeline")
_ON_GRANTS = ("exec", "grant", "hook install", "hook print", "revert", "revoke", "server")
# For each option, its flag and the commands that take it. A group stands for all of its commands.
_OPTIONS = {
    "workspace": ("-w", (*_ON_MEMORY, *_ON_GRANTS, "file", "handoff", "log", "proxy")),
    "policy": (
        "--policy",
        (
            *_ON_MEMORY,
            *_ON_GRANTS,
            *("converge", "drift", "inherit", "join", "proxy", "report", "status", "sync", "who"),
            *("file edit", "file put", "file rm", "handoff list", "handoff pull", "handoff show"),
            "handoff create",
        ),
    ),
    "project": ("--project", (*_ON_MEMORY, "handoff", "report", "status")),
    "project_id": ("--project-id", (*_ON_MEMORY, "handoff", "report", "status")),
}
_addressed: ContextVar[Mapping[str, str]] = ContextVar("addressed", default=MappingProxyType({}))


@contextlib.contextmanager
def addressing(**given: object) -> Iterator[None]:
    """Have suggestions repeat `repo`, `workspace`, `policy`, `project` and `project_id`.

    Other keywords, and values that are neither text nor a path, are passed over.
    """
    token = _addressed.set({**_addressed.get(), **_texts(given)})
    try:
        yield
    finally:
        _addressed.reset(token)


def suggest(command: str, *arguments: str, **overrides: object) -> str:
    """The line that runs `command`, such as `file edit`. `overrides` are as for `addressing`.

    An empty one leaves its option out.
    """
    given = dict(_addressed.get())
    if given.get("workspace") == "default" and "YOGCFG_WORKSPACE" not in os.environ:
        del given["workspace"]
    if "repo" in given and given["repo"] == os.environ.get("YOGCFG_REPO"):
        del given["repo"]
    given |= _texts(overrides)
    flags = []
    for name, (flag, takers) in _OPTIONS.items():
        if given.get(name) and (command in takers or command.split()[0] in takers):
            flags += [flag, given[name]]
    if "repo" in given and {"--under", "--installed"}.isdisjoint(arguments):
        flags += ["-C", given["repo"]]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return shlex.join(["yogcfg", *command.split(), *arguments[:end], *flags, *arguments[end:]])


def suggest_git(*arguments: str, **overrides: object) -> str:
    """The line that runs git in the repository being addressed."""
    repo = {**_addressed.get(), **_texts(overrides)}.get("repo")
    return shlex.join(["git", *(["-C", repo] if repo else []), *arguments])


def as_argument(workspace: str) -> str:
    """A workspace's name, spelt so that a command reads it as that very name."""
    return f"config/{workspace}" if workspace.startswith(("-", "config/")) else workspace


def _texts(given: Mapping[str, object]) -> dict[str, str]:
    return {
        name: os.fspath(value)
        for name, value in given.items()
        if isinstance(value, str | os.PathLike) and (name == "repo" or name in _OPTIONS)
    }
