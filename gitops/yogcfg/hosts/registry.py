"""The table of hosts."""

import os
import re

from yogcfg.errors import InvalidInputError
from yogcfg.hosts.claude_code.host import ClaudeCode
from yogcfg.hosts.interface import Host, StartHooks
from yogcfg.hosts.litany.host import Litany
from yogcfg.hosts.litany.yog import Yog

# Each has a built-in policy of its name, and the first is the default.
HOSTS: dict[str, type[Host]] = {kind.name: kind for kind in (Yog, Litany, ClaudeCode)}

_RELEASE = re.compile(r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}")


def host_named(spelt: str) -> Host:
    """The host for `NAME` or `NAME@RELEASE`. A release may be newer than any that we know."""
    name, pinned, release = spelt.partition("@")
    if name not in HOSTS:
        raise _unknown(spelt, f"the engines are {', '.join(HOSTS)}")
    kind = HOSTS[name]
    known = kind.releases()
    if pinned and release not in known and _numbers(release) <= _numbers(known[-1]):
        hint = f"use {name} alone, or with @ and a release of {kind.table}: {known[0]} or newer"
        raise _unknown(spelt, hint)
    return kind(release or None)


def host_of_project(folder: str) -> Host:
    """The first host whose files are in a folder, or else the first that has projects at all."""
    hosts = [kind() for kind in HOSTS.values() if kind.project_paths]
    found = (h for h in hosts for path in h.project_paths if os.path.lexists(f"{folder}/{path}"))
    return next(found, hosts[0])


def host_of_program(program: str) -> Host | None:
    return next((kind() for kind in HOSTS.values() if kind.program == program), None)


def start_hooks() -> dict[str, StartHooks]:
    """By the name of each host that has them."""
    return {name: hooks for name, kind in HOSTS.items() if (hooks := kind().hooks())}


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split("."))) if _RELEASE.fullmatch(release) else ()


def _unknown(spelt: str, hint: str) -> InvalidInputError:
    return InvalidInputError("invalid-policy", f"unknown engine {spelt}", hint)
