"""`yogcfg bank`."""

from typing import Annotated

import typer

from yogcfg.bank.export import BankFile
from yogcfg.bank.terms import TermStatus
from yogcfg.base.text import counted
from yogcfg.operations.know.bank import (
    BankListing,
    BankReview,
    TermDecided,
    bank_approve,
    bank_decline,
    bank_export,
    bank_list,
    bank_review,
)
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.bank import bank_lines, decided_lines, review_lines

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
def list_(
    status: Annotated[TermStatus | None, typer.Option(help="Only terms of this status.")] = None,
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """List the terms: each is a subject and predicate, with its value.

    Example: yogcfg bank list --status approved
    """
    listing = bank_list(
        Session.open(repo, policy),
        status=status,
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    terminal.emit(listing, bank_lines, as_json)


@command.command()
def review(
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Show the values that you have not yet approved or declined, with their evidence.

    Example: yogcfg bank review
    """
    waiting = bank_review(
        Session.open(repo, policy),
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    terminal.emit(waiting, review_lines, as_json)


@command.command()
def approve(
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
    workspace: options.Workspace = "default",
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Approve values, so that the claims against them no longer count.

    Example: yogcfg bank approve 8702136637587c55 --claim 4f2a9c1
    """
    decided = bank_approve(
        Session.open(repo, policy),
        terms or (),
        all=everything,
        claim=claim,
        value=value,
        include_stale=include_stale,
        workspace=workspace,
        project=project,
        project_id=project_id,
        dry_run=dry_run,
        allow=allow or (),
    )
    terminal.emit(decided, decided_lines, as_json)


@command.command()
def decline(
    term: Term,
    claim: Claim = None,
    value: Value = None,
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Reject a value: it is left out of answers and exports, even if it is stated again.

    Example: yogcfg bank decline 8702136637587c55
    """
    decided = bank_decline(
        Session.open(repo, policy),
        term,
        claim=claim,
        value=value,
        include_stale=include_stale,
        workspace=workspace,
        project=project,
        project_id=project_id,
        dry_run=dry_run,
        allow=allow or (),
    )
    terminal.emit(decided, decided_lines, as_json)


@command.command()
def export(
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="Where to write; - is stdout.")
    ] = "-",
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Write every term as JSON for other programs. Unchanged terms give identical bytes.

    Example: yogcfg bank export -o bank.json
    """
    bank = bank_export(
        Session.open(repo, policy),
        None if output == "-" else output,
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    if output == "-" and not as_json:
        terminal.write(bank.to_bytes())
    else:
        summary = f"{output}: {counted(bank.total, 'term')}, {bank.signed:,} approved"
        terminal.emit(bank, lambda _: [summary], as_json)
