"""Whether a live definition differs from its pin in substance, or only in wording.

Substance is what a call may send, what the tool says that it does to the world, and what the server
asks a host to enforce: the input schema, the annotations and the restrictions.
"""

import re
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from yogcfg.formats.values import fingerprint
from yogcfg.servers.fields import in_order
from yogcfg.servers.pins import Definition, is_read_only

# Every host has marks of its own, so they are known by the words in their names.
_RESTRICTING = re.compile(
    r"requir|visib|approv|confirm|consent|permi|restrict|forbid|hidden|disabl|allow|deny|denied"
    r"|block|private|scope|securit|audience|danger|destruct|sensitiv|accessible|auth(?!ors?\b)",
    re.IGNORECASE,
)
_RESTRICTS_IF_TRUE = re.compile(r"(?:^|/)(?:requires|hidden|disabled)[^/]*$")

# Given a definition, evens out what differs between machines: see `Echoes.comparable`.
Comparable = Callable[[Any], Any]


def substantial_changes(
    pin: Definition, live: Definition, comparable: Comparable = lambda value: value
) -> tuple[str, ...]:
    """Which of the three parts differ. With any, the proxy withholds the tool."""
    try:
        if not _changes(pin, live):
            return ()
        return _changes(comparable(pin), comparable(live))
    except RecursionError:  # no pin is nested so deeply
        return ("input schema",)


def is_upgrade(pin: Definition, live: Definition) -> bool:
    """Whether a tool of yogcfg's own server stays granted. One that has begun to write does not."""
    return is_read_only(live) or not is_read_only(pin)


def same_output(pin: Definition, live: Definition, comparable: Comparable) -> bool:
    """Whether the results that the live tool promises are those that the pin describes."""
    try:
        pinned, now = pin.get("outputSchema"), live.get("outputSchema")
        return pinned == now or _schema(comparable(pinned)) == _schema(comparable(now))
    except RecursionError:
        return False


def _changes(pin: Definition, live: Definition) -> tuple[str, ...]:
    differs = {
        "input schema": _schema(pin.get("inputSchema")) != _schema(live.get("inputSchema")),
        "annotations": _annotations(pin) != _annotations(live),
        # One that the server has lifted is still in the pin, which is only stricter.
        "restrictions": not {*_restrictions(live)} <= {*_restrictions(pin)},
    }
    return tuple(part for part in differs if differs[part])


def _schema(schema: Any) -> Hashable:
    return fingerprint(in_order(schema, wording=False))


def _annotations(definition: Definition) -> Hashable:
    given = definition.get("annotations") or {}
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if key != "title" and value is not None}
    return fingerprint(given)


def _restrictions(fields: Definition, path: str = "") -> Iterator[Hashable]:
    for key, value in fields.items():
        place = f"{path}/{key}"
        if place in ("/inputSchema", "/outputSchema", "/annotations") or _is_lax(place, value):
            continue
        if _RESTRICTING.search(key) or place == "/execution/taskSupport":
            yield place, fingerprint(value)
        elif isinstance(value, dict):
            yield from _restrictions(value, place)


def _is_lax(place: str, value: Any) -> bool:
    """Whether a mark says no more than its absence would."""
    if place == "/execution/taskSupport":
        return bool(value != "required")
    if place == "/_meta/ui/visibility":
        return value in (["model", "app"], ["app", "model"])
    return value is None or (value is False and bool(_RESTRICTS_IF_TRUE.search(place)))
