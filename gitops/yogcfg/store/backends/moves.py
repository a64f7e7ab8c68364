"""A change of one ref, and the rule that no change may lose a commit."""

from collections.abc import Iterable
from typing import NamedTuple

from yogcfg.errors import RefusedError
from yogcfg.store.history import contains
from yogcfg.store.repository import Store


class Move(NamedTuple):
    """Set a ref to `new` if it holds `old`. None is absence, and equal ids only verify."""

    ref: str
    old: str | None
    new: str | None


class Attempt(NamedTuple):
    """One try at some moves."""

    made: bool
    failure: str = ""  # what pygit2 or git said
    is_unsure: bool = False  # it failed at a point where the refs may have moved


def refuse_rewind(store: Store, moves: Iterable[Move]) -> None:
    """Refuse to move a ref to a commit that is not known to contain its old one."""
    for ref, old, new in moves:
        if old and new and not contains(store, new, old):
            cause = f"moving {ref} to {new[:7]} would lose its commit {old[:7]}"
            deepen = f"this clone is shallow: {store.suggest_git('fetch', '--unshallow')}"
            raise RefusedError("would-lose-commits", cause, deepen if store.is_shallow else None)
