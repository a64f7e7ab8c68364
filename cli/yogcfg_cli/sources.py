"""Paths of the project in flags, where `./` and `../` start from the current folder."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from yogcfg.base.arguments import StrPath
from yogcfg.base.bindings import split_source
from yogcfg.base.results import WriteResult
from yogcfg.store.projects import project_root

W = TypeVar("W", bound=WriteResult)


class FlagPaths:
    """With `--project`, and everywhere but in a flag, a path starts from the project's root."""

    def __init__(self, project: StrPath | None) -> None:
        self._project = project
        self.warnings: list[str] = []

    def one(self, source: str) -> str:
        if self._project or os.path.isabs(source) or (root := project_root()) == Path.cwd():
            return source
        folder = Path.cwd().relative_to(root).as_posix()
        if source.partition("/")[0] in (".", ".."):
            return os.path.normpath(f"{folder}/{source}")
        path = split_source(source)[0]
        if os.path.lexists(path) and os.path.lexists(root / path):
            self.warnings.append(
                f"{path} means the one at the project's root; for {folder}/{path}, write ./{source}"
            )
        return source

    def all(self, sources: Iterable[str] | None) -> list[str]:
        return [self.one(source) for source in sources or ()]

    def warned(self, result: W) -> W:
        return replace(result, warnings=(*dict.fromkeys(self.warnings), *result.warnings))
