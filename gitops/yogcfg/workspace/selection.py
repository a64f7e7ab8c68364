"""Turn the names, globs and exclusions that a user gave into workspaces."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from yogcfg.base.arguments import one_or_many
from yogcfg.errors import NotFoundError, YogcfgError, near_matches
from yogcfg.store.names import workspace_name
from yogcfg.store.workspaces import Branches

Names = str | Sequence[str]

_LOOKED_UP_SINGLY = 20  # more names than this are found faster with one scan of all refs


def listed(names: Names) -> list[str]:
    return [workspace_name(name) for name in one_or_many(names)]


def select(branches: Branches, wanted: Names = (), exclude: Names = ()) -> list[str]:
    """The chosen workspaces, all by default. A choice of none is an error, and never clean."""
    patterns = listed(wanted) or ["*"]
    globs = set(filter(_is_glob, patterns))
    known = branches.require_all() if globs else []
    if not globs and len(patterns) > _LOOKED_UP_SINGLY:
        branches.names()
    chosen = []
    for pattern in patterns:
        if pattern not in globs:
            chosen.append(_named(branches, pattern))
        elif matches := matching(known, [pattern]):
            chosen += matches
        else:
            hint = near_matches(pattern, known)
            raise NotFoundError("unknown-workspace", f"no workspace matches {pattern}", hint)
    unwanted = set(matching(chosen, listed(exclude)))
    kept = [name for name in chosen if name not in unwanted]
    if not kept:
        raise NotFoundError("all-excluded", "--exclude leaves no workspace")
    return list(dict.fromkeys(kept))


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _is_glob(pattern: str) -> bool:
    """No ref holds one of these characters, so a glob is never also a name."""
    return not set(pattern).isdisjoint("*?[")


def _named(branches: Branches, name: str) -> str:
    try:
        return branches.tip(name).name
    except NotFoundError:
        raise
    except YogcfgError:
        return name  # it exists, and its own row of the report will say what is wrong
