"""What a proposed commit would change of a workspace's grants, servers and pins.

A proposal may widen a grant and still be clean, so its reviewer needs this beside the verdict.
"""

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import change_warnings, grant_changes
from yogcfg.servers.changes import server_changes
from yogcfg.servers.pins import visible
from yogcfg.servers.wording import server_lines
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.session import Session


def proposal_lines(
    session: Session, workspace: str, commit: str, remote: str | None = None
) -> list[str]:
    """How `commit` differs from the workspace's tip. None of the lines holds a line break."""
    try:
        return _lines(session, workspace, commit, remote)
    except YogcfgError as error:  # the verdict on the commit stands without this
        return [visible(f"they could not be compared: {error.message}")]


def _lines(session: Session, workspace: str, commit: str, remote: str | None) -> list[str]:
    store = session.store
    tip = Branches(store, remote).find(workspace)
    before, after = store.snapshot(tip.commit) if tip else Snapshot(store), store.snapshot(commit)
    lines = [] if tip else ["the workspace has no tip here, so everything is listed as added"]
    try:
        lines += [*change_warnings(before, after), *map(str, grant_changes(before, after))]
    except InvalidInputError as error:
        lines.append(f"the grants cannot be read: {error.message}")
    return [*map(visible, lines), *server_lines(server_changes(before, after))]
