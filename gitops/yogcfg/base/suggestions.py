"""Spell the commands that hints suggest, so that each acts where the user was working.

A hint may come from code that knows neither the repository nor the workspace. So whoever starts
the work (a command, a method, a fleet, the writer) says what is being addressed, and `suggest`
repeats the options that the suggested command takes.
"""

import contextlib
import functools
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import MappingProxyType

from yogcfg.base.options import DECLARED
from yogcfg_templates import ROOT

_addressed: ContextVar[Mapping[str, str]] = ContextVar("addressed", default=MappingProxyType({}))


@contextlib.contextmanager
def addressing(**given: object) -> Iterator[None]:
    """Have suggestions repeat the shared options that say where to work, such as `workspace`.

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
    if not {"--under", "--installed"}.isdisjoint(arguments):
        given.pop("repo", None)
    flags = []
    for name, option in DECLARED.items():
        if given.get(name) and (name == "repo" or name in _shared_options().get(command, ())):
            flags += [option.flags[0], given[name]]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return shlex.join(["yogcfg", *command.split(), *arguments[:end], *flags, *arguments[end:]])


def suggest_init(**overrides: object) -> str:
    """Both ways to a first workspace. A plain `init` would be no use to Claude Code."""
    adopt = suggest("init", "--from", ".", **overrides)
    fresh = suggest("init", "--policy", "claude-code", **overrides)
    return f"adopt a project: {adopt}; or start from scratch: {fresh}"


def suggest_git(*arguments: str, **overrides: object) -> str:
    """The line that runs git in the repository being addressed."""
    repo = {**_addressed.get(), **_texts(overrides)}.get("repo")
    return shlex.join(["git", *(["-C", repo] if repo else []), *arguments])


def as_argument(workspace: str) -> str:
    """A workspace's name, spelt so that a command reads it as that very name."""
    return f"config/{workspace}" if workspace.startswith(("-", "config/")) else workspace


@functools.cache
def _shared_options() -> dict[str, list[str]]:
    """Which each command takes. `make schemas` writes it down, so that a hint loads no command."""
    return dict(json.loads((ROOT / "commands.json").read_bytes()))


def _texts(given: Mapping[str, object]) -> dict[str, str]:
    return {
        name: os.fspath(value)
        for name, value in given.items()
        if isinstance(value, str | os.PathLike) and name in DECLARED and DECLARED[name].in_hints
    }
