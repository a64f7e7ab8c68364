"""Show where workspaces came from. Nothing is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from yogcfg.errors import InvalidInputError
from yogcfg.lineage.ancestry import MAX_ANCESTORS, Lineages, Registration, Verdict, cycle
from yogcfg.lineage.held_agents import HeldAgent, agent_tips, held_agents
from yogcfg.snapshot import layout
from yogcfg.store.graph import Graph
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context, operation


@dataclass(frozen=True, slots=True, kw_only=True)
class LineageNode:
    """`ahead` and `behind` count commits against `parent`; null without one, or if unknowable."""

    name: str
    tip: str
    depth: int
    registration: Registration
    reason: str | None  # why it has no parent, or what overwrote its record
    parent: str | None
    parent_retired: bool
    fork_commit: str | None
    ahead: int | None
    behind: int | None
    held_agents: tuple[HeldAgent, ...]


@dataclass(frozen=True)
class LineageTree:
    """Each workspace is followed by its descendants."""

    workspaces: tuple[LineageNode, ...]


@dataclass(frozen=True)
class Ancestor:
    """`fork_commit` is where the next workspace down left this one."""

    name: str
    tip: str
    fork_commit: str
    retired: bool


@dataclass(frozen=True)
class Ancestors:
    workspace: str
    ancestors: tuple[Ancestor, ...]
    warnings: tuple[str, ...]


@operation
def lineage_show(context: Context, workspace: str | None = None) -> LineageTree:
    """Every workspace under its parent, or only `workspace` and its descendants."""
    store = context.store
    branches = Branches(store)
    top = None if workspace is None else branches.tip(workspace).name
    living = [branches.tip(name) for name in (branches.names() if top else branches.require_all())]
    tips = {tip.name: tip.commit for tip in living}
    last_tips = store.refs.under(layout.RETIRED) | tips
    agents = agent_tips(store)
    graph = Graph(store, [*last_tips.values(), *agents.values()])
    held = held_agents(store, graph, agents, {tip.name: tip.commit for tip in living if tip.local})
    lineages = Lineages(store, graph, last_tips)
    verdicts = {name: lineages.judge(name, store.snapshot(tip)) for name, tip in tips.items()}

    def node(name: str, depth: int) -> LineageNode:
        verdict = verdicts[name]
        known = verdict.parentage
        counts = graph.ahead_behind(tips[name], last_tips[known.parent]) if known else None
        return LineageNode(
            name=name,
            tip=tips[name],
            depth=depth,
            registration=verdict.registration,
            reason=verdict.reason,
            parent=known.parent if known else None,
            parent_retired=known is not None and known.parent not in tips,
            fork_commit=known.fork_commit if known else None,
            ahead=counts[0] if counts else None,
            behind=counts[1] if counts else None,
            held_agents=tuple(held.get(name, ())),
        )

    return LineageTree(tuple(node(name, depth) for name, depth in _top_down(verdicts, top)))


@operation
def lineage_ancestors(context: Context, workspace: str, *, max: int = MAX_ANCESTORS) -> Ancestors:
    """A workspace's ancestors, nearest first. More than `max` of them is an error."""
    if max < 0:
        raise InvalidInputError("usage", f"--max is {max}, and cannot be negative")
    name, snapshot = context.read(workspace)
    lineages = Lineages(context.store)
    ancestors = tuple(
        Ancestor(
            step.parent,
            lineages.last_tip(step.parent) or "",
            step.fork_commit,
            retired=context.branches.find(step.parent) is None,
        )
        for step in lineages.ancestors(name, snapshot, max)
    )
    root = ancestors[-1].name if ancestors else name
    verdict = lineages.judge(
        root, context.store.snapshot(ancestors[-1].tip) if ancestors else snapshot
    )
    doubted = verdict.registration is Registration.INVALID
    warnings = (f"config/{root}: the chain ends here: {verdict.reason}",) if doubted else ()
    return Ancestors(name, ancestors, warnings)


def _top_down(verdicts: Mapping[str, Verdict], top: str | None) -> Iterator[tuple[str, int]]:
    parents = {name: each.parentage.parent for name, each in verdicts.items() if each.parentage}
    children: dict[str | None, list[str]] = {}
    for name in verdicts:
        children.setdefault(parents[name] if parents.get(name) in verdicts else None, []).append(
            name
        )
    pending = [(name, 0) for name in reversed([top] if top else children.get(None, []))]
    unseen = dict.fromkeys(verdicts)
    while pending:
        name, depth = pending.pop()
        if name not in unseen:
            raise cycle(name)
        del unseen[name]
        yield name, depth
        pending += [(child, depth + 1) for child in reversed(children.get(name, []))]
    if unseen and top is None:
        name = next(iter(unseen))
        while name in unseen:  # up from a workspace that no root leads to, into the cycle
            del unseen[name]
            name = parents[name]
        raise cycle(name)
