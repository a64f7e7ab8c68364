"""Log a proxy's calls, each when it ends, so that its one line has the duration and the outcome."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from yogcfg.agents.proxy._allowed_tools import AllowedTools
from yogcfg.calls import log
from yogcfg.servers.connection import messages
from yogcfg.servers.connection.messages import Id, Message
from yogcfg.servers.connection.process import ServerProcess
from yogcfg.servers.names import grant_name

if TYPE_CHECKING:
    from yogcfg.agents.logged_arguments import LoggedArguments

_HOSTS_ID = "claudecode/toolUseId"


class Journal:
    def __init__(
        self, git_dir: str, server: ServerProcess, role: str, alert: Callable[[str], None]
    ) -> None:
        self._folder = log.log_folders(log.log_name(git_dir))[0]
        self._session = os.environ.get(log.SESSION) or log.new_session()
        self._server, self._role, self._alert, self._start = server, role, alert, os.getcwd()
        self._open: dict[Id, tuple[Message, AllowedTools, float, float]] = {}
        self._known: dict[str, tuple[object, tuple[str, list[str]]]] = {}
        self._trouble: str | None = None
        self._masking: tuple[AllowedTools, LoggedArguments] | None = None

    def refused(self, request: Message, allowed: AllowedTools, why: str) -> None:
        self._write(request, allowed, time.time(), {"allowed": False, "reason": why})

    def began(self, request: Message, allowed: AllowedTools) -> None:
        self._open[request["id"]] = request, allowed, time.time(), time.monotonic()

    def answered(self, reply: Message) -> None:
        if "error" in reply:
            code = reply["error"].get("code")
            self.ended(reply["id"], "error", str(code) if type(code) is int else "_OTHER")
        elif reply["result"].get("isError") is True:
            self.ended(reply["id"], "error", "tool_error")
        else:
            self.ended(reply["id"], "ok")

    def ended(self, id: Id, outcome: str, error: str | None = None) -> None:
        """Any other request than a call is passed over."""
        if id in self._open:
            request, allowed, began, clock = self._open.pop(id)
            took = round((time.monotonic() - clock) * 1000, 1)
            end = {"allowed": True, "duration_ms": took, "outcome": outcome, "error": error}
            self._write(request, allowed, began, end)

    def close(self) -> None:
        for id in [*self._open]:
            self.ended(id, "unanswered")

    def _write(
        self, request: Message, allowed: AllowedTools, began: float, end: dict[str, Any]
    ) -> None:
        if not allowed.logging.log:
            return
        params = messages.member(request, "params")
        name, id = params.get("name"), messages.member(params, "_meta").get(_HOSTS_ID)
        name, id = (name if isinstance(name, str) else ""), (id if isinstance(id, str) else None)
        note = log.take_note(self._folder, id) if id else {}
        tool, limits = self._about(allowed, name)
        call = {
            "session": self._session,
            "workspace": allowed.workspace,
            "role": self._role,
            "commit": allowed.commit,
            "tool": tool,
            **end,
            **note,
            "limits": [*limits, *note.get("limits", ())] if end["allowed"] else None,
            "id": id,
            "method": request["method"],
            "request": str(request["id"]),
        }
        if allowed.logging.arguments:
            arguments = {} if params.get("arguments") is None else params["arguments"]
            call |= self._arguments(allowed).fields(arguments, self._start)
        trouble = log.append(self._folder, began, call)
        if trouble and trouble != self._trouble:
            self._alert(trouble.removeprefix("yogcfg "))
        self._trouble = trouble

    def _about(self, allowed: AllowedTools, name: str) -> tuple[str, list[str]]:
        """A tool's name in grants, and the digests of its limits."""
        rules = allowed.permit.get(name)
        if not isinstance(rules, dict):
            return grant_name(self._server.name, name), []
        if self._known.get(name, [None])[0] is not rules:
            digests = [*log.limit_digests(rules).values()]
            self._known[name] = rules, (grant_name(self._server.name, name), digests)
        return self._known[name][1]

    def _arguments(self, allowed: AllowedTools) -> "LoggedArguments":
        from yogcfg.agents.logged_arguments import LoggedArguments

        if not (self._masking and self._masking[0] is allowed):
            mask = self._server.expanded.echoes.mask
            self._masking = allowed, LoggedArguments(allowed.servers, mask)
        return self._masking[1]
