"""`yogcfg drift`."""

import enum
import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from yogcfg.base.disk import Disk
from yogcfg.base.options import Options
from yogcfg.base.results import json_text
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.policy.commands.drift import drift, drift_fleet
from yogcfg.policy.results import DriftReport, WorkspaceDrift
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Fleet, asked
from yogcfg_cli import options, terminal, verdict_cache
from yogcfg_cli.render import drift_formats
from yogcfg_cli.render.drift import advice, drift_lines, exit_code, show_errors
from yogcfg_cli.sharing import runs

OUTPUTS = {"drift": DriftReport}


class Format(enum.StrEnum):
    TEXT = "text"
    GITHUB = "github"
    MARKDOWN = "markdown"
    CLAUDE_HOOK = "claude-hook"


@runs(drift)
def command(
    shared: Options,
    ctx: typer.Context,
    workspaces: options.Workspaces = None,
    exclude: options.Exclude = None,
    diff: options.ShowDiff = False,
    quiet: options.Quiet = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on notes too.")] = False,
    remote: Annotated[
        str | None, typer.Option(metavar="NAME", help="Check this remote's tips alone.")
    ] = None,
    rev: Annotated[
        str | None, typer.Option("--rev", metavar="REV", help="Check this commit, not the tip.")
    ] = None,
    no_wider: Annotated[
        bool, typer.Option("--no-wider", help="With --rev: exit 1 if it makes anything wider.")
    ] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check the index of the checked-out config branch.")
    ] = False,
    live: options.Live = False,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Exit 1 if this project has changed since its adoption."),
    ] = None,
    under: options.Under = None,
    installed: options.Installed = False,
    form: Annotated[Format, typer.Option("--format", help="Who reads the report.")] = Format.TEXT,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Check workspaces against the policy, and write nothing.

    Exits 0 when clean, 1 on drift, and 2 if a workspace could not be checked.

    Example: yogcfg drift 'team-*' --exclude team-old --diff
    """
    if as_json and form is not Format.TEXT:
        raise InvalidInputError("usage", "--json and --format are alternatives")
    if no_wider and (rev is None or not workspaces):
        # Left to a guess, a fork's commit would be compared with that fork, and always pass.
        cause = "--no-wider needs a commit, and the workspace that it is proposed for"
        hint = suggest("drift", "default", "--rev", rev or "COMMIT", "--no-wider")
        raise InvalidInputError("usage", cause, hint)
    key = options.cache_key(ctx, no_cache)
    disk = Disk(remember=key is not None)
    run: Callable[..., DriftReport]
    source: Context | Fleet
    if not options.is_fleet(shared.repo, under, installed):
        source = Context.open(shared, disk)
        run = partial(drift, source, rev=rev, staged=staged, project=project)
    elif staged or rev is not None or project is not None:
        raise InvalidInputError("usage", "--rev, --staged and --project are for one repository")
    else:
        source = Fleet(under or (), installed=installed, options=shared, disk=disk)
        run = partial(drift_fleet, source)
    with terminal.progress("checking") as progress:
        report = run(
            workspaces or (),
            exclude=exclude or (),
            remote=remote,
            live=live,
            diff=diff,
            progress=progress,
        )

    code = exit_code(report, strict) or int(no_wider and bool(report.wider))
    chosen = asked(source, workspaces or (), exclude or ())
    converge = suggest("converge", *chosen.selection, *chosen.fleet)
    if form in (Format.TEXT, Format.MARKDOWN):
        show_errors(report)
    proposal = None
    if rev is not None and form in (Format.GITHUB, Format.MARKDOWN) and isinstance(source, Context):
        proposal = _proposal(source, report.workspaces[0], remote)
    if form is Format.GITHUB:  # it also writes a file, so it cannot be replayed
        drift_formats.github(report, converge, strict, proposal, no_wider)
    else:
        is_silent = quiet and not (code or as_json or proposal or report.wider)
        output = "" if is_silent else _output(report, converge, form, as_json, strict, proposal)
        terminal.write(output)
        is_of_tips = not (staged or rev or remote)
        if is_of_tips and form is Format.TEXT and not as_json:
            terminal.show(advice(report, converge))
        if key is not None and not code:
            verdict_cache.remember(key, disk, output)
    if form is not Format.CLAUDE_HOOK:
        raise typer.Exit(code)


def _proposal(context: Context, row: WorkspaceDrift, remote: str | None) -> drift_formats.Proposal:
    # Imported here, because most checks are of tips and this loads the code for servers.
    from yogcfg.review.proposal import proposal_lines

    return proposal_lines(context, row.name, row.tip, remote) if row.name and row.tip else None


def _output(
    report: DriftReport,
    converge: str,
    form: Format,
    as_json: bool,
    strict: bool,
    proposal: drift_formats.Proposal,
) -> str:
    if as_json:
        return json_text(report)
    if form is Format.CLAUDE_HOOK:
        return drift_formats.claude_hook(report, converge, strict)
    if form is Format.MARKDOWN:
        return terminal.text_for(None, drift_formats.markdown(report, converge, proposal))
    return terminal.text_for(sys.stdout, drift_lines(report))
