"""Whether a live definition differs from its pin in substance, or only in wording.

Substance is what a call may send, and what the tool says that it does to the world: the input
schema and the annotations. Within them, a description, title or comment is wording. That is decided
by position, so a property named `description`, or a default that has such a key, is substance.
"""

from collections.abc import Hashable
from typing import Any

from yogcfg.edit.values import fingerprint
from yogcfg.servers.pins import Definition

_WORDING = ("description", "title", "$comment")
_SETS = ("required", "enum", "type")
_SCHEMAS_BY_NAME = (
    *("properties", "patternProperties", "dependentSchemas", "dependencies"),
    *("$defs", "definitions"),
)
_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)


def substantial_changes(pin: Definition, live: Definition) -> tuple[str, ...]:
    """Which of `input schema` and `annotations` differ. With any, the proxy withholds the tool."""
    parts = {"input schema": _input_schema, "annotations": _annotations}
    try:
        return tuple(name for name, part in parts.items() if part(pin) != part(live))
    except RecursionError:  # no pin is nested so deeply
        return ("input schema",)


def _input_schema(definition: Definition) -> Hashable:
    return _schema(definition.get("inputSchema"))


def _annotations(definition: Definition) -> Hashable:
    given = definition.get("annotations") or {}
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if key != "title" and value is not None}
    return fingerprint(given)


def _schema(value: Any) -> Hashable:
    if isinstance(value, list):
        return ("list", *map(_schema, value))
    if not isinstance(value, dict):
        return fingerprint(value)
    return frozenset((k, _keyword(k, item)) for k, item in value.items() if k not in _WORDING)


def _keyword(key: str, value: Any) -> Hashable:
    if key in _SCHEMAS:
        return _schema(value)
    if key in _SCHEMAS_BY_NAME and isinstance(value, dict):
        return frozenset((name, _schema(schema)) for name, schema in value.items())
    if key in _SETS and isinstance(value, list):
        return ("set", frozenset(map(fingerprint, value)))
    return fingerprint(value)
