"""Tell the client that its list of tools has changed, in the way that its protocol asks for.

A client with a handshake is told once that is over, and one of protocol 2026-07-28 on each
`subscriptions/listen` that asked. A commit can change the list of any server, so we honour such a
subscription even if the server does not.
"""

from collections.abc import Callable

from yogcfg.agents.proxy._methods import ACKNOWLEDGED, SUBSCRIPTION
from yogcfg.servers.connection import messages
from yogcfg.servers.connection.messages import Id, Message

_UNSUPPORTED_VERSION = -32022


class Subscriptions:
    def __init__(self, to_client: Callable[[Message], None]) -> None:
        self._to_client = to_client
        self.is_initialized = False
        self._acknowledged: dict[Id, bool] = {}  # only those that asked about tools

    def open(self, request: Message) -> None:
        if messages.member(request, "params", "notifications").get("toolsListChanged") is True:
            self._acknowledged[request["id"]] = False

    def close(self, id: Id) -> None:
        self._acknowledged.pop(id, None)

    def acknowledge(self, id: Id, params: Message) -> None:
        """Pass on the server's acknowledgement, with what we add to it."""
        if id in self._acknowledged:
            self._acknowledged[id] = True
            honoured = {**messages.member(params, "notifications"), "toolsListChanged": True}
            params = {**params, "notifications": honoured}
        self._to_client(messages.notification(ACKNOWLEDGED, params))

    def take_over(self, reply: Message) -> bool:
        """Whether a subscription that the server has declined stays open, as ours alone."""
        id = reply["id"]
        if id not in self._acknowledged or "error" not in reply:
            return False
        if self._acknowledged[id] or reply["error"].get("code") == _UNSUPPORTED_VERSION:
            return False
        self.acknowledge(id, {"_meta": {SUBSCRIPTION: id}})
        return True

    def announce(self) -> None:
        if self.is_initialized:
            self._to_client(messages.notification(messages.TOOLS_CHANGED))
        for id, is_acknowledged in self._acknowledged.items():
            if is_acknowledged:
                params = {"_meta": {SUBSCRIPTION: id}}
                self._to_client(messages.notification(messages.TOOLS_CHANGED, params))
