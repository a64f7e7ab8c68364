"""The refusal that `--allow control` lifts."""

from collections.abc import Sequence

from yogcfg.errors import RefusedError
from yogcfg.policy.wider.results import Widening, WideningKind
from yogcfg.servers.changes import server_changes
from yogcfg.servers.concealing import change_mask
from yogcfg.servers.wording import server_lines
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.patch import patch


def wider_refusal(
    doing: str,
    wider: Sequence[Widening],
    before: Snapshot,
    after: Snapshot,
    hint: str = "if that is meant, pass --allow control",
) -> RefusedError:
    """It lists what gets wider, and then shows the change, so that a person can judge it."""
    lines = [f"{doing} would make it wider:", *map(str, wider)]
    if any(each.server for each in wider):
        lines += server_lines(server_changes(before, after))
    # A server is fully told by its meaning, unless it cannot be read.
    paths = {each.path for each in wider if not each.server or each.kind is WideningKind.UNKNOWN}
    shown = [each for each in before.diff(after) if layout.is_under(each.path, *paths)]
    lines.append(change_mask(before, after).text(patch(before, after, shown)))
    return RefusedError("control", "\n".join(lines).rstrip(), hint)
