"""Show `***` for a credential that a committed file spells out.

Files are compared as they are and masked afterwards, so a credential that changes is still shown
as a change. Only `file cat` and the like, which give the operator's bytes, go without this.
"""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from yogcfg import formats
from yogcfg.base.masking import DISTINCT, Mask
from yogcfg.base.secrets import shaped_secrets
from yogcfg.errors import YogcfgError
from yogcfg.formats.detection import is_data
from yogcfg.servers.credentials import field_secrets, literal_secrets, named_secrets
from yogcfg.servers.entries import Server, read_servers
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

# What stands between an option and its value in a list, as in `"--token", "` or `--token\n  - `.
_AFTER_OPTION = re.compile(r"""((?<![\w-])--?[\w-]++)["']?(?:\s*+,|\s++-(?=\s))\s*+""")
# These hold prose, in which a name says nothing of the word after it, and can be very many.
_UNSEARCHED = (*layout.RECORDS, layout.DESCRIPTIONS, layout.PINS)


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
    return _file_secrets(snapshot, layout.SERVERS)


def change_mask(before: Snapshot, after: Snapshot) -> Mask:
    """For whatever tells of a change. It knows the credentials of the files that differ."""
    secrets = set[str]()
    for path in _changed_paths(before, after):
        for side in (before, after):
            secrets |= _file_secrets(side, path)
            secrets |= committed_secrets(side) if path == layout.SERVERS else set()
    return hiding(secrets)


def _changed_paths(before: Snapshot, after: Snapshot) -> Iterator[str]:
    """A folder that repeats another is passed over: a few such can name billions of files."""
    pending, seen = [""], set[object]()
    while pending:
        path = pending.pop()
        pair = (before.entry(path), after.entry(path))
        if pair[0] == pair[1] or pair in seen or path in _UNSEARCHED:
            continue
        if any(entry and entry.is_file for entry in pair):
            yield path
        for side, entry in zip((before, after), pair, strict=True):
            if entry and entry.is_folder:
                seen.add(pair)
                names = side.list(path).keys() - {""}
                pending += (f"{path}/{name}".removeprefix("/") for name in names)


def _file_secrets(snapshot: Snapshot, path: str) -> set[str]:
    with contextlib.suppress(YogcfgError):
        data = snapshot.read(path, formats.MAX_BYTES)
        return set(_secrets_in(data, path)) if data and b"\0" not in data else set()
    return set()


@functools.lru_cache(maxsize=64)
def _secrets_in(data: bytes, path: str) -> frozenset[str]:
    """A word is hidden wherever it stands, so in prose and code it takes more to count."""
    text = data.decode(errors="replace")
    found, named = shaped_secrets(text), named_secrets(_AFTER_OPTION.sub(r"\1=", text))
    try:
        document = formats.load(data, path, any_format=True, duplicate_keys=True)
        found += (secret for _, secret in field_secrets(document.value))
    except YogcfgError:
        found += named if is_data(path) else ()
    if not is_data(path):
        typed = (each for line in text.splitlines() for _, each in field_secrets(line))
        found += (each for each in typed if len(each) >= DISTINCT and " " not in each)
    likely = (each for each in named if re.fullmatch(r"(?=.*\d)[^\s($]{6,}", each))
    return frozenset([*found, *likely])
