"""Which revocations still stand, as the history tells it.

A revocation stands until a grant that was made after it, and knew of it. One that a workspace
made itself yields only to a grant of its own. What a child does becomes its parent's own when it
is joined, and only as far as that changed the parent's grants.
"""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.calls.limits import renamed, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import readable_grants
from yogcfg.hosts.interface import Host
from yogcfg.lineage.ancestry import Lineages, too_shallow
from yogcfg.lineage.grant_events import Did, Event, Granted, events_of, granted_in, merged_by_sets
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER, is_subject_of
from yogcfg.store import history
from yogcfg.store.repository import Store


class GrantHistory:
    """What each commit did. A rollout keeps one, since its workspaces share most commits."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.commit = functools.cache(store.commit)
        self.events = functools.cache(self._events)

    def operation(self, commit: str) -> str | None:
        return self.commit(commit).trailers.get(OPERATION_TRAILER)

    def is_made_in(self, commit: str, workspace: str) -> bool:
        """Whether yogcfg made the commit there. One that git made does not say."""
        operation = self.operation(commit)
        return is_subject_of(self.commit(commit).subject, operation or "", workspace)

    def _events(self, commit: str, parents: tuple[str, ...]) -> Sequence[Event]:
        store = self.store
        after, *sides = map(store.snapshot, (commit, *parents))
        if all(side.entry(layout.PROVIDERS) == after.entry(layout.PROVIDERS) for side in sides):
            return ()
        if isinstance(readable_grants(after), InvalidInputError):
            return ()  # the commit that fixes the file answers for this one too
        operation = self.operation(commit)
        had = expected = self.granted(parents[0])
        has = self.granted(commit)
        if operation == "join":
            expected = has  # all that it changed is carried, or is the policy's doing
        elif operation == "sync":
            expected = had.union(*map(self.granted, parents[1:]))  # each side is the workspace
        elif operation is None:
            for other in parents[1:]:
                bases = history.merge_bases(store, parents[0], other)
                base = self.granted(bases[0]) if bases else frozenset()
                expected = merged_by_sets(base, expected, self.granted(other))
        return [*events_of(operation, sides[0], after, had, has, expected)]

    def granted(self, commit: str) -> Granted:
        """The grants of a commit, or of the last one before it that can be read."""
        while isinstance(grants := readable_grants(self.store.snapshot(commit)), InvalidInputError):
            parents = self.commit(commit).parents
            if not (parents and self.store.has(parents[0])):
                return frozenset()
            commit = parents[0]
        return granted_in(grants)


def stays_revoked(workspace: str, role: str, tool: str, revocation: Event) -> str:
    name = "it" if revocation.tool == tool else revocation.tool
    again = suggest("grant", role, tool, workspace=as_argument(workspace))
    why = f"{revocation.commit[:7]} revoked {name}"
    return f"{role} does not get {tool}, since {why}; to grant it again: {again}"


def revocations_in(
    store: Store, workspace: str, tip: str, host: Host, *, since: Sequence[str] = ()
) -> "Revocations":
    """What was revoked in the history of one workspace. Ask it with `standing`."""
    return Revocations(GrantHistory(store), workspace, host, tip, (), since=since)


class Revocations:
    """The grants and revocations since some commits, in two sides that `workspace` is merging.

    `child` names the other side if it is one. If that is the parent, `theirs_is_own` is false.
    """

    def __init__(
        self,
        log: GrantHistory,
        workspace: str,
        host: Host,
        ours: str,
        theirs: Sequence[str],
        *,
        since: Sequence[str],
        theirs_is_own: bool = True,
        child: str | None = None,
        ignored: Collection[str] = (),
    ) -> None:
        self._log, self._workspace, self._since = log, workspace, since
        self._child, self._host = child, host
        self._parents = history.parents_since(log.store, [ours, *theirs], since)
        if log.store.is_shallow and not all(self._parents.values()):
            raise too_shallow("see what was revoked")
        self._ours, self._theirs = [ours], theirs
        self._own_tips = [ours, *theirs] if theirs_is_own else [ours]
        self._by_grant: dict[tuple[str, str], list[Event]] = defaultdict(list)
        # Each commit that has events is a bit, and each commit knows the bits in its history.
        self._bits: dict[str, int] = {}
        self._known: dict[str, int] = {}
        for commit, parents in self._parents.items():
            events = () if commit in ignored else log.events(commit, parents)
            if events:
                self._bits[commit] = 1 << len(self._bits)
            known = self._bits.get(commit, 0)
            for parent in parents:
                known |= self._known.get(parent, 0)
            self._known[commit] = known
            for event in events:
                self._by_grant[event.role, host.canonical(tool_of(event.tool))].append(event)

    def standing(self, role: str, names: Sequence[str]) -> list[Event]:
        """The revocations of a tool that no grant has answered. `names` starts with its own."""
        events, host, asked = self._events(role, names), self._host, names[0]
        counted = [event for event in events if self._counts(event, events)]

        def covers(*grants: str) -> bool:
            return host.covered(asked, [renamed(each, tool_of(asked)) for each in grants])

        def takes(event: Event) -> bool:
            """To revoke a role's last grant of a tool is to revoke the tool, with any limits."""
            is_touched = host.overlap(asked, renamed(event.tool, tool_of(asked)))
            return not event.kept or (is_touched and not covers(*event.kept))

        grants = [event for event in counted if event.did is Did.GRANT and covers(event.tool)]

        def answers(grant: Event, revocation: Event) -> bool:
            return (
                self._knows([grant.commit], revocation)
                and (self.is_own(grant) or not self.is_own(revocation))
                and (
                    tool_of(grant.tool) == tool_of(revocation.tool)
                    or not self._beside(grant, names[0])
                )
            )

        return [
            event
            for event in counted
            if event.did is Did.REVOKE
            and takes(event)
            and not self._beside(event, names[0], renamed=True)
            and not any(answers(grant, event) for grant in grants)
        ]

    def is_own(self, event: Event) -> bool:
        log, commit = self._log, event.commit
        if log.is_made_in(commit, self._workspace):
            return True
        return commit in self._own and not any(log.is_made_in(commit, up) for up in self._above)

    def is_new_to_ours(self, event: Event) -> bool:
        return not self._knows(self._ours, event)

    def is_new_to_theirs(self, event: Event) -> bool:
        return not self._knows(self._theirs, event)

    def came_by_inherit(self, event: Event) -> bool:
        """Whether `inherit` brought its commit here. No other merge is sure to have obeyed it."""
        return any(
            self._knows([merge], event) and not self._knows(self._parents[merge][:1], event)
            for merge in self._inherits
        )

    def own_losses(self) -> Iterator[tuple[Event, str]]:
        """Each loss that the workspace suffered, newest first, with the commit before it."""
        for events in self._by_grant.values():
            for event in reversed(events):
                if event.did is Did.LOSE and self._log.is_made_in(event.commit, self._workspace):
                    pair, sides = (event.role, event.tool), self._parents[event.commit]
                    yield event, next((c for c in sides if pair in self._log.granted(c)), sides[0])

    def granted_itself(self, role: str, names: Sequence[str]) -> bool:
        events = self._events(role, names)
        return any(
            event.did is Did.GRANT and self._counts(event, events) and self.is_own(event)
            for event in events
            if self._host.canonical(event.tool) in names
        )

    def _events(self, role: str, names: Sequence[str]) -> list[Event]:
        return [event for name in names for event in self._by_grant.get((role, tool_of(name)), ())]

    def _knows(self, commits: Sequence[str], event: Event) -> bool:
        return any(self._known.get(commit, 0) & self._bits[event.commit] for commit in commits)

    def _counts(self, event: Event, events: Sequence[Event]) -> bool:
        commit = event.commit
        if commit not in self._unjoined and not self._log.is_made_in(commit, self._workspace):
            return False
        if not event.is_carried:
            return True
        if self._is_from_above(commit):
            return False
        if event.did is not Did.REVOKE:
            return True
        # Behind a Git merge, the revocation counts by itself. A child may have only lost the tool.
        return self._is_join(commit) and any(
            each.did is Did.REVOKE and self._knows(self._parents[commit][1:], each)
            for each in events
        )

    def _beside(self, event: Event, tool: str, *, renamed: bool = False) -> bool:
        """Whether `tool` was another tool than the event's, which was pinned at the same time.

        With `renamed`, only if it had by then taken the place of the event's.
        """
        with contextlib.suppress(InvalidInputError):
            if tool_of(event.tool) != (tool := tool_of(tool)):
                pinned = PinnedTools(self._log.store.snapshot(event.commit))
                return pinned.has(tool) and (
                    not renamed or tool_of(event.tool) in pinned.names(tool)
                )
        return False

    @functools.cached_property
    def _unjoined(self) -> set[str]:
        return self._walk([*self._ours, *self._theirs], self._is_join)

    @functools.cached_property
    def _own(self) -> set[str]:
        return self._walk(self._own_tips, lambda c: self._is_join(c) or self._is_from_above(c))

    @functools.cached_property
    def _inherits(self) -> list[str]:
        merges = (commit for commit, parents in self._parents.items() if parents[1:])
        own = (each for each in merges if self._log.is_made_in(each, self._workspace))
        return [each for each in own if self._log.operation(each) == "inherit"]

    def _walk(self, tips: Sequence[str], stays_on_first: Callable[[str], bool]) -> set[str]:
        found, pending = set(), [*tips]
        while pending:
            commit = pending.pop()
            if commit not in found and commit in self._parents:
                found.add(commit)
                parents = self._parents[commit]
                pending += parents[:1] if parents[1:] and stays_on_first(commit) else parents
        return found

    def _is_join(self, merge: str) -> bool:
        return self._log.operation(merge) == "join"

    def _is_from_above(self, merge: str) -> bool:
        """Whether a merge brought an ancestor's commits down, by `inherit` or by git."""
        operation = self._log.operation(merge)
        if operation is None:
            sides = self._parents[merge][1:]
            return any(merge not in up and not up.isdisjoint(sides) for up in self._lines_above)
        heirs = filter(None, (self._child, self._workspace, *self._above))
        return operation == "inherit" and any(self._log.is_made_in(merge, name) for name in heirs)

    @functools.cached_property
    def _above(self) -> list[str]:
        return [step.parent for step in Lineages(self._log.store).ancestors(self._workspace)]

    @functools.cached_property
    def _lines_above(self) -> list[set[str]]:
        lineages = Lineages(self._log.store)
        names = [*self._above, self._workspace] if self._child else self._above
        return [self._line(name, tip) for name in names if (tip := lineages.last_tip(name))]

    def _line(self, name: str, tip: str) -> set[str]:
        """The commits that were a workspace's tip, on any machine."""
        log, line = self._log, {tip}
        commits = history.parents_since(log.store, [tip], self._since)
        for commit, parents in reversed(commits.items()):
            if commit in line:
                line.update(parents[:1])
                for side in parents[1:]:
                    if log.operation(commit) == "sync" or log.is_made_in(side, name):
                        line.add(side)
        return line
