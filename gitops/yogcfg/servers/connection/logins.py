"""Where a user's OAuth logins lie: a private folder for each URL, outside every repository.

The place follows from the home folder alone, because some hosts pass a proxy no other variable.
Nothing here loads the SDK or touches the network.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from yogcfg.errors import InvalidInputError
from yogcfg.servers.entries import Endpoint, Server
from yogcfg.servers.variables import expand

# The JSON-RPC code with which the relay fails a request that takes a login.
LOGIN_REQUIRED = -31401

LOGIN = "login.json"  # written once a login is complete; the SDK keeps the tokens beside it
CHALLENGE = "challenge.json"  # what the server last asked for, which the next login asks for too
_VERSION = 1


def login_folder(url: str) -> Path:
    """`url` has its variables expanded. It is hashed, since it may hold a credential."""
    return Path.home() / ".local/state/yogcfg/logins" / hashlib.sha256(os.fsencode(url)).hexdigest()


def lacks_login(server: Server, environ: Mapping[str, str] = os.environ) -> bool:
    """Whether the entry says `oauth`, and this user has not signed in. One file is read.

    A login that the server has since ended shows only when the server is reached.
    """
    if not isinstance(server.launch, Endpoint) or server.launch.oauth is None:
        return False
    try:
        launch = expand(server, environ).launch
    except InvalidInputError:  # without its variables, no login can be found
        return True
    return isinstance(launch, Endpoint) and read_note(login_folder(launch.url) / LOGIN) is None


def read_note(path: Path) -> dict[str, Any] | None:
    """None also if it is damaged or of another version: signing in again replaces it."""
    with contextlib.suppress(OSError, ValueError):
        note = json.loads(path.read_bytes())
        if isinstance(note, dict) and note.get("version") == _VERSION:
            return note
    return None


def write_note(path: Path, **fields: object) -> None:
    make_private(path.parent)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as new:  # mode 0600
        json.dump({"version": _VERSION, **fields}, new)
    os.replace(new.name, path)


def make_private(folder: Path) -> None:
    for each in (folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
        each.chmod(0o700)
