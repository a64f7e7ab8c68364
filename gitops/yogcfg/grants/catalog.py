"""Which tools work: the policy's catalog, and what `capability.yaml` vouches for."""

import enum
import functools
from collections.abc import Callable

from yogcfg.errors import YogcfgError
from yogcfg.grants import engines
from yogcfg.grants.descriptions import is_tool_name
from yogcfg.grants.policy import Policy
from yogcfg.grants.providers import read_document, shaped
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_CLASSES = ("read", "target-write", "process", "open-world", "destructive", "secret", "opaque")


class Availability(enum.Enum):
    CALLABLE = enum.auto()
    DESCRIBED = enum.auto()  # perhaps a built-in of a release newer than any we know
    RETIRED = enum.auto()
    UNKNOWN = enum.auto()

    @property
    def is_pruned(self) -> bool:
        return self in (Availability.RETIRED, Availability.UNKNOWN)


class Catalog:
    """A policy with the `default` tree that goes with it, which is asked for only when needed."""

    def __init__(self, policy: Policy, default: Callable[[], Snapshot]) -> None:
        self.policy = policy
        self._default = default

    def availability(self, tool: str, snapshot: Snapshot) -> Availability:
        policy = self.policy
        if tool in policy.retired:
            return Availability.RETIRED
        if tool in policy.catalog or tool in engines.INJECTED or any(self._rows_on(tool)):
            return Availability.CALLABLE
        unpinned = policy.engine is not None and policy.engine.release is None
        if unpinned and is_tool_name(tool) and snapshot.entry(layout.description_path(tool)):
            return Availability.DESCRIBED
        return Availability.UNKNOWN

    def why_pruned(self, tool: str) -> str:
        if tool in self.policy.retired:
            return "it is retired"
        if self._rows_on(tool):
            return f"its row in {layout.CAPABILITY} has none of the classes {', '.join(_CLASSES)}"
        return "nothing provides it"

    def _rows_on(self, tool: str) -> list[bool]:
        return [
            vouches
            for key, vouches in self.vouchers
            if tool == key or (key.endswith("_") and tool.startswith(key))
        ]

    @functools.cached_property
    def vouchers(self) -> frozenset[tuple[str, bool]]:
        """Each tool or prefix with a row in `capability.yaml`, and whether that row is valid."""
        default = self._default()
        try:
            document = read_document(default, layout.CAPABILITY, duplicate_keys=True)
            if document is None:
                return frozenset()
            shaped(document, (), document.value, dict)
            tables = [value for key, value in document.rows(()) if key == "rules"]
            shaped(document, ["rules"], tables[-1] if tables else None, dict)
        except YogcfgError as error:
            raise error.within(layout.DEFAULT) from None
        rows = document.rows(["rules"])
        rows += [row for table in tables[:-1] if isinstance(table, dict) for row in table.items()]
        return frozenset((key, value in _CLASSES) for key, value in rows if len(key.split()) == 1)
