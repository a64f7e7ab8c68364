"""One parsed file, whatever its format.

Any JSON text is read as JSON, even under a YAML name: that is exact and fast.
"""

import functools
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from yogcfg.base.text import decode
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats import comma_lists, front_matter
from yogcfg.formats.detection import Format, format_of, guessed
from yogcfg.formats.limits import MAX_BYTES
from yogcfg.formats.nodes import Kind, Node, expand, members, trail, walk
from yogcfg.formats.readers.json_comments import as_strict_json
from yogcfg.formats.readers.json_reader import json_tree, read_json
from yogcfg.formats.readers.simple_yaml import read_simple_yaml
from yogcfg.formats.source import BREAK, Source
from yogcfg.formats.steps import locate
from yogcfg.formats.values import MISSING, KeyPath, Steps, dotted, kind_of, lookup


class Document(Struct, frozen=True, eq=False, dict=True):
    """A file and its meaning. Made by `load`; callers must not change `value` or `texts`.

    The value of a YAML file of several documents is the list of them.
    """

    path: str
    data: bytes
    value: Any
    source: Source
    tree: Node | None  # None when the text is JSON, whose tree is made on use
    format: Format
    duplicate_keys: bool
    max_bytes: int
    tail: str  # what follows `source`: Markdown from its closing `---`

    @property
    def yaml_root(self) -> Node | None:
        return None if self.format is Format.TOML else self.tree

    @cached_property
    def root(self) -> Node:
        if self.tree:
            return self.tree
        return json_tree(
            as_strict_json(self.source) if self.format is Format.JSONC else self.source
        )

    @cached_property
    def texts(self) -> Any:
        """`value` with each scalar but null as it is written: `1.10` stays "1.10"."""
        return expand(self.root, as_text=True)

    @cached_property
    def typed(self) -> Any:
        """`value` with numbers that an edit writes as they were typed here, such as `0644`."""
        return expand(self.root, as_typed=True)

    @property
    def body(self) -> str:
        """The Markdown after the front matter."""
        return "".join(BREAK.split(self.tail, maxsplit=1)[1:])

    def get(self, keys: KeyPath) -> Any:
        """The value at `keys`, or MISSING."""
        return lookup(self.value, keys)

    def items(self, keys: KeyPath) -> list[Any] | None:
        """The list at `keys`, or None if it is absent or null. Front matter may write `a, b`."""
        found = self.get(keys)
        if found is MISSING or found is None:
            return None
        if isinstance(found, list):
            return found
        if written := self.comma_list(keys):
            return written.items
        raise self.wrong_kind(keys, "list")

    def comma_list(self, keys: KeyPath) -> comma_lists.CommaList | None:
        found = self.get(keys)
        if self.format is Format.MARKDOWN and keys and isinstance(found, str):
            return comma_lists.split(found, str(keys[-1]))
        return None

    def locate(self, steps: Steps, document: int | None = None) -> KeyPath:
        """The keys that a rule's path means here. See `steps.locate`."""
        return locate(self, steps, document)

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
        for keys, node in walk(self.tree) if self.tree else ():
            if node.tag and not node.tag.startswith("tag:yaml.org,2002:"):
                yield keys, node.tag

    def refusal(self, keys: KeyPath, code: str, cause: str, hint: str | None) -> RefusedError:
        return RefusedError(code, cause, hint, path=self.path, line=self.line(keys))

    def wrong_kind(self, keys: KeyPath, kind: str) -> RefusedError:
        cause = f"not a {kind}: {dotted(keys)} is {kind_of(self.get(keys))}"
        example = "[a, b]" if kind == "list" else "{key: value}"
        return self.refusal(
            keys, f"not-a-{kind}", cause, f"write it as a {kind}, such as {example}"
        )

    def reread(self, data: bytes) -> "Document":
        """Another version of this file, read in the same way."""
        return _load(data, self.path, self.format, self.duplicate_keys, self.max_bytes)


def load(
    data: bytes,
    path: str,
    *,
    any_format: bool = False,
    duplicate_keys: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Document:
    """Read one of our own inputs: `.json` is strict, and an unknown name is one YAML document.

    With `any_format`, read another program's file in the format that its name gives; `path` is
    then a path in a workspace, whose host files and descriptions stay strict.
    With `duplicate_keys`, the last of two equal keys wins instead of being an error.
    """
    named = format_of(path, any_format=any_format)
    if named is Format.OTHER:
        raise _unknown_format(path, "its name says that it is not")
    if named is not Format.UNNAMED:
        return _load(data, path, named, duplicate_keys, max_bytes)
    try:
        form = guessed(decode(data, path))
        document = _load(data, path, form, duplicate_keys, max_bytes)
    except InvalidInputError as error:
        if error.code in ("invalid-json", "invalid-yaml"):
            error.hint = (
                f"the file's name gives no format, so it was read as {error.code[8:].upper()}"
            )
        raise
    if document.value is None:
        raise _unknown_format(path, "it has no keys, and its name does not say that it is")
    return document


def _unknown_format(path: str, why: str) -> InvalidInputError:
    cause = f"{why} YAML, JSON, TOML or Markdown"
    hint = "only files in those formats can be edited by key"
    return InvalidInputError("not-a-mapping", cause, hint, path=path, line=1)


def _load(data: bytes, path: str, form: Format, duplicate_keys: bool, max_bytes: int) -> Document:
    if len(data) > max_bytes:
        cause = f"too large: {len(data):,} bytes is past the limit of {max_bytes:,}"
        raise InvalidInputError("too-large", cause, "split or shorten the file", path=path, line=1)
    source, tail = Source(path, decode(data, path)), ""
    if form is Format.MARKDOWN:
        source, tail = front_matter.split(source)
    value, tree = _read(source, form, duplicate_keys, max_bytes)
    return Document(path, data, value, source, tree, form, duplicate_keys, max_bytes, tail)


def _read(
    source: Source, form: Format, duplicate_keys: bool, max_bytes: int
) -> tuple[Any, Node | None]:
    read_yaml = functools.partial(
        _read_yaml,
        duplicate_keys=duplicate_keys,
        max_bytes=max_bytes,
        several=form is Format.YAML_STREAM,
    )
    if form is Format.MARKDOWN:
        tree = front_matter.read_front_matter(source, read_yaml)
    elif form is Format.TOML:
        from yogcfg.formats.readers.toml_reader import Scan  # tomlkit is slow to load

        tree = Scan(source).root
    elif form not in (Format.JSON, Format.JSONC) and (simple := read_simple_yaml(source.text)):
        tree = simple
    else:
        try:
            text = as_strict_json(source) if form is Format.JSONC else source
            return read_json(text, duplicate_keys=duplicate_keys), None
        except InvalidInputError as error:
            if form in (Format.JSON, Format.JSONC) or error.code != "invalid-json":
                raise
        tree = read_yaml(source)
    return expand(tree), tree


def _read_yaml(source: Source, *, duplicate_keys: bool, max_bytes: int, several: bool) -> Node:
    # Imported here because ruamel.yaml is slow to load.
    from yogcfg.formats.readers.yaml_reader import read_yaml

    return read_yaml(source, duplicate_keys=duplicate_keys, max_bytes=max_bytes, several=several)
