"""`yogcfg ask`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.answers import Answer
from yogcfg.memory.claims.rows import MAX_FILE_BYTES
from yogcfg.memory.commands.ask import ask, ask_batch
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.answers import answer_lines
from yogcfg_cli.sharing import runs

OUTPUTS = {"ask": Answer}


@runs(ask)
def command(
    shared: Options,
    subject: Annotated[
        str | None,
        typer.Argument(metavar="SUBJECT", help="What to ask about, or a whole question."),
    ] = None,
    predicate: options.Predicate = None,
    via: options.Via = None,
    at: options.At = None,
    approved: options.Approved = False,
    batch: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Answer JSON Lines of questions with JSON Lines."),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Exit 1 unless all of it is fresh, or 2 if it cannot be checked."
        ),
    ] = False,
    include_stale: options.IncludeStale = False,
    rev: options.Rev = None,
    as_json: options.Json = False,
) -> None:
    """Answer from the claims, with evidence, or say why not and list the closest ones.

    Example: yogcfg ask 'Who owns the parser?'
    """
    if subject is not None and batch is None:
        answer = ask(
            Context.open(shared),
            subject,
            predicate,
            via=via,
            at=at,
            approved=approved,
            include_stale=include_stale,
            rev=rev,
        )
        terminal.emit(answer, answer_lines, as_json)
        answers: tuple[Answer, ...] = (answer,)
    elif batch is not None and subject is None and via is None:
        answers = ask_batch(
            Context.open(shared),
            options.read_input(batch, MAX_FILE_BYTES),
            name=batch,
            at=at,
            approved=approved,
            include_stale=include_stale,
            rev=rev,
        )
        if not answers:
            terminal.warn(f"{batch} holds no question")
        for answer in answers:
            terminal.write_json(answer, indent=None)
    else:
        cause = "give either a question or --batch FILE"
        raise InvalidInputError("usage", cause, "as in: yogcfg ask parser owner")
    if check and any(answer.unverified for answer in answers):
        terminal.warn("could not check: a source is in another project; --project DIR names it")
        raise typer.Exit(2)
    if check and not all(answer.is_sound for answer in answers):
        raise typer.Exit(1)
