"""Read call logs of any size, a block at a time. A line that is no call costs only itself."""

import contextlib
import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, BinaryIO

import msgspec

from yogcfg.base.text import counted
from yogcfg.base.times import in_utc
from yogcfg.calls import log
from yogcfg.errors import InvalidInputError

_BLOCK = 1 << 20  # no line of ours is as long


class Call(msgspec.Struct, rename=log.NAMES, gc=False):
    """One line. `limits` has the digests of the checks on its arguments that it passed."""

    version: Annotated[int, msgspec.Meta(le=log.VERSION)]
    time: Annotated[str, msgspec.Meta(min_length=24, max_length=24)]
    workspace: str
    role: str
    tool: str
    allowed: bool
    session: str | None = None
    subagent: str | None = None
    commit: str | None = None
    reason: str | None = None
    gate: bool = False
    duration_ms: float | None = None
    outcome: str | None = None
    limits: tuple[str, ...] = ()
    arguments: dict[str, Any] | None = None
    masked: tuple[str, ...] = ()
    folder: str = ""
    cwd: str = ""


@dataclass(frozen=True, order=True)
class Gap:
    """Calls between these two times could not be written."""

    first: str
    last: str


_DECODER = msgspec.json.Decoder(Call)


class LogReader:
    """The log of the repository in `git_dir`, or else the `named` files and folders."""

    def __init__(self, git_dir: str, named: Sequence[str] = ()) -> None:
        self._named = named
        self.places = list(named) or log.log_folders(log.log_name(git_dir))
        self.files: list[str] = []
        self.damaged = 0
        self._gaps: set[Gap] = set()

    def batches(self, having: str = "") -> Iterator[list[Call]]:
        """In no order of time. Blocks without the text `having` are skipped."""
        seen, needle = set(), json.dumps(having)[1:-1].encode()
        for path in self._paths():
            try:
                with _opened(path) as file:
                    status = os.fstat(file.fileno())
                    if (status.st_dev, status.st_ino) not in seen:  # it may have been rotated since
                        seen.add((status.st_dev, status.st_ino))
                        self.files.append(path)
                        yield from self._read(file, path, needle)
            except OSError as error:
                if path in self._named or not isinstance(error, FileNotFoundError):
                    raise _unreadable(path, error) from None

    def gaps(self, since: str = "") -> tuple[Gap, ...]:
        return tuple(sorted(gap for gap in self._gaps if gap.last >= since))

    def warnings(self, since: str = "") -> list[str]:
        """What the calls that were read do not show."""
        found = []
        if gaps := self.gaps(since):
            when = f"between {gaps[0].first} and {gaps[-1].last}"
            found.append(f"the log has a gap: some calls {when} could not be written")
        if self.damaged:
            found.append(f"{counted(self.damaged, 'line')} of the log could not be read")
        return found

    def _paths(self) -> Iterator[str]:
        for place in self.places:
            if place in self._named and not os.path.isdir(place):
                with contextlib.suppress(OSError):
                    self._listed(os.path.dirname(place) or ".")
                yield place
                continue
            try:
                # The current file comes first, so that a rotation meanwhile hides none.
                yield from (path for path in self._listed(place) if path.endswith(log.CURRENT))
                yield from self._listed(place)
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                raise _unreadable(place, error) from None

    def _listed(self, folder: str) -> list[str]:
        """Its logs. Its gaps are noted."""
        found = []
        for name in sorted(os.listdir(folder)):
            with contextlib.suppress(FileNotFoundError):
                if name.startswith(log.GAP) and len(hour := name.removeprefix(log.GAP)) == 13:
                    last = log.timestamp(os.stat(f"{folder}/{name}").st_mtime)
                    self._gaps.add(Gap(f"{hour}:00:00.000Z", last))
                elif name.endswith(".jsonl") and stat.S_ISREG(os.stat(f"{folder}/{name}").st_mode):
                    found.append(f"{folder}/{name}")
        return found

    def _read(self, file: BinaryIO, path: str, needle: bytes) -> Iterator[list[Call]]:
        damaged, is_empty = self.damaged, True
        while block := file.read(_BLOCK):
            block += file.readline(_BLOCK)
            if needle not in block:
                continue
            try:
                calls = _DECODER.decode_lines(block)
            except (ValueError, RecursionError):
                lines = filter(bytes.strip, block.split(b"\n"))
                calls = [call for line in lines if (call := self._call(line, path))]
            is_empty &= not calls
            yield calls
        if is_empty and self.damaged > damaged and path in self._named:
            cause, hint = "none of its lines is a call", "name a call log, saved as UTF-8"
            raise InvalidInputError("not-a-call-log", cause, hint, path=path)

    def _call(self, line: bytes, path: str) -> Call | None:
        """Python's parser also takes a byte order mark, and a path that is not UTF-8."""
        with contextlib.suppress(ValueError, RecursionError):
            return _DECODER.decode(line)
        with contextlib.suppress(ValueError, RecursionError):
            fields = json.loads(line.decode("utf-8-sig"))
            version = fields.get("version") if isinstance(fields, dict) else None
            if type(version) is int and version > log.VERSION:
                cause = f"a call has version {version}, and this release reads up to {log.VERSION}"
                raise InvalidInputError("unknown-version", cause, "upgrade yogcfg", path=path)
            return msgspec.convert(fields, Call)
        self.damaged += 1
        return None


def session_calls(git_dir: str) -> Counter[str]:
    """How often each tool was allowed in the session that this process is part of, if any."""
    session = os.environ.get(log.SESSION)
    batches = LogReader(git_dir).batches(session) if session else ()
    return Counter(c.tool for calls in batches for c in calls if c.allowed and c.session == session)


def log_time(time: datetime) -> str:
    """As the log spells it. One without a zone is in UTC."""
    utc = in_utc(time).replace(tzinfo=None)
    return f"{utc.isoformat(timespec='milliseconds')}Z"


def _opened(path: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")


def _unreadable(path: str, error: OSError) -> InvalidInputError:
    return InvalidInputError("unreadable-file", f"cannot be read: {error.strerror}", path=path)
