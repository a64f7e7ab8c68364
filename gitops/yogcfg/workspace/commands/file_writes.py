"""Put, remove and edit a workspace's files, with no checkout.

None of these needs a readable policy or `providers.yaml`, since they are how those get fixed.
"""

import contextlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.options import WritesWorkspace
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.base.text import counted
from yogcfg.errors import ConflictError, InvalidInputError, StoreError, YogcfgError
from yogcfg.grants.changes import GrantChange, shown_changes
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.comparison import ChangeKind
from yogcfg.policy.converging.draft import Verb
from yogcfg.policy.file_checks import check_files, refuse_protected
from yogcfg.policy.limit_checks import UNKNOWN_FIELD
from yogcfg.policy.results import WorkspaceDrift
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import EXECUTABLE, Blob, Changes, Snapshot
from yogcfg.store import folders
from yogcfg.store.workspaces import Tip
from yogcfg.workspace.commands.file_reads import existing, tree_path
from yogcfg.workspace.context import Context, operation
from yogcfg.write.writer import Writer, Written


@dataclass(frozen=True)
class WrittenFile:
    path: str
    change: ChangeKind


@dataclass(frozen=True, kw_only=True)
class FileWrite(WriteResult):
    """The files that changed, and every grant that they added or removed."""

    files: tuple[WrittenFile, ...]
    grants: tuple[GrantChange, ...]


@operation
def file_put(
    context: Context,
    source: StrPath | bytes,
    path: str | None = None,
    *,
    message: str | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> FileWrite:
    """Commit a file, a folder's files or bytes at `path`, which is the source's name by default.

    A file goes inside `path` if that is a folder or ends in `/`. Nothing is ever removed.
    """
    writer = Writer(context)
    if isinstance(source, bytes):
        if path is None:
            raise InvalidInputError(
                "usage", "the content has no name", "give the PATH to put it at"
            )
        folders.refuse_large(len(source), path)
        files = {checked_path(path): Blob(source)}
        return _commit(
            context, writer, context.options.workspace, "file-put", lambda _: files, message
        )

    source = os.fspath(source)
    name = os.path.basename(source.rstrip("/"))
    place = tree_path(name if path is None else path)
    if path is not None and not folders.is_folder(source):
        there = context.read()[1].entry(place)
        if path.endswith("/") or (there and there.is_folder):
            place = posixpath.join(place, name)
    files = folders.read_files(source, place)
    return _commit(context, writer, context.options.workspace, "file-put", lambda _: files, message)


@operation
def file_rm(
    context: Context,
    paths: str | Sequence[str],
    *,
    recursive: bool = False,
    message: str | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> FileWrite:
    """Remove files, and with `recursive` folders."""
    named = [checked_path(path) for path in one_or_many(paths)]

    def removals(snapshot: Snapshot) -> Changes:
        for path in named:
            if existing(snapshot, path).is_folder and not recursive:
                hint = "pass --recursive to remove all that it holds"
                raise InvalidInputError("not-a-file", "is a folder", hint, path=path)
        return {file: None for path in named for file in folders.bounded_walk(snapshot, path)}

    writer = Writer(context)
    return _commit(context, writer, context.options.workspace, "file-rm", removals, message)


@operation
def file_edit(
    context: Context,
    path: str,
    editor: Callable[[Path], object],
    *,
    message: str | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> FileWrite:
    """Let `editor` change a copy of a file, which may be new, and commit the result.

    Changed text that is not committed stays in that copy, which the hint or a warning names.
    """
    writer = Writer(context)
    path = checked_path(path)
    name, opened = context.read()
    refuse_protected(path)
    entry, original = opened.entry(path), opened.read(path, folders.MAX_FILE_BYTES) or b""
    draft = Path(tempfile.mkdtemp(prefix="yogcfg-edit-"), posixpath.basename(path))
    draft.write_bytes(original)
    draft.chmod(0o700 if entry and entry.mode == EXECUTABLE else 0o600)
    put = suggest("file put", str(draft), path, workspace=as_argument(name))
    kept = f"your text is kept in {draft}; to commit it: {put}"

    def edited(snapshot: Snapshot) -> Changes:
        if text == original:
            return {}
        if snapshot.entry(path) != entry:
            look = suggest("diff", str(opened.commit)[:12], as_argument(name), "--diff")
            cause = "someone else changed it while you were editing"
            raise ConflictError("edit-conflict", cause, f"take in their change ({look})", path=path)
        return {path: Blob(text)}

    try:
        try:
            editor(draft)
            folders.refuse_large(draft.stat().st_size, path)
            text = draft.read_bytes()
            result = _commit(context, writer, name, "file-edit", edited, message)
        except OSError as error:
            raise StoreError("io-error", str(error)) from None
    except YogcfgError as error:
        if _is_changed(draft, original):
            error.hint = f"{error.hint}; {kept}" if error.hint else kept
        else:
            shutil.rmtree(draft.parent, ignore_errors=True)
        raise
    if result.changed and not result.commit:
        return replace(result, warnings=(*result.warnings, kept))
    shutil.rmtree(draft.parent, ignore_errors=True)
    return result


def _is_changed(draft: Path, original: bytes) -> bool:
    return draft.is_file() and (
        draft.stat().st_size != len(original) or draft.read_bytes() != original
    )


def _commit(
    context: Context,
    writer: Writer,
    workspace: str,
    operation: str,
    wanted: Callable[[Snapshot], Changes],
    message: str | None,
) -> FileWrite:
    name = context.tip(workspace).name

    def planner(snapshot: Snapshot) -> tuple[Plan, list[str]]:
        changes = wanted(snapshot)
        after = snapshot.changed(changes)
        differences = list(snapshot.diff(after))
        warnings = check_files(name, snapshot, after, differences)
        paths = [difference.path for difference in differences]
        summary = " ".join(paths) if len(paths) <= 3 else counted(len(paths), "file")
        reasons = [message] if message else []
        reasons += map(str, shown_changes(snapshot, after)[0])
        return Plan(operation, summary, {path: changes[path] for path in paths}, reasons), warnings

    return FileWrite(**file_fields(context, writer.transact(name, planner)))


def file_fields(context: Context, written: Written[list[str]]) -> dict[str, Any]:
    """The fields of a `FileWrite`, for a planner whose value is its warnings."""
    grants, unknown = shown_changes(written.before, written.after)
    warnings = (*written.warnings, *written.value, *unknown, *_new_drift(context, written))
    differences = written.before.diff(written.after)
    files = tuple(WrittenFile(each.path, ChangeKind.of(each)) for each in differences)
    return written.fields() | {"warnings": warnings, "files": files, "grants": grants}


def _new_drift(context: Context, written: Written[list[str]]) -> list[str]:
    """What `drift` will say of the workspace that it did not say before."""
    if not written.changed:
        return []
    checker, name = Checker(context), written.workspace

    def findings(snapshot: Snapshot) -> tuple[Finding, ...]:
        tip = Tip(name, snapshot.commit or written.before.commit or "", local=True)
        return checker.row(WorkspaceDrift, name, snapshot, tip).findings

    old: set[tuple[str | None, str]] = set()
    with contextlib.suppress(YogcfgError):
        old = {(found.path, found.message) for found in findings(written.before)}
    try:
        now = findings(written.after)
    except YogcfgError as error:
        return [f"drift cannot check this workspace: {error.message}"]
    lead = {FindingKind.CHANGE: "the next converge will ", FindingKind.PROBLEM: "new problem: "}
    return [
        f"{found.path}: {lead[found.kind]}{found.message}"
        if found.code == Verb.MIRROR
        else lead.get(found.kind, "") + found.message
        for found in now
        if (found.kind in lead or found.code == UNKNOWN_FIELD)
        and (found.path, found.message) not in old
    ]
