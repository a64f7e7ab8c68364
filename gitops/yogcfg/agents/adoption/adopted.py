"""The record of what a workspace adopted from a project, and how to find that project again."""

import json
import os
from dataclasses import dataclass
from typing import Any

import msgspec

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.hosts.project import ProjectConfig
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Snapshot
from yogcfg.store.checkouts import first_commit, holds_commit
from yogcfg.store.repository import Store

VERSION = 1
_MARKS = (".git", *layout.HOST_FILES)
_MAX_BYTES = 16 * formats.MAX_BYTES


@dataclass(frozen=True)
class Place:
    """Three ways to know a project, none of which is a path of one machine."""

    path: str  # from the repository's folder
    name: str  # of its folder
    commit: str | None = None  # one that its clones have
    within: str = "."  # its path in that commit's checkout

    @classmethod
    def of(cls, store: Store, folder: str) -> "Place":
        root, commit = first_commit(folder)
        path, name = os.path.relpath(folder, store.root), os.path.basename(folder)
        return cls(path, name, commit, os.path.relpath(folder, root))

    def around(self, store: Store, start: str) -> list[str]:
        """The folders from the project's root down to `start`; none if it lies elsewhere."""
        disk, folders = store.disk, [start]
        beside = disk.real(os.path.join(store.root, self.path))
        while (parent := os.path.dirname(folders[0])) != folders[0]:
            folders.insert(0, parent)
        for at, folder in reversed(list(enumerate(folders))):
            root = os.path.normpath(os.path.join(folder, self.within))
            if folder == beside:
                return folders[at:]
            if self.commit and root in folders and holds_commit(disk, folder, self.commit):
                return folders[folders.index(root) :]
        # A shallow clone or a copy has only its name. A wrong guess can only take tools away.
        named = [at for at, each in enumerate(folders) if os.path.basename(each) == self.name]
        found = [at for at in named if any(disk.exists(f"{folders[at]}/{n}") for n in _MARKS)]
        return folders[found[-1] :] if found else []


@dataclass(frozen=True)
class Adopted:
    """`failed` names the project's servers that could not be asked for their tools."""

    place: Place
    config: ProjectConfig
    failed: tuple[str, ...] = ()

    def blob(self) -> Blob:
        stored = {"version": VERSION, "project": vars(self.place), "failed": self.failed}
        text = json.dumps(stored | self.config.stored(), indent=2, ensure_ascii=False)
        return Blob(f"{text}\n".encode(errors="backslashreplace"))


@dataclass
class _Role:
    file: str
    tools: list[str]
    without: list[str]
    settings: dict[str, Any]
    soul: list[str]


@dataclass
class _Stored:
    project: Place
    failed: tuple[str, ...]
    servers: dict[str, dict[str, Any]]
    denied: list[str]
    roles: dict[str, _Role]


def read_adopted(snapshot: Snapshot, *, unless_damaged: bool = False) -> Adopted | None:
    try:
        return _read(snapshot)
    except InvalidInputError as error:
        if unless_damaged and error.code != "unknown-version":
            return None
        raise


def _read(snapshot: Snapshot) -> Adopted | None:
    data = snapshot.read(layout.ADOPTED, _MAX_BYTES)
    if data is None:
        return None
    value = formats.load(data, layout.ADOPTED, max_bytes=_MAX_BYTES).value
    version = value.get("version") if isinstance(value, dict) else None
    if type(version) is int and version > VERSION:
        cause = f"it has version {version}, and this release reads up to {VERSION}"
        raise InvalidInputError("unknown-version", cause, "upgrade yogcfg", path=layout.ADOPTED)
    try:
        stored = msgspec.convert(value, _Stored)
        return Adopted(stored.project, ProjectConfig.from_stored(value), stored.failed)
    except (msgspec.ValidationError, InvalidInputError) as error:
        hint = f"remove it, and adopt the project again: {stop_following()}"
        cause = f"it is damaged: {error}"
        raise InvalidInputError("invalid-record", cause, hint, path=layout.ADOPTED) from None


def project_folder(store: Store, snapshot: Snapshot) -> str | None:
    """The adopted project, if it is around the current folder or where it was adopted."""
    adopted = read_adopted(snapshot, unless_damaged=True)
    if adopted is None:
        return None
    beside = os.path.realpath(os.path.join(store.root, adopted.place.path))
    folder = (adopted.place.around(store, os.getcwd()) or [beside])[0]
    return folder if os.path.isdir(folder) else None


def stop_following() -> str:
    return suggest("file rm", layout.ADOPTED, "--allow", "control")
