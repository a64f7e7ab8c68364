"""Plain values and the paths into them, compared as JSON rather than as Python does."""

import json
import re
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from typing import Any, Final, Self

from yogcfg.base.text import one_line

KeyPath = Sequence[str | int]
Steps = Sequence[str | int | Mapping[str, Any]]  # a mapping picks the list item with those fields

# YAML 1.2 reads these as decimal, and YAML 1.1 as another number, or as text.
_LEADING_ZERO = re.compile(r"[-+]?0++(?:[89]|[0-9]{2,})")


class _Missing(Enum):
    MISSING = "MISSING"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = _Missing.MISSING


class Picked(int):
    """An index that was searched for. Messages show what was asked, and not the number."""

    label: str

    def __new__(cls, index: int, label: str) -> Self:
        picked = super().__new__(cls, index)
        picked.label = label
        return picked


class Typed:
    """A number that remembers how it was typed."""

    text: str

    @property
    def is_ambiguous(self) -> bool:
        return bool(_LEADING_ZERO.fullmatch(self.text))


class _TypedInteger(Typed, int):
    pass


class _TypedFloat(Typed, float):
    pass


def typed(value: Any, text: str) -> Any:
    """`value`, which keeps `text` if it is a number that Python would print otherwise."""
    if type(value) not in (int, float) or repr(value) == text:
        return value
    number = _TypedInteger(value) if isinstance(value, int) else _TypedFloat(value)
    number.text = text
    return number


def same(a: Any, b: Any) -> bool:
    """Equality as JSON: `true` is not 1, 1 is 1.0, NaN is NaN, and key order is ignored.

    A typed `0644` is not 644, since most readers of YAML take it for an octal number.
    """
    return fingerprint(a) == fingerprint(b)


def fingerprint(value: Any) -> Hashable:
    """A hashable stand-in, equal for values that are the `same`."""
    if isinstance(value, dict):
        return frozenset([(key, fingerprint(child)) for key, child in value.items()])
    if isinstance(value, list | tuple):
        return ("list", *map(fingerprint, value))
    if isinstance(value, bool):
        return ("bool", value)
    if isinstance(value, Typed) and value.is_ambiguous:
        return ("leading zero", value)
    return ("nan",) if value != value else value


def dotted(keys: Steps) -> str:
    """A path for messages: `roles.worker.tools`, `rules[0].file`, `env[name=LEVEL].value`."""
    parts = (
        f".{one_line(key or repr(key))}" if isinstance(key, str) else f"[{label_of(key)}]"
        for key in keys
    )
    return "".join(parts).removeprefix(".") if keys else "the top level"


def label_of(step: int | Mapping[str, Any]) -> str:
    if isinstance(step, Mapping):
        return one_line(", ".join(f"{name}={shown(value)}" for name, value in step.items()))
    return step.label if isinstance(step, Picked) else str(step)


def shown(value: Any) -> str:
    """A value for messages: text as it is, a number as it was typed, and the rest as JSON."""
    if isinstance(value, Typed):
        return value.text
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
