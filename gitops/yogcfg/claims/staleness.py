"""Whether the files that a claim came from are still as they were.

The project is looked for only when a bound claim is met. Where it is not at hand, a binding is
unverified, which is not stale.
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from yogcfg.base.project import Freshness, Project, freshness
from yogcfg.claims.record import Claim

_FAILED = (Freshness.CHANGED, Freshness.MISSING)


@dataclass(frozen=True, order=True)
class ClaimSource:
    """A file that a claim came from, and how it stands now."""

    path: str
    state: Freshness


class Staleness:
    """With `include_stale`, what is stale is still marked so, and is not withheld."""

    def __init__(self, find: Callable[[], Project | None], include_stale: bool = False) -> None:
        self.project = functools.cache(find)
        self._include_stale = include_stale

    def sources(self, claim: Claim) -> tuple[ClaimSource, ...]:
        return tuple(
            ClaimSource(binding.path, freshness(binding, claim.project, self.project()))
            for binding in claim.sources
        )

    def failed(self, claims: Iterable[Claim]) -> tuple[ClaimSource, ...]:
        sources = {source for claim in claims for source in self.sources(claim)}
        return tuple(sorted(source for source in sources if source.state in _FAILED))

    def is_stale(self, claim: Claim) -> bool:
        return bool(claim.sources and self.failed([claim]))

    def is_current(self, claim: Claim) -> bool:
        """Whether every source that it has was seen, and seen unchanged."""
        return all(source.state is Freshness.FRESH for source in self.sources(claim))

    def withholds(self, claim: Claim) -> bool:
        return not self._include_stale and self.is_stale(claim)
