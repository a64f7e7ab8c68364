"""Plain values and the paths into them, compared as JSON rather than as Python does."""

from collections.abc import Hashable, Sequence
from enum import Enum
from typing import Any, Final

from yogcfg.base.text import one_line

KeyPath = Sequence[str | int]


class _Missing(Enum):
    MISSING = "MISSING"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = _Missing.MISSING


def same(a: Any, b: Any) -> bool:
    """Equality as JSON: `true` is not 1, 1 is 1.0, NaN is NaN, and key order is ignored."""
    return fingerprint(a) == fingerprint(b)


def fingerprint(value: Any) -> Hashable:
    """A hashable stand-in, equal for values that are the `same`."""
    if isinstance(value, dict):
        return frozenset([(key, fingerprint(child)) for key, child in value.items()])
    if isinstance(value, list | tuple):
        return ("list", *map(fingerprint, value))
    if isinstance(value, bool):
        return ("bool", value)
    return ("nan",) if value != value else value


def dotted(keys: KeyPath) -> str:
    """A path for messages: `roles.worker.tools`, `rules[0].file`."""
    parts = (
        f"[{key}]" if isinstance(key, int) else f".{one_line(key or repr(key))}" for key in keys
    )
    return "".join(parts).removeprefix(".") if keys else "the top level"


def lookup(value: Any, keys: KeyPath) -> Any:
    """What `value` holds at `keys`, or MISSING."""
    for key in keys:
        in_mapping = isinstance(value, dict) and key in value
        in_list = isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value)
        if not (in_mapping or in_list):
            return MISSING
        value = value[key]
    return value


def replaced(value: Any, keys: KeyPath, new: Any) -> Any:
    """A copy of `value` with `new` at `keys`. Mappings are made on the way; MISSING deletes."""
    if not keys:
        return new
    key = keys[0]
    copy = value.copy() if isinstance(value, dict | list) else {}
    child = replaced(lookup(value, [key]), keys[1:], new)
    container: Any = copy
    if child is MISSING:
        del container[key]
    else:
        container[key] = child
    return copy


def kind_of(value: Any) -> str:
    """The type of a value, for messages: `a string`."""
    if value is None or value is MISSING:
        return "empty"
    kinds = {dict: "a mapping", list: "a list", str: "a string", bool: "a boolean"}
    return kinds.get(type(value), "a number")
