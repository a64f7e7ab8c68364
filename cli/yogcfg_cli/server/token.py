"""The bearer token of `yogcfg mcp --http`. Every user of a machine can reach its loopback ports."""

import contextlib
import os
import re
import secrets
import shlex
import tempfile
from pathlib import Path

from yogcfg.errors import InvalidInputError

_TOKEN = re.compile(r"[A-Za-z0-9._~+/-]{16,1024}=*")  # the characters of RFC 6750


def default_file() -> Path:
    return Path.home() / ".local/state/yogcfg/mcp-token"


def token_in(file: Path) -> str:
    """The token that `file` holds. One is made if there is no such file."""
    if not file.exists():
        _create(file)
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        about, token = os.fstat(opened.fileno()), opened.read(2048).strip()
    if about.st_uid != os.geteuid() or about.st_mode & 0o077:
        cause = "other users can read or change the token in {}"
    elif not _TOKEN.fullmatch(token):
        cause = "{} holds no token: that is one line of 16 or more letters, digits and -._~+/"
    else:
        return token
    hint = f"for a new token, remove it and start again: rm {shlex.quote(str(file))}"
    raise InvalidInputError("invalid-token-file", cause.format(file), hint)


def _create(file: Path) -> None:
    """It appears whole, and of two servers that start together both get the first one's token."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as new:  # mode 0600
        print(secrets.token_urlsafe(32), file=new, flush=True)
        with contextlib.suppress(FileExistsError):
            os.link(new.name, file)
