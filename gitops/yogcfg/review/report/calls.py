"""What this machine's call log adds to the report: unused grants, and recent refusals.

A page is passed around, so it holds no argument.
"""

import contextlib
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from yogcfg.calls.reading import LogReader, log_time
from yogcfg.errors import YogcfgError
from yogcfg.review.calls.unused import UnusedFinder
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses

_RECENT = timedelta(days=7)
_MOST_REFUSED = 500  # kinds of refusal, for one repository


class RefusedCalls(NamedTuple):
    tool: str
    role: str
    reason: str
    calls: int
    last: str


class LoggedUse:
    """One repository's log, as far as it is about the workspaces in `bits`."""

    def __init__(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        self._grants, self._bits = statuses.grants, bits
        self._finder = UnusedFinder(statuses.context)
        self._counts, self._last = Counter[tuple[str, ...]](), dict[tuple[str, ...], str]()
        reader = LogReader(statuses.context.store.git_dir)
        try:
            self._read(reader)
            self.warnings = reader.warnings()
        except YogcfgError as error:
            self._finder = UnusedFinder(statuses.context)  # a part of the log proves nothing
            self.warnings = [f"the call log is left out: {error.message}"]
        if (more := len(self._counts) - _MOST_REFUSED) > 0:
            self.warnings.append(f"{more:,} earlier kinds of refused call are left out for room")
        seen = self._finder.usage.roles
        self.among = sum(bits[name] for name in {name for name, _ in seen})
        self.sessions = len(set().union(*(each.sessions for each in seen.values())))
        self.first = min((each.first for each in seen.values()), default="")
        self.last = max((each.last for each in seen.values()), default="")

    def unused(self) -> Iterator[tuple[str, str, Among]]:
        """Each role and grant, with its workspace."""
        for name, role in self._finder.usage.roles:
            with contextlib.suppress(YogcfgError):  # the workspace's row says what is wrong
                for found in self._finder.of(name, [role] if name in self._grants else []):
                    yield from ((role, grant, self._bits[name]) for grant in found.grants)

    def refused(self) -> Iterator[tuple[RefusedCalls, Among]]:
        for kind in sorted(self._last, key=self._last.__getitem__, reverse=True)[:_MOST_REFUSED]:
            name, tool, role, reason = kind
            calls = RefusedCalls(tool, role, reason, self._counts[kind], self._last[kind])
            yield calls, self._bits[name]

    def _read(self, reader: LogReader) -> None:
        since = log_time(datetime.now(UTC) - _RECENT)
        for batch in reader.batches():
            calls = [call for call in batch if call.workspace in self._bits]
            self._finder.add(calls)
            for call in calls:
                if not call.allowed and call.time >= since:
                    kind = call.workspace, call.tool, call.role, call.reason or ""
                    self._counts[kind] += 1
                    self._last[kind] = max(call.time, self._last.get(kind, ""))
