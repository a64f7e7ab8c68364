"""Which branches are checked out, and what is staged for one."""

import os

import pygit2

from yogcfg.errors import ConflictError
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store.repository import Store

# A rebase or bisection detaches HEAD, but will return to its branch.
_CLAIMS = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def checked_out(store: Store) -> dict[str, str]:
    """The work tree of each ref that is checked out, by the ref's full name."""
    admin_dirs = {}
    if not _is_bare(store):
        admin_dirs[store.git_dir] = store.git_dir.removesuffix("/.git")
    for name in store.disk.list(f"{store.git_dir}/worktrees") or ():
        admin = f"{store.git_dir}/worktrees/{name}"
        pointer = os.path.join(admin, _text(store, f"{admin}gitdir"))
        admin_dirs[admin] = os.path.normpath(pointer).removesuffix("/.git")
    refs = {}
    for admin, folder in admin_dirs.items():
        for claim in _CLAIMS:
            name = _text(store, f"{admin}/{claim}").removeprefix("ref: ")
            if name:
                refs[f"refs/heads/{name}" if claim == "BISECT_START" else name] = folder
    return refs


def current_branch(store: Store) -> str | None:
    """The full name of the branch that this work tree's next commit goes to."""
    return None if store.pygit2.is_bare else head_branch(store)


def head_branch(store: Store) -> str | None:
    """The same in a bare repository too, to which `git --work-tree` can commit."""
    claims = (_text(store, f"{store.own_dir}/{claim}").removeprefix("ref: ") for claim in _CLAIMS)
    return next((name for name in claims if name.startswith("refs/")), None)


def work_tree(store: Store) -> str | None:
    return None if store.pygit2.is_bare else os.path.normpath(store.pygit2.workdir)


def hooks_folder(store: Store, *, on_push: bool) -> str:
    """Where git looks for a hook. A relative `core.hooksPath` starts where the hook will run."""
    chosen = store.git("config", "--type=path", "--get", "core.hooksPath", check=False)
    if chosen.status == 1:
        return f"{store.git_dir}/hooks"
    if chosen.status:
        raise chosen.failure("read core.hooksPath")
    start = store.git_dir if on_push else work_tree(store) or store.git_dir
    return os.path.join(start, chosen.text or os.devnull)


def staged(store: Store) -> Snapshot:
    """The tree that `git commit` would record now."""
    store.disk.forget()
    env = _chosen_index(store)
    inside = ("-C", store.pygit2.workdir)
    intended = ("diff-files", "-z", "--name-only", "--diff-filter=A")
    only_intended = store.git(*inside, *intended, env=env).text.split("\0")
    entries = {}
    for row in store.git(*inside, "ls-files", "-z", "--stage", env=env).text.split("\0")[:-1]:
        details, _, path = row.partition("\t")
        mode, id, stage = details.split()
        if stage != "0":
            hint = "resolve it, and git add the file"
            raise ConflictError("unmerged", "has an unresolved merge conflict", hint, path=path)
        if path not in only_intended:
            entries[path] = Entry(int(mode, 8), id)
    return Snapshot(store).changed(entries)


def _chosen_index(store: Store) -> dict[str, str]:
    """`git commit -a` shows its hooks an index of its own, which may be another repository's."""
    if not (index := os.environ.get("GIT_INDEX_FILE")):
        return {}
    index = os.path.realpath(index)
    meant = os.path.realpath(os.environ.get("GIT_DIR") or os.curdir)
    is_ours = os.path.dirname(index) == store.own_dir or meant in (store.own_dir, work_tree(store))
    return {"GIT_INDEX_FILE": index} if is_ours else {}


def _is_bare(store: Store) -> bool:
    if store.own_dir == store.git_dir:
        return store.pygit2.is_bare
    return pygit2.Repository(store.git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH).is_bare


def _text(store: Store, path: str) -> str:
    return os.fsdecode(store.disk.read(path) or b"").strip()
