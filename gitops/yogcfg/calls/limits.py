"""A grant's limits: how they are written, and whether one grant takes in another.

A limited grant is the tool's name with its limits in brackets, as in `Bash(git log:*)` or
`mcp__files__read(--path path=./src/**)`. No release takes that for the bare name.
"""

import shlex

from yogcfg.calls import patterns

Limit = tuple[str, str, str]  # the kind, the field and the pattern
Limits = tuple[Limit, ...]  # those of one field are alternatives, and every field must hold

_QUOTED = " '\"\\"
OPTIONS = ("where", "path", "domain", "max")  # the kinds that a pinned tool takes


def tool_of(grant: str) -> str:
    return grant.partition("(")[0]


def is_limited(grant: str) -> bool:
    return "(" in grant


def renamed(grant: str, tool: str) -> str:
    """The same limits on another tool."""
    return tool + grant.removeprefix(tool_of(grant))


def scope_of(grant: str) -> str:
    """What stands in the brackets. A `ValueError` here and below says what is wrong with it."""
    if not grant.endswith(")") or not grant.isprintable():
        raise ValueError("its limits must end with a bracket, and be printable text on one line")
    return grant.partition("(")[2][:-1].strip()


def limit(kind: str, setting: str) -> Limit:
    """From one option of `grant`, such as `path` and `file=./src/**`."""
    field, equals, pattern = setting.partition("=")
    if not (field and equals and setting.isprintable()):
        raise ValueError(f"--{kind} takes FIELD=VALUE, on one line")
    return kind, field, pattern and patterns.checked(kind, pattern)


def read_options(scope: str) -> Limits:
    words = shlex.split(scope)
    pairs = list(zip(words[::2], words[1::2], strict=False))
    flags = [f"--{kind}" for kind in OPTIONS]
    if not words or len(words) % 2 or any(flag not in flags for flag, _ in pairs):
        raise ValueError(f"a limit is one of {', '.join(flags)}, and then FIELD=VALUE")
    return tuple(limit(flag[2:], setting) for flag, setting in pairs)


def with_options(tool: str, limits: Limits) -> str:
    settings = ((kind, f"{field}={pattern}") for kind, field, pattern in limits)
    words = (f"--{k} {shlex.quote(s) if set(s) & set(_QUOTED) else s}" for k, s in settings)
    return f"{tool}({' '.join(words)})" if limits else tool


def by_field(limits: Limits) -> dict[str, list[tuple[str, str]]]:
    fields: dict[str, list[tuple[str, str]]] = {}
    for kind, field, pattern in limits:
        fields.setdefault(field, []).append((kind, pattern))
    return fields


def covers(outer: Limits, inner: Limits) -> bool:
    """Whether `outer` holds for every call that `inner` holds for. In doubt, it does not."""
    narrower = by_field(inner)
    return all(
        field in narrower
        and all(any(patterns.covers(*a, *b) for a in choices) for b in narrower[field])
        for field, choices in by_field(outer).items()
    )


def overlap(one: Limits, other: Limits) -> bool:
    """Whether both may hold for some call. In doubt, they do."""
    theirs = by_field(other)
    return all(
        any(patterns.overlap(*a, *b) for a in choices for b in theirs[field])
        for field, choices in by_field(one).items()
        if field in theirs
    )
