"""Wherever a method takes a list of names or paths, a caller may give just one."""

import os
from collections.abc import Iterable

StrPath = str | os.PathLike[str]


def one_or_many(given: StrPath | Iterable[StrPath]) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(each) for each in several]
