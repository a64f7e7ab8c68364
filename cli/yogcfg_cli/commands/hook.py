"""`yogcfg hook`."""

import enum
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.arguments import StrPath
from yogcfg.base.options import Options
from yogcfg.base.suggestions import suggest
from yogcfg.errors import NotFoundError
from yogcfg.hooks.commands.checks import check_commit, check_push
from yogcfg.hooks.commands.install import (
    KINDS,
    HookChange,
    HookText,
    hook_install,
    hook_print,
    hook_uninstall,
)
from yogcfg.policy.results import DriftReport
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.drift import drift_lines, exit_code, show_errors
from yogcfg_cli.sharing import runs, takes
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {
    "hook-print": HookText,
    "hook-install": HookChange,
    "hook-uninstall": HookChange,
    "hook-run": DriftReport,
}
MAX_UPDATES_BYTES = 64 * 1024 * 1024

command = typer.Typer(
    add_completion=False,
    help="""Run yogcfg before a start, a commit or a push, or in CI.

    Example: yogcfg hook install pre-receive
    """,
)


class GitHookKind(enum.StrEnum):
    PRE_COMMIT = "pre-commit"
    PRE_RECEIVE = "pre-receive"


Kind = Annotated[
    str,
    typer.Argument(
        metavar="KIND", help=f"One of {', '.join(KINDS)}.", autocompletion=lambda: KINDS
    ),
]
Requirement = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="For CI: where pip gets yogcfg. The CI variable YOGCFG_REQUIREMENT by default.",
    ),
]
Program = Annotated[
    str | None, typer.Option(metavar="PATH", help="The yogcfg to run. This one by default.")
]
File = Annotated[
    Path | None, typer.Option(metavar="PATH", help="The file, in place of the usual one.")
]


@command.command("print")
@takes("workspace", "policy", "repo")
def print_(
    shared: Options,
    kind: Kind,
    converge: Annotated[
        bool, typer.Option("--converge", help="For systemd: remove the drift before each start.")
    ] = False,
    requirement: Requirement = None,
    program: Program = None,
    as_json: options.Json = False,
) -> None:
    """Print a set-up.

    Example: yogcfg hook print systemd -w review --converge
    """
    result = hook_print(
        _context(shared.repo),
        kind,
        workspace=shared.workspace,
        policy=shared.policy,
        converge=converge,
        requirement=requirement,
        program=program,
    )
    terminal.emit(result, lambda _: result.text.splitlines(), as_json)


@command.command()
@takes("workspace", "policy", "dry_run", "repo")
def install(
    shared: Options,
    kind: Kind,
    requirement: Requirement = None,
    program: Program = None,
    file: File = None,
    as_json: options.Json = False,
) -> None:
    """Install or update a set-up, and keep whatever else its file holds.

    Example: yogcfg hook install pre-receive --policy /etc/yogcfg/policy.yaml
    """
    result = hook_install(
        _context(shared.repo),
        kind,
        workspace=shared.workspace,
        policy=shared.policy,
        requirement=requirement,
        program=program,
        file=file,
        dry_run=shared.dry_run,
    )

    def lines(_: HookChange) -> Iterator[Line]:
        yield _headline(
            result, "installed in" if result.changed else "up to date in", shared.dry_run
        )
        if result.kept:
            yield f"your own hook still runs, from {result.kept}"

    terminal.emit(result, lines, as_json)


@command.command()
@takes("dry_run", "repo")
def uninstall(
    shared: Options, kind: Kind, file: File = None, as_json: options.Json = False
) -> None:
    """Remove a set-up, and leave what was there before it.

    Example: yogcfg hook uninstall claude-code
    """
    result = hook_uninstall(_context(shared.repo), kind, file=file, dry_run=shared.dry_run)
    line = _headline(
        result, "removed from" if result.changed else "not installed in", shared.dry_run
    )
    terminal.emit(result, lambda _: [line], as_json)


@command.command()
@runs(check_push)
def run(
    shared: Options,
    kind: Annotated[GitHookKind, typer.Argument(metavar="KIND", help="pre-commit or pre-receive.")],
    repo: Annotated[
        Path | None,
        typer.Option(
            "-C",
            "--repo",
            metavar="PATH",
            help="The repository. By default the one that git runs the hook in, not YOGCFG_REPO.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Be a Git hook: refuse a commit or push that would leave a config branch drifting.

    pre-receive reads `old new ref` lines. Exits 1 on drift, and 2 if it could not check.

    Example: yogcfg hook run pre-receive --policy /etc/yogcfg/policy.yaml
    """
    if kind is GitHookKind.PRE_COMMIT:
        report = check_commit(
            Context.open(Options(repo=repo or _committing_repository(), policy=shared.policy))
        )
        if not report.workspaces:
            terminal.warn("yogcfg checked nothing: this commit is not on a config/* branch")
        remedy = (
            f"commit refused: `{suggest('drift', '--staged', '--diff')}` shows the fix; "
            "make it, and git add the result"
        )
    else:
        updates = options.read_input("-", MAX_UPDATES_BYTES).decode(errors="surrogateescape")
        report = check_push(Context.open(Options(repo=repo, policy=shared.policy)), updates)
        remedy = "push refused: fix the branch in your clone, and push again"
    code = exit_code(report)
    show_errors(report)
    terminal.emit(report, lambda _: [*drift_lines(report), remedy] if code else (), as_json, code)


def _context(repo: StrPath | None) -> Context | None:
    """Some set-ups need no repository, but one that is named must exist."""
    try:
        return Context.open(Options(repo=repo))
    except NotFoundError:
        if repo is not None:
            raise
        return None


def _committing_repository() -> str | None:
    """A search from here would prefer a `repo.git` in the work tree to the tree's own `.git`."""
    return os.environ.get("GIT_DIR") or (".git" if os.path.isdir(".git") else None)


def _headline(result: HookChange, state: str, dry_run: bool) -> Line:
    ending = " (dry run: nothing written)" if dry_run and result.changed else ""
    return [f"{result.kind}: {state} {result.path}", Styled(ending, "dim")]
