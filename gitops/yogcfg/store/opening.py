"""Find, open and create repositories.

A path that is given must be a repository itself. Otherwise a mistyped path inside some other
repository would get that one's verdict.
"""

import glob
import os
import shlex
from pathlib import Path

import pygit2

from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest_git, suggest_init
from yogcfg.errors import NotFoundError, StoreError
from yogcfg.snapshot import layout
from yogcfg.store.git import run_git
from yogcfg.store.repository import Store, open_repository

_REF_STORAGE = "extensions.refstorage"


def open_store(path: str | os.PathLike[str] | None, disk: Disk) -> Store:
    """The repository at `path`, or else the one that git would find from the current directory."""
    path = path or os.environ.get("GIT_DIR")
    if path:
        folder = disk.real(os.fspath(path))
        found = git_dir_in(folder, disk)
        if found is None:
            above = _enclosing(folder, disk) if os.path.isdir(folder) else None
            hint = f"did you mean -C {shlex.quote(above[0])}?" if above else suggest_init(repo=path)
            raise NotFoundError("not-a-repository", f"{path} is not a Git repository", hint)
        return _open(folder, found, disk)
    here = _enclosing(os.getcwd(), disk)
    if here is None:
        raise NotFoundError(
            "not-a-repository",
            f"there is no Git repository at or above {os.getcwd()}",
            f"name one with -C PATH, or {suggest_init()}",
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
    if (
        any(disk.exists(f"{folder}/{mark}") for mark in marks)
        and disk.read_ref(f"{folder}/HEAD") is not None
    ):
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
    places = [git_dir]
    if (pointer := disk.read(git_dir)) is not None:
        named = os.fsdecode(pointer.removeprefix(b"gitdir:").strip())
        places.append(disk.real(os.path.join(root, named)))
    is_work_tree = root != git_dir and not disk.exists(f"{root}/repo.git")
    _refuse_untrusted(root if is_work_tree else git_dir, places, disk)
    try:
        repository = open_repository(git_dir)
    except (pygit2.GitError, OSError, ValueError, KeyError) as error:
        _refuse_dangling_head(places[-1])
        raise _unopenable(root, git_dir, str(error)) from None
    store = Store(repository, root, disk)
    for name in ("HEAD", "objects", "refs"):
        disk.exists(f"{store.git_dir}/{name}")
    config = disk.read(f"{store.git_dir}/config") or b""
    if b"objectformat = sha256" in config.lower():
        raise _unopenable(root, git_dir, "sha256")
    settings: pygit2.Config | dict[str, str]
    settings = repository.config if b"refstorage" in config.lower() else {}
    is_files = _REF_STORAGE not in settings or settings[_REF_STORAGE] == "files"
    if not is_files or disk.exists(f"{store.git_dir}/reftable"):
        raise _unopenable(root, git_dir, "refstorage")
    return store


def _refuse_untrusted(top: str, git_dirs: list[str], disk: Disk) -> None:
    """Refuse another user's repository exactly when git, started in `top`, would."""
    if not any(map(disk.is_foreign, (top, *git_dirs))):
        return
    disk.forget()  # the answer rests on git's settings, which can be anywhere
    if (named := os.environ.get("GIT_DIR")) and os.path.realpath(named) in git_dirs:
        return  # git trusts the repository that it is pointed at, as in a hook
    run = run_git(
        *("-C", top, "-c", "safe.bareRepository=all", "rev-parse", "--git-dir"),
        env={"GIT_CEILING_DIRECTORIES": os.path.dirname(top)},
        check=False,
    )
    if run.status and "safe.directory" in run.stderr:
        trust = shlex.join(["git", "config", "--global", "--add", "safe.directory", top])
        cause = f"{top} belongs to another user"
        raise StoreError("foreign-repository", cause, f"if you trust it: {trust}")
    if run.status:
        raise _unopenable(top, git_dirs[0], run.stderr.strip())


def _refuse_dangling_head(git_dir: str) -> None:
    """libgit2 takes no folder for a repository whose HEAD is a symlink to a packed branch."""
    head = f"{git_dir}/HEAD"
    if os.path.islink(head) and not os.path.exists(head):
        plain = ("-c", "core.preferSymlinkRefs=false", "symbolic-ref", "HEAD", os.readlink(head))
        cause = f"{head} is a symlink to a branch that has no file, which pygit2 cannot open"
        hint = f"make it a plain file: {suggest_git(*plain, repo=git_dir)}"
        raise StoreError("unsupported-repository", cause, hint)


def _unopenable(root: str, git_dir: str, said: str) -> StoreError:
    source = root if os.path.isfile(git_dir) else git_dir
    copy = f"{root.removesuffix('.git').rstrip('/')}-copy.git"
    if "sha256" in said or "objectformat" in said:
        cause = f"{root} uses SHA-256 object ids, and yogcfg reads only SHA-1 repositories"
        create = "GIT_DEFAULT_HASH=sha1 GIT_DEFAULT_REF_FORMAT=files git init --bare"
        export = suggest_git("fast-export", "--all", repo=source)
        hint = (
            f"work in a copy, whose commits get new ids: {create} {shlex.quote(copy)} && "
            f"{export} | {suggest_git('fast-import', repo=copy)}"
        )
        return StoreError("unsupported-repository", cause, hint)
    if "refstorage" in said:
        cause = f"{root} keeps its refs in a reftable, and yogcfg reads only the files format"
        hint = "convert it: " + suggest_git("refs", "migrate", "--ref-format=files", repo=source)
        if os.path.isfile(git_dir) or glob.glob("worktrees/*", root_dir=git_dir):
            clone = shlex.join(["git", "clone", "--mirror", "--ref-format=files", source, copy])
            hint = f"git cannot convert a repository that has work trees, so use a clone: {clone}"
        return StoreError("unsupported-repository", cause, hint)
    return StoreError("unreadable-repository", f"cannot open {root}: {said}")
