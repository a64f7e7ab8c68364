"""Identify the project that an agent works in, which is seldom the repository of its config."""

import os
from pathlib import Path

from yogcfg.base.project import Project
from yogcfg.errors import InvalidInputError
from yogcfg.store.git import run_git


def find_project(folder: str | os.PathLike[str] | None = None, id: str | None = None) -> Project:
    """The project at `folder`, else the enclosing work tree, else the current directory."""
    start = Path(os.path.realpath(folder or "."))
    if not start.is_dir():
        raise InvalidInputError("invalid-project", f"the project {folder} is not a folder")
    work_tree = next((path for path in (start, *start.parents) if (path / ".git").exists()), None)
    root = start if folder or work_tree is None else work_tree
    if not id and work_tree and (id := _root_commit(work_tree)) and root != work_tree:
        # Sources are relative to the root, so one id cannot serve two folders.
        id = f"{id}:{root.relative_to(work_tree).as_posix()}"
    return Project(root, id or str(root))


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
