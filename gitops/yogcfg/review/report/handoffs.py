"""The handoffs on the page: the one that each workspace resumes from, and some earlier ones.

The same handoff may stand differently in two workspaces, since their claims judge its facts. It is
then shown once for each way.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from yogcfg.errors import RefusedError
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import CAPS, Stored
from yogcfg.memory.handoffs.views import (
    HandoffSummary,
    ServedFact,
    ServedLedger,
    ServedNote,
    ServedRef,
    caveat,
    objection,
    serve,
    summarise,
)
from yogcfg.review.report.sharing import fingerprint
from yogcfg.review.status.results import WorkspaceStatus
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry

Item = ServedNote | ServedFact | ServedRef

EACH = 5
_EARLIER = 100
_CHARACTERS = 1_000_000
_MARKUP = 60  # about what an item costs besides its text


@dataclass
class Handoff:
    """`view` is no more than a summary if a strict policy withholds it, and `refusal` says why."""

    link: str
    view: HandoffSummary
    refusal: str | None
    among: Among = 0
    resumed: Among = 0  # those whose status shows this one
    is_abridged: bool = False

    def lists(self) -> Iterator[tuple[str, list[Item]]]:
        """An abridged handoff keeps the items that can no longer be trusted."""
        for name in CAPS if isinstance(self.view, ServedLedger) else ():
            items = getattr(self.view, name)
            if kept := [item for item in items if not self.is_abridged or mark(item)]:
                yield name, kept

    @property
    def marks(self) -> list[str]:
        found = {mark(item) for _, items in self.lists() for item in items}
        if self.refusal:
            found.add("stale")
        return sorted(filter(None, found))


def mark(item: Item) -> str | None:
    return "stale" if item.is_withheld else caveat(item)


class Handoffs:
    def __init__(self) -> None:
        self._all: dict[Hashable, Handoff] = {}
        self.with_older = 0  # the workspaces that hold more than `EACH`

    def add_newest(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        read: dict[Entry, tuple[list[Stored], bool]] = {}
        for name, snapshot in statuses.snapshots.items():
            with statuses.blaming(name):
                if (entry := snapshot.entry(layout.LEDGERS)) is None:
                    continue
                if entry not in read:
                    newest = lookup.first(EACH + 1, lookup.newest_first(snapshot, None))
                    handoffs = [lookup.read(snapshot, filed.path) for filed in newest[:EACH]]
                    read[entry] = handoffs, len(newest) > EACH
                self.with_older += read[entry][1]
                for stored in read[entry][0]:
                    self._handoff(statuses, name, stored).among |= bits[name]

    def add_resumed(self, statuses: Statuses, row: WorkspaceStatus, bit: Among) -> None:
        if row.name and row.handoff:
            stored = lookup.find(statuses.snapshots[row.name], row.handoff.project, row.handoff.id)
            handoff = self._handoff(statuses, row.name, stored)
            handoff.among |= bit
            handoff.resumed |= bit

    def _handoff(self, statuses: Statuses, name: str, stored: Stored) -> Handoff:
        knowledge = statuses.knowledge(name)
        project = knowledge.staleness.project()
        view: HandoffSummary
        try:
            snapshot, strict = statuses.snapshots[name], statuses.is_strict(name)
            view = serve(stored, project, snapshot, strict=strict, claims=knowledge.stored)
            judged: list[Item] = [*view.facts, *view.decisions, *view.findings]
            refusal, marks = None, [(item.sources, mark(item)) for item in judged]
        except RefusedError:
            view = summarise(stored, project, strict=True, claims=knowledge.stored)
            refusal, marks = objection(stored, project, knowledge.stored), []
        key = view.id, refusal, *marks
        if key not in self._all:
            self._all[key] = Handoff(fingerprint(key), view, refusal)
        return self._all[key]

    def chosen(self) -> tuple[list[Handoff], int]:
        """Those that are resumed from, the stale first, then the newest others; and the rest."""

        def rank(handoff: Handoff) -> tuple[bool, bool, str]:
            is_resumed = bool(handoff.resumed)
            return is_resumed, is_resumed and bool(handoff.marks), handoff.view.created_at

        ranked = sorted(self._all.values(), key=rank, reverse=True)
        shown = ranked[: sum(bool(handoff.resumed) for handoff in ranked) + _EARLIER]
        room = _CHARACTERS
        for handoff in shown:
            sound = [item for _, items in handoff.lists() for item in items if not mark(item)]
            room -= sum(len(item.text or "") + _MARKUP for item in sound)
            handoff.is_abridged = room < 0 and bool(sound)
        return shown, len(ranked) - len(shown)
