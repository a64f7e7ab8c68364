"""Show `***` for a credential that a committed entry spells out.

Entries are compared as they are and masked afterwards, so a credential that changes is still shown
as a change. Only `file cat` and the like, which give the operator's bytes, go without this.
"""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import replace

from yogcfg import formats
from yogcfg.base.masking import Mask
from yogcfg.errors import YogcfgError
from yogcfg.servers.credentials import literal_secrets, named_secrets
from yogcfg.servers.entries import Server, read_servers
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

# What stands between an option and its value in a list, as in `"--token", "` or `--token\n  - `.
_AFTER_OPTION = re.compile(r"""((?<![\w-])--?[\w-]++)["']?(?:\s*+,|\s++-(?=\s))\s*+""")


def hiding(secrets: Iterable[str]) -> Mask:
    return Mask(dict.fromkeys(secrets, "***"))


def concealed(server: Server) -> Server:
    mask = hiding(literal_secrets(server).values())
    return replace(server, launch=server.launch.mapped(mask.known))


def committed_secrets(snapshot: Snapshot) -> set[str]:
    """What the servers file spells out. One that cannot be read as entries is searched as text."""
    with contextlib.suppress(YogcfgError):
        servers = read_servers(snapshot).values()
        return {text for server in servers for text in literal_secrets(server).values()}
    with contextlib.suppress(YogcfgError):
        data = snapshot.read(layout.SERVERS, formats.MAX_BYTES) or b""
        return set(named_secrets(_AFTER_OPTION.sub(r"\1=", data.decode(errors="replace"))))
    return set()


def change_mask(before: Snapshot, after: Snapshot) -> Mask:
    """For whatever tells of a change. Its `known` hides nothing unless the servers file differs."""
    if before.entry(layout.SERVERS) == after.entry(layout.SERVERS):
        return hiding(())
    return hiding(committed_secrets(before) | committed_secrets(after))
