"""The three edits. Each returns the file's new bytes, or `doc.data` if it has nothing to do."""

from codecs import BOM_UTF8
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from yogcfg.formats import comma_lists
from yogcfg.formats.detection import Format
from yogcfg.formats.document import Document
from yogcfg.formats.nodes import Kind, Member, Node, Style, expand, trail
from yogcfg.formats.source import Splice
from yogcfg.formats.values import (
    MISSING,
    KeyPath,
    Picked,
    dotted,
    fingerprint,
    label_of,
    lookup,
    replaced,
    same,
    shown,
)
from yogcfg.formats.verification import explain, holds

if TYPE_CHECKING:
    from yogcfg.formats.splicer import Splicer


def edit_list(
    doc: Document, keys: KeyPath, *, add: Sequence[Any] = (), remove: Sequence[Any] = ()
) -> bytes:
    """Remove every item in `remove`, and append those in `add` that the list lacks.

    An item in both stays. A list that is absent or null is left alone.
    """
    if (listed := doc.items(keys)) is None:
        return doc.data
    if not remove and all(isinstance(item, str) and item in listed for item in add):
        return doc.data
    if written := doc.comma_list(keys):
        return _edit_comma_list(doc, keys, written, add, remove)
    items, splicer = lookup(doc.typed, keys), _splicer(doc)
    wanted = {fingerprint(item): item for item in map(splicer.writable, add)}
    unwanted = {fingerprint(item) for item in remove}
    owner, node = _follow(doc, keys)[-1]
    names = {entry: _names(entry.node) for entry in node.entries}
    removed = {
        entry for entry in names if names[entry] & unwanted and not names[entry] & wanted.keys()
    }
    present = set().union(*names.values())
    added = [item for name, item in wanted.items() if name not in present]
    if not removed and not added:
        return doc.data
    kept = [item for entry, item in zip(node.entries, items, strict=True) if entry not in removed]
    splices = splicer.change(node, owner, removed, added)
    lost = [entry.node for entry in node.entries if entry in removed]
    return _apply(doc, splicer, splices, keys, kept + added, lost)


def _edit_comma_list(
    doc: Document,
    keys: KeyPath,
    written: comma_lists.CommaList,
    add: Sequence[Any],
    remove: Sequence[Any],
) -> bytes:
    wanted, unwanted = dict.fromkeys(map(shown, add)), set(map(shown, remove))
    kept = [at for at, item in enumerate(written.items) if item in wanted or item not in unwanted]
    added = [item for item in wanted if item not in written.items]
    items = [written.items[at] for at in kept] + added
    if items == written.items:
        return doc.data
    if not items:
        return set_value(doc, keys, [])  # To a host, `tools:` with no value may mean every tool.
    text = written.changed(kept, added)
    again = comma_lists.split(text, str(keys[-1]))
    if not again or again.items != items:
        cause = f"invalid value: what is to be added to {dotted(keys)} would not stay one item"
        raise doc.refusal(keys, "invalid-value", cause, "write the list in brackets, as in [a, b]")
    return set_value(doc, keys, text)


def set_value(doc: Document, keys: KeyPath, value: Any) -> bytes:
    """Make `keys` hold `value`, creating the mappings on the way.

    A key that is inherited through `<<` is overridden, which leaves its source alone.
    """
    splicer = _splicer(doc)
    value = splicer.writable(value, len(keys))
    if same(lookup(doc.typed, keys), value):
        return doc.data
    steps = _follow(doc, keys)
    reached, missing = keys[: len(steps) - 1], keys[len(steps) - 1 :]
    owner, node = steps[-1]
    parent = steps[-2][1] if owner else None
    _check_creatable(doc, keys, len(reached))
    nested = value
    for key in reversed(missing):
        nested = {key: nested}
    nested, lost = splicer.writable(nested, len(reached)), []
    if missing and node.kind is Kind.MAPPING:
        splices = splicer.change(node, owner, (), nested)
    elif not missing and owner and parent and owner not in parent.entries:
        splices = splicer.change(parent, steps[-2][0], (), {str(owner.name): value})
    else:
        splices = splicer.assign(parent, owner, nested)
        lost, keys, value = [owner.node if owner else node], reached, nested
    return _apply(doc, splicer, splices, keys, value, lost)


def delete_key(doc: Document, keys: KeyPath) -> bytes:
    """Remove a key with its value, or an item by its index. The parent stays, if only as `{}`."""
    if not keys:
        cause = "not a key: the top level cannot be deleted"
        raise doc.refusal(keys, "empty-path", cause, "name the key to delete")
    if doc.get(keys) is MISSING:
        return doc.data
    steps = _follow(doc, keys)
    owner, parent = steps[-2]
    removed = [entry for entry in parent.entries if entry.name == keys[-1] and not entry.is_merge]
    lost = [node for entry in removed for node in (entry.key, entry.node) if node]
    splicer = _splicer(doc)
    splices = splicer.change(parent, owner, removed)
    return _apply(doc, splicer, splices, keys, MISSING, lost)


def _splicer(doc: Document) -> "Splicer":
    from yogcfg.formats.splicer import Splicer  # most commands only read

    if doc.format is not Format.TOML:
        return Splicer(doc)
    from yogcfg.formats.toml_splicer import TomlSplicer  # tomlkit is slow to load

    return TomlSplicer(doc)


def _follow(doc: Document, keys: KeyPath) -> list[tuple[Member | None, Node]]:
    """The root, then each entry on the way to `keys` with the node that it stands for."""
    return [(None, doc.root), *((entry, entry.node.resolved) for entry in trail(doc.root, keys))]


def _names(item: Node) -> set[Hashable]:
    """What an item answers to: its value, and its text if that is unquoted, as in `123`."""
    node = item.resolved
    names = {fingerprint(expand(node, as_typed=True))}
    return names | {node.text} if node.style is Style.PLAIN and node.text else names


def _check_creatable(doc: Document, keys: KeyPath, reached: int) -> None:
    """Refuse unless what is missing of `keys` is mapping keys, under a mapping or a null."""
    for depth, key in enumerate(keys[reached:], reached):
        there = doc.get(keys[:depth])
        if depth == 0 and doc.root.style is Style.STREAM:
            cause = f"none of the file's {len(there)} documents has {dotted(keys[1:2])}"
            hint = "add the number of one to the rule, as in `document: 0` for the first"
            raise doc.refusal(keys, "ambiguous-document", cause, hint)
        if isinstance(key, Picked):
            cause = f"no such item: {dotted(keys[:depth])} has no item with {label_of(key)}"
            raise doc.refusal(keys, "no-such-item", cause, "add the item to the list first")
        if isinstance(key, int):
            if not isinstance(there, list):
                raise doc.wrong_kind(keys[:depth], "list")
            cause = f"no such item: {dotted(keys[:depth])} has no item {key}"
            raise doc.refusal(keys, "no-such-item", cause, "items are counted from 0")
        if not (there is None or there is MISSING or isinstance(there, dict)):
            raise doc.wrong_kind(keys[:depth], "mapping")


def _apply(
    doc: Document,
    splicer: "Splicer",
    splices: list[Splice],
    keys: KeyPath,
    value: Any,
    lost: list[Node],
) -> bytes:
    """The spliced file, provided that it has `value` at `keys` and is otherwise the same."""
    text, expected = splicer.spliced(splices), replaced(doc.typed, keys, value)
    # A missing final line break stays missing, unless a block scalar now ends there and needs it.
    texts = [text.removesuffix("\n").removesuffix("\r"), text] if splicer.padding else [text]
    bom = BOM_UTF8 if doc.data.startswith(BOM_UTF8) else b""
    shifts_items = value is MISSING and isinstance(keys[-1], int)
    for candidate in texts:
        data = bom + (candidate + doc.tail).encode()
        if holds(doc, data, keys[:-1] if shifts_items else keys, expected):
            return data
    raise explain(doc, keys, lost)
