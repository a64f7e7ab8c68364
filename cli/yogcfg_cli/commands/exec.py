"""`yogcfg exec`. Standard input and output belong to the command, so all of ours is on stderr."""

import shlex
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.agents.start.start import Start, prepare_exec
from yogcfg.base.disk import Disk
from yogcfg.base.options import Options
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.base.text import one_line, printable
from yogcfg.errors import InvalidInputError
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal, verdict_cache
from yogcfg_cli.handover import become
from yogcfg_cli.render.drift import advice, drift_lines, exit_code, show_errors
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"exec": Start}


@runs(prepare_exec)
def command(
    shared: Options,
    ctx: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="COMMAND", help="What to start.")],
    role: Annotated[
        str | None, typer.Option("--role", metavar="NAME", help="Give it just this role's tools.")
    ] = None,
    env_only: Annotated[
        bool, typer.Option("--env-only", help="Set the role's variables, and add no flags.")
    ] = False,
    converge: Annotated[bool, typer.Option("--converge", help="Remove the drift first.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Do not start on notes either.")] = False,
    live: options.Live = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the command, and neither write nor start.")
    ] = False,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Start a command in place of yogcfg, if the workspace is clean.

    Otherwise exits 1 on drift, and 2 if it could not check or could not start the command.

    Example: yogcfg exec --role reviewer -- claude
    """
    if as_json and not dry_run:
        raise InvalidInputError("usage", "--json needs --dry-run, since stdout is the command's")
    key = options.cache_key(ctx, no_cache or dry_run)
    disk = Disk(remember=key is not None)
    with terminal.progress("asking the servers") as progress:
        start = prepare_exec(
            Context.open(shared, disk),
            words,
            role=role,
            env_only=env_only,
            converge=converge,
            strict=strict,
            live=live,
            progress=progress,
        )
    for warning in start.warnings:
        terminal.warn(warning)
    show_errors(start.check)
    terminal.show(_lines(start, shared.workspace, words[0]), sys.stderr)
    if as_json:
        terminal.write_json(start)
    if start.command is None:
        raise typer.Exit(exit_code(start.check, strict))
    if not dry_run:
        flags = start.command[1 : len(start.command) - len(words) + 1]
        said = "".join(f"warning: {one_line(warning)}\n" for warning in start.warnings)
        # The user's own words are never stored, so they must all be there, behind ours.
        if key and not start.converged and [*start.command] == [words[0], *flags, *words[1:]]:
            verdict_cache.remember(key, disk, (len(words), flags, start.env, said))
        why = become(start.command, start.env, said, is_host=[*start.command] != words)
        raise InvalidInputError("cannot-start", f"cannot start {words[0]!r}: {why}")
    if not as_json:
        settings = (f"{name}={shlex.quote(value)} \\\n" for name, value in start.env.items())
        terminal.write(printable(f"{''.join(settings)}{shlex.join(start.command)}\n"))


# Whatever follows the command's name is the command's, even without `--`.
command.settings = {"allow_interspersed_args": False}  # type: ignore[attr-defined]


def _lines(start: Start, workspace: str, program: str) -> Iterator[Line]:
    if start.converged:
        yield from drift_lines(start.converged)
    if start.command is None:
        if start.converged is None or start.converged.clean:
            yield from drift_lines(start.check)
            yield from advice(start.check, suggest("converge", as_argument(workspace)))
        yield ["not started: ", program]
