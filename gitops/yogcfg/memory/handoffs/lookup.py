"""Find handoffs in a snapshot. Whatever is returned has been verified.

A pointer without its record is passed over: the handoff was cleared here, and a merge brought in a
pointer that another workspace filed. A `project_id` of None stands for every project.
"""

import heapq
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from yogcfg.base.project import Project
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.memory.handoffs import index
from yogcfg.memory.handoffs.record import MAX_HANDOFF_BYTES, Note, Stored, parsed, verified
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Snapshot

LATEST = "latest"
_SHOWN_MATCHES = 5


class Filed(NamedTuple):
    """A handoff's place in a timeline, before it is read."""

    time: datetime
    id: str
    path: str  # of its record


class Chosen(NamedTuple):
    """The handoff to resume from."""

    stored: Stored
    inherited: bool  # another workspace made it
    newer: str | None  # the id of the newest, if that is another


def read(snapshot: Snapshot, path: str) -> Stored:
    record = parsed(snapshot.read(path, MAX_HANDOFF_BYTES) or b"", path)
    try:
        stored = verified(record, records.id_in(path))
    except ValueError as error:
        raise records.damaged(path, str(error)) from None
    if index.record_path(index.project_folder(stored.handoff.project), stored.id) != path:
        raise records.damaged(path, "it lies in another project's folder")
    return stored


def newest_first(
    snapshot: Snapshot,
    project_id: str | None,
    *,
    agent: str | None = None,
    owner: str | None = None,
) -> Iterator[Filed]:
    """Each handoff once, at a cost that follows how many are taken."""
    lines = [
        _timeline(snapshot, folder, index.timeline(folder, agent=agent, owner=owner))
        for folder in _folders(snapshot, project_id)
    ]
    seen = set()
    for filed in heapq.merge(*lines, reverse=True):
        if filed.id not in seen:
            seen.add(filed.id)
            yield filed


def to_resume(
    snapshot: Snapshot, project_id: str | None, workspace: str, agent: str | None = None
) -> Chosen | None:
    """The agent's newest. Without one: the workspace's own newest, else the newest it holds."""
    newest = _newest_work(snapshot, newest_first(snapshot, project_id))
    owned = newest_first(snapshot, project_id, agent=agent, owner=workspace)
    own = _newest_work(snapshot, owned, newest)
    if own and newest and agent is None and own.filed != newest.filed and own.is_amendment:
        own = None
    chosen = own or (newest if agent is None else None)
    if chosen is None or newest is None:
        return None
    stored = chosen.stored or read(snapshot, chosen.filed.path)
    inherited = own is None if agent is None else stored.handoff.workspace not in (None, workspace)
    return Chosen(stored, inherited, None if newest.filed.id == stored.id else newest.filed.id)


def is_withdrawn(snapshot: Snapshot, stored: Stored, note: Note) -> bool:
    """Whether a later handoff withdrew a note. Stating it again after that brings it back."""
    folder = index.project_folder(stored.handoff.project)
    # A withdrawal names a note by its wording, or by its exact words.
    lines = (index.withdrawals(folder, each.digest) for each in {note, Note(note.wording)})
    lasts = filter(None, (next(_timeline(snapshot, folder, line), None) for line in lines))
    return any(last.id != stored.id and last.time > stored.handoff.time for last in lasts)


def is_only_elsewhere(snapshot: Snapshot, project_id: str) -> bool:
    """Whether there are handoffs, and all are of other projects."""
    return not any(newest_first(snapshot, project_id)) and any(newest_first(snapshot, None))


def first(count: int, line: Iterator[Filed]) -> list[Filed]:
    """At most `count`, which unlike `islice` may be any size that a user types."""
    return [filed for _, filed in zip(range(count), line, strict=False)]


def next_time(snapshot: Snapshot, project_id: str, now: datetime) -> datetime:
    """When to file a new handoff so that it is the newest, even if a clock was wrong."""
    newest = next(newest_first(snapshot, project_id), None)
    return max(now, newest.time + timedelta(microseconds=1)) if newest else now


def find(snapshot: Snapshot, project_id: str | None, name: str) -> Stored:
    """The handoff that a unique prefix of its id names, or `latest`."""
    prefix = name.lower()
    paths = []
    if prefix == LATEST:
        newest = next(newest_first(snapshot, project_id), None)
        paths = [newest.path] if newest else []
    elif re.fullmatch("[0-9a-f]{1,64}", prefix):
        paths = [
            f"{folder}/ids/{fan}/{file}"
            for folder in _folders(snapshot, project_id)
            for fan in snapshot.list(f"{folder}/ids")
            if fan.startswith(prefix[:2])
            for file in snapshot.list(f"{folder}/ids/{fan}")
            if file.startswith(prefix)
        ]
    if len(paths) > 1:
        some = ", ".join(records.id_in(path)[:12] for path in paths[:_SHOWN_MATCHES])
        cause = f"{name} starts the ids of {len(paths)} handoffs, among them {some}"
        raise InvalidInputError("ambiguous-id", cause, "give more of the id")
    if not paths:
        which = "" if prefix == LATEST else f" {name}"
        scope = "" if project_id is None else f" of the project {project_id}"
        hint = f"{suggest('handoff list', '--all-projects')} shows what the workspace holds"
        raise NotFoundError("unknown-ledger", f"there is no handoff{which}{scope}", hint)
    return read(snapshot, paths[0])


def holds(snapshot: Snapshot, stored: Stored) -> bool:
    """Whether the snapshot has this handoff, intact."""
    path = index.record_path(index.project_folder(stored.handoff.project), stored.id)
    return snapshot.entry(path) is not None and read(snapshot, path).id == stored.id


def keyed(
    snapshot: Snapshot, project_id: str, workspace: str, agent: str | None, request_id: str
) -> list[Stored]:
    """The handoffs made with a request key, oldest first: several if clones used it apart."""
    folder = index.project_folder(project_id)
    pointers = snapshot.walk(index.key_folder(folder, workspace, agent, request_id))
    paths = filter(None, (_target(snapshot, folder, path) for path, _ in pointers))
    return sorted((read(snapshot, path) for path in paths), key=lambda s: s.handoff.created_at)


def all_handoffs(
    snapshot: Snapshot, project_id: str | None = None
) -> Iterator[Stored | YogcfgError]:
    """Verify every file: each handoff, and an error for each record or pointer that is damaged."""
    for folder in _folders(snapshot, project_id):
        for path, _ in snapshot.walk(folder):
            try:
                if layout.is_under(path, f"{folder}/ids"):
                    yield read(snapshot, path)
                    continue
                _target(snapshot, folder, path)
                if not layout.is_under(path, f"{folder}/requests"):
                    index.filed_at(path)
            except YogcfgError as error:
                yield error


def handoffs_bound_to(snapshot: Snapshot, project: Project, path: str) -> list[str]:
    """The ids of the handoffs with an item bound to a project's file, newest first."""
    handoffs = (read(snapshot, filed.path) for filed in newest_first(snapshot, project.id))
    return [id for id, each in handoffs if path in map(project.present_name, each.source_paths)]


class _Opened(NamedTuple):
    filed: Filed
    stored: Stored | None  # None if it is damaged, which whoever goes on to use it reports

    @property
    def is_amendment(self) -> bool:
        return self.stored is not None and self.stored.handoff.is_amendment


def _newest_work(
    snapshot: Snapshot, line: Iterator[Filed], known: _Opened | None = None
) -> _Opened | None:
    """The newest that is more than an amendment, else the newest."""
    newest = None
    for filed in line:
        opened = known if known and known.filed == filed else _opened(snapshot, filed)
        if not opened.is_amendment:
            return opened
        newest = newest or opened
    return newest


def _opened(snapshot: Snapshot, filed: Filed) -> _Opened:
    try:
        return _Opened(filed, read(snapshot, filed.path))
    except YogcfgError:
        return _Opened(filed, None)


def _folders(snapshot: Snapshot, project_id: str | None) -> list[str]:
    if project_id is not None:
        return [index.project_folder(project_id)]
    fans = (f"{layout.LEDGERS}/{name}" for name in snapshot.list(layout.LEDGERS))
    return [f"{fan}/{name}" for fan in fans for name in snapshot.list(fan)]


def _timeline(snapshot: Snapshot, folder: str, line: str) -> Iterator[Filed]:
    for name, entry in sorted(snapshot.list(line).items(), reverse=True):
        path = f"{line}/{name}"
        if entry.is_folder:
            yield from _timeline(snapshot, folder, path)
        elif target := _target(snapshot, folder, path):
            yield Filed(index.filed_at(path), records.id_in(target), target)


def _target(snapshot: Snapshot, folder: str, path: str) -> str | None:
    """The path of the record that a pointer names, if it is there."""
    id = records.parse_record(snapshot.read(path, MAX_HANDOFF_BYTES) or b"", path).get("ledger")
    named = isinstance(id, str) and re.fullmatch("[0-9a-f]{64}", id)
    if not named or named[0][: index.POINTER_DIGITS] != index.short_id(path):
        raise records.damaged(path, "it does not point to the handoff in its name")
    target = index.record_path(folder, named[0])
    return target if snapshot.entry(target) else None
