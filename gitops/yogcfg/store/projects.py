"""Identify the project that an agent works in, which is seldom the repository of its config."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from yogcfg.base.project import Project
from yogcfg.errors import InvalidInputError
from yogcfg.store.git import run_git

RENAME_COMMITS = 1_000


def find_project(folder: str | os.PathLike[str] | None = None, id: str | None = None) -> Project:
    root = project_root(folder)
    work_tree = _work_tree(root)
    if not id and work_tree and (id := _root_commit(work_tree)) and root != work_tree:
        # Sources are relative to the root, so one id cannot serve two folders.
        id = f"{id}:{root.relative_to(work_tree).as_posix()}"
    return Project(root, id or str(root), _Checkout(root) if work_tree else None)


def project_root(folder: str | os.PathLike[str] | None = None) -> Path:
    """`folder`, else the enclosing work tree, else the current directory."""
    start = Path(os.path.realpath(folder or "."))
    if not start.is_dir():
        raise InvalidInputError("invalid-project", f"the project {folder} is not a folder")
    return start if folder else _work_tree(start) or start


def _work_tree(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


class _Checkout:
    """Only commits and the index are read, so Git runs none of the project's filters or hooks.

    Where Git fails, there is no branch and no rename, and a source that has moved is withheld.
    """

    def __init__(self, root: Path) -> None:
        self._root = root

    def branch(self) -> str | None:
        head = self._git("symbolic-ref", "--quiet", "HEAD").decode(errors="replace")
        return head.strip().removeprefix("refs/heads/") or None

    def later_names(self, path: str) -> Iterator[str]:
        seen = {path}
        while (name := self._fates.get(path)) and name not in seen:
            seen.add(path := name)
            yield name

    @functools.cached_property
    def _fates(self) -> dict[str, str | None]:
        """What last became of each path that went away: its new name, or None if it was deleted."""
        gone = ("-r", "-z", "--find-renames", "--name-status", "--diff-filter=DR", "--relative")
        commits = self._git("rev-list", f"--max-count={RENAME_COMMITS}", "HEAD", "--")
        staged = self._git("diff-index", "--cached", *gone, "HEAD", "--")
        committed = self._git("diff-tree", "--stdin", "--no-commit-id", *gone, input=commits)
        words = iter(os.fsdecode(staged + committed).split("\0")[:-1])
        fates: dict[str, str | None] = {}
        for status in words:
            old = next(words, "")
            fates.setdefault(old, next(words, None) if status.startswith("R") else None)
        return fates

    def _git(self, *arguments: str, input: bytes = b"") -> bytes:
        git = ("-C", str(self._root), "-c", "core.fsmonitor=false")
        offline = {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone would fetch the files to compare
        return run_git(*git, *arguments, input=input, env=offline, check=False).stdout


def _root_commit(work_tree: Path) -> str | None:
    git = ("-C", str(work_tree))
    hint = "name the project: --project-id ID, or YOGCFG_PROJECT_ID"
    run = run_git(*git, "rev-parse", "--is-shallow-repository", check=False)
    if run.status or run.text == "true":
        why = run.stderr.strip().partition("\n")[0] or "it is a shallow clone"
        cause = f"cannot find the root commit of {work_tree}: {why}"
        raise InvalidInputError("project-id-needed", cause, hint)
    # First parents lead to the same root after another history has been merged in.
    roots = ("rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", "HEAD", "--")
    return run_git(*git, *roots).text or None
