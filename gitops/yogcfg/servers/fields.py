"""Compare two parsed values field by field."""

import enum
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from yogcfg import formats
from yogcfg.snapshot.tree import Difference

BY_NAME = (
    *("properties", "patternProperties", "dependentSchemas", "dependencies"),
    *("$defs", "definitions"),
)
_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_WORDING = ("description", "title", "$comment")
_SETS = ("required", "enum", "type")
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

    def mapped(self, change: Callable[[Any], Any]) -> "FieldDifference":
        old, new = (side and _spelt(change(json.loads(side))) for side in (self.old, self.new))
        return FieldDifference(self.field, old, new)


def field_differences(old: Any, new: Any, *keys: str | int) -> Iterator[FieldDifference]:
    """How two values differ. They lie at `keys`, and either may be `formats.MISSING`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            was, now = old.get(key, formats.MISSING), new.get(key, formats.MISSING)
            yield from field_differences(was, now, *keys, key)
    elif _are_like_tables(old, new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from field_differences(was, now, *keys, index)
    elif not formats.same(old, new):
        yield FieldDifference(formats.dotted(keys), _spelt(old), _spelt(new))


def in_order(schema: Any, *, wording: bool = True) -> Any:
    """A schema or a definition with its sets sorted, so that two which mean the same are equal.

    What a key means is decided by its position, so a property named `description` is no wording.
    """
    if isinstance(schema, list):
        return [in_order(item, wording=wording) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = (key for key in schema if wording or key not in _WORDING)
    return {key: _keyword(key, schema[key], wording) for key in kept}


def _keyword(key: str, value: Any, wording: bool) -> Any:
    if key in BY_NAME and isinstance(value, dict):
        return {name: in_order(schema, wording=wording) for name, schema in value.items()}
    if key in _SETS and isinstance(value, list):
        members = {json.dumps(item, sort_keys=True): item for item in value}
        return [members[text] for text in sorted(members)]
    # An unknown keyword may give `title` a meaning, so nothing within it is dropped.
    return value if key in _LITERAL else in_order(value, wording=wording or key not in _SCHEMAS)


def _are_like_tables(old: Any, new: Any) -> bool:
    """Whether both are lists of as many mappings, whose items are worth comparing by position."""
    both = isinstance(old, list) and isinstance(new, list) and len(old) == len(new)
    return both and all(isinstance(item, dict) for item in (*old, *new))


def _spelt(value: Any) -> str | None:
    return None if value is formats.MISSING else json.dumps(value, ensure_ascii=False)
