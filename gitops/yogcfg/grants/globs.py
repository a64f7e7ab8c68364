"""Names and globs, as a policy or a command line gives them. Case counts, and `*` matches `/`."""

import fnmatch
import functools
import re
from collections.abc import Collection, Iterable

from msgspec import Struct

_WILDCARD = re.compile(r"[*?]|\[.+?\]")


def is_glob(pattern: str) -> bool:
    return bool(_WILDCARD.search(pattern))


def nearly_matches(pattern: str, name: str) -> bool:
    """Whether only case, or `-` in place of `_`, keeps a name or glob from matching."""
    loose_name, loose = (text.casefold().replace("_", "-") for text in (name, pattern))
    return fnmatch.fnmatchcase(loose_name, loose) and not fnmatch.fnmatchcase(name, pattern)


class Globs(Struct, frozen=True, dict=True):
    """A set of names. Each pattern also stands for itself, since a name may hold a bracket."""

    patterns: frozenset[str]

    @classmethod
    def of(cls, patterns: Iterable[str]) -> "Globs":
        return cls(frozenset(patterns))

    def __contains__(self, name: str) -> bool:
        return name in self.patterns or bool(self._regex and self._regex.match(name))

    @functools.cached_property
    def _regex(self) -> re.Pattern[str] | None:
        globs = [fnmatch.translate(pattern) for pattern in self.patterns if is_glob(pattern)]
        return re.compile("|".join(globs)) if globs else None


def most_specific(patterns: Collection[str], name: str) -> str | None:
    """The name itself, else the first matching glob with the most fixed characters."""
    if name in patterns:
        return name
    return max(
        (each for each in patterns if fnmatch.fnmatchcase(name, each)),
        key=lambda each: len(_WILDCARD.sub("", each)),
        default=None,
    )


class Scope(Struct, frozen=True):
    """The workspaces that a rule or a denial is for."""

    only: Globs | None = None  # None for all
    but: Globs | None = None

    @property
    def patterns(self) -> set[str]:
        return {each for globs in (self.only, self.but) if globs for each in globs.patterns}

    def __contains__(self, workspace: str) -> bool:
        is_chosen = self.only is None or workspace in self.only
        return is_chosen and not (self.but and workspace in self.but)


EVERYWHERE = Scope()
