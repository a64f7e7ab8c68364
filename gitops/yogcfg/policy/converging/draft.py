"""A convergence while it is being worked out."""

import enum
from collections.abc import Mapping

from yogcfg.grants.findings import Finding, FindingKind, note, problem
from yogcfg.snapshot.tree import Change, Snapshot


class Verb(enum.StrEnum):
    """The code of a change, in the order that a commit's subject lists them."""

    DENY = "deny"
    GRANT = "grant"
    PRUNE = "prune"
    DESCRIBE = "describe"
    EDIT = "edit"
    MIRROR = "mirror"


class Draft:
    """Findings point into `committed`, which is what a reader has; edits build on `current`."""

    def __init__(self, committed: Snapshot) -> None:
        self.committed = committed
        self.files: dict[str, Change] = {}
        self.findings: list[Finding] = []
        self.regranted: dict[tuple[str, str], str] = {}  # by role and tool, what made the change
        self._current: Snapshot | None = committed
        self._done: dict[Verb, dict[str, None]] = {}

    @property
    def current(self) -> Snapshot:
        self._current = self._current or self.committed.changed(self.files)
        return self._current

    def write(self, changes: Mapping[str, Change]) -> None:
        if changes:
            self.files |= changes
            self._current = None

    def change(self, verb: Verb, name: str, message: str, path: str, line: int | None) -> None:
        self._done.setdefault(verb, {})[name] = None
        self.findings.append(Finding(FindingKind.CHANGE, verb.value, message, path, line))

    def problem(self, code: str, message: str, path: str, line: int | None = None) -> None:
        self.findings.append(problem(code, message, path, line))

    def note(self, code: str, message: str, path: str, line: int | None = None) -> None:
        self.findings.append(note(code, message, path, line))

    @property
    def summary(self) -> str:
        """What changed, for a commit's subject. There a grant implies its description."""
        if not self._done:
            return ""
        done = {verb: [*self._done.get(verb, ())] for verb in Verb}
        done[Verb.DESCRIBE] = [tool for tool in done[Verb.DESCRIBE] if tool not in done[Verb.GRANT]]
        return ", ".join(f"{verb} {' '.join(names)}" for verb, names in done.items() if names)
