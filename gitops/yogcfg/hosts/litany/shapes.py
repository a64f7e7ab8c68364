"""Check a YAML file as litany's reader, serde_yaml, does.

JSON Schema would not do, since that reader looks at how a value is written: it takes any scalar
for text, reads `010` as no number, accepts `key:` but not `key: null` for an empty list, and gives
`<<` no meaning.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from yogcfg import formats
from yogcfg.formats.nodes import Kind, Node, members


class Fault(NamedTuple):
    keys: formats.KeyPath
    text: str  # follows the name of the place


class Shape(Protocol):
    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]: ...


@dataclass(frozen=True)
class Text:
    pattern: str | None = None
    wanted: str = "text"
    typed: bool = False  # whether 1.5 and true are refused, as they are in providers.yaml

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        fits = self.pattern is None or re.fullmatch(self.pattern, node.text, re.DOTALL)
        if node.kind is not Kind.SCALAR or not fits:
            yield Fault(keys, f"must be {self.wanted}")
        elif self.typed and not isinstance(node.value, str):
            yield Fault(keys, "must be text: put it in quotes")


@dataclass(frozen=True)
class OneOf:
    words: tuple[str, ...]

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        if node.tag or node.value not in self.words:
            yield Fault(keys, f"must be one of: {', '.join(self.words)}")


@dataclass(frozen=True)
class Number:
    least: int = 0
    bits: int = 32

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        most = 2**self.bits - 1
        is_whole = type(node.value) is int and not re.fullmatch(r"-.*|\+?0[0-9]+", node.text)
        if not (is_whole and self.least <= node.value <= most):
            yield Fault(keys, f"must be a whole number from {self.least} to {most}")


class Flag:
    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        if not isinstance(node.value, bool):
            yield Fault(keys, "must be true or false")


@dataclass(frozen=True)
class OrNull:
    shape: Shape

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        if node.kind is not Kind.SCALAR or node.value is not None:
            yield from self.shape.faults(node, keys)


@dataclass(frozen=True)
class Each:
    """A list, or a mapping with keys of the operator's choosing."""

    kind: Kind
    shape: Shape

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        if node.kind is not self.kind and not node.is_blank:
            yield Fault(keys, f"must be a {self.kind.name.lower()}")
            return
        for entry in node.entries:
            if entry.is_merge:
                yield Fault(keys, "uses <<, which litany does not understand")
            else:
                yield from self.shape.faults(entry.node.resolved, (*keys, entry.name))


@dataclass(frozen=True)
class Fields:
    required: Mapping[str, Shape] = field(default_factory=dict)
    optional: Mapping[str, Shape] = field(default_factory=dict)
    closed: bool = False  # whether other keys are refused

    def faults(self, node: Node, keys: formats.KeyPath) -> Iterator[Fault]:
        if node.kind is not Kind.MAPPING and not node.is_blank:
            yield Fault(keys, "must be a mapping")
            return
        shapes = {**self.required, **self.optional}
        written = {entry.name: entry.node.resolved for entry in node.entries}
        present = {entry.name for entry in members(node)}
        for name, shape in shapes.items():
            if name in written:
                yield from shape.faults(written[name], (*keys, name))
            elif name in present:
                yield Fault(keys, f"takes {name} from <<, which litany does not understand")
            elif name in self.required:
                yield Fault(keys, f"has no {name}")
        for key in written if self.closed else ():
            if key not in shapes:
                yield Fault((*keys, key), "is a key that litany refuses")
