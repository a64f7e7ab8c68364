"""What a new handoff has to do with the notes of earlier ones: it repeats some, and withdraws some.

A note that is repeated without a source keeps the sources that it had, so repeating it cannot make
it true. Both are settled when the handoff is stored, so that every reader sees the same. A
repeat that was stored unaware of its source, as in another workspace, is caught when it is read.
A note in the words of a claim is left to that claim, which alone knows how its value stands.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from yogcfg.base.project import MAX_SOURCES, Project
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.memory.claims.index import ClaimIndex
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.views import window
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import KEEPS_LAST, NOTES, Handoff, Note, Stored
from yogcfg.memory.handoffs.views import is_stale
from yogcfg.snapshot.tree import Snapshot

REPEATED, WITHDRAWN = 50, 500  # how many handoffs back each is looked for
_SHOWN = 5
_SPLITS = 8  # how many words a predicate is tried with, and how many `: ` a subject may hold
_SHORTEST_CUT = 30  # characters that a shortened line has to keep, to be known again
# What a briefing puts before a note: its kind and date, and then its labels.
_LEAD = (
    r"(?:- )?(?:(?:earlier )?(?:decision|finding|fact|claim|next step|approved): )?"
    r"(?:(?:\d{4}-\d\d-\d\d|undated)(?: on \S+)?: )?"
)
_LABELS = re.compile(_LEAD + r"((?:\[[^]]*\] ){0,8})")
_NO_SOURCE = re.compile(_LEAD + r"(?:\[on [^]]*\] )?\[no source\] (?=\S)")
_CONFIDENCE = re.compile(r" \(confidence [\d.e-]+\)")


class BoundNotes:
    """The notes and facts of some handoffs that cite a source. They are read if needed."""

    def __init__(self, handoffs: Iterable[Stored], project: Project) -> None:
        self._handoffs, self._project = handoffs, project

    @classmethod
    def recent(cls, snapshot: Snapshot, project: Project) -> "BoundNotes":
        return cls(_newest(snapshot, project, REPEATED), project)

    def original(self, note: Note) -> Note | None:
        """The one that a note without a source repeats. Of several, one that is not stale."""
        found = [] if note.sources else _repeated(note, self._by_wording, self._project)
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
        notes: list[Note] = []
        for _, handoff in self._handoffs:
            notes += (note for name in NOTES for note in getattr(handoff, name) if note.sources)
            notes += (_as_note(fact.claim()) for fact in handoff.facts if fact.sources)
        return _by_wording(notes)


def _as_note(claim: Claim) -> Note:
    return Note(
        f"{claim.subject} {claim.predicate}{window(*claim.window)}: {claim.value}", claim.sources
    )


def _by_wording(notes: Iterable[Note]) -> dict[str, list[Note]]:
    found: dict[str, list[Note]] = {}
    for note in notes:
        for wording in {note.wording, Note(one_line(note.text)).wording}:
            found.setdefault(wording, []).append(note)
    return found


def _readings(note: Note) -> list[str]:
    """Its wording, and that without ever more of what a briefing may have put before it."""
    wording = note.wording
    lead = _LABELS.match(wording)
    assert lead
    labels = (lead.start(1) + each.end() for each in re.finditer(r"\] ", lead[1]))
    return [wording[start:] for start in dict.fromkeys([0, lead.start(1), *labels])]


def _repeated(note: Note, known: dict[str, list[Note]], project: Project) -> list[Note]:
    """Those that a note says again, also as a briefing showed them: with sources, or cut short."""
    is_cut = note.text.rstrip().endswith("...")

    def is_added(rest: str, original: Note) -> bool:
        sure = _CONFIDENCE.match(rest)
        if is_cut or not (rest := rest[sure.end() if sure else 0 :]):
            return True
        paths = (p for each in original.sources for p in (each.path, project.check(each).path))
        names = (path.rpartition("/")[2].casefold() for path in paths)
        return rest.endswith(")") and any(name in rest for name in names)

    for text in _readings(note) if known else ():
        brackets = [each.start() for each in re.finditer(r" \(", text)][-_SPLITS:]
        for end in (len(text), *reversed(brackets)):
            same = known.get(text[:end].rstrip("."), ())
            if found := [each for each in same if is_added(text[end:], each)]:
                return found
        longer = known if is_cut and len(text) >= _SHORTEST_CUT else ()
        if found := [each for key in longer if key.startswith(text) for each in known[key]]:
            return found
    return []


def _claims_named(note: Note, index: ClaimIndex) -> Iterator[Claim]:
    """The claims on each subject and predicate that a note could start with."""
    for text in _readings(note):
        for colon in list(re.finditer(r"(?: \[\d*\.\.\d*\])?: ", text))[:_SPLITS]:
            words = text[: colon.start()].split(" ")
            for at in range(max(len(words) - _SPLITS, 1), len(words)):
                with contextlib.suppress(YogcfgError):
                    yield from index.about(" ".join(words[:at]), " ".join(words[at:]))


def with_earlier_sources(
    handoff: Handoff, snapshot: Snapshot, project: Project, warn: Callable[[str], None]
) -> Handoff:
    bound, index = BoundNotes.recent(snapshot, project), ClaimIndex(snapshot)
    paths = handoff.source_paths

    def why_left_out(note: Note) -> str | None:
        """Why a copy is not kept: it would stand when what it was copied from no longer does."""
        if (lead := _LABELS.match(note.wording)) and "[withdrawn] " in lead[1]:
            return "is marked as withdrawn, so it was left out; to decide it again, drop the label"
        claims = (c for c in _claims_named(note, index) if c.project in (None, project.id))
        if not note.sources and _repeated(note, _by_wording(map(_as_note, claims)), project):
            return "repeats a claim, so it was left out; to state it again, give it as a fact"
        return None

    def rebound(notes: tuple[Note, ...]) -> Iterator[Note]:
        for note in notes:
            if why := why_left_out(note):
                warn(f'"{note.text[:60]}" {why}')
                continue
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
    known: list[Note] = []
    shown: dict[str, str] = {}
    standing = set()
    for stored, note in _notes(_newest(snapshot, project, WITHDRAWN)) if phrases else ():
        known.append(note)
        if not is_stale(note, project):
            shown.setdefault(note.wording, " ".join(note.text.split()))
            if not lookup.is_withdrawn(snapshot, stored, note):
                standing.add(note.wording)

    by_wording = _by_wording(known)

    def one(phrase: str) -> str:
        words = Note(phrase).wording
        if same := _repeated(Note(words), by_wording, project):
            return same[0].wording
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

    return sorted({Note(one(phrase)).digest for phrase in phrases})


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
