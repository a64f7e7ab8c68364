"""`yogcfg resume`."""

import enum
from typing import Annotated

import typer

from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError
from yogcfg.ledger.briefing import DEFAULT_BUDGET
from yogcfg.operations.handoff.resume import Resumption, resume
from yogcfg.snapshot import layout
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render import claude_hook

OUTPUTS = {"resume": Resumption}


class Format(enum.StrEnum):
    TEXT = "text"
    CLAUDE_HOOK = "claude-hook"


def command(
    budget: Annotated[
        int, typer.Option(metavar="N", help="The most characters that the briefing may take.")
    ] = DEFAULT_BUDGET,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if anything is withheld.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Withhold it all, and exit 2, if any of it is stale.")
    ] = False,
    format: Annotated[
        Format, typer.Option(help="claude-hook is for a SessionStart hook, and always exits 0.")
    ] = Format.TEXT,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    workspace: options.Workspace = layout.DEFAULT,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Brief the next agent from the newest handoff, without what has gone stale.

    Example: yogcfg resume -w review --budget 2000
    """
    is_hook = format is Format.CLAUDE_HOOK
    if is_hook and as_json:
        raise InvalidInputError("usage", "--json and --format claude-hook exclude each other")
    result = resume(
        Session.open(repo, policy),
        budget=min(budget, claude_hook.MAX_CONTEXT) if is_hook else budget,
        strict=strict,
        workspace=workspace,
        project=project,
        project_id=project_id,
    )
    lines, ledger = result.briefing.split("\n")[:-1], result.ledger
    withheld = ledger.withheld if ledger else 0
    if is_hook:
        said = f"resumed from the handoff {ledger.id[:12]}" if ledger else "no handoff to resume"
        stale = f", with {counted(withheld, 'stale item')} withheld" if withheld else ""
        terminal.write(claude_hook.hook_output(lines, f"yogcfg: {said}{stale}"))
    else:
        terminal.emit(result, lambda _: lines, as_json, int(check and withheld > 0))
