"""The one place where failures become exit codes.

Python and typer exit 1 on an uncaught exception, which a hook would read as drift. Here every
failure is 2.
"""

import importlib
import os
import traceback
from collections.abc import Sequence
from itertools import pairwise, takewhile
from types import SimpleNamespace

import typer
from typer.core import TyperCommand
from typer.main import get_command_name

from yogcfg.base.results import Failure
from yogcfg.base.suggestions import addressing
from yogcfg.errors import YogcfgError
from yogcfg_cli import terminal
from yogcfg_cli.overview import COMMANDS
from yogcfg_cli.plain_call import plain_options

FAILED = 2


def run(arguments: Sequence[str], verdict_key: str | None = None) -> int:
    """Run one command line, and return its exit code. Without a key, no verdict is remembered."""
    try:
        if (code := _run_plain(arguments, verdict_key)) is not None:
            return code

        from yogcfg_cli.app import root_command

        code = root_command().main(arguments, "yogcfg", standalone_mode=False, obj=verdict_key)
        return code if isinstance(code, int) else 0
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        hint = f"see {context.command_path if context else 'yogcfg'} --help"
        failure = Failure("usage", error.format_message(), hint)
    except typer.Abort:
        failure = Failure("aborted", "the input ended early", None)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        failure = failure_of(error)
    return _report(failure, list(takewhile(lambda word: word != "--", arguments)))


def _run_plain(arguments: Sequence[str], verdict_key: str | None) -> int | None:
    """The exit code, or None if the command line is for typer to read."""
    if not arguments or arguments[0] not in COMMANDS:
        return None
    length = 2 if [*arguments[:2]] == ["server", "list"] else 1
    module = importlib.import_module(f"yogcfg_cli.commands.{'_'.join(arguments[:length])}")
    command, words = module.command, arguments[length:]
    if isinstance(command, typer.Typer):
        # One with a class of its own reads its words in a way of its own.
        usual = (each for each in command.registered_commands if each.cls is TyperCommand)
        named = {
            each.name or get_command_name(each.callback.__name__): each.callback
            for each in usual
            if each.callback
        }
        command, words = named.get(words[0]) if words else None, words[1:]
    options = command and plain_options(command, words)
    if options is None:
        return None
    if "ctx" in command.__annotations__:
        options["ctx"] = SimpleNamespace(obj=verdict_key)
    try:
        with addressing(**options):
            command(**options)
    except typer.Exit as end:
        return end.exit_code
    return 0


def failure_of(error: Exception) -> Failure:
    if isinstance(error, YogcfgError):
        return Failure.of(error)
    if isinstance(error, OSError):
        return Failure("io-error", str(error), None)
    if os.environ.get("YOGCFG_TRACEBACK"):
        traceback.print_exception(error)
    hint = "this is a bug in yogcfg; YOGCFG_TRACEBACK=1 shows where"
    return Failure("internal-error", f"{type(error).__name__}: {error}", hint)


def _report(failure: Failure, words: list[str]) -> int:
    """The options are looked at as words, because the failure may be that they did not parse."""

    def has_format(name: str) -> bool:
        return f"--format={name}" in words or ("--format", name) in pairwise(words)

    if words[:1] == ["exec"] and "--dry-run" not in words:
        words = []  # they may be the other command's
    try:
        if has_format("claude-hook") and words[0] in ("drift", "resume"):
            from yogcfg_cli.render.claude_hook import failure_output

            terminal.write(failure_output(failure))
            return 0
        if has_format("github"):
            from yogcfg_cli.render.drift_formats import github_failure

            github_failure(failure)
            return FAILED
        if "--json" in words:
            terminal.write_json({"error": failure})
        terminal.show_failure(failure)
    except OSError:
        pass  # there is nowhere left to say it but the exit code
    return FAILED
