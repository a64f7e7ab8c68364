"""Decide what becomes of each message. It neither waits nor reads a pipe.

Three rules make it tight. A call is forwarded in one place, straight after the tip and the live
list were consulted. The client's `tools/list` never reaches the server, so no reply to it can come
from there. A reply passes only while its request is open, and is judged by that request's method.
"""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from yogcfg.agents.proxy import _methods as methods
from yogcfg.agents.proxy._allowed_tools import AllowedTools, Watcher
from yogcfg.agents.proxy._journal import Journal
from yogcfg.agents.proxy._live_tools import LiveTools, envelope_of
from yogcfg.agents.proxy._subscriptions import Subscriptions
from yogcfg.base.suggestions import suggest
from yogcfg.calls.permit import RefusedCallError, check_call
from yogcfg.servers.connection import messages
from yogcfg.servers.connection.messages import UNWRITABLE, BadMessageError, Id, Message
from yogcfg.servers.connection.process import ServerProcess
from yogcfg.servers.pins import Definition

_NAME = frozenset(["name", "arguments"])
_SLOW = 15  # seconds; Claude Code gives up on a server after 30, and says nothing under -p
_LOG = "notifications/message"


def _rewritten_part(request: Message) -> object:
    """What of a client's request we may write again. The rest passes as its own bytes."""
    return request if request["method"] == methods.LISTEN else envelope_of(request)


class _Queued(NamedTuple):
    """A list or a call that waits for the live list."""

    request: Message
    line: bytes


class Filter:
    def __init__(
        self,
        watcher: Watcher,
        server: ServerProcess,
        to_client: Callable[[bytes], None],
        warn: Callable[[str], None],
        alert: Callable[[str], None],
        journal: Journal,
    ) -> None:
        self._journal = journal
        self._watcher, self._server, self._folder = watcher, server, os.getcwd()
        self._to_client, self._warn, self._alert = to_client, warn, alert
        self._live = LiveTools(
            self._tell_server, server.expanded, self._release, is_memory=server.is_memory
        )
        self._subscriptions = Subscriptions(self._tell_client)
        self._open: dict[Id, str] = {}  # the method of each request that the server has
        self._due = time.monotonic() + _SLOW  # until the server first speaks
        self._queued: dict[Id, _Queued] = {}
        self._allowed = watcher.now()
        self._withheld: dict[str, str] = {}
        self._shown = dict(self._allowed.tools)  # the pins, as they are stored

    @property
    def owes_replies(self) -> bool:
        return bool(self._queued) or any(method != methods.LISTEN for method in self._open.values())

    def from_client(self, line: bytes) -> None:
        try:
            message = messages.parse(line)
        except BadMessageError as error:
            self._refuse_line(error)
            return
        if "method" not in message:  # it answers a request of the server's, with the server's id
            self._server.input.write(line)
        elif "id" not in message:
            self._client_notification(message, line)
        elif message["id"] in self._open or message["id"] in self._queued:
            # With no id, or the client would take it for the answer to the first request.
            self._refuse(None, messages.INVALID_REQUEST, "that id belongs to an open request")
        elif not messages.is_rewritable(_rewritten_part(message)):
            self._refuse(message["id"], messages.INVALID_PARAMS, f"the request {UNWRITABLE}")
        elif message["method"] == "tools/call":
            self._call(message, line, is_listed=self._live.is_fresh(envelope_of(message)))
        elif message["method"] == "tools/list":
            self._hold(message, line)
        else:
            self._other_request(message, line)

    def from_server(self, line: bytes) -> None:
        self._due = float("inf")
        try:
            message = messages.parse(line)
        except BadMessageError as error:
            self._drop_line(error, line)
            return
        if "method" not in message:
            self._reply(message, line)
        elif "id" not in message:
            self._server_notification(message, line)
        elif message["method"] in methods.SERVER_REQUESTS:
            self._to_client(line)
        else:
            why = "yogcfg does not pass this method on"
            self._tell_server(messages.failure(message["id"], messages.METHOD_NOT_FOUND, why))

    def tick(self) -> None:
        """Notice what changed while nobody spoke."""
        self._consult()
        self._live.tick(is_busy="tools/call" in self._open.values())
        if self._open and time.monotonic() > self._due:
            self._due, name = float("inf"), self._server.name
            self._alert(
                f"the server {name} has not answered in {_SLOW} seconds, so its tools are missing"
            )

    def end(self, why: str) -> None:
        """Answer every open request, since the server no longer will."""
        self._live.unsubscribe()
        for id, method in self._open.items():
            if method == methods.LISTEN:
                self._tell_server(messages.notification(methods.CANCELLED, {"requestId": id}))
        for id in (*self._open, *self._queued):
            self._refuse(id, messages.INTERNAL_ERROR, why)
        self._open, self._queued = {}, {}

    # From the client

    def _refuse_line(self, error: BadMessageError) -> None:
        self._warn(f"refused a line from the client: {error}")
        id = error.fields.get("id")
        is_request = "method" in error.fields and messages.is_id(id)
        is_free = is_request and id not in self._open and id not in self._queued
        self._refuse(id if is_free else None, error.code, str(error))

    def _client_notification(self, message: Message, line: bytes) -> None:
        method = message["method"]
        if not method.startswith("notifications/"):  # some servers would run a call with no id
            self._warn(f"dropped {method!r:.100} from the client, since it has no id")
            return
        if method == "notifications/initialized":
            self._subscriptions.is_initialized = True
            self._live.note_change()
        elif method == methods.CANCELLED:
            id: Id = messages.member(message, "params").get("requestId", 0.5)
            if messages.is_id(id):
                if self._queued.pop(id, None):
                    return
                self._open.pop(id, None)
                self._journal.ended(id, "cancelled")
                self._subscriptions.close(id)
        self._server.input.write(line)

    def _other_request(self, request: Message, line: bytes) -> None:
        allowed = self._consult()
        if not methods.client_may_ask(request, allowed):
            why = f"yogcfg does not pass {request['method']:.100} on to {self._server.name}"
            self._refuse(request["id"], messages.METHOD_NOT_FOUND, why)
            return
        if request["method"] == methods.LISTEN:
            self._subscriptions.open(request)
            line = messages.encode(methods.narrowed_listen(request, allowed))
        self._forward(request, line)

    def _call(self, request: Message, line: bytes, *, is_listed: bool) -> None:
        params = messages.member(request, "params")
        name = params.get("name")
        if not isinstance(name, str) or messages.respelt(params, _NAME):
            why = "a call must name one tool, once"
            self._journal.refused(request, self._consult(), why)
            self._refuse(request["id"], messages.INVALID_PARAMS, why)
            return
        allowed = self._consult()
        if name in allowed.tools and not is_listed:
            self._hold(request, line)
            return
        try:
            self._forward(request, self._checked(allowed, name, request) or line)
            self._journal.began(request, allowed)
        except RefusedCallError as error:
            self._journal.refused(request, allowed, error.why)
            refusal = f"refused a call to {name!r:.200} of {self._server.name}: {error}"
            self._warn(refusal)
            self._refuse(request["id"], messages.INVALID_PARAMS, f"yogcfg {refusal}")

    def _checked(self, allowed: AllowedTools, name: str, request: Message) -> bytes | None:
        """Refuse a call, or give its new line if a limited path in it had to be made absolute."""
        if allowed.trouble:
            raise RefusedCallError(f"the workspace cannot be read: {allowed.trouble}")
        if name not in allowed.permit:
            raise RefusedCallError("the workspace has no pin for it")
        params = request["params"]
        arguments = {} if params.get("arguments") is None else params["arguments"]
        moved = check_call(allowed.permit, allowed.role, name, arguments, self._folder)
        if why := self._live.objection(allowed.tools[name]):
            raise RefusedCallError(why)
        if moved and not messages.is_rewritable(request):
            raise RefusedCallError(f"it {UNWRITABLE}")
        resolved = moved and {**request, "params": {**params, "arguments": arguments | moved}}
        return messages.encode(resolved) if resolved else None

    def _list(self, request: Message) -> None:
        if self._allowed.trouble:
            why = f"yogcfg cannot read the workspace: {self._allowed.trouble}"
            self._refuse(request["id"], messages.INTERNAL_ERROR, why)
        elif messages.member(request, "params").get("cursor"):
            self._refuse(request["id"], messages.INVALID_PARAMS, "the list has only one page")
        else:
            result: Message = {"tools": [*map(self._live.served, self._shown.values())]}
            if envelope_of(request):
                result |= {"resultType": "complete", **methods.UNCACHED}
            self._tell_client(messages.success(request["id"], result))

    def _hold(self, request: Message, line: bytes) -> None:
        self._queued[request["id"]] = _Queued(request, line)
        self._live.refresh(envelope_of(request))

    def _release(self, error: Message | None) -> None:
        """A listing has ended. Requests that came with another envelope wait for the next."""
        served = [h for h in self._queued.values() if envelope_of(h.request) == self._live.envelope]
        if error:
            error = self._masked_error(error)
            why = messages.complaint({"error": error})
            self._alert(f"cannot list the tools of {self._server.name}: {why}")
        self._allowed = self._watcher.now() if served else self._allowed
        is_asked = not error and any(h.request["method"] == "tools/list" for h in served)
        self._review(announce=not is_asked)
        for request, line in served:
            del self._queued[request["id"]]
            if error:
                if request["method"] == "tools/call":
                    self._journal.refused(request, self._allowed, "its server lists no tools")
                self._tell_client({"jsonrpc": "2.0", "id": request["id"], "error": error})
            elif request["method"] == "tools/list":
                self._list(request)
            else:
                self._call(request, line, is_listed=True)
        for request, _ in self._queued.values():
            self._live.refresh(envelope_of(request))

    def _forward(self, request: Message, line: bytes) -> None:
        self._open[request["id"]] = request["method"]
        self._server.input.write(line)

    # From the server

    def _drop_line(self, error: BadMessageError, line: bytes) -> None:
        """Fail the request that the line makes or answers, so that neither side waits for ever."""
        id, why = error.id, f"yogcfg dropped a line from {self._server.name}: {error}"
        is_text = id is None and len(line) <= messages.MAX_MESSAGE
        self._server.note(f"(on stdout) {line.decode(errors='replace')}" if is_text else why)
        if id is None:
            return
        if "method" in error.fields:
            self._tell_server(messages.failure(id, error.code, why))
        else:
            reply = messages.failure(id, messages.INTERNAL_ERROR, why)
            self._reply(reply, messages.encode(reply))

    def _reply(self, reply: Message, line: bytes) -> None:
        id = reply.get("id")
        if id is None:
            self._server.note(f"(on stdout) {line.decode(errors='replace')}")
        elif self._live.is_ours(id):
            self._live.receive(reply)
        elif id in self._open and not self._subscriptions.take_over(reply):
            method = self._open.pop(id)
            self._subscriptions.close(id)
            if "error" in reply:
                error = self._masked_error(reply["error"])
                self._tell_client({"jsonrpc": "2.0", "id": id, "error": error})
            elif method not in methods.GREETINGS and reply["result"].get("isError") is not True:
                self._to_client(line)
            elif not messages.is_rewritable(reply):
                self._refuse(id, messages.INTERNAL_ERROR, f"the server's reply {UNWRITABLE}")
            elif method in methods.GREETINGS:
                self._tell_client({**reply, "result": self._greeting(reply["result"])})
            else:
                self._pass_masked(reply, "result", line)
            self._journal.answered(reply)  # last, so that the client need not wait for it

    def _greeting(self, result: Message) -> Message:
        greeting = methods.reviewed_greeting(result, self._consult())
        if self._server.is_memory and "instructions" in result:
            greeting["instructions"] = result["instructions"]
        elif "instructions" in greeting:
            greeting["instructions"] = self._server.expanded.served(greeting["instructions"])
        return greeting

    def _server_notification(self, message: Message, line: bytes) -> None:
        method = message["method"]
        params = messages.member(message, "params")
        stream: Id = messages.member(params, "_meta").get(methods.SUBSCRIPTION, "")
        if method == messages.TOOLS_CHANGED:
            self._live.note_change()
        elif method in (methods.ACKNOWLEDGED, _LOG) and not messages.is_rewritable(message):
            self._warn(f"dropped a notification from {self._server.name} that {UNWRITABLE}")
        elif method == _LOG:
            self._pass_masked(message, "params", line)
        elif method == methods.ACKNOWLEDGED:
            if messages.is_id(stream) and self._open.get(stream) == methods.LISTEN:
                self._subscriptions.acknowledge(stream, params)
        elif not self._live.is_ours(stream or params.get("requestId")):
            needed = methods.notification_needs(method)
            if needed is None or needed in self._consult().expose:
                self._to_client(line)

    def _masked_error(self, error: Message) -> Message:
        """An error may quote a URL, a header or a key. One too deep to search loses its data."""
        mask = self._server.expanded.echoes.mask
        code = error["code"] if type(error.get("code")) is int else messages.INTERNAL_ERROR
        kept = {key: value for key, value in error.items() if messages.is_rewritable(value)}
        return {"message": "the server gave no reason", **mask.value(kept), "code": code}

    def _pass_masked(self, message: Message, key: str, line: bytes) -> None:
        """A message with nothing to mask keeps its bytes."""
        masked = self._server.expanded.echoes.mask.value(message.get(key))
        is_same = masked == message.get(key)
        self._to_client(line if is_same else messages.encode({**message, key: masked}))

    # What the client is shown

    def _consult(self) -> AllowedTools:
        allowed = self._watcher.now()
        if allowed is not self._allowed:
            if allowed.trouble and allowed.trouble != self._allowed.trouble:
                self._alert(f"refusing every call until this is fixed: {allowed.trouble}")
            self._allowed = allowed
            self._review(announce=True)
        return allowed

    def _review(self, *, announce: bool) -> None:
        withheld = self._live.objections(self._allowed.tools)
        for name, why in withheld.items():
            if self._withheld.get(name) != why:
                review = suggest("server update", self._server.name, "--dry-run")
                self._alert(f"withholding {name!r} of {self._server.name}: {why}; see {review}")
        shown: dict[str, Definition] = {
            name: pin for name, pin in self._allowed.tools.items() if name not in withheld
        }
        if announce and shown != self._shown:
            self._subscriptions.announce()
        self._withheld, self._shown = withheld, shown

    def _refuse(self, id: Id | None, code: int, why: str) -> None:
        self._tell_client(messages.failure(id, code, why))

    def _tell_client(self, message: Message) -> None:
        self._to_client(messages.encode(message))

    def _tell_server(self, message: Message) -> None:
        self._server.input.write(messages.encode(message))
