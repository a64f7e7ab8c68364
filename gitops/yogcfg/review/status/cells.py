"""A status row in few words, as both the terminal and the report page show it."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from yogcfg.base.text import counted
from yogcfg.lineage.ancestry import Registration
from yogcfg.review.status.results import Concern, WorkspaceStatus

WHOLE = 40  # more rows than this are shown by urgency, and not as a tree
_UNITS = (("d", 86_400), ("h", 3600), ("m", 60))
_HAVING = {
    Concern.ERROR: "unreadable",
    Concern.PROBLEM: "with problems",
    Concern.DRIFT: "drifting",
    Concern.HELD: "holding agents",
    Concern.LINEAGE: "with damaged lineage",
    Concern.CONTRADICTION: "with contradictions",
    Concern.STALE: "with stale notes or claims",
    Concern.AWAITING: "with terms to review",
}


def name_cell(row: WorkspaceStatus, labels: dict[str, str]) -> str:
    return ": ".join(filter(None, (labels[row.repository], row.name))) or "(the repository)"


def parents(rows: Sequence[WorkspaceStatus]) -> list[int | None]:
    """The place of each row's parent, if that is among the rows above it."""
    places: dict[tuple[str, str | None], int] = {}
    found = []
    for place, row in enumerate(rows):
        found.append(places.get((row.repository, row.parent)) if row.parent else None)
        places[row.repository, row.name] = place
    return found


def depths(rows: Sequence[WorkspaceStatus]) -> list[int]:
    found: list[int] = []
    for parent in parents(rows):
        found.append(0 if parent is None else found[parent] + 1)
    return found


def drift_cell(row: WorkspaceStatus) -> str:
    return "problem" if row.problems else str(row.drift)


def distance_cell(row: WorkspaceStatus) -> str:
    if row.registration is Registration.OVERWRITTEN:
        return "damaged"
    if row.parent:
        return "?" if row.ahead is None else f"+{row.ahead} -{row.behind}"
    doubts = {Registration.INVALID: "doubted", Registration.UNPROVEN: "?", None: "?"}
    return doubts.get(row.registration, "")


def count_cell(count: int | None) -> str:
    return "?" if count is None else f"{count:,}" if count else ""


def age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return next((f"{seconds // n:.0f}{unit}" for unit, n in _UNITS if seconds >= n), "now")


def totals(rows: Iterable[WorkspaceStatus]) -> tuple[str, list[tuple[Concern, str]]]:
    """How many workspaces there are, and how many have each concern."""
    rows = list(rows)
    having = Counter(concern for row in rows for concern in row.concerns)
    parts = [(each, f"{having[each]:,} {_HAVING[each]}") for each in Concern if having[each]]
    return counted(sum(row.name is not None for row in rows), "workspace"), parts


def repository_labels(rows: Iterable[WorkspaceStatus]) -> dict[str, str]:
    """Each repository's path without what all share. None needs a label if there is only one."""
    paths = list(dict.fromkeys(row.repository for row in rows))
    if len(paths) == 1:
        return {paths[0]: ""}
    shared = os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths])
    return {path: os.path.relpath(path, shared) for path in paths}
