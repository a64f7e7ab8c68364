"""What a briefing carries over from the handoffs before the one that it starts from."""

from collections.abc import Iterable
from dataclasses import dataclass

from yogcfg.base.project import Project
from yogcfg.memory.handoffs.record import Stored
from yogcfg.memory.handoffs.views import ServedNote, serve_note
from yogcfg.snapshot.tree import Snapshot


@dataclass(frozen=True)
class EarlierNote(ServedNote):
    """A decision or finding, with the newest handoff that has it."""

    ledger: str
    created_at: str
    agent: str | None
    branch: str | None


def carried(
    name: str, start: Stored | None, earlier: Iterable[Stored], project: Project, snapshot: Snapshot
) -> tuple[tuple[EarlierNote, ...], int]:
    """The notes of one list that `start` lacks, newest first, and how many are withheld.

    Text that any handoff bound to a file that has changed comes back only with a fresh source.
    What was withdrawn is left out.
    """

    def served_in(stored: Stored) -> list[tuple[str, ServedNote]]:
        notes = reversed(getattr(stored.handoff, name))
        views = ((note.wording, serve_note(note, stored, project, snapshot)) for note in notes)
        return [(text, served) for text, served in views if not served.withdrawn]

    own = served_in(start) if start else []
    found = [(text, served, stored) for stored in earlier for text, served in served_in(stored)]
    counted = {text for text, served in own if served.failed}
    stale = counted | {text for text, served, _ in found if served.failed}
    shown, notes = {text for text, served in own if not served.failed}, []
    for text, served, (id, handoff) in found:
        if text not in shown and (served.standing == "fresh" or text not in stale):
            shown.add(text)
            origin = id, handoff.created_at, handoff.agent, handoff.branch
            note = served.standing, served.sources, served.text, served.branches, served.withdrawn
            notes.append(EarlierNote(*note, *origin))
    return tuple(notes), len(stale - shown - counted)
