"""A server's pins: each tool's whole definition in a file of its own, and its instructions.

A file is named for its tool, percent-encoded, so the names of all tools come from one listing of
the folder. Only a name that is too long for that is cut, and then read from the file.
"""

import contextlib
import functools
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import decode
from yogcfg.calls.limits import renamed, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.servers.entries import read_servers
from yogcfg.servers.fields import in_order
from yogcfg.servers.invisible import visible as visible
from yogcfg.servers.names import collisions, grant_name, server_of
from yogcfg.servers.renames import Renames
from yogcfg.servers.revisions import Definition as Definition
from yogcfg.servers.revisions import for_revision
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Change, Changes, Snapshot

INSTRUCTIONS = "instructions.md"
_MAX_STEM = 200
_CUT = "~"
_ESCAPED = r"^[.-]|[^A-Za-z0-9_.-]"


def pin_folder(server: str) -> str:
    return f"{layout.PINS}/{server}"


class Pins:
    """One server's pins in one tree. A definition is read only when it is asked for."""

    def __init__(self, snapshot: Snapshot, server: str) -> None:
        self.server = server
        self._snapshot = snapshot
        self._folder = pin_folder(server)

    @functools.cached_property
    def paths(self) -> Mapping[str, str]:
        """Each pinned tool, by the name that the server gives it, with its file."""
        paths: dict[str, str] = {}
        for file in self._snapshot.list(self._folder):
            if not file.endswith(".json"):
                continue
            path = f"{self._folder}/{file}"
            tool = read_pin(self._snapshot, path)["name"] if _CUT in file else _tool_in(file)
            if paths.setdefault(tool, path) != path:
                raise _invalid(path, f"pins the same tool as {paths[tool]}")
        return paths

    @functools.cached_property
    def collisions(self) -> Mapping[str, tuple[str, ...]]:
        """The grant names that cannot be granted, each with the tools that share it."""
        groups = collisions(self.paths)
        return {grant_name(self.server, tool): group for group in groups for tool in group}

    @functools.cached_property
    def grantable(self) -> Mapping[str, str]:
        """Each name that may be granted, with the tool that it stands for."""
        names = {grant_name(self.server, tool): tool for tool in self.paths}
        return {name: tool for name, tool in names.items() if name not in self.collisions}

    def definition(self, tool: str) -> Definition:
        """The pin of a tool in `paths`. Callers must not change it."""
        return read_pin(self._snapshot, self.paths[tool])

    def definitions(self) -> dict[str, Definition]:
        return {tool: self.definition(tool) for tool in self.paths}

    @property
    def instructions(self) -> str | None:
        path = f"{self._folder}/{INSTRUCTIONS}"
        data = self._snapshot.read(path, formats.MAX_BYTES)
        return decode(data or b"", path).replace("\r\n", "\n").removesuffix("\n") or None


class PinnedTools:
    """The pins of all servers in one tree, looked up by a grant, with or without limits."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.servers = {name: Pins(snapshot, name) for name in read_servers(snapshot)}
        self._snapshot = snapshot

    def pins_for(self, grant: str) -> Pins | None:
        """The pins of the server that `grant` names, or None if the file has no such server."""
        return self.servers.get(server_of(tool_of(grant)) or "") if self.servers else None

    def grantable(self) -> list[str]:
        return [name for pins in self.servers.values() for name in pins.grantable]

    def has(self, grant: str) -> bool:
        pins = self.pins_for(grant)
        return pins is not None and tool_of(grant) in pins.grantable

    def names(self, grant: str) -> list[str]:
        """`grant`, and then the names that the same tool has on the other side of a rename."""
        return [renamed(grant, name) for name in self._renames.names(tool_of(grant), self.has)]

    def successor(self, grant: str) -> str | None:
        """What a tool that is no longer pinned as `grant` is called now."""
        name = self._renames.successor(tool_of(grant), self.has)
        return name and renamed(grant, name)

    @functools.cached_property
    def _renames(self) -> Renames:
        return Renames(self._snapshot)

    def definition(self, grant: str) -> Definition | None:
        """The pin that `grant` stands for; None if it has none, or collides."""
        pins, tool = self.pins_for(grant), tool_of(grant)
        return pins.definition(pins.grantable[tool]) if pins and tool in pins.grantable else None


def read_pin(snapshot: Snapshot, path: str) -> Definition:
    definition: Definition = formats.load(snapshot.read(path, formats.MAX_BYTES) or b"", path).value
    if fault := definition_fault(definition):
        raise _invalid(path, fault)
    file = path.rpartition("/")[2]
    if _CUT not in file and definition["name"] != _tool_in(file):
        raise _invalid(path, "pins a tool of another name")
    return definition


def definition_fault(value: Any) -> str | None:
    """Why `value` cannot be a pin, to follow the word "it"."""
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return "is not an object with a name"
    return None if isinstance(value.get("inputSchema"), dict) else "has no inputSchema object"


def is_read_only(definition: Definition) -> bool:
    """Whether it says so in both forms of the protocol."""
    given = (for_revision(definition, is_newer=each).get("annotations") for each in (False, True))
    return all(isinstance(each, dict) and each.get("readOnlyHint") is True for each in given)


def as_pinned(instructions: str | None) -> str | None:
    """Live instructions as they would be read back from their pin."""
    text = (instructions or "").encode(errors="backslashreplace").decode()
    return re.sub(r"\r+(?=\n|\Z)", "", text).lstrip("\ufeff") or None


def pin_changes(
    snapshot: Snapshot, server: str, tools: Iterable[Definition], instructions: str | None
) -> Changes:
    """Make a server's pins exactly these. One that means the same already keeps its bytes."""
    folder = pin_folder(server)
    listed = _by_name(server, tools)
    folded = Counter(tool.lower() for tool in listed)
    wanted: dict[str, Change] = {
        path: None for path, _ in snapshot.walk(folder) if path.endswith((".json", INSTRUCTIONS))
    }
    for tool, definition in listed.items():
        path = f"{folder}/{_stem(tool, has_twin=folded[tool.lower()] > 1)}.json"
        wanted[path] = Blob(_pin_bytes(server, definition, path))
        if snapshot.entry(path) and _holds(snapshot, path, definition):
            del wanted[path]
    if text := as_pinned(instructions):
        data = text.encode() + b"\n"
        if len(data) > formats.MAX_BYTES:
            cause = (
                f"the instructions of {server} are past the limit of {formats.MAX_BYTES:,} bytes"
            )
            raise InvalidInputError("too-large", cause)
        wanted[f"{folder}/{INSTRUCTIONS}"] = Blob(data)
        with contextlib.suppress(InvalidInputError):
            if Pins(snapshot, server).instructions == text:
                del wanted[f"{folder}/{INSTRUCTIONS}"]
    return wanted


def _invalid(path: str, fault: str) -> InvalidInputError:
    server = path.split("/")[-2]
    hint = f"pin it again: {suggest('server update', server, '--allow', 'control')}"
    return InvalidInputError("invalid-pin", f"not a valid pin: it {fault}", hint, path=path)


def _by_name(server: str, tools: Iterable[Definition]) -> dict[str, Definition]:
    listed: dict[str, Definition] = {}
    for number, tool in enumerate(tools, 1):
        fault = definition_fault(tool)
        if not fault and not formats.same(listed.setdefault(tool["name"], tool), tool):
            fault = f"is a second, different definition of {tool['name'][:100]!r}"
        if fault:
            cause = f"cannot pin tool {number} of the server {server}: it {fault}"
            raise InvalidInputError("invalid-tool", cause, "the server has to be fixed")
    return listed


def _pin_bytes(server: str, definition: Definition, path: str) -> bytes:
    """Whatever is written must open again, so it is read back within the reader's limits."""
    try:
        text = json.dumps(definition, indent=2, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        cause = f"a tool of the server {server} is nested too deeply, or holds NaN or infinity"
        raise InvalidInputError("invalid-tool", cause, path=path) from None
    return formats.load(
        "".join(f"{visible(line)}\n" for line in text.split("\n")).encode(), path
    ).data


def _holds(snapshot: Snapshot, path: str, definition: Definition) -> bool:
    try:
        return formats.same(in_order(read_pin(snapshot, path)), in_order(definition))
    except InvalidInputError:
        return False


def _stem(tool: str, *, has_twin: bool) -> str:
    """Twins differ only by case. Their capitals are escaped, for file systems that ignore case."""
    pattern = f"{_ESCAPED}|[A-Z]" if has_twin else _ESCAPED
    stem = re.sub(
        pattern, lambda c: "%" + c[0].encode(errors="surrogatepass").hex("%").upper(), tool
    )
    if 0 < len(stem) <= _MAX_STEM:
        return stem
    return f"{stem[: _MAX_STEM // 2]}{_CUT}{layout.key(tool)[:16]}"


def _tool_in(file: str) -> str:
    stem = file.removesuffix(".json")
    try:
        return unquote(stem, errors="surrogatepass")
    except UnicodeDecodeError:
        return stem
