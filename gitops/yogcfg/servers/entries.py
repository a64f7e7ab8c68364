"""Read and edit `mcp-servers.yaml`, whose entries have the fields of `.mcp.json`.

Scalars are taken as they are written, so `args: [--port, 8080]` holds two strings. The checks are
made by hand, because the proxy reads this file at every start and jsonschema is slow to load.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, near_matches
from yogcfg.servers.names import checked_server_name, usable_server_name
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Changes, Snapshot

FIELDS = (
    "command",
    "args",
    "env",
    "lock",
    "url",
    "headers",
    "type",
    "oauth",
    "expose",
    "host_name",
)
LOCK_FIELDS = {
    "package": re.compile(r".+"),
    "version": re.compile(r"[0-9][0-9A-Za-z.!+-]*"),
    "as_of": re.compile(r"[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}Z"),
}
EXPOSABLE = ("prompts", "resources")
_NEW_FILE = b"# The MCP servers of this workspace. Their tools are granted in providers.yaml.\n"
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_URL_START = re.compile(r"https?://[^/\s]|\$\{", re.IGNORECASE)

Pairs = tuple[tuple[str, str], ...]  # sorted by name, so that equal launches compare and hash equal


@dataclass(frozen=True)
class Lock:
    """The version that `package`, as the arguments spell it, had at the moment `as_of`.

    Its dependencies are resolved at that moment too.
    """

    package: str
    version: str
    as_of: str


@dataclass(frozen=True)
class Command:
    """A server that is started, and spoken to on its stdin and stdout."""

    command: str
    args: tuple[str, ...] = ()
    env: Pairs = ()
    lock: Lock | None = None

    def fields(self) -> dict[str, Any]:
        given = {"args": list(self.args), "env": dict(self.env)}
        given["lock"] = asdict(self.lock) if self.lock else {}
        return {"command": self.command, **{key: value for key, value in given.items() if value}}

    def mapped(self, change: Callable[[str], str]) -> "Command":
        env = tuple((name, change(value)) for name, value in self.env)
        return Command(change(self.command), tuple(map(change, self.args)), env, self.lock)


@dataclass(frozen=True)
class Endpoint:
    """A server that is reached over HTTP.

    `oauth` says that each user signs in. It holds the settings of a client that was registered by
    hand, if there is one, and never a credential.
    """

    url: str
    headers: Pairs = ()
    is_sse: bool = False
    oauth: Pairs | None = None

    def fields(self) -> dict[str, Any]:
        given = {
            "type": self.is_sse and "sse",
            "headers": dict(self.headers),
            "oauth": self.oauth is not None and (dict(self.oauth) or True),
        }
        return {"url": self.url, **{key: value for key, value in given.items() if value}}

    def mapped(self, change: Callable[[str], str]) -> "Endpoint":
        url, headers = change(self.url), tuple((name, change(v)) for name, v in self.headers)
        oauth = self.oauth and tuple((name, change(value)) for name, value in self.oauth)
        return replace(self, url=url, headers=headers, oauth=oauth)


Launch = Command | Endpoint


@dataclass(frozen=True)
class Server:
    """One entry as it is committed, with every `${VAR}` still in place."""

    name: str
    launch: Launch
    expose: tuple[str, ...] = ()
    host_name: str | None = None  # what the host's own rules call it, if we could not keep that

    @property
    def shown_name(self) -> str:
        return self.host_name or self.name

    def fields(self) -> dict[str, Any]:
        given = {"expose": list(self.expose), "host_name": self.host_name}
        return {**self.launch.fields(), **{key: value for key, value in given.items() if value}}


class _FieldError(Exception):
    def __init__(self, keys: formats.KeyPath, fault: str, hint: str | None = None) -> None:
        self.keys, self.fault, self.hint = keys, fault, hint

    def located(self, document: formats.Document | None = None) -> InvalidInputError:
        cause = f"{formats.dotted(self.keys)} {self.fault}"
        path, line = (document.path, document.line(self.keys)) if document else (None, None)
        return InvalidInputError("invalid-server", cause, self.hint, path=path, line=line)


def read_servers(snapshot: Snapshot) -> Mapping[str, Server]:
    """The workspace's servers by name; none if it has no such file."""
    data = snapshot.read(layout.SERVERS, formats.MAX_BYTES)
    return {} if data is None else _servers_in(data)


def server_named(snapshot: Snapshot, name: str) -> Server:
    servers = read_servers(snapshot)
    if name not in servers:
        hint = near_matches(name, servers) or f"see the servers: {suggest('server list')}"
        raise NotFoundError("no-such-server", f"no server named {name[:100]!r}", hint)
    return servers[name]


def parse_server(name: str, fields: Any) -> Server:
    """The server that `fields` describe, which may come from a `.mcp.json` or from arguments."""
    try:
        return _server(checked_server_name(name), fields)
    except _FieldError as error:
        raise error.located() from None


def entry_changes(snapshot: Snapshot, servers: Mapping[str, Server | None]) -> Changes:
    """Write these entries, or remove those that are None. Only fields that differ are touched."""
    known = read_servers(snapshot)
    data = old = snapshot.read(layout.SERVERS, formats.MAX_BYTES) or _NEW_FILE
    for name, server in servers.items():
        keys = ("servers", name)
        if server is None:
            data = _edited(data, keys, formats.MISSING)
        elif name not in known:
            data = _edited(data, keys, server.fields())
        else:
            data = _updated(data, keys, known[name].fields(), server.fields())
            if type(server.launch) is not type(known[name].launch) and (
                "type" not in server.fields()
            ):
                data = _edited(data, (*keys, "type"), formats.MISSING)
    if not _servers_in(data) and data == _NEW_FILE + b"servers: {}\n":
        return {layout.SERVERS: None}
    return {} if data == old else {layout.SERVERS: Blob(data)}


def _updated(data: bytes, keys: formats.KeyPath, old: Any, new: Any) -> bytes:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))  # so that comments keep their items
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return data if old == new else _edited(data, keys, new)
    for key in {**new, **old}:
        data = _updated(
            data, (*keys, key), old.get(key, formats.MISSING), new.get(key, formats.MISSING)
        )
    return data


def _edited(data: bytes, keys: formats.KeyPath, value: Any) -> bytes:
    document = formats.load(data, layout.SERVERS)
    if value is formats.MISSING:
        return formats.delete_key(document, keys)
    return formats.set_value(document, keys, value)


@functools.lru_cache(maxsize=256)
def _servers_in(data: bytes) -> Mapping[str, Server]:
    """Parsing is slow, and a fleet or a history holds the same few files many times."""
    document = formats.load(data, layout.SERVERS)
    servers: dict[str, Server] = {}
    try:
        top = _mapping((), document.texts, ("servers",))
        for name, fields in _mapping(("servers",), top.get("servers")).items():
            checked_server_name(name, document.path, document.line(("servers", name)))
            if twin := next((other for other in servers if other.lower() == name.lower()), None):
                raise _FieldError(("servers", name), f"differs from {twin} only by case")
            servers[name] = _server(name, fields)
    except _FieldError as error:
        raise error.located(document) from None
    return servers


def _server(name: str, written: Any) -> Server:
    keys = ("servers", name)
    fields = {k: v for k, v in _mapping(keys, written, FIELDS).items() if v not in (None, [], {})}
    if ("command" in fields) == ("url" in fields):
        raise _FieldError(keys, "needs either a command or a url")
    launch = _command(keys, fields) if "command" in fields else _endpoint(keys, fields)
    expose = _texts((*keys, "expose"), fields.get("expose", []))
    if any(kind not in EXPOSABLE for kind in expose):
        raise _FieldError((*keys, "expose"), "may list only prompts and resources")
    host_name = _text((*keys, "host_name"), fields["host_name"]) if "host_name" in fields else None
    if host_name and usable_server_name(host_name) != name:
        raise _FieldError((*keys, "host_name"), f"must be another spelling of {name}")
    return Server(name, launch, tuple(kind for kind in EXPOSABLE if kind in expose), host_name)


def _command(keys: tuple[str, ...], fields: Mapping[str, Any]) -> Command:
    _refuse_other_kind(keys, fields, "command", ("headers", "oauth"), ("stdio",))
    command = _text((*keys, "command"), fields["command"])
    if not command.strip():
        raise _FieldError((*keys, "command"), "is empty")
    env = _pairs((*keys, "env"), fields.get("env"))
    for name, _ in env:
        if not name or re.search(r"[=\0\ud800-\udfff]", name):
            raise _FieldError((*keys, "env", name), "cannot name an environment variable")
    lock = _lock((*keys, "lock"), fields["lock"]) if "lock" in fields else None
    return Command(command, _texts((*keys, "args"), fields.get("args", [])), env, lock)


def _lock(keys: tuple[str, ...], value: Any) -> Lock:
    given = dict(_pairs(keys, _mapping(keys, value, (*LOCK_FIELDS,))))
    if "as_of" in given and not LOCK_FIELDS["as_of"].fullmatch(given["as_of"]):
        given["as_of"] = _in_utc(given["as_of"])
    for key, pattern in LOCK_FIELDS.items():
        if not pattern.fullmatch(given.get(key, "")):
            hint = f"delete the lock, and make a new one with {suggest('server update', keys[1])}"
            raise _FieldError((*keys, key), "is missing or malformed", hint)
    return Lock(**given)


def _in_utc(text: str) -> str:
    """A moment as we write it, since a YAML library may spell it anew. It must name its zone."""
    with contextlib.suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return text


def _endpoint(keys: tuple[str, ...], fields: Mapping[str, Any]) -> Endpoint:
    _refuse_other_kind(
        keys, fields, "url", ("args", "env", "lock"), ("http", "streamable-http", "sse")
    )
    url = _text((*keys, "url"), fields["url"])
    if not _URL_START.match(url):
        raise _FieldError((*keys, "url"), "must start with http:// or https:// and a host")
    headers = _pairs((*keys, "headers"), fields.get("headers"))
    for name, value in headers:
        if not _HEADER_NAME.fullmatch(name):
            raise _FieldError((*keys, "headers", name), "cannot name an HTTP header")
        if "\n" in value or "\r" in value:
            raise _FieldError((*keys, "headers", name), "has a line break")
    oauth = _oauth((*keys, "oauth"), fields.get("oauth", False))
    if oauth is not None and any(name.lower() == "authorization" for name, _ in headers):
        raise _FieldError((*keys, "oauth"), "has no effect beside an Authorization header")
    return Endpoint(url, headers, fields.get("type") == "sse", oauth)


def _oauth(keys: tuple[str, ...], value: Any) -> Pairs | None:
    if not isinstance(value, dict):
        if str(value).lower() not in ("true", "false"):
            raise _FieldError(keys, "must be true, or a mapping with clientId and callbackPort")
        return () if str(value).lower() == "true" else None
    settings = dict(_mapping(keys, value, ("clientId", "callbackPort")))
    if "callbackPort" in settings:
        port = settings["callbackPort"] = str(settings["callbackPort"])
        if not re.fullmatch(r"[1-9][0-9]{0,4}", port) or int(port) > 65535:
            raise _FieldError((*keys, "callbackPort"), "must be a number from 1 to 65535")
    return _pairs(keys, settings)


def _refuse_other_kind(
    keys: tuple[str, ...],
    fields: Mapping[str, Any],
    kind: str,
    foreign: tuple[str, ...],
    types: tuple[str, ...],
) -> None:
    for key in foreign:
        if key in fields:
            raise _FieldError((*keys, key), f"has no effect on a server with a {kind}")
    if fields.get("type", types[0]) not in types:
        hint = "the supported types are stdio, http and sse"
        raise _FieldError((*keys, "type"), f"must be {types[0]} for a server with a {kind}", hint)


def _mapping(keys: formats.KeyPath, value: Any, known: tuple[str, ...] = ()) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise _FieldError(keys, "must be a mapping")
    for key in value:
        if known and key not in known:
            hint = near_matches(key, known) or f"the keys here are {', '.join(known)}"
            raise _FieldError((*keys, key), "is not a known key", hint)
    return value


def _pairs(keys: formats.KeyPath, value: Any) -> Pairs:
    rows = _mapping(keys, value).items()
    return tuple(sorted((name, _text((*keys, name), text)) for name, text in rows))


def _texts(keys: formats.KeyPath, value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise _FieldError(keys, "must be a list", "write it as in [first, second]")
    return tuple(_text((*keys, index), item) for index, item in enumerate(value))


def _text(keys: formats.KeyPath, value: Any) -> str:
    if not isinstance(value, str):
        raise _FieldError(keys, "must be a string", "put it in quotes")
    if re.search(r"[\0\ud800-\udfff]", value):
        raise _FieldError(keys, "has a NUL character, or bytes that are not UTF-8")
    return value
