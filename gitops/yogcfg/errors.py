"""Every failure that a caller can expect.

The class says what kind of failure it is, and `code` says which one. Codes are kebab-case and
stable, since programs match on them; messages and hints are for people and may change.
"""

import difflib
from collections.abc import Iterable
from typing import Self


class YogcfgError(Exception):
    """A failure with a stable code, a cause, where it lies, and what fixes it."""

    def __init__(
        self,
        code: str,
        cause: str,
        hint: str | None = None,
        *,
        path: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(code, cause, hint)
        self.code = code
        self.cause = cause
        self.hint = hint
        self.path = path
        self.line = line
        self.workspace: str | None = None

    @property
    def message(self) -> str:
        """The cause, behind the workspace, file and line as far as they are known."""
        branch = f"config/{self.workspace}: " if self.workspace else ""
        return branch + located(self.cause, self.path, self.line)

    def within(self, workspace: str) -> Self:
        """Name the workspace that the failure lies in, unless one is named already."""
        self.workspace = self.workspace or workspace
        return self

    def __str__(self) -> str:
        return self.message


class InvalidInputError(YogcfgError):
    """An argument, file or stored record is malformed, or past a stated limit."""


class NotFoundError(YogcfgError):
    """A workspace, revision, file or record does not exist."""


class RefusedError(YogcfgError):
    """The request is well formed, but a guard or rule forbids it. Nothing was written."""


class ConflictError(YogcfgError):
    """The request clashes with what someone else wrote. Nothing was written."""


class StoreError(YogcfgError):
    """The repository cannot be opened, read or written."""


def located(text: str, path: str | None, line: int | None = None) -> str:
    """`text` behind `path:line:`, as compilers print it."""
    if path is None:
        return text
    return f"{path}:{line}: {text}" if line else f"{path}: {text}"


def near_matches(word: str, known: Iterable[str]) -> str | None:
    """A hint naming what `word` may be a misspelling of."""
    close = difflib.get_close_matches(word, list(known))
    return f"did you mean {' or '.join(close)}?" if close else None
