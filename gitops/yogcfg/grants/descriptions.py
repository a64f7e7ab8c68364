"""Tool descriptions, and the rule that a grant never lands without one.

The engine refuses to start a role that grants an undescribed tool.
"""

import contextlib
import functools
import json
import re
from dataclasses import dataclass
from typing import Any

from yogcfg import edit
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, RefusedError, YogcfgError
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_TOOL_NAME = re.compile(r"(?!\.)[^/\\\x00-\x1f\x7f\ud800-\udfff]+")
_MAX_NAME_BYTES = 200
_PAST_A_LIMIT = ("too-large", "too-deep")


@dataclass(frozen=True)
class Schema:
    """A tool's input schema, with the bytes to commit for it."""

    value: Any
    data: bytes

    @classmethod
    def of(cls, value: Any) -> "Schema":
        text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
        return cls(value, text.encode(errors="backslashreplace"))


def is_tool_name(name: str) -> bool:
    """Whether a description can be filed under this name."""
    return bool(_TOOL_NAME.fullmatch(name)) and len(name.encode()) <= _MAX_NAME_BYTES


def checked_tool_name(name: str, path: str | None = None, line: int | None = None) -> str:
    if is_tool_name(name):
        return name
    raise InvalidInputError(
        "invalid-tool-name",
        f"{name[:_MAX_NAME_BYTES]!r} cannot name a file in {layout.DESCRIPTIONS}/",
        f"a tool's name has no slash, no leading dot, and 1 to {_MAX_NAME_BYTES} bytes",
        path=path,
        line=line,
    )


def checked_schema(schema: Schema, path: str, line: int | None = None) -> Schema:
    if fault := _schema_fault(schema.data):
        cause = f"not valid JSON Schema: {fault}"
        raise InvalidInputError("invalid-schema", cause, path=path, line=line)
    return schema


def parse_schema(data: bytes, path: str) -> Schema:
    """The valid schema that a `.json` file holds."""
    value = edit.load(data, path).value
    return checked_schema(Schema(value, data.removeprefix(b"\xef\xbb\xbf")), path)


def description(snapshot: Snapshot, tool: str) -> Schema | InvalidInputError | None:
    """A tool's committed description, what is wrong with it, or None if it has none."""
    if not is_tool_name(tool):
        return None
    path = layout.description_path(tool)
    try:
        data = snapshot.read(path, edit.MAX_BYTES)
        return None if data is None else parse_schema(data, path)
    except InvalidInputError as error:
        if error.code in _PAST_A_LIMIT:
            raise
        return error


def is_described(snapshot: Snapshot, tool: str) -> bool:
    return isinstance(description(snapshot, tool), Schema)


def refuse_undescribed(before: Snapshot, after: Snapshot) -> None:
    """Refuse a change that adds a grant without its description, or takes a description away."""
    if all(before.entry(p) == after.entry(p) for p in (layout.PROVIDERS, layout.DESCRIPTIONS)):
        return
    had: Grants = {}
    with contextlib.suppress(YogcfgError):  # whoever mends an unreadable file answers for all of it
        had = grants_of(before)
    for role, tools in grants_of(after).items():
        for tool in tools:
            path = layout.description_path(tool)
            is_new = tool not in had.get(role, ())
            touched = before.entry(path) != after.entry(path)
            if (is_new or (touched and is_described(before, tool))) and not is_described(
                after, tool
            ):
                raise RefusedError(
                    "undescribed-grant",
                    f"{role} would grant {tool} without a valid {path}, and could not start",
                    f"grant it with its schema: {suggest('grant', role, tool, '--schema', 'FILE')}"
                    if is_new
                    else f"revoke it first: {suggest('revoke', role, tool)}",
                )


@functools.lru_cache(maxsize=1024)
def _schema_fault(data: bytes) -> str | None:
    """Only the bundled metaschema is consulted, so no `$ref` is followed anywhere."""
    # Imported here because it is slow to load, and most commands never validate a schema.
    from jsonschema import Draft202012Validator, exceptions, validators

    unspeakable: list[str] = []
    value = json.loads(data, parse_constant=unspeakable.append)
    if unspeakable:
        return f"JSON has no {unspeakable[0]}"
    dialect: Any = Draft202012Validator
    if isinstance(value, dict) and isinstance(value.get("$schema"), str):
        with contextlib.suppress(ValueError):  # `$schema` is not even a URI
            dialect = validators.validator_for(value, default=dialect)
    try:
        error = exceptions.best_match(dialect(dialect.META_SCHEMA).iter_errors(value))
    except RecursionError:
        return "it is nested too deeply to check"
    if error is None:
        return None
    place = f"at {edit.dotted(list(error.absolute_path))}, " if error.absolute_path else ""
    return f"{place}{error.message[:200]}"
