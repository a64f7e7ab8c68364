"""Whether a value fits one of our own JSON Schemas, without jsonschema, which is slow to load.

Only the keywords of the policy's schema are known. jsonschema has the last word on a misfit.
"""

from collections.abc import Callable
from typing import Any

from yogcfg.formats.values import same

_TYPES: dict[str, Callable[[Any], bool]] = {
    "array": lambda value: isinstance(value, list),
    "boolean": lambda value: isinstance(value, bool),
    "integer": lambda value: type(value) is int,
    "null": lambda value: value is None,
    "object": lambda value: isinstance(value, dict),
    "string": lambda value: isinstance(value, str),
}


def fits(value: Any, schema: dict[str, Any] | bool, root: dict[str, Any]) -> bool:
    if isinstance(schema, bool):
        return schema
    return all(_meets(value, keyword, schema, root) for keyword in schema)


def _meets(value: Any, keyword: str, schema: dict[str, Any], root: dict[str, Any]) -> bool:
    wanted = schema[keyword]
    rows = value if isinstance(value, dict) else {}
    match keyword:
        case "$schema" | "$defs" | "title" | "description":
            return True
        case "$ref":
            return fits(value, root["$defs"][wanted.removeprefix("#/$defs/")], root)
        case "type":
            return any(_TYPES[t](value) for t in ([wanted] if isinstance(wanted, str) else wanted))
        case "const" | "enum":
            return any(same(value, each) for each in ([wanted] if keyword == "const" else wanted))
        case "minimum":
            return type(value) not in (int, float) or value >= wanted
        case "minItems" | "minLength" | "minProperties":
            kind = {"minItems": list, "minLength": str, "minProperties": dict}[keyword]
            return type(value) is not kind or len(value) >= wanted
        case "items":
            return not isinstance(value, list) or all(fits(item, wanted, root) for item in value)
        case "properties":
            return all(fits(rows[key], wanted[key], root) for key in rows.keys() & wanted.keys())
        case "additionalProperties":
            others = rows.keys() - schema.get("properties", {}).keys()
            return all(fits(rows[key], wanted, root) for key in others)
        case "required":
            return not isinstance(value, dict) or rows.keys() >= set(wanted)
        case "dependentRequired":
            return all(rows.keys() >= set(wanted[key]) for key in rows.keys() & wanted.keys())
        case "anyOf" | "oneOf":
            count = sum(fits(value, each, root) for each in wanted)
            return count == 1 or (count > 1 and keyword == "anyOf")
        case "not":
            return not fits(value, wanted, root)
    raise NotImplementedError(keyword)
