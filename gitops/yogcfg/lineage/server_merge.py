"""Three-way merge of the servers file and the pins.

A server's command and lock, or URL, and its pins are one version, whole from one side. Its
variables, headers, `expose` and `host_name` merge one by one, so that a child keeps its own through
an upgrade.
"""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from yogcfg import formats
from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.grant_merge import with_grants
from yogcfg.lineage.row_merge import TextMerge, merge_rows
from yogcfg.servers.changes import same_servers
from yogcfg.servers.entries import Command, Server, entry_changes, read_servers
from yogcfg.servers.pins import PinnedTools, pin_folder
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Change, Snapshot

T = TypeVar("T")
Sides = tuple[Snapshot, Snapshot, Snapshot]
BASE, OURS, THEIRS = range(3)
# Given the folder of a conflict's pins, says which side wins and the path that chose it.
Settle = Callable[[str], tuple[int, str] | None]


@dataclass
class ServerMerge:
    """What conflicts is as the base has it in `changes`."""

    changes: dict[str, Change] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)

    def side(self, settle: Settle, folder: str, why: str) -> int:
        if chosen := settle(folder):
            self.settled.append(chosen[1])
            return chosen[0]
        self.conflicts.append(why)
        return BASE


class _ClashError(Exception):
    """Both sides changed one thing, each in its own way."""


def merge_servers(sides: Sides, merge_text: TextMerge, settle: Settle) -> ServerMerge:
    base, ours, theirs = sides
    merge = ServerMerge()
    if same_servers(base, theirs) or same_servers(ours, theirs):
        return merge
    try:
        if same_servers(base, ours):
            if _is_readable(ours):
                read_servers(theirs)  # a file that is broken must not spread
            merge.changes = _copied(ours, theirs, layout.SERVERS, layout.PINS)
        else:
            merge = _merge_each(sides, merge_text, settle)
    except (InvalidInputError, RefusedError) as error:
        why = f"the servers cannot be merged one by one: {error.cause}"
        taken = sides[merge.side(settle, layout.PINS, why)]
        merge.changes = _copied(ours, taken, layout.SERVERS, layout.PINS)
    return merge


def revoke_unpinned(merged: Snapshot, *sides: Snapshot) -> dict[str, Change]:
    """Revoke what one side granted of a server's tools, where the other side took the tool away."""
    try:
        others = [PinnedTools(side) for side in sides if not same_servers(side, merged)]
        if not others:
            return {}
        now, grants = PinnedTools(merged), grants_of(merged)
        lost = {name for pins in others for name in pins.grantable()} - set(now.grantable())
    except InvalidInputError:
        return {}  # converging the result reports it
    wanted = {
        role: [tool for tool in tools if tool_of(tool) not in lost]
        for role, tools in grants.items()
    }
    return regrant(merged, wanted)


def regrant(snapshot: Snapshot, wanted: Mapping[str, list[str]]) -> dict[str, Change]:
    """Give each role just the tools that are wanted for it."""
    old = snapshot.read(layout.PROVIDERS, formats.MAX_BYTES)
    new = old and with_grants(old, wanted)
    return {layout.PROVIDERS: Blob(new)} if new and new != old else {}


def _is_readable(snapshot: Snapshot) -> bool:
    try:
        read_servers(snapshot)
    except InvalidInputError:
        return False
    return True


def _merge_each(sides: Sides, merge_text: TextMerge, settle: Settle) -> ServerMerge:
    merge, entries = ServerMerge(), [read_servers(side) for side in sides]
    folders = (name for side in sides for name in side.list(layout.PINS))
    wanted: dict[str, Server | None] = {}
    for name in dict.fromkeys([*entries[OURS], *entries[THEIRS], *entries[BASE], *folders]):
        folder, servers = pin_folder(name), [each.get(name) for each in entries]
        try:
            taken, wanted[name] = _merge_one(servers, [side.entry(folder) for side in sides])
        except _ClashError:
            taken = merge.side(settle, folder, f"both sides changed the server {name}")
            wanted[name] = servers[taken]
        merge.changes |= _copied(sides[OURS], sides[taken], folder)
    merge.changes |= _merge_file(sides, wanted, merge_text)
    return merge


def _merge_one(servers: list[Server | None], pins: list[Any]) -> tuple[int, Server | None]:
    """The side that the pins come from, and the entry."""
    base, ours, theirs = servers
    if ours is None or theirs is None or type(ours.launch) is not type(theirs.launch):
        taken = _changed_side(list(zip(servers, pins, strict=True)))
        return taken, servers[taken]
    taken = _changed_side([(_program(each), pin) for each, pin in zip(servers, pins, strict=True)])
    settings = [_settings(each) for each in servers]
    values = {
        name: _merged([each.get(name) for each in settings])
        for name in {*settings[OURS], *settings[THEIRS]}
    }
    rows = tuple(sorted((name, text) for name, text in values.items() if text is not None))
    launch = (ours if taken == OURS else theirs).launch
    launch = (
        replace(launch, env=rows) if isinstance(launch, Command) else replace(launch, headers=rows)
    )
    expose = _merged([base.expose if base else (), ours.expose, theirs.expose])
    host_name = _merged([base.host_name if base else None, ours.host_name, theirs.host_name])
    return taken, replace(ours, launch=launch, expose=expose, host_name=host_name)


def _program(server: Server | None) -> object:
    if server is None:
        return None
    launch = server.launch
    if isinstance(launch, Command):
        return launch.command, launch.args, launch.lock
    return replace(launch, headers=())


def _settings(server: Server | None) -> dict[str, str]:
    if server is None:
        return {}
    return dict(server.launch.env if isinstance(server.launch, Command) else server.launch.headers)


def _changed_side(values: list[T]) -> int:
    if values[THEIRS] in (values[BASE], values[OURS]):
        return OURS
    if values[OURS] == values[BASE]:
        return THEIRS
    raise _ClashError


def _merged(values: list[T]) -> T:
    return values[_changed_side(values)]


def _merge_file(
    sides: Sides, wanted: Mapping[str, Server | None], merge_text: TextMerge
) -> dict[str, Change]:
    """Merge the rows, which keeps both sides' comments, and then correct what they say."""
    texts = [side.read(layout.SERVERS) for side in sides]
    if None in texts[OURS:] and not any(wanted.values()):
        return {layout.SERVERS: None}
    with contextlib.suppress(InvalidInputError, RefusedError):
        documents = [formats.load(text or b"", layout.SERVERS) for text in texts]
        if rows := merge_rows(documents, merge_text):
            return _corrected(sides[OURS], rows, wanted)
    return _corrected(sides[OURS], texts[OURS] or texts[THEIRS] or b"", wanted)


def _corrected(
    ours: Snapshot, data: bytes, wanted: Mapping[str, Server | None]
) -> dict[str, Change]:
    start: dict[str, Change] = {layout.SERVERS: Blob(data)}
    return {**start, **entry_changes(ours.changed(start), wanted)}


def _copied(ours: Snapshot, source: Snapshot, *paths: str) -> dict[str, Change]:
    """Make `paths` as `source` has them. A side that is only planned has files of its own."""
    planned = source.unwritten()
    return {
        path: Blob(planned[new.id].data, new.mode) if new and new.id in planned else new
        for top in paths
        for path, _, new in ours.diff(source, top)
    }
