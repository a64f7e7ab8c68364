"""Gather what the report shows, one repository at a time.

Workspaces, grants, reasons and pending diffs are all there. Only history has limits, and what they
leave out is counted.
"""

from collections import Counter
from dataclasses import dataclass

from yogcfg.lineage.commands.show import LineageNode
from yogcfg.review.report.access import Access
from yogcfg.review.report.changes import Changes, Diff
from yogcfg.review.report.handoffs import Handoff, Handoffs
from yogcfg.review.report.sharing import Shared, union
from yogcfg.review.report.timelines import Timelines, TopicHistory
from yogcfg.review.status.results import WorkspaceStatus
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.store.repository import Commit


@dataclass(frozen=True)
class Chosen:
    """The parts that have limits, and a count of each kind of thing that those leave out.

    `omitted_in` has, for a kind, workspaces in which some of it can be looked up.
    """

    pending: Shared[Diff]
    shortened: set[Diff]
    handoffs: list[Handoff]
    timelines: list[TopicHistory]
    converged: list[tuple[Commit, Diff, Among]]
    omitted: dict[str, int]
    omitted_in: dict[str, Among]


class Contents:
    def __init__(self) -> None:
        self.rows: list[WorkspaceStatus] = []
        self.nodes: list[LineageNode | None] = []  # one for each row
        self.access = Access()
        self.changes = Changes()
        self._handoffs = Handoffs()
        self._timelines = Timelines()

    def add(self, statuses: Statuses) -> None:
        """Take in one repository. What cannot be read becomes an error of its workspace's row."""
        bits = {name: 1 << place for place, name in enumerate(statuses.checked, len(self.rows))}
        self.access.add(statuses, bits)
        with statuses.blaming(*statuses.snapshots):
            self.changes.add_converged(statuses, bits)
        topics = self._timelines.noting(statuses, bits)
        for row in statuses.rows(topics, self._handoffs.noting(statuses, bits)):
            bit = self._add_row(row, statuses.nodes.get(row.name or ""))
            self.changes.add_row(row, statuses.checked.get(row.name or ""), bit)

    def add_broken(self, row: WorkspaceStatus) -> None:
        """Take in a repository that could not be read at all."""
        bit = self._add_row(row, None)
        self.changes.add_row(row, None, bit)
        self.access.unknown |= bit
        self.access.servers.unknown |= bit

    def _add_row(self, row: WorkspaceStatus, node: LineageNode | None) -> Among:
        self.rows.append(row)
        self.nodes.append(node)
        return 1 << (len(self.rows) - 1)

    def chosen(self) -> Chosen:
        pending, shortened = self.changes.pending()
        handoffs, other_handoffs = self._handoffs.chosen()
        timelines, other_timelines = self._timelines.chosen()
        converged, other_diffs = self.changes.converged()
        omitted = Counter(
            shortened_diffs=len(shortened),
            convergences=len(other_diffs),
            handoffs=len(other_handoffs),
            topics=other_timelines,
            older_convergences=self.changes.unread_commits,
            workspaces_with_older_handoffs=self._handoffs.with_older.bit_count(),
            abridged_handoffs=sum(handoff.is_abridged for handoff in handoffs),
        )
        where = {
            "convergences": union(other_diffs),
            "handoffs": union(handoff.among for handoff in other_handoffs),
            "topics": self._timelines.with_more,
            "older_convergences": self.changes.with_unread,
            "workspaces_with_older_handoffs": self._handoffs.with_older,
            "abridged_handoffs": union(each.among for each in handoffs if each.is_abridged),
        }
        return Chosen(pending, shortened, handoffs, timelines, converged, dict(+omitted), where)
