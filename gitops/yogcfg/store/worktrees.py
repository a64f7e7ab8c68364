"""Which branches are checked out, and what is staged for one."""

import os

from yogcfg.errors import ConflictError
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store.refs import parse_ref
from yogcfg.store.repository import Store, open_repository

# A rebase or bisection detaches HEAD, but will return to its branch.
_CLAIMS = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def checked_out(store: Store) -> dict[str, str]:
    """The work tree of each ref that is checked out, by the ref's full name."""
    admin_dirs = {}
    if not _is_bare(store):
        admin_dirs[store.git_dir] = store.git_dir.removesuffix("/.git")
    for name in store.disk.list(f"{store.git_dir}/worktrees") or ():
        admin = f"{store.git_dir}/worktrees/{name}"
        named = (store.disk.read(f"{admin}gitdir") or b"").rstrip()
        pointer = os.path.join(admin, os.fsdecode(named))
        admin_dirs[admin] = os.path.normpath(pointer).removesuffix("/.git")
    refs = {}
    for admin, folder in admin_dirs.items():
        for claim in _CLAIMS:
            if branch := _claimed(store, admin, claim):
                refs[branch] = folder
    return refs


def current_branch(store: Store) -> str | None:
    """The full name of the branch that this work tree's next commit goes to."""
    return None if store.pygit2.is_bare else head_branch(store)


def head_branch(store: Store) -> str | None:
    """The same in a bare repository too, to which `git --work-tree` can commit."""
    claims = (_claimed(store, store.own_dir, name) for name in _CLAIMS if name != "BISECT_START")
    return next(filter(None, claims), None)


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
    # Without a HEAD that leads to a file it cannot be opened, and may have a work tree.
    return os.path.exists(f"{store.git_dir}/HEAD") and open_repository(store.git_dir).is_bare


def _claimed(store: Store, admin: str, claim: str) -> str | None:
    """The branch that one of a work tree's files names, after any symbolic refs."""
    data = store.disk.read_ref(f"{admin}/{claim}") or b""
    if data and claim != "HEAD":
        data = (b"ref: refs/heads/" if claim == "BISECT_START" else b"ref: ") + data
    name = parse_ref(data).removeprefix("ref: ")
    return store.refs.target(name) if name.startswith("refs/") else None
