"""`yogcfg claim`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.memory.claims.record import ClaimStatus
from yogcfg.memory.claims.rows import MAX_FILE_BYTES
from yogcfg.memory.claims.standing import Lifecycle
from yogcfg.memory.commands.claim_import import ClaimsImported, claim_import
from yogcfg.memory.commands.claim_reads import ClaimListing, ShownClaim, claim_list, claim_show
from yogcfg.memory.commands.claim_writes import (
    ClaimWritten,
    claim_add,
    claim_revise,
    claim_withdraw,
)
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.claims import imported_lines, listing_lines, shown_lines, written_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.sources import FlagPaths

OUTPUTS = {
    "claim-add": ClaimWritten,
    "claim-revise": ClaimWritten,
    "claim-withdraw": ClaimWritten,
    "claim-import": ClaimsImported,
    "claim-list": ClaimListing,
    "claim-show": ShownClaim,
}

command = typer.Typer(
    help="Store facts as claims: a subject, a predicate and a value, with evidence.\n\n"
    "Example: yogcfg claim add parser owner 'platform team' --source OWNERS",
    add_completion=False,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="A claim's id, or a unique start of it.")]
Value = Annotated[str, typer.Argument(metavar="VALUE", help="Such as 'platform team'.")]
Quotes = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Words from the source that back it. May be repeated."),
]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH", help="The file, or PATH:START-END, that it came from. May be repeated."
    ),
]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Who says so.")]
Confidence = Annotated[float | None, typer.Option(metavar="0..1", help="How sure they are.")]
Kind = Annotated[str | None, typer.Option(metavar="K", help="What sort of thing the subject is.")]
Aliases = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Another name for the subject. May be repeated."),
]
Entity = Annotated[
    bool, typer.Option("--entity", help="The value names a thing that can be asked about too.")
]
ValueKind = Annotated[
    str | None, typer.Option(metavar="K", help="As --entity, and says what sort of thing it is.")
]
Origin = Annotated[
    str,
    typer.Option(metavar="TEXT", help="A label for bank export; mined means stated by a command."),
]
Status = Annotated[ClaimStatus, typer.Option(help="What bank list calls it until it is approved.")]
_SINCE = typer.Option(metavar="N", help="The first release or chapter in which it holds; 0 is any.")
_UNTIL = typer.Option(metavar="N", help="The last release or chapter in which it holds; 0 is any.")


@command.command()
@runs(claim_add)
def add(
    shared: Options,
    subject: Annotated[str, typer.Argument(metavar="SUBJECT", help="Such as parser.")],
    predicate: Annotated[str, typer.Argument(metavar="PREDICATE", help="Such as owner.")],
    value: Value,
    quote: Quotes = None,
    source: Sources = None,
    agent: Agent = None,
    confidence: Confidence = None,
    kind: Kind = None,
    alias: Aliases = None,
    entity: Entity = False,
    value_kind: ValueKind = None,
    origin: Origin = "mined",
    status: Status = "auto",
    since: Annotated[int, _SINCE] = 0,
    until: Annotated[int, _UNTIL] = 0,
    as_json: options.Json = False,
) -> None:
    """State a fact. One that is known already makes no commit.

    Example: yogcfg claim add parser owner 'platform team' --source OWNERS
    """
    paths = FlagPaths(shared.project)
    written = claim_add(
        Context.open(shared),
        subject,
        predicate,
        value,
        quotes=quote or (),
        sources=paths.all(source),
        agent=agent,
        confidence=confidence,
        kind=kind,
        aliases=alias or (),
        entity=entity,
        value_kind=value_kind,
        origin=origin,
        status=status,
        since=since,
        until=until,
    )
    terminal.emit(paths.warned(written), written_lines, as_json)


@command.command()
@runs(claim_revise)
def revise(
    shared: Options,
    id: Id,
    value: Value,
    quote: Quotes = None,
    source: Sources = None,
    agent: Agent = None,
    confidence: Confidence = None,
    kind: Kind = None,
    alias: Aliases = None,
    entity: Entity = False,
    value_kind: ValueKind = None,
    origin: Origin = "mined",
    status: Status = "auto",
    since: Annotated[int | None, _SINCE] = None,
    until: Annotated[int | None, _UNTIL] = None,
    as_json: options.Json = False,
) -> None:
    """Replace a claim with a new value. Its --since, --until, kind and aliases carry over.

    Example: yogcfg claim revise 4f2a9c1 'search team'
    """
    paths = FlagPaths(shared.project)
    written = claim_revise(
        Context.open(shared),
        id,
        value,
        quotes=quote or (),
        sources=paths.all(source),
        agent=agent,
        confidence=confidence,
        kind=kind,
        aliases=alias or (),
        entity=entity,
        value_kind=value_kind,
        origin=origin,
        status=status,
        since=since,
        until=until,
    )
    terminal.emit(paths.warned(written), written_lines, as_json)


@command.command()
@runs(claim_withdraw)
def withdraw(
    shared: Options,
    id: Id,
    quote: Quotes = None,
    source: Sources = None,
    agent: Agent = None,
    as_json: options.Json = False,
) -> None:
    """Take a claim back, and put no value in its place.

    Example: yogcfg claim withdraw 4f2a9c1 --quote 'The launch is off.'
    """
    paths = FlagPaths(shared.project)
    written = claim_withdraw(
        Context.open(shared), id, quotes=quote or (), sources=paths.all(source), agent=agent
    )
    terminal.emit(paths.warned(written), written_lines, as_json)


@command.command("import")
@runs(claim_import)
def import_(
    shared: Options,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="JSON Lines, JSON or YAML; - is stdin.")
    ],
    as_json: options.Json = False,
) -> None:
    """Store a file's claims in one commit, all or none. Importing it again changes nothing.

    Example: yogcfg claim import claims.jsonl
    """
    imported = claim_import(
        Context.open(shared), options.read_input(file, MAX_FILE_BYTES), name=file
    )
    terminal.emit(imported, imported_lines, as_json)


@command.command("list")
@runs(claim_list)
def list_(
    shared: Options,
    subject: Annotated[
        str | None, typer.Argument(metavar="SUBJECT", help="All subjects by default.")
    ] = None,
    predicate: options.Predicate = None,
    state: Annotated[Lifecycle | None, typer.Option(help="Only claims in this state.")] = None,
    term: Annotated[
        str | None,
        typer.Option("--term", metavar="TERM", help="Only the claims of this id from bank list."),
    ] = None,
    stale: Annotated[
        bool, typer.Option("--stale", help="Only claims that are hidden because a file changed.")
    ] = False,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """List the stored claims, with their states.

    Example: yogcfg claim list --state contradicted
    """
    listing = claim_list(
        Context.open(shared),
        subject,
        predicate,
        state=state,
        term=term,
        stale=stale,
        include_stale=include_stale,
        rev=rev,
    )
    terminal.emit(listing, listing_lines, as_json)


@command.command()
@runs(claim_show)
def show(
    shared: Options,
    id: Id,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Show one claim in full.

    Example: yogcfg claim show 4f2a9c1
    """
    shown = claim_show(Context.open(shared), id, include_stale=include_stale, rev=rev)
    terminal.emit(shown, shown_lines, as_json)
