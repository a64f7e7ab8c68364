"""Compare two parsed values field by field."""

import enum
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from yogcfg import edit
from yogcfg.snapshot.tree import Difference

_UNORDERED = ("required", "enum", "type")
_LITERAL = ("const", "default", "examples")


class ChangeKind(enum.StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    MODIFIED = "modified"
    REFORMATTED = "reformatted"  # other bytes, such as comments or order, and the same meaning

    @classmethod
    def of(cls, difference: Difference) -> "ChangeKind":
        return cls.between(difference.old, difference.new)

    @classmethod
    def between(cls, old: object | None, new: object | None) -> "ChangeKind":
        if (old is None) == (new is None):
            return cls.MODIFIED
        return cls.ADDED if old is None else cls.REMOVED


@dataclass(frozen=True)
class FieldDifference:
    """`old` and `new` are JSON texts, and null where the field is absent."""

    field: str
    old: str | None
    new: str | None


def field_differences(old: Any, new: Any, *keys: str | int) -> Iterator[FieldDifference]:
    """How two values differ. They lie at `keys`, and either may be `edit.MISSING`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            was, now = old.get(key, edit.MISSING), new.get(key, edit.MISSING)
            yield from field_differences(was, now, *keys, key)
    elif _are_like_tables(old, new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from field_differences(was, now, *keys, index)
    elif not edit.same(old, new):
        yield FieldDifference(edit.dotted(keys), _spelt(old), _spelt(new))


def in_order(schema: Any) -> Any:
    """A schema with the lists that stand for sets sorted."""
    if isinstance(schema, list):
        return [in_order(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    ordered = {}
    for key, value in schema.items():
        if key in _UNORDERED and isinstance(value, list):
            ordered[key] = sorted(value, key=lambda item: json.dumps(item, sort_keys=True))
        else:
            ordered[key] = value if key in _LITERAL else in_order(value)
    return ordered


def _are_like_tables(old: Any, new: Any) -> bool:
    """Whether both are lists of as many mappings, whose items are worth comparing by position."""
    both = isinstance(old, list) and isinstance(new, list) and len(old) == len(new)
    return both and all(isinstance(item, dict) for item in (*old, *new))


def _spelt(value: Any) -> str | None:
    return None if value is edit.MISSING else json.dumps(value, ensure_ascii=False)
