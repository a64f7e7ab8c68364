"""Hold what several workspaces have alike once, with the set of those that have it.

Throughout the report, bit n of an `Among` stands for the nth of the page's rows.
"""

import functools
import hashlib
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from yogcfg.review.status.shared_claims import Among, members

T = TypeVar("T", bound=Hashable)


class Shared(dict[T, Among]):
    """Each distinct item with the workspaces that have it, in the order of first appearance."""

    def add(self, item: T, among: Among) -> None:
        self[item] = self.get(item, 0) | among

    def ranked(self) -> list[T]:
        """The commonest first."""
        return sorted(self, key=lambda item: -self[item].bit_count())

    def by_place(self) -> dict[int, list[T]]:
        """What each workspace has."""
        found = defaultdict(list)
        for item, among in self.items():
            for place in members(among):
                found[place].append(item)
        return found


def union(sets: Iterable[Among]) -> Among:
    return functools.reduce(operator.or_, sets, 0)


def packed(among: Among) -> str:
    """The first place, and the bits from there in hex. A family is adjacent, so this is short."""
    first = _first(among)
    return f"{first}:{among >> first:x}"


def fingerprint(item: object) -> str:
    """For the link to an item without a name. It stays the same from one report to the next."""
    return hashlib.sha256(ascii(item).encode()).hexdigest()[:10]


def _first(among: Among) -> int:
    return (among & -among).bit_length() - 1 if among else 0
