"""Tool definitions, as an MCP `tools/list` reply gives them."""

import functools
from typing import Any

from msgspec import Struct

from yogcfg.grants.descriptions import NAME_RULE, Schema, is_tool_name
from yogcfg.servers.pins import is_read_only

_SCHEMA_KEYS = ("inputSchema", "input_schema")
_CURSOR_KEYS = ("nextCursor", "next_cursor")


class Tool(Struct, frozen=True, dict=True):
    """A tool that a policy or a pin defines. A fault in it matters only once it is granted."""

    name: str
    origin: str  # the file that defines it
    schema: Schema
    text: str | None = None
    read_only: bool = False
    flaw: str | None = None  # what was wrong with its definition

    @classmethod
    def defined(cls, name: str, origin: str, definition: dict[str, Any]) -> "Tool":
        text = definition.get("description")
        return cls(
            name,
            origin,
            Schema(definition.get("inputSchema")),
            text if isinstance(text, str) and text.strip() else None,
            is_read_only(definition),
            None if "inputSchema" in definition else f"{origin} gives it no inputSchema",
        )

    @functools.cached_property
    def fault(self) -> str | None:
        """Why it cannot be used."""
        if not is_tool_name(self.name):
            return f"{self.origin} gives it a name that no file can have ({NAME_RULE})"
        if self.flaw or not self.schema.fault:
            return self.flaw
        return f"its schema in {self.origin} is not valid JSON Schema: {self.schema.fault}"


def listed_tools(value: Any) -> list[dict[str, Any]] | None:
    """The named definitions in a saved reply, or None if `value` is no list of tools."""
    tools = _result(value).get("tools") if isinstance(value, dict) else value
    if not isinstance(tools, list) or (tools is value and not all(map(is_definition, tools))):
        return None
    return [
        {"inputSchema" if key in _SCHEMA_KEYS else key: field for key, field in tool.items()}
        for tool in tools
        if isinstance(tool, dict) and isinstance(tool.get("name"), str)
    ]


def is_partial(value: Any) -> bool:
    """Whether a reply is one page of several. An empty cursor is a cursor, and null is none."""
    return any(_result(value).get(key) is not None for key in _CURSOR_KEYS)


def is_definition(value: Any) -> bool:
    """Whether `value` is a whole tool, which would pass for a schema that allows any input."""
    return isinstance(value, dict) and any(key in value for key in _SCHEMA_KEYS)


def is_reply(value: Any) -> bool:
    """Whether `value` is meant as a reply, if perhaps a failed one, and so is no schema."""
    if not isinstance(value, dict):
        return isinstance(value, list)
    return "type" not in value and any(k in value for k in ("tools", "result", "error", "jsonrpc"))


def _result(value: Any) -> dict[str, Any]:
    result = value.get("result", value) if isinstance(value, dict) else None
    return result if isinstance(result, dict) else {}
