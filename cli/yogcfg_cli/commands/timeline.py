"""`yogcfg timeline`."""

from typing import Annotated

import typer

from yogcfg.operations.know.claim_reads import Timeline, timeline
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.claims import timeline_lines

OUTPUTS = {"timeline": Timeline}


def command(
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="A subject of claims, or a role.")
    ],
    predicate: Annotated[str, typer.Argument(metavar="PREDICATE", help="Such as grants.")],
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """List every value that a subject's predicate has had, oldest first.

    Example: yogcfg timeline worker grants
    """
    found = timeline(
        Session.open(repo, policy),
        subject,
        predicate,
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    terminal.emit(found, timeline_lines, as_json)
