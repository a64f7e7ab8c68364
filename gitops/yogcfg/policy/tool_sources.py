"""Read the tools that a policy's `tools_from` names.

A source that is absent, empty or partial is an error: read as a short catalog, it would prune
tools that work. One bad tool in it is not, and matters only where it is granted or required.
"""

import os
import posixpath
import sys
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.errors import InvalidInputError
from yogcfg.grants.descriptions import Schema
from yogcfg.grants.tool_lists import Tool, is_definition, is_partial, is_reply, listed_tools
from yogcfg.snapshot.tree import Snapshot

_MAX_REPLY_BYTES = 16 * formats.MAX_BYTES
_WHERE = "a source is relative to the policy; a committed one lies in .yogcfg/ and reads its commit"


class Files(Struct, frozen=True):
    """Where a policy and its sources are read from: one commit, or the disk."""

    read: Callable[[str, int], bytes | None]  # a path and a size limit
    list: Callable[[str], Iterable[str] | None]  # None if the path is no folder
    beside: Callable[[str, str], str]  # a policy's path and a source, to the source's path


def committed_files(snapshot: Snapshot) -> Files:
    def listing(path: str) -> Iterable[str] | None:
        entry = snapshot.reach(path)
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


def read_sources(files: Files, paths: Iterable[str]) -> dict[str, Tool]:
    """The tools of all sources, by name. One that two of them disagree on is unusable."""
    tools: dict[str, Tool] = {}
    for path in paths:
        for tool in _source(files, path):
            first = tools.setdefault(tool.name, tool)
            if first is tool:
                continue
            flaw = first.flaw
            if not first.schema.means(tool.schema):
                flaw = (
                    f"{first.origin} and {tool.origin} give it different schemas; "
                    "settle which under the policy's tools"
                )
            read_only = first.read_only and tool.read_only
            text = first.text or tool.text
            tools[tool.name] = replace(first, text=text, read_only=read_only, flaw=flaw)
    return tools


def _source(files: Files, path: str) -> list[Tool]:
    if "\0" in path:
        raise _unreadable(path, "a path cannot hold a NUL")
    names = files.list(path)
    if names is None:
        return _reply(_loaded(files, path).value, path)
    names = sorted(name for name in names if name.endswith(".json") and not name.startswith("."))
    if not names:
        raise _unreadable(path, "the tools_from folder holds no <name>.json")
    return [tool for name in names for tool in _folder_file(files, posixpath.join(path, name))]


def _folder_file(files: Files, path: str) -> list[Tool]:
    """A reply, one whole definition, or the schema of the tool that the file is named for."""
    document = _loaded(files, path)
    value, name = document.value, posixpath.basename(path).removesuffix(".json")
    if is_reply(value):
        return _reply(value, path)
    if is_definition(value):
        return _reply([{"name": name, **value}], path)
    return [Tool(name, path, Schema(value, document.data))]


def _loaded(files: Files, path: str) -> formats.Document:
    data = files.read(path, _MAX_REPLY_BYTES)
    if data is None:
        raise _unreadable(path, "tools_from names it, and it does not exist", _WHERE)
    return formats.load(data, path, max_bytes=_MAX_REPLY_BYTES)


def _reply(value: Any, path: str) -> list[Tool]:
    definitions = listed_tools(value)
    if definitions is None:
        raise _unreadable(path, "it is not an MCP tools/list reply: it has no list of tools")
    if is_partial(value):
        hint = "save every page's tools in one list, without nextCursor"
        raise _unreadable(path, "it is only one page of a tools/list reply", hint)
    if not definitions:
        raise _unreadable(path, "the tools/list reply lists no tools")
    return [Tool.defined(each["name"], path, each) for each in definitions]


def _unreadable(path: str, cause: str, hint: str | None = None) -> InvalidInputError:
    return InvalidInputError("unreadable-source", cause, hint, path=path)
