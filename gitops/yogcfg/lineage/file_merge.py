"""Three-way merge of everything in a tree but its records and its lineage record.

Paths are merged one by one, and renames are not followed: a file that only resembles another
must not inherit its edits. A conflict changes nothing, so no marker is ever written.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from yogcfg import formats
from yogcfg.errors import ConflictError, InvalidInputError
from yogcfg.formats.detection import is_data
from yogcfg.grants.descriptions import is_tool_name
from yogcfg.grants.providers import grants_of, parse_providers
from yogcfg.hosts.interface import NO_HOST, Host
from yogcfg.lineage.grant_merge import GrantMerge
from yogcfg.lineage.row_merge import TextMerge
from yogcfg.lineage.server_merge import OURS, THEIRS, merge_servers, revoke_unpinned
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Change, Entry, Snapshot

UNMERGED = (*layout.RECORDS, layout.LINEAGES, layout.SHARED_LINEAGE)


@dataclass(frozen=True)
class Choices:
    """The files and folders whose conflicts are settled for each side."""

    ours: Sequence[str] = ()
    theirs: Sequence[str] = ()

    def choice(self, path: str) -> str | None:
        """The most specific choice that covers a path."""
        covering = [given for given in (*self.ours, *self.theirs) if layout.is_under(path, given)]
        return max(covering, key=len, default=None)

    def for_servers(self, folder: str) -> tuple[int, str] | None:
        """The side that wins an entry and its pins together, whichever of the two was named."""
        named = folder if self.choice(folder) == folder else layout.SERVERS
        for path in (named, folder):
            if choice := self.choice(path):
                return OURS if choice in self.ours else THEIRS, path
        return None


@dataclass
class FileMerge:
    changes: dict[str, Change] = field(default_factory=dict)  # to make in ours
    conflicts: dict[str, str] = field(default_factory=dict)  # each path, and why
    settled: list[str] = field(default_factory=list)


class _ClashError(Exception):
    """The two sides of one path do not merge."""


def merge_files(
    base: Snapshot,
    ours: Snapshot,
    theirs: Snapshot,
    merge_text: TextMerge,
    choices: Choices,
    host: Host = NO_HOST,
) -> FileMerge:
    base, theirs = (side.changed(dict.fromkeys(UNMERGED)) for side in (base, theirs))
    merge = FileMerge()
    for path, old, new in base.diff(theirs):
        mine = ours.entry(path)
        mine = None if mine and mine.is_folder else mine
        if mine == new or path == layout.OURS or layout.is_under(path, layout.SERVERS, layout.PINS):
            continue
        versions = _Versions(path, (base, ours, theirs), old, mine, new, host)
        try:
            merge.changes[path] = versions.merged(merge_text)
        except _ClashError as clash:
            if choice := choices.choice(path):
                merge.changes[path] = versions.settled(mine if choice in choices.ours else new)
                merge.settled.append(path)
            else:
                merge.conflicts[path] = str(clash)
    servers = merge_servers((base, ours, theirs), merge_text, choices.for_servers)
    merge.changes |= servers.changes
    merge.settled += dict.fromkeys(servers.settled)
    if servers.conflicts:
        merge.conflicts[layout.SERVERS] = "; ".join(servers.conflicts)
    _settle_folders(merge, ours, theirs, choices)
    # A side that is only planned has files that exist nowhere else.
    planned = theirs.unwritten()
    for path, change in merge.changes.items():
        if isinstance(change, Entry) and change.id in planned:
            merge.changes[path] = Blob(planned[change.id].data, change.mode)
    if not merge.conflicts:
        merge.changes |= revoke_unpinned(ours.changed(merge.changes), ours, theirs)
    _keep_descriptions(merge, ours, theirs)
    return merge


def virtual_base(
    older: Snapshot,
    one: Snapshot,
    other: Snapshot,
    merge_text: TextMerge,
    host: Host = NO_HOST,
) -> Snapshot:
    """One base that stands for two, after merges that crossed.

    Where the two conflict it has the older version. Sides that settled that conflict differently
    then both differ from it, and conflict in their turn.
    """
    merge = merge_files(older, one, other, merge_text, Choices(), host)
    merged = one.changed(merge.changes)
    for path in merge.conflicts.keys() - {layout.SERVERS}:
        entries = [side.entry(path) for side in (older, one, other)]
        old, mine, new = (None if entry and entry.is_folder else entry for entry in entries)
        change = _Versions(path, (older, one, other), old, mine, new, host).settled(old)
        if isinstance(change, Entry) and change.is_file:
            change = Blob(older.data(change), change.mode)  # `older` may itself be unwritten
        if not any(entry and entry.is_folder for entry in entries):
            merged = merged.changed({path: change})
    return merged


@dataclass(frozen=True)
class _Versions:
    path: str
    sides: tuple[Snapshot, Snapshot, Snapshot]
    base: Entry | None
    ours: Entry | None
    theirs: Entry | None
    host: Host

    def merged(self, merge_text: TextMerge) -> Change:
        base, ours, theirs = self.base, self.ours, self.theirs
        if ours == base:
            if ours and theirs and ours.is_file and theirs.is_file and self._is_parsed:
                self._require_parse(self._data(theirs), [ours])
            return theirs
        if ours is None or theirs is None:
            raise _ClashError("one side removed it, and the other changed it")
        if not all(entry.is_file for entry in (base, ours, theirs) if entry):
            raise _ClashError("both sides changed it, and it is not a regular file")
        mode = theirs.mode if base and base.mode == ours.mode else ours.mode
        if base and base.id == ours.id:
            self._require_parse(self._data(theirs), [ours])
            return Entry(mode, theirs.id)
        if theirs.id in (ours.id, base and base.id):
            return Entry(mode, ours.id)
        if self.path == layout.PROVIDERS:
            try:
                grants = self._grants()
            except InvalidInputError as error:
                raise _ClashError(f"a version of it does not parse: {error.cause}") from None
            data = grants.merged(merge_text)
        else:
            data = merge_text(self._data(base), self._data(ours), self._data(theirs))
        if data is None:
            raise _ClashError(f"both sides {'changed' if base else 'added'} it")
        self._require_parse(data, [ours, theirs])
        return Blob(data, mode)

    def settled(self, chosen: Entry | None) -> Change:
        entries = (self.ours, self.theirs, chosen)
        if self.path != layout.PROVIDERS or not all(each and each.is_file for each in entries):
            return chosen
        try:
            grants = self._grants()
        except InvalidInputError:
            return chosen  # a version that does not parse has no grants to merge
        return Blob(grants.regranted(self._data(chosen)), chosen and chosen.mode)

    @property
    def _is_parsed(self) -> bool:
        return is_data(self.path)

    def _grants(self) -> GrantMerge:
        return GrantMerge(
            self._data(self.base), self._data(self.ours), self._data(self.theirs), self.host
        )

    def _data(self, entry: Entry | None) -> bytes:
        if entry is None or not entry.is_file:
            return b""
        return self.sides[(self.base, self.ours, self.theirs).index(entry)].data(entry)

    def _require_parse(self, data: bytes, before: list[Entry]) -> None:
        """A file that never parsed, such as a template, is only text."""
        fault = self._fault(data) if self._is_parsed else None
        if fault and any(self._fault(self._data(entry)) is None for entry in before):
            raise _ClashError(f"the result would not parse: {fault}")

    def _fault(self, data: bytes) -> str | None:
        try:
            repeats = self.path == layout.CAPABILITY
            document = formats.load(data, self.path, any_format=True, duplicate_keys=repeats)
            if self.path == layout.PROVIDERS:
                parse_providers(document)
        except InvalidInputError as error:
            return error.cause
        return None


def _settle_folders(merge: FileMerge, ours: Snapshot, theirs: Snapshot, choices: Choices) -> None:
    """Find each path that one side needs as a file, and the other as a folder."""
    while True:
        try:
            ours.changed(merge.changes)
            return
        except ConflictError as error:
            path = error.path or ""
        merge.changes = {p: c for p, c in merge.changes.items() if not layout.is_under(p, path)}
        choice = choices.choice(path)
        if choice is None:
            merge.conflicts[path] = "it is a file on one side, and a folder on the other"
            continue
        merge.settled.append(path)
        if choice in choices.theirs and path != layout.OURS:
            merge.changes |= {inner: None for inner, _ in ours.walk(path)} | dict(theirs.walk(path))


def _keep_descriptions(merge: FileMerge, ours: Snapshot, theirs: Snapshot) -> None:
    """One side may have removed the description of a tool that the other side has granted."""
    merged = ours.changed(merge.changes)
    if all(merged.entry(p) == ours.entry(p) for p in (layout.PROVIDERS, layout.DESCRIPTIONS)):
        return
    try:
        granted = {tool for tools in grants_of(merged).values() for tool in tools}
    except InvalidInputError:
        return  # converging the result reports it
    for path in map(layout.description_path, filter(is_tool_name, sorted(granted))):
        side = ours if ours.entry(path) else theirs
        if merged.entry(path) is None and (kept := side.entry(path)) and kept.is_file:
            merge.changes[path] = Blob(side.data(kept), kept.mode)
