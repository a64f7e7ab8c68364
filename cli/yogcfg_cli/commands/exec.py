"""`yogcfg exec`. Standard input and output belong to the command, so all of ours is on stderr."""

import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import InvalidInputError
from yogcfg.operations.check.hook_checks import check_start
from yogcfg.snapshot import layout
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.commands.drift import exit_code
from yogcfg_cli.render.drift import advice, drift_lines, show_errors


def command(
    words: Annotated[list[str], typer.Argument(metavar="COMMAND", help="What to start.")],
    workspace: options.Workspace = layout.DEFAULT,
    converge: Annotated[bool, typer.Option("--converge", help="Remove the drift first.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Do not start on notes either.")] = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
) -> None:
    """Start a command in place of yogcfg, if the workspace is clean.

    Otherwise exits 1 on drift, and 2 if it could not check or could not start the command.

    Example: yogcfg exec -w review --converge -- my-agent --serve
    """
    session = Session.open(repo, policy)
    report = check_start(session, workspace=workspace, converge=converge, allow=allow or ())
    code = exit_code(report, strict)
    for warning in getattr(report, "warnings", ()):
        terminal.warn(warning)
    show_errors(report)
    if code or any(each.changes for each in report.workspaces):
        terminal.show(drift_lines(report), sys.stderr)
    if code:
        terminal.show(
            [
                *advice(report, suggest("converge", as_argument(workspace))),
                ["not started: ", words[0]],
            ],
            sys.stderr,
        )
        raise typer.Exit(code)
    _become(words)


# Whatever follows the command's name is the command's, even without `--`.
command.settings = {"allow_interspersed_args": False}  # type: ignore[attr-defined]


def _become(words: list[str]) -> NoReturn:
    # Python ignores these two, and an ignored signal stays ignored across an exec.
    ignored = {
        each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGPIPE, signal.SIGXFSZ)
    }
    try:
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        for each, handler in ignored.items():
            signal.signal(each, handler)
        why = error.strerror if isinstance(error, OSError) else "it has no name"
        raise InvalidInputError("cannot-start", f"cannot start {words[0]!r}: {why}") from None
