"""What the memory hooks know of one conversation: a line for each event, in the user's cache.

Hooks run side by side, so each only appends, in one write.
"""

import json
import os
import time

from yogcfg.base.disk import cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT = 30 * 24 * 3600  # seconds, which is as long as Claude Code keeps a conversation


class Journal:
    def __init__(self, conversation: str) -> None:
        self._folder = f"{cache_folder()}/conversations"
        self._path = f"{self._folder}/{conversation.encode().hex()[:200]}"

    def open(self, start: object) -> None:
        """Enter a start, and drop the journals that nobody has written to for long."""
        self.add("start", start)
        for entry in os.scandir(self._folder):
            try:
                if entry.stat().st_mtime < time.time() - _KEPT:
                    os.unlink(entry.path)
            except FileNotFoundError:
                continue  # another start was quicker

    def add(self, kind: str, value: object) -> None:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(file, f"\n{json.dumps([kind, value])}".encode())
        finally:
            os.close(file)

    def values(self, kind: str, since: str | None = None) -> "list[Any]":
        """Those of one kind, oldest first, that follow the last event of the kind `since`."""
        found: list[Any] = []
        for its_kind, value in self._events():
            if its_kind == since:
                found.clear()
            elif its_kind == kind:
                found.append(value)
        return found

    def _events(self) -> "list[tuple[str, Any]]":
        events = []
        if os.path.exists(self._path):
            with open(self._path, "rb") as file:
                for line in file:
                    try:
                        events.append(json.loads(line))
                    except ValueError:
                        continue  # a write was cut short
        return events
