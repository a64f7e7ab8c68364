"""List, show and export a workspace's handoffs. Each read verifies them and their sources."""

from dataclasses import dataclass
from typing import Any, Unpack

from yogcfg.base.options import ReadsMemory
from yogcfg.base.project import Project
from yogcfg.base.results import Failure
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import Stored
from yogcfg.memory.handoffs.repeats import BoundNotes
from yogcfg.memory.handoffs.views import Claims, HandoffSummary, ServedLedger, serve, summarise
from yogcfg.memory.opening import is_strict, knowledge_of
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.projects import find_project, find_project_or_files
from yogcfg.workspace.context import Context, operation

DEFAULT_LIMIT = 20


@dataclass(frozen=True)
class HandoffList:
    """Newest first. `errors` are the handoffs in that range that could not be verified.

    `only_elsewhere` says that the workspace has handoffs, and all are of other projects.
    """

    workspace: str
    project: str | None
    ledgers: tuple[HandoffSummary, ...]
    truncated: bool
    errors: tuple[Failure, ...]
    only_elsewhere: bool


@dataclass(frozen=True)
class HandoffExport:
    """A whole stored record, stale items included, and the id that verifies it."""

    id: str
    ledger: dict[str, Any]


@operation
def handoff_list(
    context: Context,
    *,
    agent: str | None = None,
    limit: int = DEFAULT_LIMIT,
    all_projects: bool = False,
    **_shared: Unpack[ReadsMemory],
) -> HandoffList:
    """The project's handoffs in a workspace, newest first."""
    if limit < 1:
        raise InvalidInputError("usage", "--limit must be at least 1")
    name, snapshot = context.read()
    find = find_project_or_files if all_projects else find_project
    here = find(context.options.project, context.options.project_id)
    scope = None if all_projects else here.id
    strict, claims = is_strict(context, name, snapshot), claims_in(context, name, snapshot, here)
    try:
        newest = lookup.first(limit + 1, lookup.newest_first(snapshot, scope, agent=agent))
        elsewhere = scope is not None and lookup.is_only_elsewhere(snapshot, scope)
    except YogcfgError as error:
        raise error.within(name) from None
    handoffs, errors, bound = [], [], BoundNotes.recent(snapshot, here)
    for filed in newest[:limit]:
        try:
            stored = bound.judged(lookup.read(snapshot, filed.path))
            handoffs.append(summarise(stored, here, strict=strict, claims=claims))
        except YogcfgError as error:
            errors.append(Failure.of(error.within(name)))
    return HandoffList(name, scope, tuple(handoffs), len(newest) > limit, tuple(errors), elsewhere)


@operation
def handoff_show(
    context: Context,
    id: str = lookup.LATEST,
    *,
    strict: bool = False,
    **_shared: Unpack[ReadsMemory],
) -> ServedLedger:
    """One handoff, by a unique prefix of its id or `latest`, without what has gone stale."""
    name, snapshot = context.read()
    here = context.project
    stored = BoundNotes.recent(snapshot, here).judged(find_handoff(name, snapshot, here, id))
    strict = strict or is_strict(context, name, snapshot)
    claims = claims_in(context, name, snapshot, here)
    return serve(stored, here, snapshot, strict=strict, claims=claims)


@operation
def handoff_export(
    context: Context, id: str = lookup.LATEST, **_shared: Unpack[ReadsMemory]
) -> HandoffExport:
    """A handoff for `handoff_import`. Nothing is withheld, or its id could not be verified."""
    stored = find_handoff(*context.read(), context.project, id)
    return HandoffExport(stored.id, stored.handoff.record())


def find_handoff(workspace: str, snapshot: Snapshot, project: Project, id: str) -> Stored:
    try:
        return lookup.find(snapshot, project.id, id)
    except YogcfgError as error:
        raise error.within(workspace) from None


def claims_in(
    context: Context, workspace: str, snapshot: Snapshot, project: Project | None
) -> Claims:
    return knowledge_of(context, workspace, snapshot, Staleness(lambda: project)).stored
