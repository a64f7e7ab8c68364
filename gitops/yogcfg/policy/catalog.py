"""A policy as it applies to one workspace, with what it needs of the `default` tree."""

import functools
from collections.abc import Callable

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.descriptions import Schema
from yogcfg.grants.providers import read_document, shaped
from yogcfg.policy.policy import Policy
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry, Snapshot

CLASSES = ("read", "target-write", "process", "open-world", "destructive", "secret", "opaque")


class Catalog:
    """`default` is asked for only when needed.

    Workspaces that the policy treats alike share one catalog. So a memo that is keyed on the
    catalog needs no workspace's name.
    """

    def __init__(
        self, policy: Policy, default: Callable[[], Snapshot], workspace: str = layout.DEFAULT
    ) -> None:
        self.policy = policy.narrowed(workspace)
        self.whole_policy = policy
        self.default = default
        self.is_default = workspace == layout.DEFAULT
        # The descriptions that were read, since a fleet has the same few many times.
        self.descriptions: dict[tuple[str, Entry], Schema | InvalidInputError | None] = {}
        self._others = {self._kind(workspace): self}

    def of(self, workspace: str) -> "Catalog":
        """The catalog of another workspace under the same policy."""
        kind = self._kind(workspace)
        if kind not in self._others:
            self._others[kind] = Catalog(self.whole_policy, self.default, workspace)
        return self._others[kind]

    def _kind(self, workspace: str) -> object:
        return workspace == layout.DEFAULT, self.whole_policy.entries_for(workspace)

    def rows_on(self, tool: str) -> list[bool]:
        """For each row of `capability.yaml` that covers a tool, whether it vouches for it."""
        return [
            vouches
            for key, vouches in self.vouchers
            if tool == key or (key.endswith("_") and tool.startswith(key))
        ]

    @functools.cached_property
    def vouchers(self) -> frozenset[tuple[str, bool]]:
        """Each tool or prefix with a row in `capability.yaml`, and whether that row is valid."""
        default = self.default()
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
        return frozenset((key, value in CLASSES) for key, value in rows if len(key.split()) == 1)
