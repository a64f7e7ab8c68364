"""`yogcfg file`."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted, printable
from yogcfg.errors import RefusedError
from yogcfg.policy.comparison import EntryKind
from yogcfg.store.backends.authoring import editor_command
from yogcfg.store.folders import MAX_FILE_BYTES
from yogcfg.workspace.commands.file_reads import (
    FileContent,
    FileExport,
    FileListing,
    file_cat,
    file_export,
    file_ls,
)
from yogcfg.workspace.commands.file_writes import FileWrite, file_edit, file_put, file_rm
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import editing
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {
    "file-ls": FileListing,
    "file-cat": FileContent,
    "file-put": FileWrite,
    "file-rm": FileWrite,
    "file-edit": FileWrite,
    "file-export": FileExport,
}

command = typer.Typer(
    help="Read and change a workspace's files, with no checkout.\n\n"
    "Example: yogcfg file edit souls/reviewer.md",
    add_completion=False,
)

TreePath = Annotated[str, typer.Argument(metavar="PATH", help="A path in the workspace.")]


@command.command()
@runs(file_ls, policy=False)
def ls(
    shared: Options,
    path: TreePath = ".",
    long: Annotated[bool, typer.Option("-l", "--long", help="Add each kind and size.")] = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """List the files, or those in one folder and below.

    Example: yogcfg file ls descriptions
    """

    def lines(listing: FileListing) -> Iterator[Line]:
        width = max(map(len, EntryKind))
        for file in listing.files:
            yield f"{file.kind:<{width}} {file.size or 0:>9} {file.path}" if long else file.path

    terminal.emit(file_ls(Context.open(shared), path, rev=rev), lines, as_json)


@command.command()
@runs(file_cat, policy=False)
def cat(
    shared: Options, path: TreePath, rev: options.Rev = None, as_json: options.Json = False
) -> None:
    """Print a file: its exact bytes, or on a terminal with control characters spelt out.

    Example: yogcfg file cat providers.yaml --rev default~1
    """
    result = file_cat(Context.open(shared), path, rev=rev)
    if as_json:
        terminal.write_json(result)
    elif sys.stdout is not None and sys.stdout.isatty():
        text = result.data.decode(errors="backslashreplace")
        terminal.write(printable(text.replace("\r\n", "\n")))
    else:
        terminal.write(result.data)


@command.command()
@runs(file_put)
def put(
    shared: Options,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A file, a folder, or - for stdin.")
    ],
    path: Annotated[
        str | None, typer.Argument(metavar="PATH", help="Where it goes. Its own name by default.")
    ] = None,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Commit a file or a folder, in one commit.

    Example: yogcfg file put ./triage skills/triage
    """
    context = Context.open(shared)
    content = options.read_input(source, MAX_FILE_BYTES) if source == "-" else source
    result = file_put(context, content, path, message=message)
    terminal.emit(result, editing.file_write_lines, as_json)


@command.command()
@runs(file_rm)
def rm(
    shared: Options,
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Paths in the workspace.")],
    recursive: Annotated[bool, typer.Option("-r", "--recursive", help="Folders too.")] = False,
    message: editing.Message = None,
    as_json: options.Json = False,
) -> None:
    """Remove files, in one commit.

    Example: yogcfg file rm -r skills/triage
    """
    result = file_rm(Context.open(shared), paths, recursive=recursive, message=message)
    terminal.emit(result, editing.file_write_lines, as_json)


@command.command()
@runs(file_edit)
def edit(
    shared: Options, path: TreePath, message: editing.Message = None, as_json: options.Json = False
) -> None:
    """Open a file in git's editor, and commit it. Text that is refused is kept.

    Example: yogcfg file edit .yogcfg/policy.yaml
    """
    context = Context.open(shared)
    editor = editor_command(context.store)
    result = file_edit(context, path, lambda draft: _run_editor(editor, draft), message=message)
    terminal.emit(result, editing.file_write_lines, as_json)


@command.command()
@runs(file_export, policy=False)
def export(
    shared: Options,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Made if it is absent.")],
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="Only this file or folder. May be repeated."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit 1 if the folder differs.")
    ] = False,
    delete: Annotated[
        bool, typer.Option("--delete", help="Remove or replace what an earlier export left.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Write the workspace's files into a folder.

    --delete never takes a file that you made or edited.

    Example: yogcfg file export . --path .claude --delete
    """

    def lines(done: FileExport) -> Iterator[Line]:
        if check:
            yield from (f"  missing or different: {path}" for path in done.differing)
            yield from (f"  no longer in the workspace: {path}" for path in done.removed)
            yield f"{folder} {'differs from' if differs else 'matches'} {done.commit[:7]}"
            return
        wrote, deleted = ("would write", "would delete") if done.dry_run else ("wrote", "deleted")
        same = f", {done.unchanged:,} there already" if done.unchanged else ""
        yield f"{wrote} {counted(done.written, 'file')} of {done.commit[:7]} to {folder}{same}"
        yield from (f"  {deleted} {path}" for path in done.removed)

    result = file_export(
        Context.open(shared),
        folder,
        paths=paths or (),
        rev=rev,
        force=force,
        check=check,
        delete=delete,
    )
    differs = bool(result.differing or result.removed)
    terminal.emit(result, lines, as_json, int(check and differs))


def _run_editor(editor: str, draft: Path) -> None:
    """As git does: through the shell, and Ctrl-C is the editor's. Stdout is kept for the result."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(["sh", "-c", f'{editor} "$@"', editor, draft], stdout=2)
    finally:
        signal.signal(signal.SIGINT, handler)
    if status:
        raise RefusedError("editor-failed", f"the editor ({editor}) exited with {status}")
