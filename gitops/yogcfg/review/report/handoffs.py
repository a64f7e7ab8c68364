"""The handoffs on the page: the one that each workspace resumes from, and some earlier ones.

The same handoff may stand differently in two workspaces, since their claims judge its facts. It is
then shown once for each way.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import CAPS, Stored
from yogcfg.memory.handoffs.repeats import REPEATED, BoundNotes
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
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Resuming, Statuses
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Entry

Item = ServedNote | ServedFact | ServedRef

_LOOKED_AT = 5_000  # in a repository, shared among its workspaces
_FEWEST_EACH, _MOST_EACH = 5, 500
_EARLIER_STALE = 1_000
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

    @property
    def is_stale(self) -> bool:
        return bool(self.refusal or self.view.withheld)


def mark(item: Item) -> str | None:
    return "stale" if item.is_withheld else caveat(item)


class Handoffs:
    def __init__(self) -> None:
        self._all: dict[Hashable, Handoff] = {}
        self.with_older: Among = 0  # the workspaces that hold more than was looked at

    def noting(self, statuses: Statuses, bits: dict[str, Among]) -> Resuming:
        """Takes each workspace's handoff from status, and looks at those before it."""
        depth = min(max(_LOOKED_AT // (len(bits) or 1), _FEWEST_EACH), _MOST_EACH)
        read: dict[Entry | None, tuple[list[Stored], bool]] = {}

        def note(name: str, resumed: Stored, view: ServedLedger) -> None:
            snapshot, knowledge = statuses.snapshots[name], statuses.knowledge(name)
            if (entry := snapshot.entry(layout.LEDGERS)) not in read:
                newest = lookup.first(depth + 1, lookup.newest_first(snapshot, None))
                handoffs = [
                    resumed if filed.id == resumed.id else lookup.read(snapshot, filed.path)
                    for filed in newest[:depth]
                ]
                read[entry] = handoffs, len(newest) > depth
            self.with_older |= bits[name] if read[entry][1] else 0
            project, handoffs = knowledge.staleness.project(), [resumed, *read[entry][0]]
            if project:
                own = [each for each in handoffs if each.handoff.project == project.id]
                handoffs = list(map(BoundNotes(own[: REPEATED + 1], project).judged, handoffs))
            if handoffs[0] != resumed:
                view = serve(handoffs[0], project, snapshot, claims=knowledge.stored)
            self._add(statuses, name, handoffs[0], view, bits[name]).resumed |= bits[name]
            for stored in handoffs[1:]:
                if stored.id != resumed.id:
                    view = serve(stored, project, snapshot, claims=knowledge.stored)
                    self._add(statuses, name, stored, view, bits[name])

        return note

    def _add(
        self, statuses: Statuses, name: str, stored: Stored, served: ServedLedger, bit: Among
    ) -> Handoff:
        knowledge = statuses.knowledge(name)
        project, claims = knowledge.staleness.project(), knowledge.stored
        refusal = objection(stored, project, claims) if statuses.is_strict(name) else None
        view = summarise(stored, project, strict=True, claims=claims) if refusal else served
        notes = (*served.decisions, *served.findings, *served.next_steps)
        judged: list[Item] = [] if refusal else [*served.facts, *notes]
        key = view.id, refusal, *((item.sources, mark(item)) for item in judged)
        if key not in self._all:
            self._all[key] = Handoff(fingerprint(key), view, refusal)
        self._all[key].among |= bit
        return self._all[key]

    def chosen(self) -> tuple[list[Handoff], list[Handoff]]:
        """Those that are resumed from, then the earlier ones; and those left out.

        In each part the doubtful come first, and then the newest.
        """

        def rank(handoff: Handoff) -> tuple[bool, str]:
            return bool(handoff.marks), handoff.view.created_at

        ranked = sorted(self._all.values(), key=rank, reverse=True)
        earlier = [handoff for handoff in ranked if not handoff.resumed]
        shown = [handoff for handoff in ranked if handoff.resumed]
        shown += [handoff for handoff in earlier if handoff.is_stale][:_EARLIER_STALE]
        shown += [handoff for handoff in earlier if not handoff.is_stale][:_EARLIER]
        room = _CHARACTERS
        for handoff in shown:
            sound = [item for _, items in handoff.lists() for item in items if not mark(item)]
            room -= sum(len(item.text or "") + _MARKUP for item in sound)
            handoff.is_abridged = room < 0 and bool(sound)
        links = {handoff.link for handoff in shown}
        return shown, [handoff for handoff in earlier if handoff.link not in links]
