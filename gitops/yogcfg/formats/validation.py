"""Check a user's file against one of our JSON Schemas, and point at the line that is wrong."""

import functools
import json
from typing import Any

from yogcfg import formats
from yogcfg.errors import InvalidInputError, near_matches
from yogcfg_templates import ROOT


@functools.cache
def published_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((ROOT / "schemas" / f"{name}.json").read_bytes())
    return schema


def validate(
    document: formats.Document, value: Any, schema: str, code: str, *, item_hint: str = ""
) -> None:
    """Refuse `value`, read from `document`, unless it fits the published schema of that name.

    `item_hint` is for a list's item with a key that is like none of the known ones.
    """
    # Imported here because it is slow to load.
    from jsonschema import Draft202012Validator, exceptions

    errors = list(Draft202012Validator(published_schema(schema)).iter_errors(value))
    if not errors:
        return
    # A misspelt key also leaves the right one missing, and the spelling is the cause.
    unknown = [error for error in errors if error.validator == "additionalProperties"]
    error: Any = exceptions.best_match(unknown or errors)
    keys, hint = list(error.absolute_path), None
    place = formats.dotted(keys) if keys else "the file"
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        key = next(key for key in error.instance if key not in known)
        cause = f"unknown key {key} in {place}"
        hint = f"the keys here are {', '.join(known)}"
        if item_hint and keys and isinstance(keys[-1], int):
            hint = f"{item_hint}; {hint}"
        hint = near_matches(key, known) or hint
        keys.append(key)
    elif error.validator == "pattern" and not error.instance.strip():
        cause = f"{place} is empty"
    elif error.validator in ("oneOf", "anyOf") and "description" in error.schema:
        cause = f"{place} is not valid"
        hint = error.schema["description"]
    else:
        cause = f"{place}: {error.message[:200]}"
    raise InvalidInputError(code, cause, hint, path=document.path, line=document.line(keys))
