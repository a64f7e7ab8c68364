"""`yogcfg timeline`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.memory.commands.claim_reads import Timeline, timeline
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.claims import timeline_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"timeline": Timeline}


@runs(timeline)
def command(
    shared: Options,
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="A subject of claims, or a role.")
    ],
    predicate: Annotated[str, typer.Argument(metavar="PREDICATE", help="Such as grants.")],
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """List every value that a subject's predicate has had, oldest first.

    Example: yogcfg timeline reviewer grants
    """
    found = timeline(Context.open(shared), subject, predicate, include_stale=include_stale, rev=rev)
    terminal.emit(found, timeline_lines, as_json)
