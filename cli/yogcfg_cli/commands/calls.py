"""`yogcfg calls`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.review.calls.calls import LATEST, CallLog, calls
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.calls import call_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"calls": CallLog}
_SHOWN = 20


@runs(calls)
def command(
    shared: Options,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Logs, or folders of them. This one's by default."),
    ] = None,
    workspaces: Annotated[
        list[str] | None,
        typer.Option("-w", "--workspace", metavar="NAME", help="Only this workspace, or glob."),
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="NAME", help="Only this role or subagent, or glob."),
    ] = None,
    tool: Annotated[
        list[str] | None, typer.Option("--tool", metavar="NAME", help="Only this tool, or glob.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="TIME", help="From a time or age: 2026-01-31T09:00Z, 7d."),
    ] = None,
    refused: Annotated[bool, typer.Option("--refused", help="Only refused calls.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            "-n", "--limit", metavar="N", help=f"List the latest N: {_SHOWN}, or {LATEST} in JSON."
        ),
    ] = None,
    unused: Annotated[
        bool, typer.Option("--unused", help="Print how to revoke the grants that no call used.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="REV", help="Replay the allowed calls on this commit."),
    ] = None,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Print how to grant limits that fit the calls.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List the calls that agents made, and tighten roles by them. It changes nothing.

    --against exits 1 if a call would be refused, and 2 if one cannot be judged. All three ways to
    judge exit 2 if there is no call to judge by.

    Example: yogcfg calls --role reviewer --since 7d --unused
    """
    result = calls(
        Context.open(shared),
        files or (),
        workspaces=workspaces or (),
        roles=role or (),
        tools=tool or (),
        since=since,
        refused=refused,
        limit=(LATEST if as_json else _SHOWN) if limit is None else limit,
        unused=unused,
        against=against,
        suggest=suggest,
    )
    terminal.emit(result, call_lines, as_json, _exit_code(result))


def _exit_code(result: CallLog) -> int:
    if result.against and not result.against.passed:
        return 1 if result.against.refused else 2
    if result.unused is not None and not any(role.sessions for role in result.unused):
        return 2
    return 2 if result.suggestions is not None and not result.total else 0
