"""A parsed file as a tree that knows where everything is written, and what the tree means."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from msgspec import Struct, field

from yogcfg.formats.values import KeyPath, typed


class Kind(Enum):
    SCALAR = auto()
    ALIAS = auto()
    LIST = auto()
    MAPPING = auto()


class Style(Enum):
    PLAIN = auto()
    SINGLE = auto()
    DOUBLE = auto()
    BLOCK = auto()  # a `|` or `>` scalar, or a collection laid out by indentation
    FLOW = auto()
    PAIR = auto()  # the mapping without braces in `[a: b]`
    STREAM = auto()  # the list of a YAML file's documents


class Node(Struct, eq=False):
    """One value as written. Its span takes in no comment or blank line after it."""

    kind: Kind
    style: Style
    start: int  # of its anchor or tag, if it has one
    body: int  # of the value itself
    end: int
    lead: int = 0  # the end of what comes before the body: a colon, dash, anchor or tag
    text: str = ""  # a scalar without quotes and escapes, or an alias's name
    value: Any = None  # a scalar's meaning
    anchor: str | None = None
    tag: str | None = None
    tag_span: tuple[int, int] | None = None
    target: "Node | None" = None  # what an alias stands for
    entries: list["Member"] = field(default_factory=list)

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def is_blank(self) -> bool:
        """Whether nothing is written, as after `key:`."""
        return self.body == self.end


class Member(Struct, eq=False):
    """An item of a list or a row of a mapping."""

    start: int  # of its dash, `?` or key, else of its value
    name: str | int  # the key's text, or the index
    key: Node | None
    node: Node
    is_merge: bool = False
    has_colon: bool = True  # false in `{a}` and after a bare `? a`

    @property
    def end(self) -> int:
        return self.node.end


def merged(entry: Member) -> list[Node]:
    """The mappings, or their aliases, that a `<<` row brings in. The first has precedence."""
    source = entry.node.resolved
    return [item.node for item in source.entries] if source.kind is Kind.LIST else [entry.node]


def members(node: Node) -> list[Member]:
    """A collection's entries, with each `<<` replaced by the rows that are not overridden."""
    entries = (node.target or node).entries
    for entry in entries:
        if entry.is_merge:
            return _with_merged(entries)
    return entries


def _with_merged(entries: list[Member]) -> list[Member]:
    taken = {entry.name for entry in entries if not entry.is_merge}
    rows = []
    for entry in entries:
        if not entry.is_merge:
            rows.append(entry)
            continue
        for source in merged(entry):
            inherited = [row for row in members(source) if row.name not in taken]
            taken.update(row.name for row in inherited)
            rows += inherited
    return rows


def trail(root: Node, keys: KeyPath) -> list[Member]:
    """The entry for each of `keys`, as far as they exist. Of duplicates, the last counts."""
    found, node = [], root
    for key in keys:
        entries = node.resolved.entries[key : key + 1] if isinstance(key, int) else members(node)
        for entry in reversed(entries):
            if entry.name == key:
                break
        else:
            break
        found.append(entry)
        node = entry.node
    return found


def expand(node: Node, *, as_text: bool = False, as_typed: bool = False) -> Any:
    """The plain value. Each alias gets a copy of its own."""
    node = node.target or node
    if node.kind is Kind.SCALAR:
        if as_typed:
            return typed(node.value, node.text)
        return node.text if as_text and node.value is not None else node.value
    if node.kind is Kind.LIST:
        return [expand(entry.node, as_text=as_text, as_typed=as_typed) for entry in node.entries]
    return {
        entry.name: expand(entry.node, as_text=as_text, as_typed=as_typed)
        for entry in members(node)
    }


def walk(node: Node, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, Node]]:
    """Every node written within `node`, keys too, with its path. Aliases are not followed."""
    pending = [(keys, node)]
    while pending:
        keys, node = pending.pop()
        yield keys, node
        for entry in reversed(node.entries):
            below = keys if entry.is_merge else (*keys, entry.name)
            pending.append((below, entry.node))
            if entry.key:
                pending.append((below, entry.key))
