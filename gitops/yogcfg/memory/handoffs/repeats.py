"""What a new handoff has to do with the notes of earlier ones: it repeats some, and withdraws some.

A note that is repeated without a source keeps the sources that it had, so repeating it cannot make
it true. Both are settled when the handoff is stored, so that every reader sees the same. A
repeat that was stored unaware of its source, as in another workspace, is caught when it is read.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from yogcfg.base.project import MAX_SOURCES, Project
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import KEEPS_LAST, NOTES, Handoff, Note, Stored
from yogcfg.memory.handoffs.views import is_stale
from yogcfg.snapshot.tree import Snapshot

REPEATED, WITHDRAWN = 50, 500  # how many handoffs back each is looked for
_SHOWN = 5
# What a briefing puts around a note: its date and labels, and its sources.
_AS_BRIEFED = re.compile(
    r"(?:- )?(?:\d{4}-\d\d-\d\d(?: on \S+)?: )?(?:\[[^]]*\] )*(.*?)(?: \([^()]+\))?"
)
_NO_SOURCE = re.compile(r"(?:- )?(?:\d{4}-\d\d-\d\d(?: on \S+)?: )?\[no source\] (?=\S)")


class BoundNotes:
    """The decisions and findings of some handoffs that cite a source. They are read if needed."""

    def __init__(self, handoffs: Iterable[Stored], project: Project) -> None:
        self._handoffs, self._project = handoffs, project

    @classmethod
    def recent(cls, snapshot: Snapshot, project: Project) -> "BoundNotes":
        return cls(_newest(snapshot, project, REPEATED), project)

    def original(self, note: Note) -> Note | None:
        """The one that a note without a source repeats, also as a briefing showed it.

        Of several, one that is not stale.
        """
        if note.sources:
            return None
        found = self._by_wording.get(note.wording)
        if not found and (briefed := _AS_BRIEFED.fullmatch(note.wording)):
            rest = note.wording[briefed.end(1) :]
            same = self._by_wording.get(Note(briefed[1]).wording, [])
            found = [each for each in same if not rest or _names_a_source(rest, each)]
            found = found or self._by_wording.get(note.wording[briefed.start(1) :])
        return min(found, key=lambda each: is_stale(each, self._project)) if found else None

    def judged(self, stored: Stored) -> Stored:
        """For serving only: each repeat of a stale note has that one's sources."""

        def judged(note: Note) -> Note:
            if (original := self.original(note)) and is_stale(original, self._project):
                return replace(note, sources=original.sources)
            return note

        if stored.handoff.project != self._project.id:
            return stored
        notes: dict[str, Any] = {n: tuple(map(judged, getattr(stored.handoff, n))) for n in NOTES}
        return Stored(stored.id, replace(stored.handoff, **notes))

    @functools.cached_property
    def _by_wording(self) -> dict[str, list[Note]]:
        found: dict[str, list[Note]] = {}
        for _, note in _notes(self._handoffs):
            if note.sources:
                found.setdefault(note.wording, []).append(note)
        return found


def _names_a_source(text: str, note: Note) -> bool:
    return any(source.path.rpartition("/")[2].casefold() in text for source in note.sources)


def with_earlier_sources(
    handoff: Handoff, snapshot: Snapshot, project: Project, warn: Callable[[str], None]
) -> Handoff:
    bound = BoundNotes.recent(snapshot, project)
    paths = handoff.source_paths

    def rebound(notes: tuple[Note, ...]) -> Iterator[Note]:
        for note in notes:
            if (earlier := bound.original(note)) is None:
                # With a briefing's label it would be another note, and outlast a withdrawal.
                label = _NO_SOURCE.match(note.text)
                yield replace(note, text=note.text[label.end() :]) if label else note
                continue
            if is_stale(earlier, project):
                warn(f'"{note.text[:60]}" is known to be stale; if it still holds, give its source')
            cited = {source.path for source in earlier.sources}
            # Past the limit it is left to the earlier handoff, which briefings carry it from.
            if len(paths | cited) <= MAX_SOURCES:
                paths.update(cited)
                text = note.text if note.wording == earlier.wording else earlier.text
                yield replace(note, text=text, sources=earlier.sources)

    notes: dict[str, Any] = {name: tuple(rebound(getattr(handoff, name))) for name in NOTES}
    return replace(handoff, **notes)


def to_withdraw(phrases: list[str], snapshot: Snapshot, project: Project) -> list[str]:
    """The digests of the one decision or finding that each phrase is, or is a part of.

    Withheld text is matched only whole, so that it cannot be guessed bit by bit.
    """
    digests: dict[str, set[str]] = {}
    shown: dict[str, str] = {}
    standing = set()
    for stored, note in _notes(_newest(snapshot, project, WITHDRAWN)) if phrases else ():
        digests.setdefault(note.wording, set()).add(note.digest)
        if not is_stale(note, project):
            shown.setdefault(note.wording, " ".join(note.text.split()))
            if not lookup.is_withdrawn(snapshot, stored, note):
                standing.add(note.wording)

    def one(phrase: str) -> str:
        if (words := Note(phrase).wording) in digests:
            return words
        found = [wording for wording in shown if words and words in wording]
        found = [wording for wording in found if wording in standing] or found
        if not found:
            cause = f'no decision or finding has the words "{phrase[:60]}"'
            raise NotFoundError("unknown-note", cause, f"{suggest('resume')} shows them")
        if len(found) > 1:
            some = ", ".join(f'"{shown[wording][:60]}"' for wording in found[:_SHOWN])
            cause = f'{len(found)} notes have the words "{phrase[:60]}", among them {some}'
            raise InvalidInputError("ambiguous-note", cause, "give more of its text")
        return found[0]

    return sorted({digest for phrase in phrases for digest in digests[one(phrase)]})


def _newest(snapshot: Snapshot, project: Project, count: int) -> Iterator[Stored]:
    """A damaged handoff must not keep another from being stored or shown."""
    with contextlib.suppress(YogcfgError):
        for _, filed in zip(range(count), lookup.newest_first(snapshot, project.id), strict=False):
            with contextlib.suppress(YogcfgError):
                yield lookup.read(snapshot, filed.path)


def _notes(handoffs: Iterable[Stored]) -> Iterator[tuple[Stored, Note]]:
    for stored in handoffs:
        for name in KEEPS_LAST:
            yield from ((stored, note) for note in getattr(stored.handoff, name))
