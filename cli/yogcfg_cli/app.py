"""The tree of commands. A command's module is imported only when it is needed.

A module in `commands` has the command's name, and defines `command`: a function, or a `Typer` of
subcommands.
"""

import functools
import importlib
import inspect
from collections.abc import Callable, Iterator, MutableMapping
from types import ModuleType
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

from yogcfg.base.options import Option
from yogcfg.base.suggestions import addressing
from yogcfg.version import __version__
from yogcfg_cli import terminal
from yogcfg_cli.overview import COMMANDS, HELP, overview

_NAMING = {"COMMIT", "DIR", "FILE", "FILE.html", "FILE|NAME", "ID", "NAME", "PATH", "REV"}


def command_module(name: str) -> ModuleType:
    return importlib.import_module(f"yogcfg_cli.commands.{name}")


def _for_typer(app: typer.Typer) -> typer.Typer:
    for each in app.registered_commands:
        each.callback = each.callback and _in_typers_terms(each.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            _for_typer(group.typer_instance)
    return app


def _in_typers_terms(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same command, with each `Option` of ours declared as typer's."""
    from yogcfg_cli.options import complete_workspace  # `--version` need not load Git

    def declared(parameter: inspect.Parameter) -> inspect.Parameter:
        kind, option = get_args(parameter.annotation) or (None, None)
        if not isinstance(option, Option):
            return parameter
        info = (typer.Option if option.flags else typer.Argument)(
            *option.flags,
            metavar=option.metavar,
            help=option.help,
            envvar=option.envvar,
            autocompletion=complete_workspace if parameter.name == "workspace" else None,
        )
        return parameter.replace(annotation=Annotated[kind, info])

    def command(**options: Any) -> Any:
        return function(**options)

    parameters = [*map(declared, inspect.signature(function).parameters.values())]
    vars(command).update(vars(function), __signature__=inspect.Signature(parameters))
    return functools.update_wrapper(command, function, ("__name__", "__doc__"), ())


def _unless_empty(convert: Callable[..., Any]) -> Callable[..., Any]:
    """`-C "$UNSET"` would otherwise get the verdict of the current directory."""

    def checked(context: object, value: object) -> Any:
        if "" in (value if isinstance(value, tuple | list) else [value]):
            raise typer.BadParameter("it is empty")
        return convert(context, value)

    return checked


def _addressed(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Have the command's hints repeat the options that say where it works."""

    def run(**options: Any) -> Any:
        with addressing(**options):
            return callback(**options)

    return run


def _for_the_engine(format_help: Callable[..., None], params: list[Any]) -> Callable[..., None]:
    def shown(ctx: typer.Context, formatter: object) -> None:
        from yogcfg_cli.options import FOR_LITANY, has_other_engine

        for option in params:
            if getattr(option, "rich_help_panel", None) == FOR_LITANY:
                option.hidden = has_other_engine(ctx)
        format_help(ctx, formatter)

    return shown


def _finished(command: Any) -> Any:
    """What holds for every option of a command, and of those below it."""
    for option in command.get_params(typer.Context(command, help_option_names=HELP)):
        if getattr(option, "is_flag", False):
            option.metavar = ""  # typer's help puts `<bool>` there, as if it took a value
        elif option.param_type_name == "option" and option.metavar in _NAMING:
            option.process_value = _unless_empty(option.process_value)
    if command.callback:
        command.callback = _addressed(command.callback)
    command.format_help = _for_the_engine(command.format_help, command.params)
    for each in getattr(command, "commands", {}).values():
        _finished(each)
    return command


class _Commands(MutableMapping[str, Any]):
    def __init__(self) -> None:
        self._loaded: dict[str, Any] = dict.fromkeys(COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if self._loaded[name] is None:
            defined = command_module(name).command
            if isinstance(defined, typer.Typer):
                command: Any = get_group(_for_typer(defined))
            else:
                single = typer.Typer(add_completion=False)
                single.command(context_settings=getattr(defined, "settings", None))(defined)
                command = get_command(_for_typer(single))
            command.name = name
            self._loaded[name] = _finished(command)
        return self._loaded[name]

    def __setitem__(self, name: str, command: Any) -> None:
        self._loaded[name] = command

    def __delitem__(self, name: str) -> None:
        del self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


def _show_version(asked: bool) -> None:
    if asked:
        terminal.show([f"yogcfg {__version__}"])
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version."),
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        terminal.write(overview())
        raise typer.Exit(2)


class _Root(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return overview().rstrip()


@functools.cache  # building a group wraps its callbacks in place, so it must happen only once
def root_command() -> TyperGroup:
    app = typer.Typer(cls=_Root, context_settings={"help_option_names": HELP})
    app.callback(invoke_without_command=True)(_root)
    root = _finished(get_command(app))
    assert isinstance(root, TyperGroup)
    root.commands = _Commands()
    return root
