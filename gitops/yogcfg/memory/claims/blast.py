"""Follow live `depends_on` claims backwards, nearest first."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import DEPENDS_ON, fold
from yogcfg.memory.claims.views import ClaimInContext


@dataclass
class Reach:
    """`paths` holds the shortest path from the start to each entity, the first by name if tied."""

    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)
    edges: dict[str, list[ClaimInContext]] = field(
        default_factory=dict
    )  # behind each path's last step
    withheld: list[ClaimInContext] = field(default_factory=list)  # stale, and so not followed
    truncated: bool = False


def spread(
    knowledge: Knowledge,
    starts: list[str],
    *,
    depth: int | None = None,
    at: int | None = None,
    approved: bool = False,
) -> Reach:
    graph, reach = _Graph(knowledge), Reach()
    level: dict[str, tuple[str, ...]] = {start: (start,) for start in starts}
    while level:
        following: dict[str, tuple[str, ...]] = {}
        for entity, path in level.items():
            for edge in graph.into(entity):
                claim, name = edge.claim, edge.claim.subject
                usable = claim.holds_at(at) and (not approved or edge.standing.is_canon(claim))
                if not usable or name in starts or name in reach.paths:
                    continue
                if depth is not None and len(path) > depth:
                    reach.truncated = True
                elif knowledge.staleness.withholds(claim):
                    reach.withheld.append(edge)
                elif following.setdefault(name, (*path, name))[-2] == entity:
                    reach.edges.setdefault(name, []).append(edge)
        level = dict(sorted(following.items()))
        reach.paths |= level
    return reach


class _Graph:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._entities = functools.cache(knowledge.entities)
        self._edges: dict[str, dict[str, list[ClaimInContext]]] = {}

    def into(self, entity: str) -> Iterator[ClaimInContext]:
        """The edges whose value stands for an entity, under any of its names."""
        index = self._knowledge.index
        aliases = (alias for claim in index.about(entity) for alias in claim.aliases)
        for name in sorted({fold(entity), *map(fold, aliases)}):
            for folder in index.dependents(name):
                edges = self._out_of(folder).get(name, ())
                yield from (e for e in edges if entity in self._entities(e.claim.target))

    def _out_of(self, folder: str) -> dict[str, list[ClaimInContext]]:
        """A subject's live edges, by their folded value."""
        if folder not in self._edges:
            edges = self._edges[folder] = {}
            claims = self._knowledge.index.claims_in(folder, DEPENDS_ON)
            for standing in self._knowledge.grouped(claims):
                for claim in standing.counting:
                    edges.setdefault(fold(claim.target), []).append(ClaimInContext(claim, standing))
        return self._edges[folder]
