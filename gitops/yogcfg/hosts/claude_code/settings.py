"""Claude Code's settings files, and what they say about servers and hooks.

Claude Code matches its lists of servers against the command that it starts, which is our proxy's.
So they are applied here, to the server behind the proxy. A file that cannot be read is an error,
since it could hide a denial.
"""

import json
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import shaped
from yogcfg.servers.entries import Command, Server
from yogcfg.servers.names import spelt
from yogcfg.servers.variables import VARIABLE

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
SOURCES = ("user", "project", "local")
MANAGED, FLAG = "managed", "flag"
MANAGED_FOLDER = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)

PROFILES = "/Library/Managed Preferences" if sys.platform == "darwin" else None

_URL = re.compile(r"(?:([^:/?#]*)://)?(?:[^/?#]*@)?([^/?#]*)([^?#]*)(\?[^#]*)?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_HOOKS = rb"""(?m)^["']?hooks["']? *:"""
_DEEPEST = 10


def read_object(disk: Disk, path: str, shown: str | None = None) -> formats.Document | None:
    """A JSON object, or None if the file is absent or empty."""
    document = read_document(disk, path, shown or path)
    if document is None or shaped(document, (), document.value, dict) is None:
        return None
    return document


def read_document(disk: Disk, path: str, shown: str) -> formats.Document | None:
    """As in Claude Code, the last of two equal keys counts."""
    try:
        data = disk.read_private(path, formats.MAX_BYTES + 1)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
        raise InvalidInputError("unreadable-file", cause, path=shown) from None
    if data is None or not data.strip():
        return None
    return formats.load(
        data, shown, any_format=shown.endswith((".json", ".md")), duplicate_keys=True
    )


def _profiles() -> list[str]:
    """Where macOS puts what device management sets, for the machine and for its user."""
    if PROFILES is None:
        return []
    import pwd

    folders = (PROFILES, f"{PROFILES}/{pwd.getpwuid(os.getuid()).pw_name}")
    return [f"{folder}/com.anthropic.claudecode.plist" for folder in folders]


def _read_profile(disk: Disk, path: str) -> formats.Document | None:
    if (data := disk.read_private(path)) is None:
        return None
    import plistlib
    from xml.parsers.expat import ExpatError

    try:
        text = json.dumps(dict(plistlib.loads(data)), default=str)
    except (ValueError, TypeError, ExpatError) as error:
        raise InvalidInputError("unreadable-file", f"cannot be read: {error}", path=path) from None
    return formats.load(text.encode(), path)


def up_to_checkout(disk: Disk, folder: str) -> list[str]:
    """`folder`, and those above it in its Git checkout, nearest first."""
    folders = [folder]
    while not disk.exists(f"{folders[-1]}/.git"):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            return [folder]
        folders.append(parent)
    return folders


def home_folder(disk: Disk) -> str:
    return disk.variable("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


@dataclass(frozen=True)
class Settings:
    """`files` holds each file with its source. Of two values, the later file's counts."""

    disk: Disk
    files: tuple[tuple[str, formats.Document], ...]

    @classmethod
    def shared(cls, disk: Disk, project: str) -> Self:
        document = read_object(disk, f"{project}/{SHARED}", SHARED)
        return cls(disk, (("project", document),) if document else ())

    @classmethod
    def at(
        cls,
        disk: Disk,
        folder: str,
        sources: Collection[str] = SOURCES,
        flag: formats.Document | None = None,
    ) -> Self:
        """All that holds for a session started in `folder`."""
        home, extra = home_folder(disk), f"{MANAGED_FOLDER}/managed-settings.d"
        roots = _checkout_roots(disk, up_to_checkout(disk, folder)[-1])
        paths = [("user", f"{home}/settings.json"), ("project", f"{folder}/{SHARED}")]
        paths += [("local", f"{each}/{LOCAL}") for each in dict.fromkeys([*roots, folder])]
        managed = [f"{MANAGED_FOLDER}/managed-settings.json"]
        managed += [f"{extra}/{name}" for name in disk.list(extra) or () if name.endswith(".json")]
        managed.append(f"{home}/remote-settings.json")  # what an organisation last sent
        files = [(source, read_object(disk, path)) for source, path in paths if source in sources]
        files += [(FLAG, flag), *((MANAGED, read_object(disk, path)) for path in managed)]
        files += [(MANAGED, _read_profile(disk, path)) for path in _profiles()]
        return cls(disk, tuple((source, document) for source, document in files if document))

    def only(self, *sources: str) -> "Settings":
        return Settings(self.disk, tuple(file for file in self.files if file[0] in sources))

    def last(self, *keys: str) -> Any:
        values = (document.get(keys) for _, document in reversed(self.files))
        return next((each for each in values if each is not formats.MISSING), None)

    def items(self, *keys: str) -> Iterator[tuple[Any, str]]:
        """The items of a list in all files, each with its file."""
        for _, document in self.files:
            shaped(document, keys[:1], document.value.get(keys[0]), dict if keys[1:] else list)
            yield from ((item, document.path) for item in document.items(keys) or ())

    def mapping(self, key: str) -> dict[str, Any]:
        each = (shaped(doc, [key], doc.value.get(key), dict) or {} for _, doc in self.files)
        return {name: value for mapping in each for name, value in mapping.items()}

    @property
    def variables(self) -> dict[str, str]:
        """What Claude Code lays over its environment, and so over that of each server."""
        return {name: formats.shown(value) for name, value in self.mapping("env").items()}

    def variable(self, name: str) -> str | None:
        variables = self.variables
        return variables[name] if name in variables else self.disk.variable(name)

    def is_on(self, variable: str) -> bool:
        return (self.variable(variable) or "").strip().lower() in ("1", "true", "yes", "on")

    @property
    def unknown(self) -> str | None:
        """Why the managed settings cannot be known, in which case they may forbid anything."""
        has_helper = any(map(self.only(MANAGED).last, ("policyHelper", "policyHelpers")))
        return (
            "a policyHelper, which we cannot ask, gives the managed settings"
            if has_helper
            else None
        )

    def only_from_plugins(self, kind: str) -> bool:
        locked = self.only(MANAGED).last("strictPluginOnlyCustomization")
        return kind in locked if isinstance(locked, list) else bool(locked)

    @property
    def limits_servers(self) -> bool:
        return any(doc.value.get("allowedMcpServers") is not None for _, doc in self.files)

    def refusal(self, server: Server, *, expand: bool = True) -> str | None:
        """Why Claude Code would not load a server. Without `expand`, a doubt is no refusal."""
        name = server.shown_name
        for entry, path in self.items("disabledMcpjsonServers"):
            if spelt(str(entry)) == spelt(name):
                return f"disabledMcpjsonServers in {path} names its server"
        if self.only_from_plugins("mcp"):
            return "strictPluginOnlyCustomization in the managed settings admits no such server"
        for entry, path in self.items("deniedMcpServers"):
            if self._names(entry, server, expand, denies=True):
                return f"deniedMcpServers in {path} covers its server"
        managed = self.only(MANAGED)
        deciding = managed if managed.last("allowManagedMcpServersOnly") else self
        if not deciding.limits_servers:
            return None
        entries = [each for each, _ in deciding.items("allowedMcpServers") if type(each) is dict]
        # Once a list has an entry of the server's own kind, a name no longer admits it.
        kind = "serverCommand" if isinstance(server.launch, Command) else "serverUrl"
        entries = [each for each in entries if kind in each] or entries
        if any(self._names(each, server, expand, denies=False) for each in entries):
            return None
        return "allowedMcpServers does not list its server"

    def admits_command(self, name: str, command: Sequence[str]) -> bool:
        launch = Command(command[0], tuple(command[1:]))
        return self.refusal(Server(name, launch)) is None

    def _names(self, entry: Any, server: Server, expand: bool, *, denies: bool) -> bool:
        given, launch = entry if isinstance(entry, dict) else {"serverName": entry}, server.launch
        if given.get("serverName") == server.shown_name:
            return True
        if isinstance(launch, Command):
            listed, actual = given.get("serverCommand"), [launch.command, *launch.args]
        else:
            listed, actual = given.get("serverUrl") and [given["serverUrl"]], [launch.url]
        if not isinstance(listed, list):
            return False
        listed = [str(word) for word in listed]
        if expand:
            listed, actual = self._expanded(listed), self._expanded(actual)
        elif listed != actual and any(map(VARIABLE.search, (*listed, *actual))):
            return not denies
        if isinstance(launch, Command):
            return listed == actual
        return _covers(listed[0], actual[0], denies=denies)

    def _expanded(self, texts: Sequence[str]) -> list[str]:
        def value(found: re.Match[str]) -> str:
            candidates = (self.variable(found[1]), found[2], found[0])
            return next(each for each in candidates if each is not None)

        return [VARIABLE.sub(value, text) for text in texts]


def personally_disabled(disk: Disk, folder: str) -> Iterator[str]:
    """The servers that the user turned down in this project, as `~/.claude.json` has them."""
    base = disk.variable("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    roots = _checkout_roots(disk, up_to_checkout(disk, folder)[-1])
    for project in dict.fromkeys([folder, *roots]):
        keys = ("projects", project, "disabledMcpjsonServers")
        yield from map(spelt, disk.texts_in_json(f"{base}/.claude.json", keys))


def has_front_matter_hooks(disk: Disk, folder: str) -> bool:
    """Whether an agent, command or skill of the project or the user may bring hooks of its own."""
    paths: list[str] = []
    for root in (home_folder(disk), *(f"{each}/.claude" for each in up_to_checkout(disk, folder))):
        paths += (f"{root}/{p}" for k in ("agents", "commands") for p in markdown(disk, root, k))
        paths += (f"{root}/skills/{name}SKILL.md" for name in disk.list(f"{root}/skills") or ())
    return any(re.search(_HOOKS, disk.read_private(p, formats.MAX_BYTES) or b"") for p in paths)


def markdown(disk: Disk, root: str, folder: str) -> Iterator[str]:
    for name in disk.list(f"{root}/{folder}") or ():
        if name.endswith(".md"):
            yield f"{folder}/{name}"
        elif name.endswith("/") and folder.count("/") < _DEEPEST:  # a symlink may loop
            yield from markdown(disk, root, f"{folder}/{name[:-1]}")


def _checkout_roots(disk: Disk, root: str) -> list[str]:
    """A linked work tree also has the personal settings of the main one."""
    linked = re.match(rb"gitdir: (.*)/\.git/worktrees/", disk.read(f"{root}/.git") or b"")
    return [disk.real(os.path.join(root, os.fsdecode(linked[1]))), root] if linked else [root]


def _covers(pattern: str, url: str, *, denies: bool) -> bool:
    """A `*` in the host stays within it, and a pattern with no path covers every path."""
    if pattern == "*":
        return True
    scheme, host, path, query = _parts(pattern)
    its_scheme, its_host, its_path, its_query = _parts(url)
    if host.endswith(":*") and ":" not in its_host.rpartition("]")[2]:
        host = host[:-2]
    if not (_matches(scheme or "*", its_scheme) and _matches(host, its_host)):
        return False
    tails = [(its_path or "/") + its_query]
    if denies and not query:
        tails += [its_path, its_path.rstrip("/"), its_path.rstrip("/") + "/"]
    return not (path or query) or any(_matches(path + query, tail) for tail in tails)


def _parts(url: str) -> tuple[str, str, str, str]:
    found = _URL.match(url.strip().replace("\\", "/"))
    assert found  # every part is optional
    scheme, host, path, query = found.groups("")
    host = host.lower().removesuffix(_USUAL_PORTS.get(scheme.lower(), ""))
    tidy = os.path.normpath(path) + "/" * path.endswith("/") if "/." in path else path
    return scheme.lower(), re.sub(r"\.(?=:|$)", "", host), tidy, query


def _matches(pattern: str, text: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text))
