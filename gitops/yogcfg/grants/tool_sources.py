"""Read the tools that a policy's `tools_from` names.

A source that is absent, empty or partial is an error: read as a short catalog, it would prune
tools that work.
"""

import os
import posixpath
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from yogcfg import edit
from yogcfg.base.disk import Disk
from yogcfg.errors import InvalidInputError
from yogcfg.grants.descriptions import Schema, checked_schema, checked_tool_name, parse_schema
from yogcfg.snapshot.tree import Snapshot

_MAX_REPLY_BYTES = 16 * edit.MAX_BYTES
_WHERE = "a source is relative to the policy; a committed one lies in .yogcfg/ and reads its commit"


@dataclass(frozen=True)
class Files:
    """Where a policy and its sources are read from: one commit, or the disk."""

    read: Callable[[str, int], bytes | None]  # a path and a size limit
    list: Callable[[str], Iterable[str] | None]  # None if the path is no folder
    beside: Callable[[str, str], str]  # a policy's path and a source, to the source's path


def committed_files(snapshot: Snapshot) -> Files:
    def listing(path: str) -> Iterable[str] | None:
        entry = snapshot.entry(path)
        return snapshot.list(path) if entry and entry.is_folder else None

    def beside(policy: str, source: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(policy), source))
        if path.startswith(("/", "../")) or path in (".", "..") or source.startswith("~"):
            hint = "a committed policy reads only its own commit: commit the source beside it"
            raise _unreadable(policy, f"{source} is not a file or folder of this commit", hint)
        return path

    return Files(snapshot.read, listing, beside)


def disk_files(disk: Disk) -> Files:
    def read(path: str, limit: int) -> bytes | None:
        try:
            is_stream = path == "-" or path.startswith(("/dev/std", "/dev/fd/"))
            if not is_stream and os.path.isfile(path) and os.path.getsize(path) <= limit:
                return disk.read(path)
            # A stream cannot be read again, and a large file is read only far enough to refuse it.
            disk.forget()
            with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
                return file.read(limit + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise _unreadable(path, f"cannot be read: {error.strerror}") from None

    def listing(path: str) -> Iterable[str] | None:
        try:
            return disk.list(path)
        except OSError as error:
            raise _unreadable(path, f"cannot be read: {error.strerror}") from None

    def beside(policy: str, source: str) -> str:
        return os.path.join(os.path.dirname(policy), os.path.expanduser(source))

    return Files(read, listing, beside)


def read_source(files: Files, path: str) -> dict[str, Schema]:
    """The tools in a folder of `<name>.json`, or in a saved MCP `tools/list` reply."""
    if "\0" in path:
        raise _unreadable(path, "a path cannot hold a NUL")
    names = files.list(path)
    if names is None:
        return _reply(_required(files, path, _MAX_REPLY_BYTES), path)
    tools = {}
    for name in sorted(names):
        if name.endswith(".json") and not name.startswith("."):
            file = posixpath.join(path, name)
            tool = checked_tool_name(name.removesuffix(".json"), file)
            tools[tool] = parse_schema(_required(files, file, edit.MAX_BYTES), file)
    if not tools:
        raise _unreadable(path, "the tools_from folder holds no <name>.json")
    return tools


def _required(files: Files, path: str, limit: int) -> bytes:
    data = files.read(path, limit)
    if data is None:
        raise _unreadable(path, "tools_from names it, and it does not exist", _WHERE)
    return data


def _reply(data: bytes, path: str) -> dict[str, Schema]:
    reply: Any = edit.load(data, path, max_bytes=_MAX_REPLY_BYTES).value
    if isinstance(reply, dict):
        reply = reply.get("result", reply)
    if not isinstance(reply, dict) or not isinstance(reply.get("tools"), list):
        raise _unreadable(path, "it is not an MCP tools/list reply: it has no list of tools")
    if reply.get("nextCursor"):
        hint = "save every page's tools in one list, without nextCursor"
        raise _unreadable(path, "it is only one page of a tools/list reply", hint)
    tools: dict[str, Schema] = {}
    for number, tool in enumerate(reply["tools"], 1):
        if not (isinstance(tool, dict) and isinstance(tool.get("name"), str)):
            raise _unreadable(path, f"tool {number} has no name")
        name = checked_tool_name(tool["name"], path)
        if "inputSchema" not in tool:
            raise _unreadable(path, f"{name} has no inputSchema")
        if name in tools and not edit.same(tools[name].value, tool["inputSchema"]):
            raise _unreadable(path, f"{name} is listed twice, with different schemas")
        tools[name] = checked_schema(Schema.of(tool["inputSchema"]), f"{path}: {name}")
    if not tools:
        raise _unreadable(path, "the tools/list reply lists no tools")
    return tools


def _unreadable(path: str, cause: str, hint: str | None = None) -> InvalidInputError:
    return InvalidInputError("unreadable-source", cause, hint, path=path)
