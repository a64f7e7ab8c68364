"""Paths inside a workspace's tree: none may leave it, or be taken for `.git` on any system."""

import re

from yogcfg.errors import InvalidInputError

MAX_PARTS = 100
MAX_NAME_BYTES = 255

# HFS+ ignores these code points, and NTFS ignores trailing dots and spaces and has short names.
_IGNORED = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_DOT_GIT = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)


def checked_path(path: str) -> str:
    """`path` without `./` and doubled or trailing slashes, if a tree may hold it."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts:
        fault = "it leaves the workspace's tree"
    elif not parts or "\0" in path:
        fault = "it names no file"
    elif _DOT_GIT.search(_IGNORED.sub("", path)):
        fault = "it names .git"
    elif len(parts) > MAX_PARTS:
        fault = f"it is more than {MAX_PARTS} folders deep"
    elif any(len(part.encode(errors="replace")) > MAX_NAME_BYTES for part in parts):
        fault = f"a name in it is longer than {MAX_NAME_BYTES} bytes"
    else:
        return "/".join(parts)
    raise InvalidInputError("invalid-path", f"cannot use the path {path[:200]!r}: {fault}")


def folded_name(name: str) -> str:
    """One spelling for all the names that some file system takes for the same."""
    return re.split(r"[\\:]", _IGNORED.sub("", name))[0].rstrip(". ").casefold()
