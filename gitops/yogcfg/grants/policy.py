"""What the operator wants to be true."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from yogcfg import edit
from yogcfg.grants.descriptions import Schema
from yogcfg.grants.engines import Engine
from yogcfg.snapshot import layout


@dataclass(frozen=True)
class RolePolicy:
    require: tuple[str, ...]
    prune: bool


@dataclass(frozen=True)
class Rule:
    """Edit a list with `add` and `remove`, or `delete` a key, or else set it to `value`."""

    file: str
    keys: tuple[str | int, ...]
    add: tuple[Any, ...] = ()
    remove: tuple[Any, ...] = ()
    delete: bool = False
    value: Any = edit.MISSING


@dataclass(frozen=True)
class Policy:
    name: str  # where it came from, for reports and commit trailers
    engine: Engine | None
    schemas: Mapping[str, Schema]  # from `tools` and `tools_from`
    retired: frozenset[str]
    roles: Mapping[str, RolePolicy]
    rules: tuple[Rule, ...]
    sources: tuple[str, ...]  # the committed paths that `tools_from` names
    strict_ledgers: bool
    multi_valued: frozenset[str]
    export_bank: bool

    @functools.cached_property
    def catalog(self) -> frozenset[str]:
        """The tools that are known to be callable."""
        return callable_tools(self.engine, self.schemas, self.retired)

    @property
    def control(self) -> tuple[str, ...]:
        """The files and folders that decide an agent's powers or instructions."""
        return (*layout.CONTROL, *self.sources, *(rule.file for rule in self.rules))


def callable_tools(
    engine: Engine | None, schemas: Mapping[str, Schema], retired: frozenset[str]
) -> frozenset[str]:
    return frozenset((*(engine.tools if engine else ()), *schemas)) - retired
