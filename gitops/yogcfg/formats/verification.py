"""Prove that an edit changed only its target, or say why it cannot.

Reading the result back is the one guard. Aliases, anchors and merges are looked at only to
explain a failure, so one that has no effect on the edit is never in the way.
"""

from collections.abc import Iterator
from typing import Any

from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats.document import Document
from yogcfg.formats.limits import LIMIT_CODES
from yogcfg.formats.nodes import Member, Node, members, merged, trail, walk
from yogcfg.formats.values import KeyPath, dotted, same


def holds(doc: Document, data: bytes, keys: KeyPath, expected: Any) -> bool:
    """Whether `data` means `expected`, and has the tags of `doc` everywhere outside `keys`."""
    try:
        after = doc.reread(data)
    except InvalidInputError as error:
        if error.code not in LIMIT_CODES:
            return False
        cause = f"{error.cause}, once {dotted(keys)} is edited"
        raise doc.refusal(keys, error.code, cause, error.hint) from None
    if after.tail != doc.tail:
        return False
    return same(after.typed, expected) and _tags(after, keys) == _tags(doc, keys)


def explain(doc: Document, keys: KeyPath, lost: list[Node]) -> RefusedError:
    """Why an edit at `keys`, which removes or rewrites the nodes in `lost`, did not hold."""
    written = list(walk(doc.root))
    hint = f"write {dotted(keys)} out so that it is shared with nothing, then run this again"
    for code, cause in _causes(doc.root, keys, lost, written):
        return doc.refusal(keys, code, one_line(cause), hint)
    cause = f"unsafe edit: {dotted(keys)} cannot be changed without disturbing what is around it"
    return doc.refusal(keys, "unsafe-edit", cause, "make this change by hand")


def _causes(
    root: Node, keys: KeyPath, lost: list[Node], written: list[tuple[KeyPath, Node]]
) -> Iterator[tuple[str, str]]:
    """Every way in which the target is shared, the most direct first."""
    paths = {node: path for path, node in written}
    users: dict[Node, list[Node]] = {}
    for _, node in written:
        if node.target:
            users.setdefault(node.target, []).append(node)

    nodes = [root]
    for depth, entry in enumerate(trail(root, keys), 1):
        here, parent = dotted(keys[:depth]), nodes[-1].resolved
        if entry not in parent.entries and (source := _merged_from(parent, entry)):
            others = [user for user in users.get(source.resolved, []) if user is not source]
            also = f", which {dotted(paths[others[0]])} also uses" if others else ""
            name = f" *{source.text}" if source.target else ""
            yield "shared-merge", f"merge: {here} is inherited through <<:{name}{also}"
        if entry.node.target and entry.node not in lost:
            owner = dotted(paths[entry.node.target])
            yield "shared-alias", f"alias: {here} is *{entry.node.text}, which belongs to {owner}"
        nodes.append(entry.node)

    within = [node for top in lost for _, node in walk(top)]
    gone = set(within)
    for node in [*within, *reversed(nodes)]:
        for user in users.get(node, []):
            if user not in gone:
                sharing = f"{dotted(paths[node])} is shared with {dotted(paths[user])}"
                yield "shared-anchor", f"anchor: {sharing} through &{node.anchor}"

    for node in nodes[-2:]:
        if any(entry.is_merge for entry in node.entries):
            yield "shared-merge", f"merge: {dotted(paths[node])} would still inherit it through <<"


def _merged_from(mapping: Node, row: Member) -> Node | None:
    sources = (source for entry in mapping.entries if entry.is_merge for source in merged(entry))
    return next((source for source in sources if row in members(source)), None)


def _tags(doc: Document, keys: KeyPath) -> dict[KeyPath, tuple[str | None, str | None]]:
    """The tags of each key and value that is not at or under `keys`, aliases expanded."""
    found: dict[KeyPath, tuple[str | None, str | None]] = {}
    target = tuple(keys)

    def visit(path: tuple[str | int, ...], key: Node | None, node: Node) -> None:
        if path == target:
            return
        tags = (key.resolved.tag if key else None, node.resolved.tag)
        if any(tags):
            found[path] = tags
        for entry in members(node):
            visit((*path, entry.name), entry.key, entry.node)

    if doc.yaml_root:
        visit((), None, doc.yaml_root)
    return found
