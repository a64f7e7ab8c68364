"""What a change would touch: of an entity, a tool or a project's file."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.bindings import Source
from yogcfg.base.options import ReadsMemory
from yogcfg.base.project import Project
from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.memory.claims.blast import spread
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import fold, plain
from yogcfg.memory.handoffs.lookup import handoffs_bound_to
from yogcfg.memory.opening import knowledge_at, staleness_in
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry
from yogcfg.workspace.context import Context, operation


class BlastOf(enum.StrEnum):
    ENTITY = "entity"
    TOOL = "tool"
    FILE = "file"


@dataclass(frozen=True)
class Affected:
    """`path` is the shortest one, from what changes to `name`."""

    name: str
    kind: str | None
    path: tuple[str, ...]


@dataclass(frozen=True)
class BlastRadius:
    """`stale` names the changed sources of edges. Those are followed only when asked for."""

    of: BlastOf
    target: str
    workspace: str | None  # null for a tool, which is looked for in all
    known: bool  # false if the target is no entity, or nothing grants or cites it
    affected: tuple[Affected, ...]
    truncated: bool  # whether the depth cut anything off
    stale: tuple[Source, ...]


@operation
def blast(
    context: Context,
    entity: str | None = None,
    *,
    tool: str | None = None,
    file: str | None = None,
    kind: str | None = None,
    depth: int | None = None,
    at: int | None = None,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> BlastRadius:
    """What depends on `entity`, who is granted `tool`, or what is bound to `file`. Give one.

    `kind` chooses what is listed, and not what is followed.
    """
    if sum(target is not None for target in (entity, tool, file)) != 1:
        raise InvalidInputError("usage", "give one of ENTITY, --tool NAME and --file PATH")
    if depth is not None and depth < 0:
        raise InvalidInputError("usage", f"--depth is 0 or more, and not {depth}")
    if tool is not None:
        if rev is not None:
            raise InvalidInputError("usage", "--tool looks at every tip, so it takes no --rev")
        return _flat(BlastOf.TOOL, tool, None, list(_granted(context, tool)), kind, depth)
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    if file is not None:
        found = context.project
        path = found.present_name(found.split(file)[0])
        bound = list(_bound(knowledge, found, path))
        return _flat(BlastOf.FILE, path, knowledge.workspace, bound, kind, depth)

    target = plain(entity or "")
    starts = knowledge.entities(target)
    reach, affected = spread(knowledge, starts, depth=depth, at=at), []
    for name, steps in reach.paths.items():
        kinds = [each for each in knowledge.kinds(name) if not kind or fold(each) == fold(kind)]
        if kinds or not kind:
            affected.append(Affected(name, next(iter(kinds), None), steps))
    edges = [*reach.withheld, *(edge for edges in reach.edges.values() for edge in edges)]
    stale = staleness.failed(edge.claim for edge in edges)
    return BlastRadius(
        BlastOf.ENTITY,
        target,
        knowledge.workspace,
        bool(starts),
        tuple(sorted(affected, key=lambda each: each.name)),
        reach.truncated,
        stale,
    )


def _granted(context: Context, tool: str) -> Iterator[Affected]:
    """Each workspace that grants a tool, followed by its roles that do."""
    branches = context.branches
    parsed: dict[Entry | None, Grants] = {}
    for name in branches.require_all():
        try:
            snapshot = context.store.snapshot(branches.tip(name).commit)
            entry = snapshot.entry(layout.PROVIDERS)
            grants = parsed[entry] = parsed.get(entry) or grants_of(snapshot)
        except YogcfgError as error:
            raise error.within(name) from None
        if roles := [role for role, tools in grants.items() if tool in map(tool_of, tools)]:
            yield Affected(name, "workspace", (tool, name))
            yield from (Affected(role, "role", (tool, name, role)) for role in roles)


def _bound(knowledge: Knowledge, project: Project, path: str) -> Iterator[Affected]:
    """The live claims and the handoffs that cite a file."""
    claims = (claim for standing in knowledge.everything() for claim in standing.live)
    ours = (claim for claim in claims if claim.project == project.id)
    citing = (c for c in ours if any(project.present_name(b.path) == path for b in c.sources))
    for claim in sorted(citing, key=lambda claim: (claim.subject, claim.predicate)):
        yield Affected(claim.id, "claim", (path, f"{claim.subject} {claim.predicate}", claim.id))
    for id in handoffs_bound_to(knowledge.index.snapshot, project, path):
        yield Affected(id, "ledger", (path, id))


def _flat(
    of: BlastOf,
    target: str,
    workspace: str | None,
    found: list[Affected],
    kind: str | None,
    depth: int | None,
) -> BlastRadius:
    if depth is not None:
        raise InvalidInputError("usage", f"--depth is for an entity, and not for --{of}")
    affected = tuple(each for each in found if not kind or each.kind == fold(kind))
    return BlastRadius(of, target, workspace, bool(found), affected, False, ())
