"""`yogcfg resume`."""

import enum
import os
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.memory.commands.resume import Resumption, resume
from yogcfg.memory.handoffs.briefing import DEFAULT_BUDGET
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render import claude_hook
from yogcfg_cli.sharing import runs
from yogcfg_cli.sources import FlagPaths

OUTPUTS = {"resume": Resumption}


class Format(enum.StrEnum):
    TEXT = "text"
    CLAUDE_HOOK = "claude-hook"


@runs(resume)
def command(
    shared: Options,
    budget: Annotated[
        int, typer.Option(metavar="N", help="The most characters that the briefing may take.")
    ] = DEFAULT_BUDGET,
    about: Annotated[
        str | None, typer.Option(metavar="PATH|WORDS", help="Put what bears on this first.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from this agent's last handoff.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Exit 1 if a note or a claim is stale, or 2 if that is unknown."
        ),
    ] = False,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Show nothing, and exit 2, if the handoff is partly stale."),
    ] = False,
    format: Annotated[
        Format, typer.Option(help="claude-hook is for a SessionStart hook, and always exits 0.")
    ] = Format.TEXT,
    as_json: options.Json = False,
) -> None:
    """Brief the next agent from the handoffs and claims, without what has gone stale.

    Example: yogcfg resume -w review --budget 2000
    """
    is_hook = format is Format.CLAUDE_HOOK
    if is_hook and as_json:
        raise InvalidInputError("usage", "--json and --format claude-hook exclude each other")
    if is_hook and (role := os.environ.get("YOGCFG_ROLE")):
        if os.environ.get("YOGCFG_BRIEFED") == role:
            return  # `exec` briefs this agent itself
        if shared.workspace == os.environ.get("YOGCFG_WORKSPACE"):
            # The hook names the repository that it was installed from, which may be another.
            shared = shared._replace(repo=os.environ.get("YOGCFG_REPO") or shared.repo)
    paths = FlagPaths(shared.project)
    result = resume(
        Context.open(shared),
        budget=min(budget, claude_hook.MAX_CONTEXT) if is_hook else budget,
        strict=strict,
        about=about and paths.one(about),
        agent=agent,
        check=check,
    )
    if is_hook:
        terminal.write(claude_hook.briefing_output(result))
        return
    for warning in (*paths.warnings, *(failure.message for failure in result.errors)):
        terminal.warn(warning)
    if check and result.unverified:
        terminal.warn("could not check what belongs to another project; --project DIR names it")
    if check and result.earlier_withheld:
        terminal.warn(
            f"earlier handoffs have stale notes, which {suggest('handoff list')} counts; "
            "state each again with a source, or --withdraw it"
        )
    is_stale = result.withheld + result.earlier_withheld > 0
    verdict = 2 if result.unverified or result.errors else int(is_stale)
    terminal.emit(
        result, lambda _: result.briefing.split("\n")[:-1], as_json, verdict if check else 0
    )
