"""What a briefing carries over from the handoffs before the one that it starts from."""

from collections.abc import Iterable
from dataclasses import dataclass

from yogcfg.base.project import Project
from yogcfg.ledger.record import Handoff, Stored
from yogcfg.ledger.views import ServedNote, serve_note


@dataclass(frozen=True)
class EarlierNote(ServedNote):
    """A decision or finding, with the newest handoff that has it."""

    ledger: str
    created_at: str
    agent: str | None
    branch: str | None


def carried(
    name: str, start: Handoff | None, earlier: Iterable[Stored], project: Project
) -> tuple[tuple[EarlierNote, ...], int]:
    """The notes of one list that `start` lacks, newest first, and how many are withheld.

    Text that any handoff bound to a file that has changed comes back only with a fresh source.
    """
    own = [(_spaced(n.text), serve_note(n, project.id, project)) for n in getattr(start, name, ())]
    found = [
        (_spaced(note.text), serve_note(note, project.id, project), stored)
        for stored in earlier
        for note in reversed(getattr(stored.handoff, name))
    ]
    counted = {text for text, served in own if served.failed}
    stale = counted | {text for text, served, _ in found if served.failed}
    shown, notes = {text for text, served in own if not served.failed}, []
    for text, served, (id, handoff) in found:
        if text not in shown and (served.standing == "fresh" or text not in stale):
            shown.add(text)
            origin = id, handoff.created_at, handoff.agent, handoff.branch
            notes.append(EarlierNote(served.standing, served.sources, served.text, *origin))
    return tuple(notes), len(stale - shown - counted)


def _spaced(text: str) -> str:
    return " ".join(text.split())
