"""The result of `status`: how each workspace stands, and the commands worth running next."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from yogcfg.base.results import Failure
from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.base.text import counted
from yogcfg.lineage.ancestry import Registration
from yogcfg.lineage.held_agents import HeldAgent
from yogcfg.policy.results import DriftStatus, FileChange
from yogcfg.workspace.fleet import Asked

_NAMED = 3  # more workspaces than this are not spelt out in a command


class Concern(enum.StrEnum):
    """Why a workspace needs attention, the gravest first."""

    ERROR = "error"
    PROBLEM = "problem"
    DRIFT = "drift"
    HELD = "held"
    LINEAGE = "lineage"
    CONTRADICTION = "contradiction"
    STALE = "stale"
    AWAITING = "awaiting"


@dataclass(frozen=True)
class NewestHandoff:
    """The handoff that `resume` would serve or, if the project has none, another project's.

    Of another project's, `task` and `stale` are null. `stale` counts the withheld items.
    """

    id: str
    project: str
    created_at: str
    agent: str | None
    inherited: bool
    task: str | None
    items: int
    stale: int | None


@dataclass(frozen=True, kw_only=True)
class WorkspaceStatus:
    """`name` is null for a fault of a whole repository. A count that is unknown is null."""

    name: str | None
    repository: str
    tip: str | None = None
    concerns: tuple[Concern, ...] = ()
    drift: DriftStatus = DriftStatus.ERROR
    changes: tuple[FileChange, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    depth: int = 0
    registration: Registration | None = None
    parent: str | None = None
    ahead: int | None = None
    behind: int | None = None
    held_agents: tuple[HeldAgent, ...] = ()
    handoff: NewestHandoff | None = None
    contradictions: int | None = None  # subjects and predicates that have one
    awaiting: int | None = None  # terms that are up for review
    errors: tuple[Failure, ...] = ()
    stale_claims: int | None = None  # live values whose sources have all changed
    stale: int | None = None  # those, and the handoff's other withheld items


@dataclass(frozen=True)
class NextStep:
    command: str
    reason: str
    concern: Concern


@dataclass(frozen=True)
class Overview:
    """Each workspace is followed by its descendants. `status` is `error` if any has `errors`."""

    status: DriftStatus
    workspaces: tuple[WorkspaceStatus, ...]
    next_steps: tuple[NextStep, ...]


def concerns_of(row: WorkspaceStatus) -> tuple[Concern, ...]:
    signs = {
        Concern.ERROR: row.errors,
        Concern.PROBLEM: row.problems,
        Concern.DRIFT: row.changes,
        Concern.HELD: row.held_agents,
        Concern.LINEAGE: row.registration in (Registration.INVALID, Registration.OVERWRITTEN),
        Concern.CONTRADICTION: row.contradictions,
        Concern.STALE: row.stale,
        Concern.AWAITING: row.awaiting,
    }
    return tuple(concern for concern, sign in signs.items() if sign)


def urgency(row: WorkspaceStatus) -> list[bool]:
    """A sort key that puts the gravest concerns first."""
    return [concern not in row.concerns for concern in Concern]


def overview_of(rows: Sequence[WorkspaceStatus], asked: Asked) -> Overview:
    states = (DriftStatus.ERROR if row.errors else row.drift for row in rows)
    worst = max(states, key=list(DriftStatus).index)
    return Overview(worst, tuple(rows), tuple(_next_steps(rows, asked)))


def _next_steps(rows: Sequence[WorkspaceStatus], asked: Asked) -> Iterator[NextStep]:
    """One for each concern. A command for one workspace takes the first that has it."""
    given = set()
    for concern in Concern:
        if affected := [row for row in rows if concern in row.concerns]:
            with addressing(repo=affected[0].repository if asked.fleet else None):
                command, reason = _remedy(concern, affected, asked)
            if command not in given:
                given.add(command)
                yield NextStep(command, f"{reason} in {_where(affected)}", concern)


def _remedy(concern: Concern, rows: Sequence[WorkspaceStatus], asked: Asked) -> tuple[str, str]:
    first = rows[0]
    name = as_argument(first.name or "")

    def on_each(command: str) -> str:
        if len(rows) <= _NAMED and all(r.name and r.repository == first.repository for r in rows):
            return suggest(command, *(as_argument(row.name or "") for row in rows))
        return suggest(command, *asked.selection, *asked.fleet)

    match concern:
        case Concern.ERROR if first.drift is DriftStatus.ERROR and first.name:
            return on_each("drift"), "see what cannot be checked"
        case Concern.ERROR:
            return suggest("doctor"), "find what cannot be read"
        case Concern.PROBLEM:
            return on_each("drift"), "read the problems"
        case Concern.DRIFT:
            return on_each("converge"), "fix the drift"
        case Concern.HELD:
            return suggest("lineage show"), "see the held agents"
        case Concern.LINEAGE if all(row.registration is Registration.OVERWRITTEN for row in rows):
            return suggest("lineage repair"), "put back the lineage record that a merge overwrote"
        case Concern.LINEAGE:
            return suggest("doctor"), "see why Git history does not confirm the parent"
        case Concern.STALE if not (first.handoff and first.handoff.stale):
            return suggest("claim list", "--stale", workspace=name), "see what went stale"
        case Concern.STALE:
            id = first.handoff.id[:12] if first.handoff else "latest"
            return suggest("handoff show", id, workspace=name), "see what went stale"
        case Concern.CONTRADICTION:
            return suggest("bank review", workspace=name), "settle the contradictions"
        case Concern.AWAITING:
            return suggest("bank review", workspace=name), "review the terms"


def _where(rows: Sequence[WorkspaceStatus]) -> str:
    if len(rows) > 1:
        return counted(len(rows), "workspace")
    return rows[0].name or "the repository"
