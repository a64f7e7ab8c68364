"""List, read and export a workspace's files, with no checkout."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.options import InWorkspace, PreviewsWorkspace
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, near_matches
from yogcfg.policy.comparison import EntryKind
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.tree import SUBMODULE, Entry, Snapshot
from yogcfg.store import folders, history
from yogcfg.store.exports import Export
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context, operation


@dataclass(frozen=True)
class ListedFile:
    path: str
    kind: EntryKind
    size: int | None  # null for a submodule
    id: str


@dataclass(frozen=True)
class FileListing:
    commit: str
    files: tuple[ListedFile, ...]


@dataclass(frozen=True)
class FileContent:
    """`content` is the text if `encoding` is `utf-8`, and otherwise the bytes in `base64`."""

    commit: str
    path: str
    kind: EntryKind
    encoding: str
    content: str

    @property
    def data(self) -> bytes:
        """The exact bytes."""
        return self.content.encode() if self.encoding == "utf-8" else base64.b64decode(self.content)


@dataclass(frozen=True)
class FileExport:
    """`differing` and `removed` name what was written and deleted, or in a dry run would be."""

    commit: str
    folder: str
    written: int
    unchanged: int
    dry_run: bool
    warnings: tuple[str, ...]
    differing: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


@operation
def file_ls(
    context: Context, path: str = "", *, rev: str | None = None, **_shared: Unpack[InWorkspace]
) -> FileListing:
    """Every file at or below `path`, at the workspace's tip or at the commit `rev`."""
    commit, snapshot = _source(context, context.options.workspace, rev)
    path = tree_path(path)
    existing(snapshot, path)
    files = tuple(
        ListedFile(name, EntryKind.of(e), None if e.mode == SUBMODULE else snapshot.size(e), e.id)
        for name, e in folders.bounded_walk(snapshot, path).items()
    )
    return FileListing(commit, files)


@operation
def file_cat(
    context: Context, path: str, *, rev: str | None = None, **_shared: Unpack[InWorkspace]
) -> FileContent:
    """A file's content, or a symlink's target."""
    commit, snapshot = _source(context, context.options.workspace, rev)
    path = checked_path(path)
    entry = existing(snapshot, path)
    if entry.is_folder or entry.mode == SUBMODULE:
        cause = f"is a {'folder' if entry.is_folder else 'submodule'}"
        raise InvalidInputError(
            "not-a-file", cause, f"{suggest('file ls')} lists the files", path=path
        )
    data = snapshot.data(entry)
    try:
        encoding, content = "utf-8", data.decode()
    except UnicodeDecodeError:
        encoding, content = "base64", base64.b64encode(data).decode()
    return FileContent(commit, path, EntryKind.of(entry), encoding, content)


@operation
def file_export(
    context: Context,
    folder: StrPath,
    *,
    paths: str | Sequence[str] = (),
    rev: str | None = None,
    force: bool = False,
    check: bool = False,
    delete: bool = False,
    **_shared: Unpack[PreviewsWorkspace],
) -> FileExport:
    """Write the tree, or its `paths`, into `folder`. Only `force` replaces other content.

    `check` writes nothing, and says what differs. `delete` removes the files that the workspace
    no longer has, and replaces outdated ones, where their bytes are a version from its history.
    """
    commit, snapshot = _source(context, context.options.workspace, rev)
    folder, parts = os.fspath(folder), [tree_path(path) for path in one_or_many(paths) or [""]]
    if not folder:  # as an unset shell variable gives
        raise InvalidInputError("usage", "the folder's name is empty", "`.` is the current one")
    entries = {p: e for part in parts for p, e in folders.bounded_walk(snapshot, part).items()}
    files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
    export = Export(context.store, snapshot, files, parts, folder)
    removed, edited = export.leftovers() if check or delete else ([], [])
    for part in parts:
        if not ((check or delete) and any(layout.is_under(path, part) for path in export.past)):
            existing(snapshot, part)
    if not check:
        export.refuse_clashes(removed, force=force, renew=delete)
    if not (check or context.options.dry_run):
        export.write(removed, replaces=force or delete)
    warnings = [f"{path} is a submodule, and is left out" for path in entries if path not in files]
    warnings += [f"{path} has left the workspace, but stays since it was edited" for path in edited]
    if (check or delete) and context.store.is_shallow:
        warnings.append("this clone is shallow, so files from before its history are not known")
    return FileExport(
        commit,
        os.path.abspath(folder),
        written=len(export.needed),
        unchanged=len(files) - len(export.needed),
        dry_run=context.options.dry_run or check,
        warnings=tuple(warnings),
        differing=tuple(export.needed),
        removed=tuple(removed),
    )


def tree_path(path: str) -> str:
    """A checked path, or the empty one for the root."""
    return "" if path in ("", ".", "./") else checked_path(path)


def existing(snapshot: Snapshot, path: str) -> Entry:
    entry = snapshot.entry(path)
    if entry is None:
        folder, slash, _ = path.rpartition("/")
        beside = (folder + slash + name for name in snapshot.list(folder))
        hint = near_matches(path, beside) or f"{suggest('file ls')} lists the files"
        raise NotFoundError("unknown-path", "there is no such file", hint, path=path)
    return entry


def _source(context: Context, workspace: str, rev: str | None) -> tuple[str, Snapshot]:
    store = context.store
    commit = Branches(store).tip(workspace).commit if rev is None else history.resolve(store, rev)
    return commit, store.snapshot(commit)
