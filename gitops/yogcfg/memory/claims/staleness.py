"""Whether the files that a claim came from are still as they were.

The project is looked for only when a bound claim is met. Where it is not at hand, a binding is
unverified, which is not stale.
"""

import functools
from collections.abc import Callable, Iterable

from yogcfg.base.bindings import Freshness, Source
from yogcfg.base.project import Project, check_source
from yogcfg.memory.claims.record import Claim


class Staleness:
    """With `include_stale`, what is stale is still marked so, and is not withheld."""

    def __init__(self, find: Callable[[], Project | None], include_stale: bool = False) -> None:
        self.project = functools.cache(find)
        self._include_stale = include_stale

    def sources(self, claim: Claim) -> tuple[Source, ...]:
        return tuple(
            check_source(binding, claim.project, self.project()) for binding in claim.sources
        )

    def failed(self, claims: Iterable[Claim]) -> tuple[Source, ...]:
        sources = {source for claim in claims for source in self.sources(claim)}
        stale = (source for source in sources if source.state.is_stale)
        return tuple(sorted(stale, key=lambda s: (s.path, s.start or 0, s.end or 0)))

    def is_stale(self, claim: Claim) -> bool:
        return bool(claim.sources and self.failed([claim]))

    def is_current(self, claim: Claim) -> bool:
        """Whether every source that it has was seen, and seen unchanged."""
        return all(source.state is Freshness.FRESH for source in self.sources(claim))

    def is_as_stated(self, claim: Claim) -> bool:
        """Current and, if its lines were bound without their blocks, at their old numbers."""
        places = zip(claim.sources, self.sources(claim), strict=True)
        is_there = (was.place or was.start == (now.start or 0) for was, now in places)
        return self.is_current(claim) and all(is_there)

    def withholds(self, claim: Claim) -> bool:
        return not self._include_stale and self.is_stale(claim)
