"""Where a project's files have gone: renames, moves that left a stub, and moves not yet staged.

Git runs none of the project's filters or hooks here. Where it fails, no move is seen, and a source
that has moved is withheld. A copy is no move: a backup must not vouch for a file that was edited.
So a file is not followed to a name like a backup's, nor if a second file became like it meanwhile.
"""

import contextlib
import functools
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from yogcfg.store.git import run_git

COMMITS = 1_000
MAX_STUB_BYTES = 4_096
_MAX_COMPARED = 200  # files, in the search for one that moved
_MAX_UNSAVED = 5_000  # files, in the search for a second that it may have become
_FOLDER_FILES = ("__init__", "index", "mod")

Read = Callable[[str], bytes | None]  # a file of the work tree, if there is one


class _Change(NamedTuple):
    status: str
    path: str
    new_path: str
    old_blob: str
    new_blob: str


class _Move(NamedTuple):
    heir: str
    blob: str  # of the file before it moved
    age: int  # how many commits ago, and 0 if it is not committed


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._words: dict[str, set[bytes]] = {}
        self._writes: dict[int, list[tuple[str, str, set[bytes]]]] = {}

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
        move = self._move(path, read)
        if move is None or _backup_marks(move.heir) - _backup_marks(path):
            return None
        return None if self._is_ambiguous(path, move, read) else move.heir

    def _is_ambiguous(self, path: str, move: _Move, read: Read) -> bool:
        """Whether a file besides the heir is like the old one, and was not so before."""
        # The other half of a move may be committed next, or not yet.
        ages = [age for age in (move.age, move.age - 1) if age > 0]
        written = [each for age in ages for each in self._written(age)]
        if move.age <= 1 and os.path.lexists(self._root / move.heir):
            if len(self._unsaved) > _MAX_UNSAVED:
                return True
            for name, blob in self._unsaved.items():
                if name not in self._words:
                    self._words[name] = _words(read(name) or b"")
                written.append((name, blob, self._words[name]))
        others = [each for each in written if each[0] not in (path, move.heir)]
        old = _words(self._blob(move.blob)) if others else set()
        for name, blob, words in others:
            if _is_like(old, words):
                was = blob or (self._vanished(name, path) if name in self._unsaved else "")
                if not (was and _is_like(old, _words(self._blob(was)))):
                    return True
        return False

    def _move(self, path: str, read: Read) -> _Move | None:
        head = f"HEAD:./{path}"
        if not os.path.lexists(self._root / path):
            if path in self._fates:
                return self._fates[path]
            alike = [new for new in self._uncommitted if Path(new).suffix == Path(path).suffix]
            alike.sort(key=lambda new: Path(new).name != Path(path).name)
            return self._heir(head, 0, b"", ((new, read(new)) for new in alike))
        stub = read(path)
        if stub is None or len(stub) > MAX_STUB_BYTES:
            return None
        words = set(re.findall(r"[\w-]+", stub.decode(errors="replace")))
        named = ((new, read(new)) for new in self._uncommitted if _module(new, path) <= words)
        if move := self._heir(head, 0, stub, named):
            return move
        for age, old_blob, added in self._edits.get(path, ()):
            meant = (change for change in added if _module(change.path, path) <= words)
            named = ((change.path, self._blob(change.new_blob)) for change in meant)
            if move := self._heir(old_blob, age, stub, named):
                return move
        return None

    def _heir(
        self, blob: str, age: int, stub: bytes, candidates: Iterable[tuple[str, bytes | None]]
    ) -> _Move | None:
        """To the new file that is most like the old one, if most of that has left its old path."""
        best, most, old = None, 0.5, None
        for _, (name, data) in zip(range(_MAX_COMPARED), candidates, strict=False):
            old = _lines(self._blob(blob)) if old is None else old
            if 2 * len(_lines(stub)) >= len(old):
                return None
            new = _lines(data or b"")
            if (share := len(old & new) / max(len(old), len(new))) > most:
                best, most = _Move(name, blob, age), share
        return best

    def _written(self, age: int) -> list[tuple[str, str, set[bytes]]]:
        """Each file whose content a commit changed: its name, its blob before, and its words."""
        if age not in self._writes:
            changes = [c for c in self._history[age] if c.new_blob not in ("", c.old_blob)]
            asked = "".join(f"{change.new_blob}\n" for change in changes).encode()
            blobs = io.BytesIO(self._git("cat-file", "--batch=%(objectsize)", input=asked))
            self._writes[age] = []
            for change in changes:
                size = blobs.readline().strip()
                data = blobs.read(int(size) + 1) if size.isdigit() else b""
                self._writes[age].append((change.new_path, change.old_blob, _words(data)))
        return self._writes[age]

    def _vanished(self, new: str, besides: str) -> str:
        """The blob of a file that has left the work tree, and had the name of a new one."""
        same = (old for old in self._tracked if Path(old).name == Path(new).name and old != besides)
        gone = (old for old in same if not os.path.lexists(self._root / old))
        return next((self._tracked[old][0] for old in gone), "")

    @functools.cached_property
    def _tracked(self) -> dict[str, tuple[str, str]]:
        """The blob and the size of each file in the last commit."""
        listed = os.fsdecode(self._git("ls-tree", "-rlz", "HEAD")).split("\0")[:-1]
        rows = (row.partition("\t") for row in listed)
        return {name: (about.split()[2], about.split()[3]) for about, _, name in rows}

    @functools.cached_property
    def _unsaved(self) -> dict[str, str]:
        """The files that are new or have another size, each with its committed blob."""
        found = dict.fromkeys(self._uncommitted, "")
        for name, (blob, size) in self._tracked.items():
            with contextlib.suppress(OSError):
                if str(os.lstat(os.path.join(self._root, name)).st_size) != size:
                    found[name] = blob
        return found

    @functools.cached_property
    def _uncommitted(self) -> list[str]:
        untracked = self._git("ls-files", "-z", "--others", "--exclude-standard")
        staged = self._git(
            *("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "--relative"),
            *("HEAD", "--"),
        )
        return os.fsdecode(staged + untracked).split("\0")[:-1]

    @functools.cached_property
    def _fates(self) -> dict[str, _Move | None]:
        """What last became of each path that went away and stayed so. None if it was deleted."""
        fates: dict[str, _Move | None] = {}
        back: set[str] = set()
        for age, changes in enumerate(self._history):
            for change in changes:
                if change.path in back:
                    continue
                if change.status == "R":
                    fates.setdefault(change.path, _Move(change.new_path, change.old_blob, age))
                elif change.status == "D" and age:  # a staged deletion may be half of a move
                    fates.setdefault(change.path, None)
            back.update(change.new_path for change in changes if change.status in "AR")
        return fates

    @functools.cached_property
    def _edits(self) -> dict[str, list[tuple[int, str, list[_Change]]]]:
        """For each edit of a path: its age, the blob before, and the files that it added."""
        edits: dict[str, list[tuple[int, str, list[_Change]]]] = {}
        for age, changes in enumerate(self._history):
            added = [change for change in changes if change.status == "A"]
            for change in changes if added and age else ():
                if change.status == "M":
                    edits.setdefault(change.path, []).append((age, change.old_blob, added))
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
            *_, old, new, status = (each if each.strip("0") else "" for each in word.split())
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


def _words(data: bytes) -> set[bytes]:
    return set() if b"\0" in data else set(re.findall(rb"[\w\x80-\xff]+", data))


def _is_like(old: set[bytes], new: set[bytes]) -> bool:
    """A looser test than an heir has to pass, since it only ever withholds."""
    return 2 * len(old & new) >= max(len(old), len(new), 1)


def _backup_marks(path: str) -> set[str]:
    return set(re.findall(r"(?<![a-z])(?:old|orig|bak|backup|copy)(?![a-z])|~$", path.lower()))


def _module(path: str, stub: str) -> set[str]:
    """The words by which a stub would name a file. Its own name is not enough."""
    file = PurePosixPath(path)
    module = file.parent if file.stem in _FOLDER_FILES else file.with_suffix("")
    is_namesake = module.name == PurePosixPath(stub).stem
    return set(module.parts[-2 if is_namesake else -1 :]) or {""}
