"""Whether a value is a JSON Schema. Only bundled metaschemas are read, so no `$ref` is followed.

jsonschema decides, but it is slow to load and to run. So a schema that uses only everyday keywords,
each in a form that every dialect from draft 6 on allows, is accepted without it.
"""

import contextlib
import functools
import json
import math
from collections.abc import Callable
from typing import Any

from yogcfg import formats

_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_PLAIN_DIALECTS = (
    "json-schema.org/draft-06/schema",
    "json-schema.org/draft-07/schema",
    "json-schema.org/draft/2019-09/schema",
    "json-schema.org/draft/2020-12/schema",
)


def schema_fault(value: Any) -> str | None:
    """Why `value` is not valid in the dialect that it names, or else in 2020-12."""
    return None if is_plainly_valid(value) else judged_fault(json.dumps(value))


def is_plainly_valid(value: Any) -> bool:
    """False also for a valid schema that is out of the ordinary."""
    if type(value) is not dict:
        return type(value) is bool
    for key, inner in value.items():
        check = _KEYWORDS.get(key) or (_is_json if key.startswith("x-") else None)
        if check is None or not check(inner):
            return False
    return True


@functools.lru_cache(maxsize=1024)
def judged_fault(text: str) -> str | None:
    from jsonschema import Draft202012Validator, exceptions, validators

    not_finite: list[str] = []
    value = json.loads(text, parse_constant=not_finite.append)
    if not_finite:
        return f"JSON has no {not_finite[0]}"
    dialect: Any = Draft202012Validator
    if isinstance(value, dict) and isinstance(value.get("$schema"), str):
        # Each dialect is registered under one of the two, and people write either.
        for scheme in ("http", "https"):
            spelt = {"$schema": f"{scheme}://{_address(value['$schema'])}"}
            with contextlib.suppress(ValueError):  # `$schema` is not even a URI
                dialect = validators.validator_for(spelt, default=dialect)
    try:
        error = exceptions.best_match(dialect(dialect.META_SCHEMA).iter_errors(value))
    except RecursionError:
        return "it is nested too deeply to check"
    if error is None:
        return None
    place = f"at {formats.dotted(list(error.absolute_path))}, " if error.absolute_path else ""
    return f"{place}{error.message[:200]}"


def _address(uri: str) -> str:
    return uri.removeprefix("http://").removeprefix("https://").removesuffix("#")


def _is_json(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _is_text(value: Any) -> bool:
    return type(value) is str


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and _is_json(value)


def _are_names(value: Any) -> bool:
    return type(value) is list and all(map(_is_text, value)) and len(set(value)) == len(value)


def _is_type(value: Any) -> bool:
    return value in _TYPES or (_are_names(value) and bool(value) and set(value) <= set(_TYPES))


def _are_choices(value: Any) -> bool:
    return bool(value) and _are_names(value)


_FORMS: dict[str, Callable[[Any], bool]] = {
    "$comment $ref description format pattern title": _is_text,
    "$schema": lambda value: _is_text(value) and _address(value) in _PLAIN_DIALECTS,
    "type": _is_type,
    "required": _are_names,
    "enum": _are_choices,
    "const default": _is_json,
    "examples": lambda value: type(value) is list and _is_json(value),
    "deprecated readOnly uniqueItems writeOnly": lambda value: type(value) is bool,
    "exclusiveMaximum exclusiveMinimum maximum minimum": _is_number,
    "maxItems maxLength maxProperties minItems minLength minProperties": lambda value: (
        type(value) is int and value >= 0
    ),
    "additionalProperties items not propertyNames": is_plainly_valid,
    "allOf anyOf oneOf": lambda value: (
        type(value) is list and bool(value) and all(map(is_plainly_valid, value))
    ),
    "$defs definitions properties": lambda value: (
        type(value) is dict and all(map(is_plainly_valid, value.values()))
    ),
}
_KEYWORDS = {keyword: check for keywords, check in _FORMS.items() for keyword in keywords.split()}
