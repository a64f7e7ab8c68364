"""`yogcfg sync`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.base.text import counted
from yogcfg.lineage.commands._sync_plan import SyncAction
from yogcfg.lineage.commands.sync import Synced, sync
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.lineage import change_lines
from yogcfg_cli.render.review import server_change_lines
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"sync": Synced}
_DID = {
    SyncAction.BRANCH: "new",
    SyncAction.FAST_FORWARD: "fast-forwarded",
    SyncAction.MERGE: "merged",
    SyncAction.RETIREMENT: "retired",
}


@runs(sync)
def command(
    shared: Options,
    remote: Annotated[
        str | None,
        typer.Argument(metavar="REMOTE", help="A Git remote. By default origin, or the only one."),
    ] = None,
    no_push: Annotated[
        bool, typer.Option("--no-push", help="Fetch and merge, but do not push.")
    ] = False,
    ours: options.Ours = None,
    theirs: options.Theirs = None,
    as_json: options.Json = False,
) -> None:
    """Fetch every workspace, fast-forward or merge it, and push them together.

    Exits 2 if a workspace was skipped or the push was rejected. The others still sync.

    Example: yogcfg sync origin
    """
    result = sync(
        Context.open(shared), remote, push=not no_push, ours=ours or (), theirs=theirs or ()
    )
    for failure in dict.fromkeys((*(row.error for row in result.workspaces), result.error)):
        if failure:
            terminal.show_failure(failure)
    terminal.emit(
        result, lambda _: _lines(result, shared.dry_run), as_json, 2 if result.error else 0
    )


def _lines(result: Synced, dry_run: bool) -> Iterator[Line]:
    rows = result.workspaces
    for row in rows:
        did = [_DID[row.took]] if row.took in _DID else []
        if row.pushed:
            did.append("retirement pushed" if row.retired else "pushed")
        if did:
            tip = f" ({row.commit[:7]})" if row.commit else ""
            yield [f"config/{row.name}: {', '.join(did)}", Styled(tip, "dim")]
            yield from server_change_lines(row.servers, brief=True)
            yield from change_lines(row.grants, row.settled)
    totals = {
        "taken": sum(row.took is not SyncAction.NOTHING for row in rows),
        "pushed": sum(row.pushed for row in rows),
        "skipped": sum(row.error is not None for row in rows),
    }
    told = ", ".join(f"{number:,} {what}" for what, number in totals.items() if number)
    told = told or ("nothing exchanged" if result.error else "nothing to exchange")
    note = Styled(" (dry run: nothing written)" if dry_run and result.changed else "", "dim")
    yield [f"{result.remote}: {counted(len(rows), 'workspace')}, {told}", note]
