"""What a new workspace may be called. Names that exist already are read whatever they are."""

import re
import unicodedata
from collections.abc import Iterable

from yogcfg.errors import InvalidInputError

MAX_NAME_BYTES = 200
_NOT_IN_A_REF = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|^\.|\.$|\.lock$")


def checked_name(name: str) -> str:
    hint = "use letters, digits, - and _, as in review-42"
    if not name:
        fault = "it is empty"
    elif "/" in name:
        fault = "new names are flat, without /"
    elif not name.isprintable():
        fault = "it holds a character that cannot be seen"
    elif len(name.encode()) > MAX_NAME_BYTES:
        fault = f"it is longer than {MAX_NAME_BYTES} bytes"
    elif name.startswith("-"):
        fault = "it would be taken for an option"
    elif found := _NOT_IN_A_REF.search(name):
        fault = f"Git does not allow {found[0]!r} there"
    elif not unicodedata.is_normalized("NFC", name):
        fault = "it is not in Unicode's composed form, NFC"
        hint = f"use {unicodedata.normalize('NFC', name)}"
    else:
        return name
    cause = f"{name[:MAX_NAME_BYTES]!r} cannot name a workspace: {fault}"
    raise InvalidInputError("invalid-name", cause, hint)


def folded(name: str) -> str:
    """What a file system that ignores case makes of a name."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def rival(name: str, taken: Iterable[str]) -> str | None:
    """A name in `taken` whose ref cannot lie beside that of `name` on every file system."""
    wanted = folded(name) + "/"
    for other in taken:
        existing = folded(other) + "/"
        if existing.startswith(wanted) or wanted.startswith(existing):
            return other
    return None
