"""Call a command without having typer build it first.

Building a command loads pydantic, which takes longer than the command does. So a plain command line
is read here, by the options that the function itself declares. Any other, such as one with `--help`
or a mistake, is left to typer, which this module does not import.
"""

import enum
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from yogcfg.base.options import Option


def plain_options(command: Callable[..., Any], words: Sequence[str]) -> dict[str, Any] | None:
    """The keywords that typer would pass, or None if it has to read these words itself."""
    chosen, kinds = dict[str, Any](), dict[str, Any]()
    flags, given, positionals = dict[str, str](), dict[str, list[str]](), list[str]()
    for name, parameter in inspect.signature(command).parameters.items():
        if name == "ctx":  # typer's own
            continue
        kind, declared = get_args(parameter.annotation)
        kinds[name] = get_args(kind)[0] if isinstance(kind, UnionType) else kind
        chosen[name] = parameter.default
        if getattr(declared, "min", None) is not None:
            kinds[name] = None  # only typer checks a range
        spellings = _flags(name, declared)
        flags |= dict.fromkeys(spellings, name)
        if not spellings:
            positionals.append(name)
        if isinstance(declared.envvar, str) and os.environ.get(declared.envvar):
            given[name] = [os.environ[declared.envvar]]
    takes_rest = not getattr(command, "settings", {}).get("allow_interspersed_args", True)
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if takes_rest and (word == "--" or not word.startswith("-")):
            taken = [*rest] if word == "--" else [word, *rest]
            chosen[positionals[0]] = taken or inspect.Parameter.empty
        elif positionals and word and not word.startswith("-"):
            takes_many = get_origin(kinds[positionals[0]]) is list
            if takes_many and positionals[1:]:
                return None
            given.setdefault(positionals[0] if takes_many else positionals.pop(0), []).append(word)
        elif flag not in flags or (equals and kinds[flags[flag]] is bool):
            return None
        elif kinds[flags[flag]] is bool:
            chosen[flags[flag]] = True
        else:
            given.setdefault(flags[flag], []).append(value if equals else next(rest, ""))
    try:
        chosen |= {name: _converted(kinds[name], texts) for name, texts in given.items()}
    except ValueError:
        return None
    return None if inspect.Parameter.empty in chosen.values() else chosen


def _flags(name: str, declared: Any) -> Sequence[str]:
    """How an option is spelt, whether we or typer declared it. An argument has no spelling."""
    if isinstance(declared, Option):
        return declared.flags
    if not hasattr(declared, "prompt"):  # which only typer's options have
        return ()
    # Inside `Annotated`, an option's first spelling takes the place of its default.
    spellings = [
        each for each in (declared.default, *(declared.param_decls or ())) if each is not ...
    ]
    return spellings or [f"--{name.replace('_', '-')}"]


def _converted(kind: Any, texts: list[str]) -> Any:
    if get_origin(kind) is list:
        return [_converted(get_args(kind)[0], [text]) for text in texts]
    text = texts[-1]
    is_number = kind is int and text.isascii() and text.isdigit()
    if text and (is_number or kind in (str, Path) or isinstance(kind, enum.EnumType)):
        return kind(text)
    raise ValueError(text)
