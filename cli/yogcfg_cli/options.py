"""The options that commands share, and the files that they read."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.snapshot.plan import Allow
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.session import Session


def complete_workspace(context: typer.Context, incomplete: str) -> list[str]:
    try:
        names = Branches(Session.open(context.params.get("repo")).store).names()
    except (YogcfgError, OSError):
        return []
    return [name for name in names if name.startswith(incomplete)]


def is_fleet(repo: Path | None, under: list[Path] | None, installed: bool) -> bool:
    """Whether a fleet was asked for. It overrides YOGCFG_REPO, and excludes -C."""
    if (under or installed) and repo and repo != Path(os.environ.get("YOGCFG_REPO", "")):
        raise InvalidInputError("usage", "-C names one repository, and --under or --installed many")
    return bool(under or installed)


def cache_key(context: typer.Context, no_cache: bool) -> str | None:
    """The key under which this run's verdict may be remembered."""
    return None if no_cache or os.environ.get("YOGCFG_NO_CACHE") else context.obj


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


Repo = Annotated[
    Path | None,
    typer.Option(
        "-C",
        "--repo",
        envvar="YOGCFG_REPO",
        metavar="PATH",
        help="The repository. Found from the current directory by default.",
    ),
]
Workspace = Annotated[
    str,
    typer.Option(
        "-w",
        "--workspace",
        envvar="YOGCFG_WORKSPACE",
        metavar="NAME",
        help="The workspace.",
        autocompletion=complete_workspace,
    ),
]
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
Policy = Annotated[
    str | None,
    typer.Option(
        "--policy",
        envvar="YOGCFG_POLICY",
        metavar="FILE|NAME",
        help="A policy file, or claude-code, litany or yog. By default the one on config/default.",
    ),
]
Under = Annotated[
    list[Path] | None,
    typer.Option("--under", metavar="DIR", help="Every repository directly in this folder."),
]
Installed = Annotated[
    bool, typer.Option("--installed", help="Every repository that litany and yog keep.")
]
Live = Annotated[
    bool, typer.Option("--live", help="Also start the servers in use, and compare with their pins.")
]
NoCache = Annotated[
    bool,
    typer.Option("--no-cache", help="Reuse no result, and keep none. So does YOGCFG_NO_CACHE."),
]
ProjectDir = Annotated[
    Path | None,
    typer.Option(
        "--project",
        metavar="DIR",
        help="What sources are relative to. The enclosing work tree by default.",
    ),
]
ProjectId = Annotated[
    str | None,
    typer.Option(
        "--project-id",
        envvar="YOGCFG_PROJECT_ID",
        metavar="ID",
        help="The project's identity. Its root commit, or else its path, by default.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print nothing when all is well.")]
ShowDiff = Annotated[bool, typer.Option("--diff", help="Add the unified diff.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; write nothing.")]
Rev = Annotated[
    str | None, typer.Option("--rev", metavar="REV", help="Read this commit in place of the tip.")
]
Allowed = Annotated[
    list[Allow] | None,
    typer.Option(
        "--allow", metavar="NAME", help=f"Overrule a guard: {', '.join(Allow)}. May be repeated."
    ),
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
