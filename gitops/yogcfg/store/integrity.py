"""What is damaged in a repository's objects, and how much in it waits to be packed."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from yogcfg.errors import InvalidInputError, StoreError, YogcfgError
from yogcfg.snapshot.paths import MAX_PARTS
from yogcfg.snapshot.tree import FOLDER, SUBMODULE, Entry, Snapshot
from yogcfg.store.repository import Store


class Unpacked(NamedTuple):
    objects: int
    packs: int
    refs: int


class ObjectCheck:
    """Reads every object of the trees that it is shown, each distinct one once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Mapping[str, YogcfgError]] = {}

    def unreadable(self, snapshot: Snapshot) -> Mapping[str, YogcfgError]:
        """The error of each path whose object cannot be read. The root's path is empty."""
        return self._below(Entry(FOLDER, snapshot.tree), 0)

    def _below(self, entry: Entry, depth: int) -> Mapping[str, YogcfgError]:
        if depth > MAX_PARTS:
            return {"": InvalidInputError("invalid-path", f"lies over {MAX_PARTS} folders deep")}
        if entry.id not in self._known and entry.mode != SUBMODULE:
            try:
                self._known[entry.id] = self._read(entry, depth)
            except StoreError as error:
                self._known[entry.id] = {"": error}
        return self._known.get(entry.id, {})

    def _read(self, entry: Entry, depth: int) -> Mapping[str, YogcfgError]:
        if not entry.is_folder:
            self._store.read(entry.id)
            return {}
        return {
            f"{name}/{path}".removesuffix("/"): error
            for name, child in self._store.tree(entry.id).items()
            for path, error in self._below(child, depth + 1).items()
        }


def unpacked(store: Store) -> Unpacked:
    counts = dict(line.split(": ", 1) for line in store.git("count-objects", "-v").text.split("\n"))
    refs = sum(len(files) for _, _, files in os.walk(f"{store.git_dir}/refs"))
    return Unpacked(int(counts["count"]), int(counts["packs"]), refs)


def first_changes(store: Store, tip: str, folder: str) -> dict[str, str]:
    """For each file in a folder that was ever edited or removed, the first commit that did so."""
    log = store.git(
        *("log", "--format=%H", "--name-only", "-z", "--diff-filter=MDT", "--no-renames"),
        *("--topo-order", "--no-show-signature", "--no-follow", "--no-relative", tip, "--", folder),
        check=False,
    )
    changes, commit = {}, ""
    for word in log.text.split("\0"):
        if word.lstrip("\n").startswith(folder):
            changes[word.lstrip("\n")] = commit
        else:
            commit = word
    return changes
