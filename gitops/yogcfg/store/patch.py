"""Show how files differ, as `git diff` would."""

import re
from collections.abc import Iterable

import pygit2

from yogcfg.snapshot.tree import SUBMODULE, Difference, Entry, Snapshot

_MAX_SHOWN_BYTES = 1024 * 1024
_QUOTED = re.compile(r'[\x00-\x1f\x7f"\\\udc80-\udcff]')


def patch(before: Snapshot, after: Snapshot, files: Iterable[Difference] | None = None) -> str:
    """The unified diff of `files`, or of every file that differs."""
    return "".join(
        _file_patch(path, old, _content(before, old), new, _content(after, new))
        for path, old, new in (before.diff(after) if files is None else files)
    )


def _content(snapshot: Snapshot, entry: Entry | None) -> bytes | None:
    """A file's bytes, or None if it is not text that is worth showing."""
    if entry is None:
        return b""
    if entry.mode == SUBMODULE or snapshot.size(entry) > _MAX_SHOWN_BYTES:
        return None
    data = snapshot.data(entry)
    return None if b"\0" in data else data


def _file_patch(
    path: str, old: Entry | None, was: bytes | None, new: Entry | None, now: bytes | None
) -> str:
    left, right = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    lines = [f"diff --git {left} {right}\n"]
    if old and new and old.mode != new.mode:
        lines += [f"old mode {old.mode:o}\n", f"new mode {new.mode:o}\n"]
    elif (only := old or new) and not (old and new):
        lines.append(f"{'deleted' if old else 'new'} file mode {only.mode:o}\n")
    names = (left if old else "/dev/null", right if new else "/dev/null")
    if was is not None and now is not None:
        if was != now:
            lines += [f"--- {names[0]}\n", f"+++ {names[1]}\n", _hunks(was, now)]
    elif not (old and new and old.id == new.id):
        lines.append(f"Binary files {names[0]} and {names[1]} differ\n")
    return "".join(lines)


def _hunks(was: bytes, now: bytes) -> str:
    """Without pygit2's header, which knows no mode and would escape every non-ASCII name."""
    data = pygit2.Patch.create_from(was, now, flag=pygit2.enums.DiffOption.FORCE_TEXT).data
    return data[data.index(b"\n@@ ") + 1 :].decode(errors="backslashreplace")


def _quoted(name: str) -> str:
    """A name as git quotes it, so that one with a newline cannot pose as lines of the patch."""
    escaped = _QUOTED.sub(lambda found: f"\\{ord(found[0]) & 0xFF:03o}", name)
    return name if escaped == name else f'"{escaped}"'
