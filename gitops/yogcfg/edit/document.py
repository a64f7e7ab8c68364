"""One parsed YAML or JSON file.

Any JSON text is read as JSON, whatever its name: that is exact, fast, and does not import
ruamel.yaml.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from yogcfg.base.text import decode
from yogcfg.edit.json_reader import json_tree, read_json
from yogcfg.edit.limits import MAX_BYTES
from yogcfg.edit.nodes import Kind, Node, expand, members, trail, walk
from yogcfg.edit.source import Source
from yogcfg.edit.values import KeyPath, lookup
from yogcfg.errors import InvalidInputError


@dataclass(frozen=True, eq=False)
class Document:
    """A file and its meaning. Made by `load`; callers must not change `value` or `texts`."""

    path: str
    data: bytes = field(repr=False)
    value: Any = field(repr=False)
    source: Source = field(repr=False)
    yaml_root: Node | None = field(repr=False)  # None when the text is JSON
    duplicate_keys: bool
    max_bytes: int

    @cached_property
    def root(self) -> Node:
        return self.yaml_root or json_tree(self.source)

    @cached_property
    def texts(self) -> Any:
        """`value` with each scalar but null as it is written: `1.10` stays "1.10"."""
        return expand(self.root, as_text=True)

    def get(self, keys: KeyPath) -> Any:
        """The value at `keys`, or MISSING."""
        return lookup(self.value, keys)

    def line(self, keys: KeyPath) -> int:
        """The line of that key or item, else of its nearest ancestor, else 1."""
        found = trail(self.root, keys)
        return self.source.line(found[-1].start) if found else 1

    def rows(self, keys: KeyPath) -> list[tuple[str, Any]]:
        """A mapping's rows in order, with duplicates and the merged rows that take effect."""
        found = trail(self.root, keys)
        node = found[-1].node if found else self.root
        if len(found) < len(keys) or node.resolved.kind is not Kind.MAPPING:
            return []
        return [(str(entry.name), expand(entry.node)) for entry in members(node)]

    def foreign_tags(self) -> Iterator[tuple[KeyPath, str]]:
        """Each tag that is not YAML's own, and so is lost from `value`, with its place."""
        for keys, node in walk(self.yaml_root) if self.yaml_root else ():
            if node.tag and not node.tag.startswith("tag:yaml.org,2002:"):
                yield keys, node.tag


def load(
    data: bytes, path: str, *, duplicate_keys: bool = False, max_bytes: int = MAX_BYTES
) -> Document:
    """Read strict JSON if `path` ends in `.json`, and otherwise YAML 1.2.

    With `duplicate_keys`, the last of two equal keys wins instead of being an error.
    """
    if len(data) > max_bytes:
        cause = f"too large: {len(data):,} bytes is past the limit of {max_bytes:,}"
        raise InvalidInputError("too-large", cause, "split or shorten the file", path=path, line=1)
    source = Source(path, decode(data, path))
    value, root = _read(source, duplicate_keys, max_bytes)
    return Document(path, data, value, source, root, duplicate_keys, max_bytes)


def _read(source: Source, duplicate_keys: bool, max_bytes: int) -> tuple[Any, Node | None]:
    try:
        return read_json(source, duplicate_keys=duplicate_keys), None
    except InvalidInputError as error:
        if source.path.endswith(".json") or error.code != "invalid-json":
            raise

    from yogcfg.edit.yaml_reader import read_yaml

    root = read_yaml(source, duplicate_keys=duplicate_keys, max_bytes=max_bytes)
    return expand(root), root
