"""Find, open and create repositories.

A path that is given must be a repository itself. Otherwise a mistyped path inside some other
repository would get that one's verdict.
"""

import os
from pathlib import Path

import pygit2

from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest
from yogcfg.errors import NotFoundError, StoreError
from yogcfg.snapshot import layout
from yogcfg.store.git import run_git
from yogcfg.store.repository import Store

# Older gits mark a partial clone with this extension. The store fetches what such a clone lacks.
pygit2.option(pygit2.enums.Option.SET_EXTENSIONS, ["partialclone"], 1)


def open_store(path: str | os.PathLike[str] | None, disk: Disk) -> Store:
    """The repository at `path`, or else the one that git would find from the current directory."""
    path = path or os.environ.get("GIT_DIR")
    if path:
        folder = disk.real(os.fspath(path))
        found = git_dir_in(folder, disk)
        if found is None:
            above = _enclosing(folder, disk) if os.path.isdir(folder) else None
            hint = (
                f"did you mean -C {above[0]}?"
                if above
                else f"create one: {suggest('init', repo=path)}"
            )
            raise NotFoundError("not-a-repository", f"{path} is not a Git repository", hint)
        return _open(folder, found, disk)
    here = _enclosing(os.getcwd(), disk)
    if here is None:
        raise NotFoundError(
            "not-a-repository",
            f"there is no Git repository at or above {os.getcwd()}",
            f"name one with -C PATH, or create one: {suggest('init')}",
        )
    return _open(*here, disk)


def create_store(folder: Path, disk: Disk) -> Store:
    """A new repository in litany's layout."""
    target = str(folder.absolute() / "repo.git")
    formats = {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
    branch = f"--initial-branch=config/{layout.DEFAULT}"
    run = run_git("init", "--quiet", "--bare", branch, target, env=formats, check=False)
    if run.status:
        raise run.failure(f"create {target}", "write-failed")
    return open_store(folder, disk)


def git_dir_in(folder: str, disk: Disk) -> str | None:
    """The Git directory, or the file that names it, that makes `folder` a repository."""
    for name in ("repo.git", ".git"):
        if disk.exists(f"{folder}/{name}"):
            return disk.real(f"{folder}/{name}")
    marks = ("objects", "commondir")
    if disk.exists(f"{folder}/HEAD") and any(disk.exists(f"{folder}/{mark}") for mark in marks):
        return folder
    return None


def _enclosing(start: str, disk: Disk) -> tuple[str, str] | None:
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    for folder in (start, *map(str, Path(start).parents)):
        if folder != start and folder in ceilings:
            break
        if found := git_dir_in(folder, disk):
            return folder, found
    return None


def _open(root: str, git_dir: str, disk: Disk) -> Store:
    if (pointer := disk.read(git_dir)) is not None:
        disk.real(os.path.join(root, os.fsdecode(pointer).removeprefix("gitdir:").strip()))
    try:
        repository = pygit2.Repository(git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
    except (pygit2.GitError, OSError, ValueError, KeyError) as error:
        raise _unopenable(root, git_dir, str(error)) from None
    store = Store(repository, root, disk)
    for name in ("HEAD", "objects", "refs"):
        disk.exists(f"{store.git_dir}/{name}")
    config = disk.read(f"{store.git_dir}/config") or b""
    if b"objectformat = sha256" in config.lower():
        raise _unopenable(root, git_dir, "sha256")
    if disk.exists(f"{store.git_dir}/reftable"):
        raise _unopenable(root, git_dir, "refstorage")
    return store


def _unopenable(root: str, git_dir: str, said: str) -> StoreError:
    if "sha256" in said or "objectformat" in said:
        cause = f"{root} uses SHA-256 object ids, and yogcfg reads only SHA-1 repositories"
        hint = "copy the branches with git fast-export and git fast-import"
        return StoreError("unsupported-repository", cause, hint)
    if "refstorage" in said:
        cause = f"{root} keeps its refs in a reftable, and yogcfg reads only the files format"
        return StoreError("unsupported-repository", cause, "git refs migrate --ref-format=files")
    if "not owned" in said:
        trusted = git_dir.removesuffix("/.git")
        hint = f"if you trust it: git config --global --add safe.directory {trusted}"
        return StoreError("foreign-repository", f"{root} belongs to another user", hint)
    return StoreError("unreadable-repository", f"cannot open {root}: {said}")
