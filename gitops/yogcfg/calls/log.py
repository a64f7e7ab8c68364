"""Append calls to a repository's log, which lies in the user's state folder.

Nothing here may stop a call. What cannot be written leaves an empty file as a marker, since that
needs no block of a full disk. The gate loads this at each call, so it imports little.
"""

import fcntl
import functools
import json
import os
import time
from _blake2 import blake2b  # `hashlib` loads OpenSSL, which takes milliseconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
SESSION = "YOGCFG_SESSION"  # `exec` sets it anew for each start of a role
CURRENT, ROTATED, GAP = "calls.jsonl", "calls-", "gap-"
ROTATE_AT, KEPT = 32 << 20, 7
# OpenTelemetry's names for our fields.
NAMES = {
    "session": "session.id",
    "subagent": "gen_ai.agent.name",
    "tool": "gen_ai.tool.name",
    "id": "gen_ai.tool.call.id",
    "arguments": "gen_ai.tool.call.arguments",
    "method": "mcp.method.name",
    "request": "jsonrpc.request.id",
    "error": "error.type",
}
_LONGEST_TEXT = 1000  # a caller chooses its ids, and may name any tool
_NOTE_LIFE = 24 * 3600  # seconds for which a call may wait at a permission prompt
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_FLAGS = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK


def log_name(git_dir: str) -> str:
    """The name of a repository's folder of logs. Its work trees share one."""
    name = os.path.basename(git_dir.removesuffix("/.git")).lstrip(".")
    return f"{name[:50]}-{_digest(git_dir)}"


def log_folders(name: str) -> list[str]:
    """The first is written to. A host may not have passed XDG_STATE_HOME on, so all are read."""
    states = (os.environ.get("XDG_STATE_HOME", ""), os.path.expanduser("~/.local/state"))
    usable = [state for state in states if os.path.isabs(state)] or ["/nonexistent"]
    return [f"{state}/yogcfg/calls/{name}" for state in dict.fromkeys(usable)]


def new_session() -> str:
    return os.urandom(8).hex()


def timestamp(seconds: float) -> str:
    """All have one length, so that they sort as text."""
    return f"{_second(int(seconds))}.{int(seconds % 1 * 1000):03}Z"


@functools.lru_cache(1)
def _second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def append(folder: str, began: float, call: "dict[str, Any]") -> str | None:
    """Log the fields of `call` that have a value. If that fails, gives what to tell a person."""
    fields = {
        NAMES.get(name, name): _bounded(value) if type(value) is str else value
        for name, value in call.items()
        if value is not None and value != []
    }
    head = {"version": VERSION, "time": timestamp(began)}
    line = _ENCODER.encode(head | fields)
    try:
        while not _appended(folder, f"{line}\n".encode()):
            pass
    except OSError as error:
        _mark_gap(folder)
        return f"yogcfg cannot log calls in {folder}: {error.strerror}"
    return None


def leave_note(folder: str, id: str, fields: "dict[str, Any]") -> None:
    """Tell the proxy what only the gate knows of a call, such as the subagent that makes it."""
    try:
        with open(_create(f"{folder}/pending", _digest(id)), "wb") as file:
            file.truncate(0)
            file.write(json.dumps(fields).encode())
    except OSError:
        _mark_gap(folder)
        return
    try:
        for each in os.scandir(f"{folder}/pending"):  # those that a person did not let run
            if each.stat().st_mtime < time.time() - _NOTE_LIFE:
                os.unlink(each)
    except OSError:
        pass


def take_note(folder: str, id: str) -> "dict[str, Any]":
    path = f"{folder}/pending/{_digest(id)}"
    try:
        with open(path, "rb") as file:
            os.unlink(path)
            return dict(json.loads(file.read()))
    except (OSError, ValueError, TypeError):
        return {}


def _appended(folder: str, line: bytes) -> bool:
    """False if the file was full, and is now rotated."""
    file = _create(folder, CURRENT)
    try:
        _lock(file)
        status = os.fstat(file)
        if status.st_size >= ROTATE_AT:
            _rotate(folder, status)
            return False
        if status.st_mode & 0o077:
            os.fchmod(file, 0o600)
        if status.st_size and os.pread(file, 1, status.st_size - 1) != b"\n":
            line = b"\n" + line
        while line:
            line = line[os.write(file, line) :]
        return True
    finally:
        os.close(file)


def _create(folder: str, name: str) -> int:
    try:
        return os.open(f"{folder}/{name}", _FLAGS, 0o600)
    except FileNotFoundError:
        for each in (os.path.dirname(folder), folder):
            os.makedirs(each, 0o700, exist_ok=True)
        return os.open(f"{folder}/{name}", _FLAGS, 0o600)


def _lock(file: int) -> None:
    """A writer that was stopped must not hold calls up, and one append is whole without a lock."""
    for _ in range(100):
        try:
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.002)
        except OSError:  # the file system has no locks
            break
    return None


def _rotate(folder: str, full: os.stat_result) -> None:
    try:
        if not os.path.samestat(full, os.stat(f"{folder}/{CURRENT}")):
            return  # another writer has done it
        name = f"{ROTATED}{timestamp(time.time()).replace(':', '')}-{full.st_ino}.jsonl"
        os.rename(f"{folder}/{CURRENT}", f"{folder}/{name}")
        names = sorted(os.listdir(folder))
        for old in [each for each in names if each.startswith(ROTATED)][:-KEPT]:
            ended = os.stat(f"{folder}/{old}").st_mtime
            for path in (f"{folder}/{each}" for each in names if each.startswith(GAP)):
                if os.path.exists(path) and os.stat(path).st_mtime < ended:
                    os.unlink(path)
            os.unlink(f"{folder}/{old}")
    except FileNotFoundError:
        pass


def _mark_gap(folder: str) -> None:
    """One marker an hour. Its time is that of the last loss."""
    try:
        file = _create(folder, GAP + timestamp(time.time())[:13])
        try:
            os.utime(file)
        finally:
            os.close(file)
    except OSError:
        pass


def _bounded(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."


def _digest(text: str) -> str:
    return blake2b(ascii(text).encode(), digest_size=6).hexdigest()


def limit_digests(rules: "Any") -> dict[str, str]:
    """Of a tool's permit, its `grants` and `denials` if it has any, each with a digest.

    A call that is logged with one is known to pass that check, even without its arguments.
    """
    return {
        part: _digest(repr((part, sorted(rules[part].values()), rules["fields"])))
        for part in ("grants", "denials")
        if rules[part]
    }
