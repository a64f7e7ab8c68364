"""The kinds of rule that a policy can have."""

import abc
import enum
from typing import Any

from msgspec import Struct

from yogcfg import formats
from yogcfg.grants.globs import Scope


class IfMissing(enum.Enum):
    """What to report when a rule has nothing to work on."""

    PROBLEM = enum.auto()
    NOTE = enum.auto()
    NOTHING = enum.auto()


class Rule(Struct, frozen=True, eq=False):
    file: str
    scope: Scope
    if_missing: IfMissing


class MirrorRule(Rule, frozen=True):
    """The file or folder must equal that of `default`."""


class EditRule(Rule, frozen=True):
    """A rule for one value in a file. `keys` are its `steps` as found in the file at hand."""

    steps: tuple[Any, ...]
    document: int | None

    def lacks_target(self, document: formats.Document, keys: formats.KeyPath) -> bool:
        """Whether the rule is skipped, because the file lacks what it edits."""
        return False

    @abc.abstractmethod
    def apply(self, document: formats.Document, keys: formats.KeyPath) -> bytes:
        """The file's bytes once it meets the rule."""

    @abc.abstractmethod
    def describe(
        self, keys: formats.KeyPath, before: formats.Document, after: formats.Document
    ) -> str:
        """What `apply` did."""

    @property
    def place(self) -> str:
        return formats.dotted(self.steps)

    def shown(self, value: Any) -> str:
        """A value of this place, for findings and commit messages, which get passed around."""
        from yogcfg.servers.concealing import hiding  # few checks find an edit to make
        from yogcfg.servers.credentials import field_secrets

        secrets = field_secrets(value, name=str(self.steps[-1]))
        return hiding(text for _, text in secrets).text(formats.shown(value))


class SetRule(EditRule, frozen=True):
    value: Any

    def apply(self, document: formats.Document, keys: formats.KeyPath) -> bytes:
        return formats.set_value(document, keys, self.value)

    def describe(
        self, keys: formats.KeyPath, before: formats.Document, after: formats.Document
    ) -> str:
        return f"set {self.place} to {self.shown(self.value)}"


class DeleteRule(EditRule, frozen=True):
    def apply(self, document: formats.Document, keys: formats.KeyPath) -> bytes:
        return formats.delete_key(document, keys)

    def describe(
        self, keys: formats.KeyPath, before: formats.Document, after: formats.Document
    ) -> str:
        return f"delete {self.place}"


class ListRule(EditRule, frozen=True):
    add: tuple[Any, ...]
    remove: tuple[Any, ...]
    creates: bool  # whether a list that is absent counts as empty

    def lacks_target(self, document: formats.Document, keys: formats.KeyPath) -> bool:
        return not self.creates and _is_absent(document, keys)

    def apply(self, document: formats.Document, keys: formats.KeyPath) -> bytes:
        if self.add and _is_absent(document, keys):
            return formats.set_value(document, keys, list(self.add))
        return formats.edit_list(document, keys, add=self.add, remove=self.remove)

    def describe(
        self, keys: formats.KeyPath, before: formats.Document, after: formats.Document
    ) -> str:
        old, new = before.items(keys) or [], after.items(keys) or []
        steps = [f"add {self.shown(item)} to {self.place}" for item in _lacking(old, new)]
        steps += [f"remove {self.shown(item)} from {self.place}" for item in _lacking(new, old)]
        return ", ".join(dict.fromkeys(steps))


def _is_absent(document: formats.Document, keys: formats.KeyPath) -> bool:
    found = document.get(keys)
    return found is None or found is formats.MISSING


def _lacking(items: list[Any], wanted: list[Any]) -> list[Any]:
    return [each for each in wanted if not any(formats.same(each, item) for item in items)]
