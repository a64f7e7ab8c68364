"""Everything that one workspace knows at one commit: stored claims, derived ones and decisions."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

from yogcfg.errors import YogcfgError
from yogcfg.memory.claims.decisions import Decisions
from yogcfg.memory.claims.derived import DERIVED_PREDICATES, derived_test
from yogcfg.memory.claims.index import ENTITIES, ClaimIndex, Name, Use, claim_id_in, topic_of
from yogcfg.memory.claims.record import Claim, fold
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Standing
from yogcfg.memory.claims.words import phrases_in, spelling_key
from yogcfg.snapshot.tree import Snapshot

RECENT_COMMITS = 1_000


class Recent(NamedTuple):
    standings: list[Standing]
    is_all: bool
    errors: list[YogcfgError]  # why some could not be read


class RepositoryFacts(Protocol):
    """What a snapshot alone cannot tell."""

    def ancestors(self) -> list[str]: ...

    def workspaces(self) -> list[str]: ...

    def names(self, name: str) -> list[Name]:
        """The roles and workspaces of this name, in any case."""

    def derived(self, subject: str, predicate: str) -> list[Claim]:
        """What the config's history says, oldest first."""

    def earlier(self) -> Iterator[Snapshot]:
        """The workspace at each commit before this one, newest first."""


class Knowledge:
    def __init__(
        self,
        workspace: str,
        snapshot: Snapshot,
        repository: RepositoryFacts,
        staleness: Staleness,
        multi_valued: Callable[[], Collection[str]],
    ) -> None:
        self.workspace = workspace
        self.repository = repository
        self.staleness = staleness
        self._multi_valued = functools.cache(multi_valued)
        self.index = ClaimIndex(snapshot)
        self.decisions = Decisions(workspace, snapshot, repository.ancestors)
        self.is_derived = derived_test(snapshot, repository.workspaces)

    def is_multi(self, predicate: str) -> bool:
        return fold(predicate) in self._multi_valued()

    def entities(self, name: str, trust: Callable[[Name], bool] | None = None) -> list[str]:
        """What a name stands for: exactly, else in any case, and as a subject before all else.

        A value only refers to an entity, so its spelling does not hide a subject or an alias.
        """
        uses = [use for use in self.index.names(name) if trust is None or trust(use)]
        if not any(use.name == name and use.use is Use.SUBJECT for use in uses):
            uses += self.repository.names(name)
        uses = [use for use in uses if use.use is not Use.VALUE] or uses
        uses = [use for use in uses if use.name == name] or uses
        for weight in Use:
            if found := {use.entity for use in uses if use.use is weight}:
                return sorted(found)
        return []

    def kinds(self, entity: str) -> list[str]:
        """What its live claims call an entity, newest first, or else what any claim called it."""
        live = [claim for standing in self.about(entity) for claim in standing.live]
        live.sort(key=lambda claim: claim.time or "", reverse=True)
        said = [claim.kind for claim in live if claim.kind and claim.subject == entity]
        ever = sorted(u.kind for u in self.index.names(entity) if u.kind and u.name == entity)
        return list(dict.fromkeys(said or ever))

    def predicates(self) -> set[str]:
        return self.index.predicates() | set(DERIVED_PREDICATES)

    def on(self, entity: str, predicate: str) -> list[Standing]:
        """An entity's claims on a predicate: as spelt, else in any case, else by its words."""
        if self.is_derived(entity, predicate):
            return self.from_config(entity, predicate)
        claims = [c for c in self.index.about(entity, predicate) if c.subject == entity]
        if not claims:
            about = (claim for claim in self.index.about(entity) if claim.subject == entity)
            claims = [c for c in about if spelling_key(c.predicate) == spelling_key(predicate)]
        return self.grouped([claim for claim in claims if claim.predicate == predicate] or claims)

    def respelt(self, new: Claim) -> Claim:
        """`new`, under the names that a question in its words is answered from, where that matters.

        Under its own, it would answer in the place of an approved value, or revive a stale one.
        """
        from yogcfg.memory.claims.stating import known_stale

        if (new.sources and not new.by_agent) or self.stored(new.subject, new.predicate).ordered:
            return new
        uses = (use for use in self.index.names(new.subject) if use.use is not Use.VALUE)
        for entity in sorted({use.entity for use in uses}):
            for each in self.on(entity, new.predicate):
                if (new.by_agent and each.approvals) or known_stale(each, new):
                    return new.but(subject=each.topic[0], predicate=each.topic[1])
        return new

    def from_config(self, entity: str, predicate: str) -> list[Standing]:
        claims = self.repository.derived(entity, fold(predicate))
        multi = functools.partial(self.is_multi, predicate)
        return [Standing(claims, self.staleness, multi)] if claims else []

    def stored(self, subject: str, predicate: str) -> Standing:
        found = self.index.about(subject, predicate)
        exact = [c for c in found if (c.subject, c.predicate) == (subject, predicate)]
        return self._standing(subject, predicate, exact)

    def about(self, subject: str) -> list[Standing]:
        """The stored claims on a subject, in any case."""
        return self.grouped(self.index.about(subject))

    def everything(self) -> Iterator[Standing]:
        """All stored claims, in no order, with only one subject's in memory at a time."""
        for folder in self.index.folders():
            yield from self.grouped(self.index.claims_in(folder))

    def recent(self, limit: int, text: str = "") -> Recent:
        """The newest `limit` claims, and those on the subjects that `text` names.

        Each comes with all the others on its subject and predicate. The cost follows `limit`, and
        not the size of the store or of its history.
        """
        paths = list(itertools.islice(self.index.claim_paths(), limit + 1))
        is_all = len(paths) <= limit
        if not is_all:
            named = (path for name in phrases_in(text) for path in self.index.claim_paths(name))
            newest = itertools.islice(itertools.chain(self._newest_paths(), paths), limit)
            paths = [*itertools.islice(named, limit), *newest]
        standings, errors = [], []
        for topic in dict.fromkeys(map(topic_of, paths)):
            try:
                standings += self.grouped(self.index.claims_on(topic))
            except YogcfgError as error:
                errors.append(error)
        stored = [each for each in standings if not self.is_derived(*each.topic)]
        return Recent(stored, is_all, errors)

    def _newest_paths(self) -> Iterator[str]:
        earlier = itertools.islice(self.repository.earlier(), RECENT_COMMITS)
        for new, old in itertools.pairwise(itertools.chain([self.index.snapshot], earlier)):
            added = (path for path, _, entry in old.diff(new, ENTITIES) if entry)
            yield from filter(claim_id_in, added)

    def grouped(self, claims: Iterable[Claim]) -> list[Standing]:
        groups: dict[tuple[str, str], list[Claim]] = {}
        for claim in claims:
            groups.setdefault((claim.subject, claim.predicate), []).append(claim)
        return [self._standing(*key, groups[key]) for key in sorted(groups)]

    def _standing(self, subject: str, predicate: str, claims: list[Claim]) -> Standing:
        claims = sorted(claims, key=lambda claim: (claim.window, claim.value))
        decisions = self.decisions.on(subject, predicate)
        multi = functools.partial(self.is_multi, predicate)
        return Standing(claims, self.staleness, multi, decisions)
