"""Where a project's files have gone: renames, moves that left a stub, and moves not yet staged.

Git runs none of the project's filters or hooks here. Where it fails, no move is seen, and a source
that has moved is withheld. A copy is no move: a backup must not vouch for a file that was edited.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from yogcfg.store.git import run_git

COMMITS = 1_000
MAX_STUB_BYTES = 4_096
_MAX_COMPARED = 200  # files, in the search for one that moved
_FOLDER_FILES = ("__init__", "index", "mod")

Read = Callable[[str], bytes | None]  # a file of the work tree, if there is one


class _Change(NamedTuple):
    status: str
    path: str
    new_path: str
    old_blob: str
    new_blob: str


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = root

    def branch(self) -> str | None:
        head = self._git("symbolic-ref", "--quiet", "HEAD").decode(errors="replace")
        return head.strip().removeprefix("refs/heads/") or None

    def present_name(self, path: str, read: Read) -> str:
        seen, name = {path}, path
        while (later := self._next_name(name, read)) and later not in seen:
            seen.add(name := later)
            path = name if os.path.lexists(self._root / name) else path
        return path

    def _next_name(self, path: str, read: Read) -> str | None:
        if not os.path.lexists(self._root / path):
            if path in self._fates:
                return self._fates[path]
            alike = [new for new in self._uncommitted if Path(new).suffix == Path(path).suffix]
            alike.sort(key=lambda new: Path(new).name != Path(path).name)
            return self._heir(f"HEAD:./{path}", b"", ((new, read(new)) for new in alike))
        stub = read(path)
        if stub is None or len(stub) > MAX_STUB_BYTES:
            return None
        words = set(re.findall(r"[\w-]+", stub.decode(errors="replace")))
        named = ((new, read(new)) for new in self._uncommitted if _module(new) in words)
        if heir := self._heir(f"HEAD:./{path}", stub, named):
            return heir
        for old_blob, added in self._edits.get(path, ()):
            named = ((c.path, self._blob(c.new_blob)) for c in added if _module(c.path) in words)
            if heir := self._heir(old_blob, stub, named):
                return heir
        return None

    def _heir(
        self, blob: str, stub: bytes, candidates: Iterable[tuple[str, bytes | None]]
    ) -> str | None:
        """The new file that is most like the old one, if most of that has left its old path."""
        best, most, old = None, 0.5, None
        for _, (name, data) in zip(range(_MAX_COMPARED), candidates, strict=False):
            old = _lines(self._blob(blob)) if old is None else old
            if 2 * len(_lines(stub)) >= len(old):
                return None
            new = _lines(data or b"")
            if (share := len(old & new) / max(len(old), len(new))) > most:
                best, most = name, share
        return best

    @functools.cached_property
    def _uncommitted(self) -> list[str]:
        untracked = self._git("ls-files", "-z", "--others", "--exclude-standard")
        staged = self._git(
            *("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "--relative"),
            *("HEAD", "--"),
        )
        return os.fsdecode(staged + untracked).split("\0")[:-1]

    @functools.cached_property
    def _fates(self) -> dict[str, str | None]:
        """What last became of each path that went away: its new name, or None if it was deleted."""
        fates: dict[str, str | None] = {}
        for age, changes in enumerate(self._history):
            for change in changes:
                if change.status == "R":
                    fates.setdefault(change.path, change.new_path)
                elif change.status == "D" and age:  # a staged deletion may be half of a move
                    fates.setdefault(change.path, None)
        return fates

    @functools.cached_property
    def _edits(self) -> dict[str, list[tuple[str, list[_Change]]]]:
        """For each edit of a path: its blob before, and the files that the commit added."""
        edits: dict[str, list[tuple[str, list[_Change]]]] = {}
        for changes in self._history[1:]:
            added = [change for change in changes if change.status == "A"]
            for change in changes if added else ():
                if change.status == "M":
                    edits.setdefault(change.path, []).append((change.old_blob, added))
        return edits

    @functools.cached_property
    def _history(self) -> list[list[_Change]]:
        """The changes that are staged, and then those of each commit, newest first."""
        raw = ("-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--relative")
        commits = self._git("rev-list", f"--max-count={COMMITS}", "HEAD", "--")
        staged = self._git("diff-index", "--cached", *raw, "HEAD", "--")
        committed = self._git("diff-tree", "--stdin", *raw, input=commits)
        words: Iterator[str] = iter(os.fsdecode(staged + committed).split("\0")[:-1])
        history: list[list[_Change]] = [[]]
        for word in words:
            if not word.startswith(":"):  # a commit's id
                history.append([])
                continue
            *_, old, new, status = word.split()
            path = next(words, "")
            new_path = next(words, "") if status.startswith("R") else path
            history[-1].append(_Change(status[0], path, new_path, old, new))
        return history

    def _blob(self, name: str) -> bytes:
        return self._git("cat-file", "blob", name)

    def _git(self, *arguments: str, input: bytes = b"") -> bytes:
        git = ("-C", str(self._root), "-c", "core.fsmonitor=false")
        offline = {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone would fetch the files to compare
        return run_git(*git, *arguments, input=input, env=offline, check=False).stdout


def _lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines()} - {b""}


def _module(path: str) -> str:
    """The word by which a stub would name a file."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in _FOLDER_FILES else file.stem
