"""Which config litany's agents follow, and which of them are held.

An agent's governing commit is the nearest of its merge bases with the local `config/*` tips. If
one distinct tip contains that commit, the agent follows that tip. If several do, it is held on
the commit and misses every later edit. If there is no such commit, it is stranded and fails.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import compare_grants
from yogcfg.grants.findings import Finding, problem
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.record import own_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.graph import Graph
from yogcfg.store.repository import Store

_UNWRITTEN = "a commit that is only planned"


class Governance(NamedTuple):
    commit: str | None  # None if the agent is stranded
    workspaces: tuple[str, ...]  # those whose tips contain the commit
    held: bool


class Harms(NamedTuple):
    held: list[str]
    stranded: list[str]
    displaced: list[str]  # their workspace goes unjoined, so they fall back to an older commit


@dataclass(frozen=True)
class HeldAgent:
    name: str  # its branch, as in `agents/a1`
    commit: str  # the governing commit, which it is held on


def agent_tips(store: Store) -> dict[str, str]:
    return {f"agents/{name}": id for name, id in store.refs.under(layout.AGENTS).items()}


def govern(
    graph: Graph, agents: Mapping[str, str], tips: Mapping[str, str], planned: Sequence[str] = ()
) -> dict[str, Governance]:
    """What governs each agent. `planned` is the parents of the one tip that is not written yet."""

    def union(commits: Iterable[str]) -> int:
        total = 0
        for commit in commits:
            total |= histories.get(commit) or graph.history(commit)
        return total

    histories: dict[str, int] = {}
    histories[_UNWRITTEN] = union(planned)
    histories |= {tip: union([tip]) for tip in tips.values()}
    config = union(tips.values())
    by_commit: dict[str | None, Governance] = {None: Governance(None, (), False)}
    governed = {}
    for agent, id in agents.items():
        commit = graph.newest(graph.history(id) & config)
        if commit and commit not in by_commit:
            bit = graph.bit(commit)
            names = tuple(name for name, tip in tips.items() if histories[tip] & bit)
            by_commit[commit] = Governance(commit, names, len({tips[n] for n in names}) > 1)
        governed[agent] = by_commit[commit]
    return governed


def newly_harmed(
    store: Store, moved: Mapping[str, Sequence[str]], removed: Iterable[str], *, commits: bool
) -> Harms:
    """What a step would do to the agents.

    `moved` gives a workspace's new tip or, with `commits`, the parents of its new tip.
    """
    agents = agent_tips(store)
    if not agents:
        return Harms([], [], [])
    tips = store.refs.under(layout.BRANCHES)
    new = [id for ids in moved.values() for id in ids]
    end = tips | {name: _UNWRITTEN if commits else ids[0] for name, ids in moved.items() if ids}
    for name in removed:
        end.pop(name, None)
    graph = Graph(store, [*agents.values(), *tips.values(), *new])
    before, after = govern(graph, agents, tips), govern(graph, agents, end, new)
    harms = Harms([], [], [])
    for agent, (commit, _, held) in after.items():
        was = before[agent]
        if held and not was.held:
            harms.held.append(agent)
        elif was.commit and not commit:
            harms.stranded.append(agent)
        elif was.commit and commit and graph.bit(commit) < graph.bit(was.commit):
            harms.displaced.append(agent)
    return harms


def held_agents(
    store: Store, graph: Graph, agents: Mapping[str, str], tips: Mapping[str, str]
) -> dict[str, list[HeldAgent]]:
    """The held agents, under the workspace that each would otherwise follow."""
    owners: dict[str, list[str]] = {}
    held: dict[str, list[HeldAgent]] = {}
    for agent, (commit, workspaces, is_held) in govern(graph, agents, tips).items():
        if commit and is_held:
            if commit not in owners:
                owners[commit] = _owners(store, commit, {name: tips[name] for name in workspaces})
            for name in owners[commit]:
                held.setdefault(name, []).append(HeldAgent(agent, commit))
    return held


def _owners(store: Store, commit: str, tips: Mapping[str, str]) -> list[str]:
    """The workspace that a commit was made in, or else the topmost of those that contain it."""
    from yogcfg.lineage.ancestry import made_in  # few checks meet a held agent

    if owner := made_in(store, commit, tips):
        return [owner]
    records = {name: own_record(store.snapshot(tip), name) for name, tip in tips.items()}
    return [name for name, own in records.items() if not own or own.parent not in tips] or [*tips]


class Holds:
    """The held agents for one run of a check. They are found again only if a tip has moved."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tips: dict[str, str] | None = None
        self._held: dict[str, list[HeldAgent]] = {}

    def findings(self, name: str, tip: str, snapshot: Snapshot) -> Iterator[Finding]:
        """A problem for each governing commit that grants what the workspace no longer does."""
        if self._tips is None or self._tips.get(name, tip) != tip:
            self._find()
        by_commit: dict[str, list[str]] = {}
        for agent in self._held.get(name, ()):
            by_commit.setdefault(agent.commit, []).append(agent.name)
        for commit, agents in by_commit.items():
            now = self._store.snapshot(tip) if snapshot.commit else snapshot
            if kept := _still_granted(self._store.snapshot(commit), now):
                verb = "is" if len(agents) == 1 else "are"
                yield problem(
                    "held-agent",
                    f"{', '.join(agents)} {verb} held on {commit[:7]}, which {kept}; "
                    f"run litany retarget, or {suggest('join', 'NAME', '--retire')} "
                    "for the branches that share it",
                )

    def _find(self) -> None:
        store = self._store
        self._tips, self._held = {}, {}
        # One tip holds nobody. Not reading the agents then keeps a cached verdict valid while
        # they work.
        if store.disk.exists(f"{store.git_dir}/{layout.AGENTS}") or agent_tips(store):
            scanned = store.refs.scan(layout.BRANCHES)  # a damaged one is its own row's error
            self._tips = {name: id for name, id in scanned.items() if id}
            if len(set(self._tips.values())) > 1 and (agents := agent_tips(store)):
                graph = Graph(store, [*agents.values(), *self._tips.values()])
                self._held = held_agents(store, graph, agents, self._tips)


def _still_granted(governing: Snapshot, now: Snapshot) -> str | None:
    if governing.entry(layout.PROVIDERS) == now.entry(layout.PROVIDERS):
        return None
    try:
        then = grants_of(governing)
    except InvalidInputError:
        return f"has a {layout.PROVIDERS} that cannot be read"
    changes = [change for change in compare_grants(then, grants_of(now)) if change.removed]
    kept = [f"{', '.join(change.removed)} to {change.role}" for change in changes]
    return f"still grants {' and '.join(kept)}" if kept else None
