"""Find the engine that a policy names."""

import re

from yogcfg.errors import InvalidInputError
from yogcfg.hosts.claude_code.host import ClaudeCode
from yogcfg.hosts.interface import Engine
from yogcfg.hosts.litany.host import Litany
from yogcfg.hosts.litany.yog import Yog

# Each has a built-in policy of its name, and the first is the default.
ENGINES: dict[str, type[Engine]] = {kind.name: kind for kind in (Yog, Litany, ClaudeCode)}

_RELEASE = re.compile(r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}")


def engine_named(spelt: str) -> Engine:
    """The engine for `NAME` or `NAME@RELEASE`. A release may be newer than any that we know."""
    name, pinned, release = spelt.partition("@")
    if name not in ENGINES:
        raise _unknown(spelt, f"the engines are {', '.join(ENGINES)}")
    kind = ENGINES[name]
    known = kind.releases()
    if pinned and release not in known and _numbers(release) <= _numbers(known[-1]):
        hint = f"use {name} alone, or with @ and a release of {kind.table}: {known[0]} or newer"
        raise _unknown(spelt, hint)
    return kind(release or None)


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split("."))) if _RELEASE.fullmatch(release) else ()


def _unknown(spelt: str, hint: str) -> InvalidInputError:
    return InvalidInputError("invalid-policy", f"unknown engine {spelt}", hint)
