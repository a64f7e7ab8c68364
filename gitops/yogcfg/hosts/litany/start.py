"""Find what would make litany refuse to start an agent.

litany looks only at the role that it is starting. Here every role is checked, so that a broken one
does not stay hidden until it is needed.
"""

import contextlib
import functools
import re
from collections.abc import Iterator

import msgspec

from yogcfg import formats
from yogcfg.base.text import decode
from yogcfg.errors import InvalidInputError
from yogcfg.formats.nodes import Kind
from yogcfg.grants.descriptions import Schema, description, is_tool_name
from yogcfg.grants.findings import Finding, problem
from yogcfg.grants.providers import document_of
from yogcfg.hosts.interface import Config
from yogcfg.hosts.litany.files import MANIFEST_FILE, VERSION, WORKFLOW_FILE, text_path
from yogcfg.hosts.litany.shapes import (
    Each,
    Fault,
    Fields,
    Flag,
    Number,
    OneOf,
    OrNull,
    Shape,
    Text,
)
from yogcfg.hosts.litany.workflow import WORKFLOW, workflow_faults
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

ROLE_KEYS = ("provider", "model")

_NAME = Text(typed=True)
_ROLE = Fields(
    optional={
        **dict.fromkeys(ROLE_KEYS, OrNull(_NAME)),  # their absence is a finding of its own
        "tools": OrNull(Each(Kind.LIST, _NAME)),
        "effort": OrNull(OneOf(("low", "medium", "high"))),
        "priority": OrNull(Flag()),
        "max_output_tokens": OrNull(Number()),
    }
)
_PROVIDERS = Fields(optional={"roles": OrNull(Each(Kind.MAPPING, OrNull(_ROLE)))})
_PATHS = Each(Kind.LIST, Text(r"(?!/|(.*/)?\.\.(/|\Z)).+", "a relative path without .."))
_PROMPT = Fields(
    {
        "budget_tokens": Number(least=1),
        "overflow": OneOf(("drop_oldest_summaries", "truncate", "drop")),
    },
    {"pinned": _PATHS, "order": _PATHS},
)
_MANIFEST = Fields(optional={"roles": Each(Kind.MAPPING, _PROMPT)})
_TOOL_TEXT = Fields({"name": Text(), "description": Text()})
_SHAPES: dict[str, Shape] = {
    layout.PROVIDERS: OrNull(_PROVIDERS),
    WORKFLOW_FILE: WORKFLOW,
    MANIFEST_FILE: _MANIFEST,
}
_PAST_A_LIMIT = ("too-large", "too-deep")


def start_problems(committed: Config, converged: Config, newest_format: int) -> Iterator[Finding]:
    def check(path: str, roles: tuple[str, ...] = ()) -> Iterator[Finding]:
        data = converged.snapshot.read(path, formats.MAX_BYTES)
        if data is None:
            yield _missing(path)
            return
        faults = _faults(data, path, roles, newest_format)
        if isinstance(faults, InvalidInputError):
            yield problem("unreadable-by-litany", faults.cause, path, faults.line)
            return
        for keys, text in faults:
            message = f"{formats.dotted(keys) if keys else 'the file'} {text}"
            line = _line(committed.snapshot, path, keys)
            yield problem("refused-by-litany", message, path, line)

    yield from _version_problems(converged.snapshot, newest_format)
    yield from _role_problems(committed, converged)
    yield from check(layout.PROVIDERS)
    yield from check(WORKFLOW_FILE, tuple(converged.providers.roles))
    yield from check(MANIFEST_FILE)
    granted = dict.fromkeys(tool for tools in converged.providers.grants.values() for tool in tools)
    for tool in filter(is_tool_name, granted):
        yield from _schema_problems(converged.snapshot, tool)
        if converged.snapshot.entry(text_path(tool)):
            yield from check(text_path(tool))


@functools.lru_cache(maxsize=256)
def _faults(
    data: bytes, path: str, roles: tuple[str, ...], newest_format: int
) -> list[Fault] | InvalidInputError:
    document = _load(data, path)
    if isinstance(document, InvalidInputError):
        return document
    faults = list(_SHAPES.get(path, _TOOL_TEXT).faults(document.root, ()))
    if path == WORKFLOW_FILE and not faults:
        return list(workflow_faults(document, roles, newest_format))
    return faults


def readable_text(data: bytes, path: str) -> formats.Document | None:
    """A tool's text file, if litany can read it."""
    document = _load(data, path)
    if isinstance(document, InvalidInputError) or any(_TOOL_TEXT.faults(document.root, ())):
        return None
    return document


def _version_problems(snapshot: Snapshot, newest: int) -> Iterator[Finding]:
    data = snapshot.read(VERSION, formats.MAX_BYTES)
    if data is None:
        yield _missing(VERSION)
    elif not (number := re.fullmatch(rb"\s*\+?0*([0-9]{1,9})\s*", data)):
        message = "the file must hold only a number such as 1, with no byte order mark"
        yield problem("refused-by-litany", message, VERSION, 1)
    elif int(number[1]) > newest:
        message = f"the format is {int(number[1])}, and litany reads only up to {newest}"
        yield problem("refused-by-litany", message, VERSION, 1)


def _role_problems(committed: Config, converged: Config) -> Iterator[Finding]:
    file, providers, lines = layout.PROVIDERS, converged.providers, committed.providers
    for key in ("providers", "models"):
        if key in (providers.document.value or {}):
            message = f"litany refuses a top-level {key} key"
            yield problem("refused-key", message, file, lines.document.line([key]))
    if not providers.roles:
        yield problem("missing-role", "there are no roles", file, 1)
    for name, role in providers.roles.items():
        for key in ROLE_KEYS:
            if not role.settings.get(key):
                yield problem("incomplete-role", f"{name} has no {key}", file, lines.line(name))
        soul = f"{layout.SOULS}/{name}.md"
        entry = converged.snapshot.reach(soul)
        if not (entry and entry.is_file):
            message = f"{name} has no soul: {soul} is {'no regular file' if entry else 'missing'}"
            yield problem("missing-soul", message, file, lines.line(name))


def _schema_problems(snapshot: Snapshot, tool: str) -> Iterator[Finding]:
    """We read a byte order mark and half a surrogate pair. msgspec, like litany, does not."""
    path = layout.description_path(tool)
    entry = snapshot.entry(path)
    if not (entry and entry.is_file):
        return
    try:
        msgspec.json.decode(snapshot.read(path, formats.MAX_BYTES) or b"")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if isinstance(description(snapshot, tool), Schema):  # else it has a finding already
            message = f"litany needs strict JSON with no byte order mark: {error}"
            yield problem("unreadable-by-litany", message, path, 1)


def _missing(path: str) -> Finding:
    return problem("missing-file", "the file is missing, and litany needs it to start", path)


def _line(snapshot: Snapshot, path: str, keys: formats.KeyPath) -> int | None:
    document = _load(snapshot.read(path, formats.MAX_BYTES) or b"", path)
    return None if isinstance(document, InvalidInputError) else document.line(keys)


@functools.lru_cache(maxsize=1024)
def _load(data: bytes, path: str) -> formats.Document | InvalidInputError:
    """Parsing is slow, and a fleet holds the same few files many times."""
    try:
        document = document_of(data, layout.PROVIDERS, False)  # so that file is parsed only once
    except InvalidInputError as error:
        if error.code in _PAST_A_LIMIT:
            error.path = path
            raise
        return error
    # litany trims the file, and counts a byte order mark as a column. Either moves the first line.
    text = decode(data, "file.yaml")
    seen = f" {text}" if data.startswith(b"\xef\xbb\xbf") else text.lstrip()
    if seen == text:
        return document
    with contextlib.suppress(InvalidInputError):
        if formats.same(formats.load(seen.encode(), "file.yaml").value, document.value):
            return document
    cause = "litany misreads the first line: remove the byte order mark or the indent before it"
    return InvalidInputError("unreadable-by-litany", cause, line=1)
