"""The options that operations share, declared once for Python, the command line, MCP and hints.

An operation takes a group of them, as in `**_shared: Unpack[Writes]`, and finds their values in
`context.options`. A new option is a field of `Options`, and a key of the groups that take it.
"""

import enum
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict

from yogcfg.base.arguments import StrPath


class Allow(enum.StrEnum):
    """The guards that an operator may overrule."""

    CONTROL = "control"
    HOLD = "hold"
    STALE_PROPOSALS = "stale-proposals"
    SECRET = "secret"


class Option(NamedTuple):
    """How an option is offered outside Python. Without flags, it is a positional argument."""

    flags: tuple[str, ...]
    help: str
    metavar: str | None = None
    kind: Any = str  # what the command line makes of its text
    envvar: str | None = None
    in_hints: bool = False  # it says where to work, so a suggested command repeats it
    for_agents: str | None = None  # its description, if an agent may choose it over MCP


class Options(NamedTuple):
    """The values of the shared options."""

    workspace: Annotated[
        str,
        Option(
            ("-w", "--workspace"),
            "The workspace.",
            "NAME",
            envvar="YOGCFG_WORKSPACE",
            in_hints=True,
            for_agents="The server's own by default.",
        ),
    ] = "default"
    policy: Annotated[
        StrPath | None,
        Option(
            ("--policy",),
            "A policy file, or a built-in such as claude-code. By default the committed one.",
            "FILE|NAME",
            envvar="YOGCFG_POLICY",
            in_hints=True,
        ),
    ] = None
    project: Annotated[
        StrPath | None,
        Option(
            ("--project",),
            "What sources are relative to. The enclosing work tree by default.",
            "DIR",
            kind=Path,
            in_hints=True,
        ),
    ] = None
    project_id: Annotated[
        str | None,
        Option(
            ("--project-id",),
            "The project's identity. Its root commit, or else its path, by default.",
            "ID",
            envvar="YOGCFG_PROJECT_ID",
            in_hints=True,
        ),
    ] = None
    dry_run: Annotated[
        bool,
        Option(
            ("--dry-run",),
            "Say what would happen; write nothing.",
            kind=bool,
            for_agents="Say what would happen, and write nothing.",
        ),
    ] = False
    allow: Annotated[
        Collection[str],
        Option(
            ("--allow",),
            "Overrule the guard that a refusal names, such as control or secret. May be repeated.",
            "NAME",
            kind=list[Allow],
        ),
    ] = ()
    repo: Annotated[
        StrPath | None,
        Option(
            ("-C", "--repo"),
            "The repository. Found from the current directory by default.",
            "PATH",
            kind=Path,
            envvar="YOGCFG_REPO",
            in_hints=True,
        ),
    ] = None


DECLARED: dict[str, Option] = {
    name: annotation.__metadata__[0] for name, annotation in Options.__annotations__.items()
}
DEFAULTS = Options()


# The groups. `repo` and `policy` are in none, since they are given when a repository is opened.


class InWorkspace(TypedDict, total=False):
    workspace: str


class InProject(TypedDict, total=False):
    project: StrPath | None
    project_id: str | None


class Previews(TypedDict, total=False):
    dry_run: bool


class Guarded(TypedDict, total=False):
    allow: Collection[str]


class Writes(Previews, Guarded):
    pass


class WritesWorkspace(InWorkspace, Writes):
    pass


class ReadsMemory(InWorkspace, InProject):
    pass


class WritesMemory(ReadsMemory, Writes):
    pass


class GuardedInWorkspace(InWorkspace, Guarded):
    pass


class PreviewsWorkspace(InWorkspace, Previews):
    pass
