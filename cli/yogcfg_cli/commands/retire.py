"""`yogcfg retire`."""

from yogcfg.operations.lineage.retire import Retired, retire
from yogcfg.workspace.session import Session
from yogcfg_cli import options, terminal
from yogcfg_cli.terminal import Line

OUTPUTS = {"retire": Retired}


def command(
    name: options.Name,
    dry_run: options.DryRun = False,
    allow: options.Allowed = None,
    repo: options.Repo = None,
    as_json: options.Json = False,
) -> None:
    """Remove a workspace's branch. Its history is kept, and its name is not used again.

    Example: yogcfg retire review
    """
    result = retire(Session.open(repo), name, dry_run=dry_run, allow=allow or ())
    line: Line = [
        f"config/{result.workspace}: retired, and kept as {result.ref}",
        terminal.outcome(None if dry_run else result.tip, result.changed),
    ]
    terminal.emit(result, lambda _: [line], as_json)
