"""The options that several commands have beside the shared ones, and the files that they read."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.arguments import StrPath
from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context

FOR_LITANY = "For litany and yog"  # a panel of the help


def complete_workspace(ctx: typer.Context, incomplete: str) -> list[str]:
    try:
        names = Branches(Context.open(Options(repo=ctx.params.get("repo"))).store).names()
    except (YogcfgError, OSError):
        return []
    return [name for name in names if name.startswith(incomplete)]


def has_other_engine(ctx: typer.Context) -> bool:
    """Whether the repository at hand has an engine to which litany's options mean nothing."""
    from yogcfg.workspace.policies import pinned_policy

    repo = ctx.params.get("repo") or os.environ.get("YOGCFG_REPO")
    try:
        return pinned_policy(Context.open(Options(repo=repo))).host.title not in FOR_LITANY
    except (YogcfgError, OSError):
        return False


def is_fleet(repo: StrPath | None, under: list[Path] | None, installed: bool) -> bool:
    """Whether a fleet was asked for. It overrides YOGCFG_REPO, and excludes -C."""
    if (under or installed) and repo and Path(repo) != Path(os.environ.get("YOGCFG_REPO", "")):
        raise InvalidInputError("usage", "-C names one repository, and --under or --installed many")
    return bool(under or installed)


def cache_key(ctx: typer.Context, no_cache: bool) -> str | None:
    """The key under which this run's verdict may be remembered."""
    return None if no_cache or os.environ.get("YOGCFG_NO_CACHE") else ctx.obj


def read_input(path: str | Path, limit: int) -> bytes:
    """A file that the user named, or stdin for `-`."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
        raise InvalidInputError("unreadable-file", cause, path=str(path)) from None
    if len(data) > limit:
        cause = f"too large: the limit is {limit:,} bytes"
        raise InvalidInputError("too-large", cause, path=str(path))
    return data


Workspaces = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="WORKSPACE",
        help="Names or globs. All by default.",
        autocompletion=complete_workspace,
    ),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="GLOB", help="Leave these workspaces out."),
]
Under = Annotated[
    list[Path] | None,
    typer.Option("--under", metavar="DIR", help="Every repository directly in this folder."),
]
Installed = Annotated[
    bool,
    typer.Option(
        "--installed", help="Every repository that they keep.", rich_help_panel=FOR_LITANY
    ),
]
Live = Annotated[
    bool, typer.Option("--live", help="Also start the servers in use, and compare with their pins.")
]
NoCache = Annotated[
    bool,
    typer.Option("--no-cache", help="Reuse no result, and keep none. So does YOGCFG_NO_CACHE."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print nothing when all is well.")]
ShowDiff = Annotated[bool, typer.Option("--diff", help="Add the unified diff.")]
Rev = Annotated[
    str | None, typer.Option("--rev", metavar="REV", help="Read this commit in place of the tip.")
]

# Lineage
Child = Annotated[
    str, typer.Argument(metavar="CHILD", help="The child.", autocompletion=complete_workspace)
]
Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The workspace.", autocompletion=complete_workspace)
]
Ours = Annotated[
    list[str] | None,
    typer.Option("--ours", metavar="PATH", help="On a conflict here, keep the target's version."),
]
Theirs = Annotated[
    list[str] | None,
    typer.Option("--theirs", metavar="PATH", help="On a conflict here, take the incoming version."),
]

# Claims and the bank
IncludeStale = Annotated[
    bool, typer.Option("--include-stale", help="Also show what came from a file that has changed.")
]
Via = Annotated[
    str | None,
    typer.Option(metavar="RELATION", help="Ask about the value of this predicate, such as vendor."),
]
At = Annotated[
    int | None,
    typer.Option(metavar="N", help="Answer as of release or chapter N: see claim add --since."),
]
Approved = Annotated[bool, typer.Option("--approved", help="Use only approved values.")]
Predicate = Annotated[str | None, typer.Argument(metavar="PREDICATE", help="Such as owner.")]
