"""Correct a merge's grants by what the history knows, and three versions of a file cannot.

A revocation lasts, even if the base has forgotten it or the tool has a new name. What was only
lost, to an upgrade or a denial, comes back once it can be granted again.
"""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.providers import read_providers
from yogcfg.lineage.grant_events import Event
from yogcfg.lineage.grant_history import Revocations, stays_revoked
from yogcfg.lineage.server_merge import regrant
from yogcfg.policy.granting import why_unfit
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot.tree import Change, Snapshot
from yogcfg.store.repository import Store


class Source(enum.Enum):
    """What the other side of a merge is to the workspace."""

    COPY = enum.auto()
    PARENT = enum.auto()
    CHILD = enum.auto()


@dataclass
class Corrections:
    changes: dict[str, Change] = field(default_factory=dict)
    withheld: dict[tuple[str, str], str] = field(default_factory=dict)  # by role and tool, why


@dataclass(frozen=True)
class Lasting:
    """`tools` is the toolbox of the merged tree."""

    store: Store
    workspace: str
    source: Source
    revocations: Revocations
    ours: Snapshot
    theirs: Snapshot
    tools: Toolbox

    def corrections(self) -> Corrections:
        providers, found = read_providers(self.tools.snapshot), Corrections()
        wanted: dict[str, list[str]] = {}
        for role in providers.roles.values() if providers else ():
            if role.tools is not None:
                grants = [*self._grant(role.name, role.tools, found.withheld)]
                # A limit beside the whole tool would only mislead.
                moot = {g for g in grants if is_limited(g) and tool_of(g) in grants}
                wanted[role.name] = [grant for grant in grants if grant not in moot]
        found.changes = regrant(self.tools.snapshot, wanted) if wanted else {}
        return found

    def _grant(
        self, role: str, merged: tuple[str, ...], withheld: dict[tuple[str, str], str]
    ) -> Iterator[str]:
        canonical = self.tools.host.canonical
        mine, other = (self._granted(side, role) for side in (self.ours, self.theirs))
        has = {*map(canonical, merged)}
        kept = set[str]()  # what is withheld must not stand in for a limited grant of that tool
        for tool in merged:
            is_granted = canonical(tool) in mine
            revocation = (
                self._slipped_past(role, tool) if is_granted else self._barred_by(role, tool)
            )
            if revocation:
                withheld[role, tool] = stays_revoked(self.workspace, role, tool, revocation)
                # What it had of the tool is still within what the other side allows.
                within = [g for g in mine if self.tools.host.covered(g, [canonical(tool)])]
                kept.update(within)
                yield from (mine[grant] for grant in within if grant not in has)
            elif not (is_granted and self._is_taken(role, tool, other)):
                kept.add(canonical(tool))
                yield tool
        for tool in self._only_lost(role, mine, other, has):
            grant = canonical(tool)
            is_new = grant not in has and not self.tools.host.covered(grant, kept)
            if is_new and not why_unfit(self.tools, role, tool):
                has.add(grant)
                kept.add(grant)
                yield tool

    def _barred_by(self, role: str, tool: str) -> Event | None:
        """The revocation that keeps the workspace from gaining a tool."""
        log = self.revocations
        standing = reversed(log.standing(role, self._names(tool)))
        binding = (each for each in standing if log.is_own(each) or log.is_new_to_theirs(each))
        return next(binding, None)

    def _slipped_past(self, role: str, tool: str) -> Event | None:
        """The workspace's own revocation of a tool that git, or an old release, gave it back."""
        if self.source is not Source.PARENT:
            return None
        log = self.revocations
        own = filter(log.is_own, log.standing(role, self._names(tool)))
        return next((each for each in own if not log.is_new_to_ours(each)), None)

    def _is_taken(self, role: str, tool: str, other: dict[str, str]) -> bool:
        """Whether the other side revoked it, though the base does not show that."""
        names = self._names(tool)
        if self.source is Source.CHILD or any(self.tools.host.covered(n, other) for n in names):
            return False
        log = self.revocations
        standing = log.standing(role, names)
        if self.source is Source.PARENT and not all(map(log.came_by_inherit, standing)):
            return True
        return any(map(log.is_new_to_ours, standing))

    def _only_lost(
        self, role: str, mine: dict[str, str], other: dict[str, str], has: set[str]
    ) -> Iterator[str]:
        """The tools that the merge lacks, though nobody with a say has revoked them."""
        revocations = self.revocations
        if self.source is Source.PARENT:
            offered = [tool for name, tool in other.items() if name not in has]
            yield from (tool for tool in offered if not self._barred_by(role, tool))
        gone = [tool for name, tool in (mine | other).items() if name not in has]
        candidates = [*filter(None, map(self.tools.pinned.successor, gone))]
        if self.source is Source.CHILD:
            candidates += [tool for name, tool in mine.items() if name not in has]
        if self.source is Source.PARENT:
            candidates += self._own_losses(role, has)
        yield from (t for t in candidates if not revocations.standing(role, self._names(t)))

    def _own_losses(self, role: str, has: set[str]) -> Iterator[str]:
        """What the workspace granted itself returns only as the tool that it was."""
        seen = {*has}
        for loss, before in self.revocations.own_losses():
            if loss.role != role or loss.tool in seen:
                continue
            seen.add(loss.tool)
            if self.revocations.granted_itself(role, self._names(loss.tool)):
                if successor := self.tools.pinned.successor(loss.tool):
                    yield successor
                elif self._has_same_pin(loss.tool, before):
                    yield loss.tool

    def _has_same_pin(self, tool: str, commit: str) -> bool:
        try:
            old = PinnedTools(self.store.snapshot(commit)).definition(tool)
            return old == self.tools.pinned.definition(tool)
        except InvalidInputError:
            return False

    def _names(self, tool: str) -> list[str]:
        return self.tools.pinned.names(self.tools.host.canonical(tool))

    def _granted(self, side: Snapshot, role: str) -> dict[str, str]:
        """A role's tools by their targets, each as it is written."""
        grants = readable_grants(side)
        tools = () if isinstance(grants, InvalidInputError) else grants.get(role, ())
        return {self.tools.host.canonical(tool): tool for tool in tools}
