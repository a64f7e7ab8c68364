"""`yogcfg explain`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.memory.claims.answers import Explanation
from yogcfg.memory.commands.ask import explain
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.answers import explanation_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"explain": Explanation}


@runs(explain)
def command(
    shared: Options,
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="What to ask about, or a whole question.")
    ],
    predicate: options.Predicate = None,
    via: options.Via = None,
    at: options.At = None,
    approved: options.Approved = False,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Show how ask decides a question: each step, and each claim weighed.

    Example: yogcfg explain billing contact --via vendor
    """
    explanation = explain(
        Context.open(shared),
        subject,
        predicate,
        via=via,
        at=at,
        approved=approved,
        include_stale=include_stale,
        rev=rev,
    )
    terminal.emit(explanation, explanation_lines, as_json)
