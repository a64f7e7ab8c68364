"""The tools that litany and yog build in."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from yogcfg.grants.descriptions import Schema, parse_schema
from yogcfg_templates import ROOT

_FIRST = (
    "apply_patch",
    "bash",
    "cd",
    "dispatch",
    "load_skill",
    "message",
    "python",
    "read_file",
    "search_history",
)
# Oldest first.
LITANY_RELEASES = {
    "0.0.10": _FIRST,
    "0.0.11": (*_FIRST, "remember"),
    "0.0.12": (*_FIRST, "remember", "read_tool_output"),
    "0.0.13": (*_FIRST, "remember", "read_tool_output"),
}
RETIRED = frozenset({"multi_tool"})
INJECTED = frozenset({"write_summary", "mark_for_deletion"})


@dataclass(frozen=True)
class Engine:
    name: str  # litany or yog
    release: str | None  # of litany, also under yog

    @property
    def tools(self) -> tuple[str, ...]:
        built_in = LITANY_RELEASES[self.release or next(reversed(LITANY_RELEASES))]
        return (*built_in, *self.schemas)

    @functools.cached_property
    def schemas(self) -> Mapping[str, Schema]:
        """The descriptions that we can supply. litany's own are in its install's `tools/`."""
        if self.name != "yog":
            return {}
        data = (ROOT / "tools" / "clients.json").read_bytes()
        return {"clients": parse_schema(data, "clients.json")}
