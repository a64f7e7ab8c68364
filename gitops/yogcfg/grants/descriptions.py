"""Tool descriptions: the input schemas in `descriptions/tools/`, and the names they may have."""

import functools
import json
import re
from codecs import BOM_UTF8
from typing import Any

from msgspec import Struct

from yogcfg import formats
from yogcfg.errors import InvalidInputError
from yogcfg.grants.schema_validity import schema_fault
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_TOOL_NAME = re.compile(r"(?!\.)[^/\\\x00-\x1f\x7f\ud800-\udfff]+")
_MAX_NAME_BYTES = 200
_PAST_A_LIMIT = ("too-large", "too-deep")

NAME_RULE = f"a tool's name has no slash, no leading dot, and 1 to {_MAX_NAME_BYTES} bytes"


class Schema(Struct, frozen=True, dict=True):
    """A tool's input schema. A catalog has hundreds, so each is checked and spelt on demand."""

    value: Any
    written: bytes | None = None  # the JSON file that it came from

    @functools.cached_property
    def data(self) -> bytes:
        """The bytes to commit for it."""
        if self.written is not None:
            return self.written.removeprefix(BOM_UTF8)
        text = json.dumps(self.value, indent=2, ensure_ascii=False) + "\n"
        return text.encode(errors="backslashreplace")

    @functools.cached_property
    def fault(self) -> str | None:
        return schema_fault(self.value)

    @property
    def is_of_object(self) -> bool:
        """Model APIs refuse a request that offers a tool with any other schema."""
        return isinstance(self.value, dict) and self.value.get("type") == "object"

    def means(self, other: "Schema") -> bool:
        return self._compact == other._compact or formats.same(self.value, other.value)

    @functools.cached_property
    def _compact(self) -> str:
        return json.dumps(self.value)


def is_tool_name(name: str) -> bool:
    """Whether a description can be filed under this name."""
    return bool(_TOOL_NAME.fullmatch(name)) and len(name.encode()) <= _MAX_NAME_BYTES


def checked_tool_name(name: str, path: str | None = None, line: int | None = None) -> str:
    if is_tool_name(name):
        return name
    raise InvalidInputError(
        "invalid-tool-name",
        f"{name[:_MAX_NAME_BYTES]!r} cannot name a file in {layout.DESCRIPTIONS}/",
        NAME_RULE,
        path=path,
        line=line,
    )


def checked_schema(schema: Schema, path: str, line: int | None = None) -> Schema:
    if schema.fault:
        cause = f"not valid JSON Schema: {schema.fault}"
        raise InvalidInputError("invalid-schema", cause, path=path, line=line)
    return schema


def parse_schema(data: bytes, path: str) -> Schema:
    """The valid schema that a `.json` file holds."""
    return checked_schema(Schema(formats.load(data, path).value, data), path)


def description(snapshot: Snapshot, tool: str) -> Schema | InvalidInputError | None:
    """A tool's committed description, what is wrong with it, or None if it has none."""
    path = layout.description_path(tool)
    if not is_tool_name(tool) or snapshot.reach(path) is None:
        return None
    try:
        return parse_schema(snapshot.read(path, formats.MAX_BYTES) or b"", path)
    except InvalidInputError as error:
        if error.code in _PAST_A_LIMIT:
            raise
        return error


def described_tool(path: str) -> str | None:
    """The tool whose description lies at `path`."""
    folder, _, name = path.rpartition("/")
    is_description = folder == layout.DESCRIPTIONS and name.endswith(".json")
    return name.removesuffix(".json") if is_description else None
