"""What a new handoff has to do with the notes of earlier ones: it repeats some, and withdraws some.

A note that is repeated without a source keeps the sources that it had, so repeating it cannot make
it true. Both are settled when the handoff is stored, so that every reader sees the same.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

from yogcfg.base.project import MAX_SOURCES, Project
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.record import KEEPS_LAST, Handoff, Note, Stored
from yogcfg.memory.handoffs.views import is_stale
from yogcfg.snapshot.tree import Snapshot

REPEATED, WITHDRAWN = 50, 500  # how many handoffs back each is looked for
_SHOWN = 5


def with_earlier_sources(
    handoff: Handoff, snapshot: Snapshot, project: Project, warn: Callable[[str], None]
) -> Handoff:
    @functools.cache
    def bound() -> dict[str, list[Note]]:
        found: dict[str, list[Note]] = {}
        for _, note in _earlier(snapshot, project, REPEATED):
            if note.sources:
                found.setdefault(note.wording, []).append(note)
        return found

    paths = handoff.source_paths

    def rebound(notes: tuple[Note, ...]) -> Iterator[Note]:
        for note in notes:
            if note.sources or note.wording not in bound():
                yield note
                continue
            earlier = min(bound()[note.wording], key=lambda each: is_stale(each, project))
            if is_stale(earlier, project):
                warn(f'"{note.text[:60]}" is known to be stale; if it still holds, give its source')
            cited = {source.path for source in earlier.sources}
            # Past the limit it is left to the earlier handoff, which briefings carry it from.
            if len(paths | cited) <= MAX_SOURCES:
                paths.update(cited)
                yield replace(note, sources=earlier.sources)

    decisions, findings = tuple(rebound(handoff.decisions)), tuple(rebound(handoff.findings))
    return replace(handoff, decisions=decisions, findings=findings)


def to_withdraw(phrases: list[str], snapshot: Snapshot, project: Project) -> list[str]:
    """The digests of the one decision or finding that each phrase is, or is a part of.

    Withheld text is matched only whole, so that it cannot be guessed bit by bit.
    """
    digests: dict[str, set[str]] = {}
    shown: dict[str, str] = {}
    standing = set()
    for stored, note in _earlier(snapshot, project, WITHDRAWN) if phrases else ():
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


def _earlier(snapshot: Snapshot, project: Project, count: int) -> Iterator[tuple[Stored, Note]]:
    """Newest first. A damaged handoff must not keep a new one from being stored."""
    for filed in lookup.first(count, lookup.newest_first(snapshot, project.id)):
        with contextlib.suppress(YogcfgError):
            stored = lookup.read(snapshot, filed.path)
            for name in KEEPS_LAST:
                yield from ((stored, note) for note in getattr(stored.handoff, name))
