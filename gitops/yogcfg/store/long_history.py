"""Ask about every commit of a history at once. git does this ten times faster than we can."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from yogcfg.store.repository import Store


class Link(NamedTuple):
    """A commit's tree, and those of its parents that this clone follows."""

    tree: str
    parents: list[str]


def links(store: Store, tip: str) -> dict[str, Link]:
    """Every commit that `tip` contains, newest first and none before one of its children."""
    lines = store.git("rev-list", "--date-order", "--format=%T %P", tip, "--").text.split("\n")
    return {
        header[-40:]: Link(row[:40], row[41:].split())
        for header, row in zip(lines[::2], lines[1::2], strict=False)
    }


def line_changed_outside(store: Store, tip: str, folders: Sequence[str]) -> set[str]:
    """The commits on the line of first parents that changed anything outside `folders`."""
    return _outside(store, folders, "rev-list", "--first-parent", tip)


def changed_outside(store: Store, parents: Mapping[str, str], folders: Sequence[str]) -> set[str]:
    """Those of the commits that differ from the given parent anywhere outside `folders`."""
    if not parents:
        return set()
    pairs = "".join(f"{id} {parent}\n" for id, parent in parents.items()).encode()
    return _outside(store, folders, "diff-tree", "--stdin", "-r", "--no-patch", input=pairs)


def _outside(store: Store, folders: Sequence[str], *command: str, input: bytes = b"") -> set[str]:
    paths = (":(top)", *(f":(top,exclude){folder}" for folder in folders))
    env = {"GIT_LITERAL_PATHSPECS": "0", "GIT_ICASE_PATHSPECS": "0"}
    return set(store.git(*command, "--", *paths, input=input, env=env).text.split())
