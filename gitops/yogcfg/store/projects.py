"""Identify the project that an agent works in, which is seldom the repository of its config."""

import os
from pathlib import Path

from yogcfg.base.project import UNIDENTIFIED, Project
from yogcfg.errors import InvalidInputError
from yogcfg.store.git import run_git
from yogcfg.store.moves import Checkout


def find_project(folder: str | os.PathLike[str] | None = None, id: str | None = None) -> Project:
    root = project_root(folder)
    work_tree = _work_tree(root)
    if not id and work_tree and (id := _root_commit(work_tree)) and root != work_tree:
        # Sources are relative to the root, so one id cannot serve two folders.
        id = f"{id}:{root.relative_to(work_tree).as_posix()}"
    return Project(root, id or str(root), Checkout(root) if work_tree else None)


def find_project_or_files(folder: str | os.PathLike[str] | None, id: str | None) -> Project:
    """For readers that can do without an id, which a shallow clone lacks."""
    try:
        return find_project(folder, id)
    except InvalidInputError as error:
        if error.code != "project-id-needed":
            raise
        return find_project(folder, UNIDENTIFIED)


def project_root(folder: str | os.PathLike[str] | None = None) -> Path:
    """`folder`, else the enclosing work tree, else the current directory."""
    start = Path(os.path.realpath(folder or "."))
    if not start.is_dir():
        raise InvalidInputError("invalid-project", f"the project {folder} is not a folder")
    return start if folder else _work_tree(start) or start


def has_changed_since(folder: str, moment: float) -> bool:
    """Whether a file that Git does not ignore was written, moved or deleted after `moment`."""
    git = ("-C", folder, "-c", "core.fsmonitor=false")
    listed = run_git(*git, "ls-files", "-zco", "--exclude-standard", check=False)
    for name in filter(None, listed.stdout.split(b"\0")):
        path = Path(folder, os.fsdecode(name))
        if next(filter(os.path.lexists, (path, *path.parents))).lstat().st_ctime > moment:
            return True
    return False


def _work_tree(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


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
