"""`yogcfg bank`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted
from yogcfg.memory.bank.export import BankFile
from yogcfg.memory.bank.terms import TermStatus
from yogcfg.memory.commands.bank import (
    BankListing,
    BankReview,
    TermDecided,
    bank_approve,
    bank_decline,
    bank_export,
    bank_list,
    bank_review,
)
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.bank import bank_lines, decided_lines, review_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {
    "bank-list": BankListing,
    "bank-review": BankReview,
    "bank-approve": TermDecided,
    "bank-decline": TermDecided,
    "bank-export": BankFile,
}

command = typer.Typer(
    help="Review, approve and export what agents have claimed.\n\nExample: yogcfg bank review",
    add_completion=False,
)

Term = Annotated[
    str, typer.Argument(metavar="TERM", help="An id from bank list, or a unique start of it.")
]
Claim = Annotated[
    str | None, typer.Option(metavar="ID", help="Of several values, the one that this claim has.")
]
Value = Annotated[
    str | None, typer.Option(metavar="TEXT", help="This value, and refuse if the term lacks it.")
]


@command.command("list")
@runs(bank_list)
def list_(
    shared: Options,
    status: Annotated[TermStatus | None, typer.Option(help="Only terms of this status.")] = None,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """List the terms: each is a subject and predicate, with its value.

    Example: yogcfg bank list --status approved
    """
    listing = bank_list(Context.open(shared), status=status, include_stale=include_stale, rev=rev)
    terminal.emit(listing, bank_lines, as_json)


@command.command()
@runs(bank_review)
def review(
    shared: Options,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Show the values that you have not yet approved or declined, with their evidence.

    Example: yogcfg bank review
    """
    waiting = bank_review(Context.open(shared), include_stale=include_stale, rev=rev)
    terminal.emit(waiting, review_lines, as_json)


@command.command()
@runs(bank_approve)
def approve(
    shared: Options,
    terms: Annotated[
        list[str] | None,
        typer.Argument(metavar="TERM...", help="Ids from bank list, or unique starts of them."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every value that is neither stale nor contradicted.")
    ] = False,
    claim: Claim = None,
    value: Value = None,
    include_stale: options.IncludeStale = False,
    as_json: options.Json = False,
) -> None:
    """Approve values, so that the claims against them no longer count.

    Example: yogcfg bank approve 8702136637587c55 --claim 4f2a9c1
    """
    decided = bank_approve(
        Context.open(shared),
        terms or (),
        all=everything,
        claim=claim,
        value=value,
        include_stale=include_stale,
    )
    terminal.emit(decided, decided_lines, as_json)


@command.command()
@runs(bank_decline)
def decline(
    shared: Options,
    term: Term,
    claim: Claim = None,
    value: Value = None,
    include_stale: options.IncludeStale = False,
    as_json: options.Json = False,
) -> None:
    """Reject a value: it is left out of answers and exports, even if it is stated again.

    Example: yogcfg bank decline 8702136637587c55
    """
    decided = bank_decline(
        Context.open(shared), term, claim=claim, value=value, include_stale=include_stale
    )
    terminal.emit(decided, decided_lines, as_json)


@command.command()
@runs(bank_export)
def export(
    shared: Options,
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="Where to write; - is stdout.")
    ] = "-",
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Write every term as JSON for other programs. Unchanged terms give identical bytes.

    Example: yogcfg bank export -o bank.json
    """
    bank = bank_export(
        Context.open(shared),
        None if output == "-" else output,
        include_stale=include_stale,
        rev=rev,
    )
    if output == "-" and not as_json:
        terminal.write(bank.to_bytes())
    else:
        summary = f"{output}: {counted(bank.total, 'term')}, {bank.signed:,} approved"
        terminal.emit(bank, lambda _: [summary], as_json)
