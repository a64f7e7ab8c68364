"""Read the roles and their grants from `providers.yaml`."""

import functools
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError, NotFoundError, near_matches
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

Grants = Mapping[str, tuple[str, ...]]


class Role(Struct, frozen=True):
    name: str
    tools: tuple[str, ...] | None  # None if the role has no list
    settings: Mapping[str, Any]  # every key of the role, its scalars as they are written


class Providers(Struct, frozen=True, dict=True):
    document: formats.Document
    roles: Mapping[str, Role]

    @functools.cached_property
    def grants(self) -> Grants:
        return {name: role.tools or () for name, role in self.roles.items()}

    def settings(self, role: str) -> dict[str, Any]:
        """A role's keys but `tools`, with numbers as numbers. A model is a name, as written."""
        written = self.roles[role].settings
        typed = {} if written.keys() <= {"tools", "model"} else self.document.get(("roles", role))
        given = {**written, **typed, "model": written.get("model")}
        return {key: value for key, value in given.items() if key != "tools" and value is not None}

    def line(self, role: str, tool: str | None = None) -> int:
        """Where a role, or one tool of its grant, is written."""
        if tool is None:
            return self.document.line(("roles", role))
        return self.document.line(self._places.get((role, tool), grant_keys(role)))

    @functools.cached_property
    def _places(self) -> dict[tuple[str, str], formats.KeyPath]:
        return {
            (role, tool): (*grant_keys(role), index)
            for role, tools in self.grants.items()
            for index, tool in reversed(list(enumerate(tools)))
        }


def grant_keys(role: str) -> tuple[str, ...]:
    return ("roles", role, "tools")


def read_document(
    snapshot: Snapshot, path: str, *, duplicate_keys: bool = False
) -> formats.Document | None:
    """A committed file of any format that has keys, or None if it is absent."""
    data = snapshot.read(path, formats.MAX_BYTES)
    return None if data is None else document_of(data, path, duplicate_keys)


@functools.lru_cache(maxsize=32)
def document_of(data: bytes, path: str, duplicate_keys: bool, /) -> formats.Document:
    """Parsing is slow, and workspaces that differ in one file have the others in common."""
    return formats.load(data, path, duplicate_keys=duplicate_keys, any_format=True)


def read_providers(snapshot: Snapshot) -> Providers | None:
    document = read_document(snapshot, layout.PROVIDERS)
    return None if document is None else parse_providers(document)


def parse_providers(document: formats.Document) -> Providers:
    top = shaped(document, (), document.texts, dict) or {}
    roles = {}
    for name, written in (shaped(document, ("roles",), top.get("roles"), dict) or {}).items():
        settings = shaped(document, ("roles", name), written, dict) or {}
        tools = shaped(document, grant_keys(name), settings.get("tools"), list)
        for index, tool in enumerate(tools or ()):
            if not isinstance(tool, str):
                raise _misshapen(document, (*grant_keys(name), index), "tool name")
        roles[name] = Role(name, None if tools is None else tuple(tools), settings)
    return Providers(document, roles)


def grants_of(snapshot: Snapshot) -> Grants:
    data = snapshot.read(layout.PROVIDERS, formats.MAX_BYTES)
    return {} if data is None else _grants_in(data)


@functools.lru_cache(maxsize=256)
def _grants_in(data: bytes) -> Grants:
    """Parsing is slow, and a fleet or a history holds the same few files many times."""
    return parse_providers(document_of(data, layout.PROVIDERS, False)).grants


def granted_names(snapshot: Snapshot) -> set[str]:
    """The tools that any role holds, with or without limits."""
    return {tool_of(grant) for grants in grants_of(snapshot).values() for grant in grants}


def missing_role(snapshot: Snapshot, role: str) -> NotFoundError:
    file, roles = layout.PROVIDERS, grants_of(snapshot)
    if snapshot.entry(file) is None:
        hint = f"write it: {suggest('file edit', file)}"
        return NotFoundError("unknown-path", "the file is missing", hint, path=file)
    hint = near_matches(role, roles) or f"the roles are: {', '.join(roles) or 'none'}"
    return NotFoundError("unknown-role", f"there is no role {role}", hint, path=file)


def shaped(document: formats.Document, keys: formats.KeyPath, value: Any, shape: type) -> Any:
    """`value`, which lies at `keys`, if it is null or has the shape."""
    if value is None or isinstance(value, shape):
        return value
    raise _misshapen(document, keys, "list" if shape is list else "mapping")


def _misshapen(document: formats.Document, keys: formats.KeyPath, wanted: str) -> InvalidInputError:
    kinds = {dict: "a mapping", list: "a list", str: "a string", type(None): "empty"}
    found = kinds.get(type(document.get(keys)), "a single value")
    return InvalidInputError(
        f"not-a-{wanted.replace(' ', '-')}",
        f"not a {wanted}: {formats.dotted(keys) if keys else 'the file'} is {found}",
        None if wanted == "mapping" else "write a grant as in `tools: [bash, read_file]`",
        path=document.path,
        line=document.line(keys),
    )
