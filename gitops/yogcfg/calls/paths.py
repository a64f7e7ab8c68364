"""Which files a path in a call may stand for, and whether a pattern has them.

Programs differ: some apply `..` before they follow a symlink, some trim spaces, and
server-filesystem opens a file whose name has another Unicode form. So a path has several readings.
A grant must have them all, and a denial needs only one.
"""

import os
import re

from yogcfg.calls import patterns

# Where Claude Code puts a copy of the checkout, for a session or a subagent to work in.
_WORK_TREE = r"/\.claude/worktrees/[^/]+"


def absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))


def work_tree(folder: str, current: str) -> str | None:
    """The copy of `folder` that the agent has moved into, if any."""
    if not re.search(_WORK_TREE, current):
        return None
    found = re.match(re.escape(os.path.realpath(folder)) + _WORK_TREE, os.path.realpath(current))
    return found[0] if found else None


def is_granted(path: str, choices: list[str], folder: str, current: str) -> bool:
    """Patterns start from `folder`, and a relative path from `current`."""
    try:
        files = _readings(path, current, is_strict=True)
    except (OSError, ValueError):
        return False
    regexes = [_regex(pattern, folder) for pattern in choices]
    if copy := work_tree(folder, current):
        regexes += [_regex(each, copy) for each in choices if patterns.anchor_of(each) == "."]
    return bool(path) and all(any(re.fullmatch(r, file) for r in regexes) for file in files)


def is_denied(path: str, pattern: str, folder: str, bases: list[str]) -> bool:
    """A relative path may start from any of `bases`. A denied folder takes its content along."""
    path = path.partition("\0")[0]
    if not 0 < len(path) < 65536:
        return False
    if path[:5].lower() == "file:":
        from urllib.parse import unquote

        path = unquote(re.sub(r"(?s)^.{5}(?://[^/]*)?|[?#].*|[\t\r\n]", "", path))
    files = set()
    for base in bases[:1] if path[:1] == "/" else bases:
        files |= {absolute(path, base), *_readings(path, base, is_strict=False)}
    if _covers(pattern, folder, files):
        return True
    checkout, *originals = (re.sub(_WORK_TREE, "", each) for each in (folder, *files))
    return {checkout, *originals} != {folder, *files} and _covers(pattern, checkout, {*originals})


def _covers(pattern: str, folder: str, files: set[str]) -> bool:
    """The denied file may itself be a symlink, or lie behind one."""
    names = pattern.split("/")
    fixed = next((at for at, name in enumerate(names) if "*" in name), len(names))
    target = os.path.realpath(absolute("/".join(names[:fixed]) or "/", folder)).rstrip("/")
    rest = patterns.regex("path", "/".join(["", *names[fixed:]]))
    either = _folded(f"(?is)(?:{_regex(pattern, folder)}|{re.escape(target)}{rest})(?:/.*)?")
    return any(re.fullmatch(either, _folded(file)) for file in files)


def _regex(pattern: str, folder: str) -> str:
    anchor = patterns.anchor_of(pattern)
    start = os.path.realpath(absolute(anchor, folder)).rstrip("/") if anchor else ""
    return re.escape(start) + patterns.regex("path", pattern)


def _readings(path: str, current: str, *, is_strict: bool) -> set[str]:
    spelt = {os.path.join(current, os.path.expanduser(each)) for each in (path, path.strip())}
    spelt |= {os.path.normpath(each) for each in spelt}
    spelt |= {twin for each in spelt if not each.isascii() for twin in _twins(each)}
    return {_real(each, is_strict).rstrip("/") for each in spelt}


def _real(path: str, is_strict: bool) -> str:
    """Without `strict`, `realpath` passes over a link that it cannot read."""
    try:
        return os.path.realpath(path, strict=is_strict)
    except (FileNotFoundError, NotADirectoryError):
        return os.path.realpath(path)


def _twins(path: str) -> list[str]:
    """The path, with each missing name replaced by those that differ only in Unicode form."""
    found = ["/"]
    for name in filter(None, path.split("/")):
        found = [os.path.join(each, twin) for each in found for twin in _names(each, name)]
    return found


def _names(folder: str, name: str) -> list[str]:
    if name.isascii() or os.path.lexists(os.path.join(folder, name)) or not os.path.isdir(folder):
        return [name]
    return [each for each in os.listdir(folder) if _folded(each) == _folded(name)] or [name]


def _folded(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)
