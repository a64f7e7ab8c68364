"""How every workspace stands. A part that cannot be read is an error, and hides no other."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Unpack

from yogcfg.base.options import InProject
from yogcfg.base.project import Project
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import addressing, as_argument
from yogcfg.errors import YogcfgError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.providers import Grants
from yogcfg.lineage.ancestry import ancestor_names
from yogcfg.lineage.commands.show import LineageNode, lineage_show
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Trust
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import Stored
from yogcfg.memory.handoffs.views import ServedLedger, objection, serve
from yogcfg.memory.opening import knowledge_of, staleness_in
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.commands.drift import check_tips
from yogcfg.review.status.results import (
    NewestHandoff,
    Overview,
    WorkspaceStatus,
    concerns_of,
    overview_of,
)
from yogcfg.review.status.shared_claims import Among, Topic, members, shared_topics
from yogcfg.snapshot import layout
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Fleet, Progress, asked
from yogcfg.workspace.policies import policy_in_force, require_policy
from yogcfg.workspace.selection import Names, select

# Is told of each workspace's handoff to resume from, as it is stored and as it stands there.
Resuming = Callable[[str, Stored, ServedLedger], None]


@operation
def status(
    context: Context, workspaces: Names = (), *, exclude: Names = (), **_shared: Unpack[InProject]
) -> Overview:
    """How the named workspaces, or all, stand: drift, lineage, handoffs and the bank."""
    here = staleness_in(context.options).project
    rows = Statuses(context, workspaces, exclude, here).rows()
    return overview_of(rows, asked(context, workspaces, exclude))


@operation
def status_fleet(
    fleet: Fleet,
    workspaces: Names = (),
    *,
    exclude: Names = (),
    progress: Progress | None = None,
    **_shared: Unpack[InProject],
) -> Overview:
    """`status` in every repository. One that is broken gets a row without a name."""
    here = staleness_in(fleet.options).project

    def one(context: Context, names: list[str]) -> list[WorkspaceStatus]:
        return Statuses(context, names, (), here).rows()

    rows = []
    for folder, outcome in fleet.each_selection(one, workspaces, exclude, progress):
        rows += [broken(folder, outcome)] if isinstance(outcome, YogcfgError) else outcome
    return overview_of(rows, asked(fleet, workspaces, exclude))


def broken(repository: str, error: YogcfgError) -> WorkspaceStatus:
    row = WorkspaceStatus(name=None, repository=repository, errors=(Failure.of(error),))
    return replace(row, concerns=concerns_of(row))


class Statuses:
    """One repository's chosen workspaces, in lineage order, each at one commit."""

    def __init__(
        self,
        context: Context,
        workspaces: Names,
        exclude: Names,
        project: Callable[[], Project | None],
        *,
        diff: bool = False,
    ) -> None:
        self.context = context
        self._staleness = Staleness(project)
        self._known: dict[str, Knowledge] = {}
        checker = Checker(context, diff=diff)
        chosen = select(checker.branches, workspaces, exclude)
        require_policy(context)
        self._faults: list[WorkspaceStatus] = []
        self.nodes: dict[str, LineageNode] = {}
        try:
            self.nodes = {node.name: node for node in lineage_show(context).workspaces}
        except YogcfgError as error:
            self._faults.append(broken(context.store.root, error))
        places = {name: place for place, name in enumerate(self.nodes)}
        chosen.sort(key=lambda name: places.get(name, len(places)))
        self.grants: dict[str, Grants] = {}  # of those whose grants can be read
        self._errors: dict[str, list[Failure]] = {}
        rows, trees = {}, {}
        for name, row, snapshot in check_tips(checker, chosen):
            rows[name], self._errors[name] = row, [row.error] if row.error else []
            if snapshot:
                trees[name] = snapshot
                with self.blaming(name):  # now, since the check has just parsed them
                    if not isinstance(grants := readable_grants(snapshot), YogcfgError):
                        self.grants[name] = grants
        self.checked = {name: rows[name] for name in chosen}
        self.snapshots = {name: trees[name] for name in chosen if name in trees}

    @contextlib.contextmanager
    def blaming(self, *names: str) -> Iterator[None]:
        """Make a failure an error of these workspaces, and go on."""
        try:
            with addressing(workspace=as_argument(names[0]) if len(names) == 1 else None):
                yield
        except YogcfgError as error:
            for name in names:
                self._fail(name, error)

    def _fail(self, name: str, error: YogcfgError) -> None:
        failure = Failure.of(error)
        if error.workspace is None:  # several workspaces may share one error
            failure = replace(failure, message=f"config/{name}: {failure.message}")
        if failure not in self._errors[name]:
            self._errors[name].append(failure)

    def is_strict(self, name: str) -> bool:
        return policy_in_force(self.context, name, self.snapshots[name]).strict_ledgers

    def knowledge(self, name: str) -> Knowledge:
        if name not in self._known:
            snapshot = self.snapshots[name]
            policy = policy_in_force(self.context, name, snapshot)
            self._known[name] = knowledge_of(self.context, name, snapshot, self._staleness, policy)
        return self._known[name]

    def topics(self) -> Iterator[tuple[Among, Topic | YogcfgError]]:
        """Bit n stands for the nth of `snapshots`."""
        return shared_topics(
            self.context, self.snapshots, self.grants, self._ancestors, self.knowledge
        )

    def rows(
        self,
        topics: Iterable[tuple[Among, Topic | YogcfgError]] | None = None,
        resuming: Resuming | None = None,
    ) -> list[WorkspaceStatus]:
        """One for each of `checked`, and then one for a fault of the whole repository."""
        counts = self._counts(self.topics() if topics is None else topics)
        rows = (self._row(name, counts.get(name), resuming) for name in self.checked)
        return [*rows, *self._faults]

    def _row(
        self, name: str, counts: Counter[str] | None, resuming: Resuming | None
    ) -> WorkspaceStatus:
        checked, node, handoff, notes = self.checked[name], self.nodes.get(name), None, 0
        with self.blaming(name):
            handoff, notes = self._handoff(name, resuming) if name in self.snapshots else (None, 0)
        stale = notes + (counts[Trust.STALE] if counts else 0)
        is_unseen = (
            counts is None or counts[Trust.UNVERIFIED] or (handoff and handoff.stale is None)
        )
        placed = ("depth", "registration", "parent", "ahead", "behind", "held_agents")
        row = WorkspaceStatus(
            name=name,
            repository=checked.repository,
            tip=checked.tip,
            drift=checked.status,
            changes=checked.changes,
            problems=checked.problems,
            notes=checked.notes,
            **{field: getattr(node, field) for field in placed if node},
            handoff=handoff,
            contradictions=None if counts is None else counts["contested"],
            awaiting=None if counts is None else counts["awaiting"],
            stale_claims=None if counts is None else counts[Trust.STALE],
            stale=None if is_unseen and not stale else stale,
            errors=tuple(self._errors[name]),
        )
        return replace(row, concerns=concerns_of(row))

    def _handoff(self, name: str, resuming: Resuming | None) -> tuple[NewestHandoff | None, int]:
        """With it, how many of its withheld items are not also counted as stale claims."""
        snapshot = self.snapshots[name]
        if not snapshot.list(layout.LEDGERS):
            return None, 0  # and the project need not be found
        here, claims = self._staleness.project(), self.knowledge(name).stored
        ours = lookup.to_resume(snapshot, here.id, name) if here else None
        chosen = ours or lookup.to_resume(snapshot, None, name)
        if chosen is None:
            return None, 0
        seen = serve(chosen.stored, here, snapshot, claims=claims)
        if resuming:
            with self.blaming(name):
                resuming(name, chosen.stored, seen)
        head = (seen.id, seen.project, seen.created_at, seen.agent, chosen.inherited)
        if not ours:
            return NewestHandoff(*head, None, seen.items, None), 0
        is_refused = self.is_strict(name) and objection(chosen.stored, here, claims)
        task, withheld = (None, seen.items) if is_refused else (seen.task, seen.withheld)
        facts = sum(fact.trust is Trust.STALE for fact in seen.facts)
        return NewestHandoff(*head, task, seen.items, withheld), withheld - facts

    def _counts(
        self, topics: Iterable[tuple[Among, Topic | YogcfgError]]
    ) -> dict[str, Counter[str]]:
        """Of the workspaces whose claims could all be read."""
        names = list(self.snapshots)
        shared: dict[Among, Counter[str]] = {}
        counts: dict[str, Counter[str]] = {name: Counter() for name in names}
        for among, topic in topics:
            if isinstance(topic, YogcfgError):
                for index in members(among):
                    self._fail(names[index], topic)
                    counts.pop(names[index], None)
                continue
            tally = shared.setdefault(among, Counter())
            tally["contested"] += any(term.contested for term in topic.terms)
            tally["awaiting"] += sum(term.awaits for term in topic.terms)
            tally.update(map(topic.standing.trust, topic.standing.statements()))
        for among, tally in shared.items():
            for index in members(among):
                counts.get(names[index], Counter()).update(tally)
        return counts

    def _ancestors(self, name: str) -> list[str]:
        line = [name]
        while (node := self.nodes.get(line[-1])) and not node.parent_retired:
            if node.parent is None:
                return line[1:]
            line.append(node.parent)
        return ancestor_names(self.context, name, self.snapshots[name])
