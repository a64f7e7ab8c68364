"""`yogcfg explain`."""

from typing import Annotated

import typer

from yogcfg.claims.answers import Explanation
from yogcfg.operations.know.ask import explain
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.render.answers import explanation_lines

OUTPUTS = {"explain": Explanation}


def command(
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="What to ask about, or a whole question.")
    ],
    predicate: options.Predicate = None,
    via: options.Via = None,
    at: options.At = None,
    approved: options.Approved = False,
    include_stale: options.IncludeStale = False,
    workspace: options.Workspace = "default",
    rev: options.Rev = None,
    project: options.ProjectDir = None,
    project_id: options.ProjectId = None,
    repo: options.Repo = None,
    policy: options.Policy = None,
    as_json: options.Json = False,
) -> None:
    """Show how ask decides a question: each step, and each claim weighed.

    Example: yogcfg explain billing contact --via vendor
    """
    explanation = explain(
        Session.open(repo, policy),
        subject,
        predicate,
        via=via,
        at=at,
        approved=approved,
        include_stale=include_stale,
        workspace=workspace,
        rev=rev,
        project=project,
        project_id=project_id,
    )
    terminal.emit(explanation, explanation_lines, as_json)
