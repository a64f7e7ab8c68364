"""Read the claims of many workspaces, and what they have in common only once.

Children inherit their parent's claims, so a thousand of them hold mostly the same Git trees. Equal
trees under equal decisions stand equally, and one workspace reads them for all.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from yogcfg.errors import YogcfgError
from yogcfg.grants.providers import Grants
from yogcfg.memory.bank.terms import Term, terms_of
from yogcfg.memory.claims.index import ENTITIES
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.standing import Standing
from yogcfg.memory.claims.stating import multi_valued
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force

Among = int  # a set of workspaces: bit n stands for the nth
_Key = tuple[Hashable, Entry]
_Shared = dict[_Key, tuple[Among, str, str]]  # who holds it, who reads it, and its path


class Topic(NamedTuple):
    """The claims on one subject and predicate, and their terms in the bank."""

    standing: Standing
    terms: list[Term]


def members(among: Among) -> list[int]:
    found = []
    while among:
        found.append(index := among.bit_length() - 1)
        among ^= 1 << index
    return found[::-1]


def shared_topics(
    context: Context,
    snapshots: Mapping[str, Snapshot],
    grants: Mapping[str, Grants],
    ancestors: Callable[[str], list[str]],
    knowledge: Callable[[str], Knowledge],
) -> Iterator[tuple[Among, Topic | YogcfgError]]:
    """Each topic, or what kept it from being read, with those of `snapshots` that hold it."""

    def outlook(name: str, snapshot: Snapshot) -> Hashable:
        """All that bears on how a claim stands, but for the claims."""
        signers = [name, *ancestors(name)] if snapshot.entry(layout.DECISIONS) else []
        decided = (snapshot.entry(layout.owned_by(layout.DECISIONS, each)) for each in signers)
        roles = frozenset(grants[name]) if name in grants else None
        multi = multi_valued(policy_in_force(context, name, snapshot))
        return frozenset(filter(None, decided)), roles, frozenset(multi)

    level: _Shared = {}
    for index, (name, snapshot) in enumerate(snapshots.items()):
        try:
            if entry := snapshot.entry(ENTITIES):
                _share(level, (outlook(name, snapshot), entry), 1 << index, name, ENTITIES)
        except YogcfgError as error:
            yield 1 << index, error
    for _ in ("fans", "subjects"):
        below: _Shared = {}
        for key, (among, name, path) in level.items():
            try:
                for child, entry in snapshots[name].list(path).items():
                    _share(below, (key[0], entry), among, name, f"{path}/{child}")
            except YogcfgError as error:
                yield among, error
        level = below
    for among, name, path in level.values():
        try:
            yield from ((among, topic) for topic in _topics(knowledge(name), path))
        except YogcfgError as error:
            yield among, error


def _share(shared: _Shared, key: _Key, among: Among, reader: str, path: str) -> None:
    others, reader, path = shared.get(key, (0, reader, path))
    shared[key] = (among | others, reader, path)


def _topics(knowledge: Knowledge, folder: str) -> Iterator[Topic]:
    for standing in knowledge.grouped(knowledge.index.claims_in(folder)):
        terms = terms_of(standing)
        if not knowledge.is_derived(terms[0].subject, terms[0].predicate):
            yield Topic(standing, [term for term in terms if term.exists])
