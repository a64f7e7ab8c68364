"""`yogcfg retire`."""

from yogcfg.base.options import Options
from yogcfg.lineage.commands.retire import Retired, retire
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line

OUTPUTS = {"retire": Retired}


@runs(retire, policy=False)
def command(shared: Options, name: options.Name, as_json: options.Json = False) -> None:
    """Remove a workspace's branch. Its history is kept, and its name is not used again.

    Example: yogcfg retire review
    """
    result = retire(Context.open(shared), name)
    line: Line = [
        f"config/{result.workspace}: retired, and kept as {result.ref}",
        terminal.outcome(None if shared.dry_run else result.tip, result.changed),
    ]
    terminal.emit(result, lambda _: [line], as_json)
