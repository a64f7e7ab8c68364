"""Call a command that runs at every start, without having typer build it first.

Building a command loads pydantic, which takes longer than the command does. So a plain command line
is read here, by the options that the function itself declares. Any other, such as one with `--help`
or a mistake, is left to typer.
"""

import enum
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from typer.models import Context, OptionInfo


def plain_options(command: Callable[..., Any], words: Sequence[str]) -> dict[str, Any] | None:
    """The keywords that typer would pass, or None if it has to read these words itself."""
    chosen: dict[str, Any] = {}
    kinds, flags, given = dict[str, Any](), dict[str, str](), dict[str, str]()
    positional = None
    for name, parameter in inspect.signature(command).parameters.items():
        if parameter.annotation is Context:
            continue
        kind, info = get_args(parameter.annotation)
        chosen[name] = parameter.default
        if not isinstance(info, OptionInfo):
            positional = name  # any number of texts
            continue
        kinds[name] = next(each for each in get_args(kind) or [kind] if each is not type(None))
        # Inside `Annotated`, an option's first spelling takes the place of its default.
        spellings = [each for each in (info.default, *(info.param_decls or ())) if each is not ...]
        flags |= dict.fromkeys(map(str, spellings or [f"--{name.replace('_', '-')}"]), name)
        if isinstance(info.envvar, str) and info.envvar in os.environ:
            given[name] = os.environ[info.envvar]
    rest = iter(words)
    for word in rest:
        if positional and word and not word.startswith("-"):
            chosen[positional] = [*(chosen[positional] or ()), word]
            continue
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if flag not in flags or (equals and kinds[flags[flag]] is bool):
            return None
        if kinds[flags[flag]] is bool:
            chosen[flags[flag]] = True
        else:
            given[flags[flag]] = value if equals else next(rest, "")
    try:
        return chosen | {name: _converted(kinds[name], text) for name, text in given.items()}
    except ValueError:
        return None


def _converted(kind: Any, text: str) -> Any:
    is_number = kind is int and text.isascii() and text.isdigit()
    if text and (is_number or kind in (str, Path) or isinstance(kind, enum.EnumType)):
        return kind(text)
    raise ValueError(text)
