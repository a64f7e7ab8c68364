"""Give a command the shared options, which it receives as its first argument.

    @runs(revoke)
    def command(shared: Options, role: Role) -> None:
        result = revoke(Context.open(shared), role)

The command's signature then lists them, for typer or `plain_call` to read. Neither typer nor Git
is imported here, so that the proxy can start its server before they load.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Concatenate

from yogcfg.base.options import DECLARED, DEFAULTS, Options

Command = Callable[..., None]
Decorator = Callable[[Callable[Concatenate[Options, ...], None]], Command]


def runs(operation: Callable[..., Any], *, policy: bool = True) -> Decorator:
    """The shared options of `operation`, with `-C` and, if one bears on it, `--policy`."""
    from yogcfg.workspace.context import shared_by

    return takes(*shared_by(operation), "repo", *(["policy"] if policy else []))


def takes(*names: str) -> Decorator:
    """These shared options. A command may declare one itself too, to give it other help."""

    def decorate(function: Command) -> Command:
        _, *parameters = inspect.signature(function).parameters.values()
        own = {each.name: each.replace(kind=each.KEYWORD_ONLY) for each in parameters}

        @functools.wraps(function)
        def command(**given: Any) -> None:
            shared = Options(**{name: given[name] for name in names if given[name] is not None})
            function(shared, **{name: given[name] for name in own})

        added = [_parameter(name) for name in DECLARED if name in names and name not in own]
        vars(command).update(__signature__=inspect.Signature([*own.values(), *added]), shared=names)
        return command

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    option, default = DECLARED[name], getattr(DEFAULTS, name)
    kind, default = (option.kind | None, None) if default in (None, ()) else (option.kind, default)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
