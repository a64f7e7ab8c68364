"""`yogcfg init`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.agents.adoption.init import Initialized, init
from yogcfg.base.options import Allow, Options
from yogcfg.base.suggestions import addressing
from yogcfg.base.text import counted
from yogcfg.policy.wider.results import WideningKind
from yogcfg.servers.fields import ChangeKind
from yogcfg.servers.wording import field_line
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import takes
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"init": Initialized}


@takes("dry_run", "allow", "repo")
def command(
    shared: Options,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A repository, or where to make DIR/repo.git."),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Adopt this Claude Code project, or follow it."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|NAME",
            help="A policy file, or claude-code, litany or yog (the default without --from).",
        ),
    ] = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Route tool calls through this command.",
            rich_help_panel=options.FOR_LITANY,
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Create the workspace config/default, or add a policy to the one that is there.

    For Claude Code, adopt a project with --from, or start from scratch with --policy claude-code.

    --from can be run again, to merge what the project has changed. Its servers, its hooks and
    whatever widens need --allow control or your yes.

    Example: yogcfg init --from .
    """

    def confirm(lines: Sequence[str]) -> bool | None:
        is_allowed = Allow.CONTROL in shared.allow
        if not (is_allowed or (sys.stdin and sys.stdin.isatty())):
            return None  # a refusal lists them
        terminal.show(
            ["From the project, this will:", *(f"  {line}" for line in lines)], sys.stderr
        )
        return is_allowed or typer.confirm("Go on?", err=True)

    with addressing(repo=folder), terminal.progress("asking the servers") as progress:
        result = init(
            folder or shared.repo,
            control=control,
            policy=policy,
            from_project=source,
            confirm=confirm,
            dry_run=shared.dry_run,
            allow=shared.allow,
            progress=progress,
        )
    terminal.emit(result, lambda _: _lines(result, adopted=source is not None), as_json)


def _lines(result: Initialized, *, adopted: bool) -> Iterator[Line]:
    files = result.files
    added = files[0] if len(files) == 1 else counted(len(files), "file")
    did = f"wrote {added}" if files else "is set up already"
    yield [f"config/{result.workspace}: {did}", terminal.outcome(result.commit, result.changed)]
    for server in result.servers:
        if server.change is not ChangeKind.ADDED:
            yield f"  server {server.server}: {server.change}"
        elif result.commit:
            yield f"  server {server.server}: {counted(len(server.tools), 'tool')} pinned"
        else:
            yield f"  server {server.server}"
            yield from (f"    {field_line(field)}" for field in server.fields)
    for change in result.grants if adopted else ():
        if change.removed or any(each.role == change.role for each in result.wider):
            yield f"  role {change}"
        else:
            yield f"  role {change.role}: {counted(len(change.added), 'tool')}"
    for each in result.wider:
        if each.kind is not WideningKind.GRANT:
            yield ["  ", Styled("wider ", "yellow"), str(each)]
    for text in result.left_out:
        first, *rest = text.split("\n")
        yield ["  ", Styled("left out ", "yellow"), first]
        yield from (f"    | {line.strip()}" for line in rest)
    if result.created:
        yield f"repository: {result.repository}"
