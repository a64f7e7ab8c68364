"""Name commits, and ask how they are related."""

import re
from collections.abc import Iterable, Iterator

import pygit2

from yogcfg.errors import NotFoundError, near_matches
from yogcfg.snapshot.plan import OPERATION_TRAILER
from yogcfg.store.names import workspace_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches

_STEPS = re.compile(r"(?=[~^])")
_GITS_OWN = re.compile(r"@|(?:[A-Z_]+_)?HEAD|[0-9a-f]{40}")


def workspace_in(store: Store, revision: str, branches: Branches | None = None) -> str | None:
    """The workspace that a revision such as `review` or `config/review~2` starts from.

    A workspace that is named like `HEAD` or a full id needs its `config/`. It would otherwise be
    checked in place of the commit that a CI job asks about.
    """
    if _GITS_OWN.fullmatch(_STEPS.split(revision)[0]):
        return None
    tip = (branches or Branches(store)).find(_STEPS.split(workspace_name(revision))[0])
    return tip.name if tip else None


def resolve(store: Store, revision: str, branches: Branches | None = None) -> str:
    """The commit that a revision names. A workspace's name counts as its tip."""
    spelt, branches = revision, branches or Branches(store)
    if name := workspace_in(store, revision, branches):
        spelt = branches.tip(name).commit + "".join(_STEPS.split(revision)[1:])
    store.disk.forget()  # a revision can name any ref, reflog or abbreviated id
    try:
        return str(store.pygit2.revparse_single(spelt).peel(pygit2.Commit).id)
    except (KeyError, ValueError, pygit2.GitError):
        hint = near_matches(workspace_name(revision), branches.names())
        if store.is_shallow and not hint:
            hint = "this clone is shallow: " + store.suggest_git("fetch", "--unshallow")
        cause = f"{revision} names no workspace or commit"
        raise NotFoundError("unknown-revision", cause, hint) from None


def contains(store: Store, tip: str, commit: str) -> bool | None:
    """Whether `tip` is `commit` or descends from it; None if a shallow clone cannot tell."""
    if tip == commit:
        return True
    if not store.is_shallow:  # libgit2 misjudges a history that is cut off
        try:
            return store.pygit2.descendant_of(tip, commit)
        except (KeyError, ValueError, OSError, pygit2.GitError):
            pass  # git says whether an object is missing, or was being packed
    if store.has(commit):
        run = store.git("merge-base", "--is-ancestor", commit, tip, check=False)
        if run.status > 1:
            raise run.failure("follow the history", "missing-object")
        if run.status == 0:
            return True
    return None if store.is_shallow else False


def merge_bases(store: Store, one: str, *others: str) -> list[str]:
    """The best ancestors that `one` shares with any of `others`; none if unrelated or cut off."""
    run = store.git("merge-base", "--all", one, *others, check=False)
    if run.status > 1:
        raise run.failure("follow the history", "missing-object")
    return run.text.split()


def commits(store: Store, tip: str, *paths: str, first_parent: bool = True) -> Iterator[str]:
    """A tip's history, newest first, and with `paths` only the commits that changed one."""
    order = "--first-parent" if first_parent else "--date-order"
    yield from store.git("--literal-pathspecs", "rev-list", order, tip, "--", *paths).text.split()


def changing(store: Store, tips: Iterable[str], path: str) -> list[str]:
    """The commits on any side of the tips' merges that changed a path, newest first."""
    walk = ("rev-list", "--full-history", "--no-merges", "--date-order", "--stdin", "--", path)
    return store.git(*walk, input="".join(f"{tip}\n" for tip in tips).encode()).text.split()


def paths_ever(store: Store, tips: Iterable[str], folder: str) -> set[str]:
    """The paths below a folder in the tips' histories. Of equal files, only one is named."""
    walk = ("rev-list", "--full-history", "--objects", "--stdin", "--", folder)
    run = store.git(*walk, input="".join(f"{tip}\n" for tip in tips).encode())
    return {row.partition(" ")[2] for row in run.text.splitlines()}


def parents_since(
    store: Store, tips: Iterable[str], since: Iterable[str], *, first_parent: bool = False
) -> dict[str, tuple[str, ...]]:
    """Each commit that a tip has and `since` lacks, with its parents, which come before it."""
    wanted = [*tips, *(f"^{commit}" for commit in since)]
    run = store.git(
        *("rev-list", "--parents", "--topo-order", "--reverse", "--stdin"),
        *(["--first-parent"] if first_parent else []),
        input="".join(f"{each}\n" for each in wanted).encode(),
    )
    return {row[0]: tuple(row[1:]) for row in map(str.split, run.text.splitlines())}


def adds_only_merges(store: Store, tip: str, other: str) -> bool:
    """Whether each commit that `tip` has and `other` lacks is a merge."""
    return not store.git("rev-list", "--no-merges", "--max-count=1", tip, f"^{other}", "--").text


def made_by(store: Store, operation: str, tips: Iterable[str]) -> list[str]:
    """The commits of one of our operations that any of the tips holds, newest first."""
    return with_trailer(store, OPERATION_TRAILER, operation, tips)


def with_trailer(store: Store, name: str, value: str, tips: Iterable[str]) -> list[str]:
    """The commits with that trailer that any of the tips holds, newest first."""
    trailer = f"--grep=^{name}: {value}$"
    listed = "".join(f"{tip}\n" for tip in tips).encode()
    return store.git("rev-list", "--basic-regexp", trailer, "--stdin", input=listed).text.split()
