"""Look at a project's own Git checkout, which is seldom the repository of its config."""

import pygit2

from yogcfg.base.disk import Disk
from yogcfg.store.git import run_git
from yogcfg.store.repository import open_repository


def first_commit(folder: str) -> tuple[str, str | None]:
    """The root of the checkout that holds `folder`, and its oldest commit that is at hand.

    Every full clone has that commit, on whichever branch the project was read.
    """
    root = run_git("-C", folder, "rev-parse", "--show-toplevel", check=False).text
    roots = ("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    return root or folder, run_git("-C", folder, *roots, check=False).text or None


def holds_commit(disk: Disk, folder: str, commit: str) -> bool:
    """Whether `folder` is the root of a checkout whose repository has the commit."""
    if not disk.exists(f"{folder}/.git"):
        return False
    # These change when another clone takes the folder's place, or this one is deepened.
    for name in (".git", ".git/config", ".git/shallow"):
        disk.read_private(f"{folder}/{name}")
    try:
        return commit in open_repository(f"{folder}/.git").odb
    except (pygit2.GitError, ValueError, OSError):
        return False
