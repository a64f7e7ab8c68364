"""Say what a change makes wider, for every guard, report and gate.

A change to a control file is wider unless it is known not to be. So a file, key or setting that
nothing here has heard of is listed, and so is whatever cannot be read.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from yogcfg import formats
from yogcfg.base.secrets import redacted
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.descriptions import described_tool
from yogcfg.grants.providers import granted_names, grants_of, read_document
from yogcfg.hosts.interface import Host
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import EMPTY_POLICY, committed_policy
from yogcfg.policy.wider.control_files import REVIEW_FILES, changed_control_files
from yogcfg.policy.wider.policy import policy_widenings
from yogcfg.policy.wider.results import Widening, WideningKind
from yogcfg.policy.wider.roles import role_widenings
from yogcfg.servers.changes import is_pin, server_changes
from yogcfg.servers.concealing import change_mask
from yogcfg.servers.fields import ChangeKind, in_order
from yogcfg.servers.names import grant_name, server_of
from yogcfg.servers.pins import INSTRUCTIONS, Pins, pin_folder
from yogcfg.servers.wording import field_line
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Difference, Snapshot

_INSTRUCTIONS = (layout.SOULS, "descriptions", "skills", "instructions")


def widenings(
    before: Snapshot, after: Snapshot, policies: Sequence[Policy] = ()
) -> tuple[Widening, ...]:
    """Each way in which `after` is wider than `before`. None means the same or narrower.

    `policies` are those in force for the two trees. They name the host and more control files,
    as do the policies that the trees hold themselves.
    """
    known = [*policies, *_own_policies(before, after)] or [EMPTY_POLICY]
    host = known[0].host
    found: list[Widening] = []
    has_servers = False
    for file in changed_control_files(before, after, known):
        is_plain = all(entry is None or entry.is_file for entry in (file.old, file.new))
        if is_plain and (file.path == layout.SERVERS or is_pin(file.path)):
            has_servers = True
        else:
            found += _or_unreadable(file.path, _file(before, after, file, host))
    if has_servers:
        found += _or_unreadable(layout.SERVERS, _servers(before, after))
    if found:
        # A message quotes the setting that changed, and ends up in a CI job's log. A tool's name
        # must stay readable, even where a file gives that word as a password.
        mask = change_mask(before, after)
        found = [replace(w, message=redacted(w.message)) for w in found]
        found = [w if w.tool else replace(w, message=mask.known(w.message)) for w in found]
    kinds = list(WideningKind)
    return tuple(sorted(dict.fromkeys(found), key=lambda each: kinds.index(each.kind)))


def _own_policies(*trees: Snapshot) -> Iterator[Policy]:
    for tree in trees:
        with contextlib.suppress(YogcfgError):  # if it has changed, it is listed as unreadable
            if policy := committed_policy(tree):
                yield policy


def _or_unreadable(path: str, found: Iterable[Widening]) -> Iterator[Widening]:
    try:
        yield from found
    except YogcfgError as error:
        yield Widening(WideningKind.UNKNOWN, path, f"it cannot be judged: {error.message}")


def _file(before: Snapshot, after: Snapshot, file: Difference, host: Host) -> Iterator[Widening]:
    path, change = file.path, ChangeKind.of(file)
    if path == layout.PROVIDERS:
        yield from role_widenings(before, after, host)
    elif path == layout.POLICY:
        yield from policy_widenings(before, after)
    elif layout.is_under(path, *REVIEW_FILES):
        yield Widening(
            WideningKind.GUARD, path, f"it is {change}, and decides how changes are checked"
        )
    elif layout.is_under(path, layout.RENAMES):
        message = f"it is {change}, and says which grants and denials follow a renamed tool"
        yield Widening(WideningKind.SERVER, path, message)
    elif not layout.is_under(path, *_INSTRUCTIONS) or layout.is_under(path, layout.PINS):
        is_text = path.endswith(".md") and not layout.is_under(path, layout.PINS)
        kind = WideningKind.INSTRUCTIONS if is_text else WideningKind.UNKNOWN
        yield Widening(kind, path, f"it is {change}")
    else:
        folder, _, name = path.removesuffix(".md").partition("/")
        role = name if folder == layout.SOULS and path.endswith(".md") else None
        stem = name.rpartition("/")[2]
        tool = described_tool(path) or (stem if host.text_path(stem) == path else None)
        if change is ChangeKind.REMOVED and _is_unused(before, after, role, tool):
            return
        if not (described_tool(path) and _same_schema(before, after, file)):
            yield Widening(WideningKind.INSTRUCTIONS, path, f"it is {change}", role, tool)


def _is_unused(before: Snapshot, after: Snapshot, role: str | None, tool: str | None) -> bool:
    """Whether a soul has gone with its role, or a description is of a tool that nobody holds."""
    had, has = readable_grants(before), grants_of(after)
    if role and not isinstance(had, InvalidInputError):
        return role in had and role not in has
    return tool is not None and tool not in granted_names(after)


def _same_schema(before: Snapshot, after: Snapshot, file: Difference) -> bool:
    old, new = (read_document(side, file.path) for side in (before, after))
    return bool(old and new and formats.same(in_order(old.value), in_order(new.value)))


def _servers(before: Snapshot, after: Snapshot) -> Iterator[Widening]:
    """A server or pin that goes takes away, unless its tools stay granted and lose their proxy."""
    for change in server_changes(before, after):
        name, folder = change.server, pin_folder(change.server or "")
        for why in change.unreadable:
            path = folder if name else layout.SERVERS
            yield Widening(WideningKind.UNKNOWN, path, f"it cannot be judged: {why}", server=name)
        if name is None:
            continue
        if change.change is ChangeKind.REMOVED:
            if any(server_of(t) == name for tools in grants_of(after).values() for t in tools):
                message = f"{name} is removed, and its tools stay granted"
                yield Widening(WideningKind.GUARD, layout.SERVERS, message, server=name)
            continue
        if change.fields:
            message = f"{name} is {change.change}: {'; '.join(map(field_line, change.fields))}"
            yield Widening(WideningKind.SERVER, layout.SERVERS, message, server=name)
        if change.instructions:
            path, message = f"{folder}/{INSTRUCTIONS}", f"the instructions of {name} change"
            yield Widening(WideningKind.INSTRUCTIONS, path, message, server=name)
        offered = {tool.lower() for tool in Pins(after, name).grantable}
        for pin in change.tools:
            tool = grant_name(name, pin.tool)
            if pin.change is not ChangeKind.REMOVED:
                fields = ", ".join(field.field for field in pin.fields)
                message = f"the pin of {pin.tool} is {pin.change}{f': {fields}' if fields else ''}"
                yield Widening(WideningKind.SERVER, folder, message, tool=tool, server=name)
            elif tool.lower() in offered:
                message = f"the pin of {pin.tool} is removed, and another tool takes its name"
                yield Widening(WideningKind.SERVER, folder, message, tool=tool, server=name)
