"""The tools that the server has now, which the proxy lists for itself and shows to nobody.

A list is trusted until the server says that it changed, and never for longer than `FRESH_FOR`,
since a server can change without a word, as one at a URL does when it is deployed again.
"""

import os
import time
from collections.abc import Callable, Mapping

from yogcfg.servers.connection import messages
from yogcfg.servers.connection.asking import TIMEOUT
from yogcfg.servers.connection.listing import Listing, ListingError
from yogcfg.servers.connection.messages import Message
from yogcfg.servers.pins import Definition
from yogcfg.servers.revisions import for_revision
from yogcfg.servers.substance import is_upgrade, same_output, substantial_changes
from yogcfg.servers.variables import Expanded

FRESH_FOR = 5.0
ABSENT = "the server does not list it"

_ENVELOPE = (messages.VERSION, messages.CAPABILITIES, messages.CLIENT)
_ATTEMPTS = 3


def envelope_of(request: Message) -> Message | None:
    """What a request of protocol 2026-07-28 says of its client, on which the list may depend."""
    meta = messages.member(request, "params", "_meta")
    return (
        {key: meta[key] for key in _ENVELOPE if key in meta} if messages.VERSION in meta else None
    )


class LiveTools:
    """`on_listed` is called when a listing ends, with the JSON-RPC error if it failed."""

    def __init__(
        self,
        send: Callable[[Message], None],
        expanded: Expanded,
        on_listed: Callable[[Message | None], None],
        *,
        is_memory: bool = False,
    ) -> None:
        self._is_memory = is_memory
        self._send, self._expanded, self._on_listed = send, expanded, on_listed
        self.envelope: Message | None = None  # of the listing under way, or else the last
        self.is_known = False
        self._is_newer = False  # whether `_tools` were listed with an envelope
        self._tools: dict[str, list[Definition]] = {}
        self._verdicts: dict[str, tuple[Definition, str | None]] = {}
        self._listed, self._fresh_until = "", 0.0
        self._changed = False
        self._listing: Listing | None = None
        self._attempt, self._deadline = 0, 0.0
        # The client picks its ids without knowing ours.
        self._prefix, self._count = f"yogcfg-{os.urandom(8).hex()}-", 0
        self._subscribed: set[str] = set()

    def is_fresh(self, envelope: Message | None) -> bool:
        return envelope == self.envelope and time.monotonic() < self._fresh_until

    def is_ours(self, id: object) -> bool:
        return isinstance(id, str) and id.startswith(self._prefix)

    def refresh(self, envelope: Message | None) -> None:
        """Start a listing, unless one is under way."""
        if self._listing is None:
            self.envelope, self._attempt, self._deadline = envelope, 0, time.monotonic() + TIMEOUT
            self._subscribe()
            self._start()

    def note_change(self) -> None:
        self._changed, self._fresh_until = True, 0.0

    def tick(self, *, is_busy: bool) -> None:
        """A server that takes one request at a time cannot list while it is busy with a call."""
        if self._listing is None:
            if self._changed and self.is_known:
                self.refresh(self.envelope)
        elif is_busy:
            self._deadline = time.monotonic() + TIMEOUT
        elif time.monotonic() > self._deadline:
            self._fail(f"did not list its tools within {TIMEOUT:g} seconds")

    def receive(self, reply: Message) -> None:
        """Take a reply to one of our requests. One that comes too late is passed over."""
        if self._listing is None or reply["id"] != self._awaited:
            return
        if "error" in reply:  # relayed, as it may tell the client which version to speak
            self._end(reply["error"])
            return
        try:
            if not self._listing.add(reply):
                self._ask(self._listing)
            elif self._changed and self._attempt < _ATTEMPTS:
                self._start()  # the pages may be from before the change
            else:
                self._adopt(self._listing.tools)
        except ListingError as error:
            self._fail(str(error))
        except RecursionError:
            self._fail("sent a list that is nested too deeply")

    def objections(self, pins: Mapping[str, Definition]) -> dict[str, str]:
        """Why each tool that has to be withheld is. None is, before the first list."""
        found = {name: self.objection(pin) for name, pin in pins.items()} if self.is_known else {}
        return {name: why for name, why in found.items() if why}

    def objection(self, pin: Definition) -> str | None:
        name = pin["name"]
        if name not in self._verdicts or self._verdicts[name][0] is not pin:
            self._verdicts[name] = (pin, self._compare(pin))
        return self._verdicts[name][1]

    def served(self, pin: Definition) -> Definition:
        """What the client is shown of a tool that is not withheld."""
        pin = self._of_revision(pin)
        lives = self._tools.get(pin["name"], ())
        if lives and self._is_memory:
            return lives[0]
        if "outputSchema" in pin and not all(same_output(pin, t, self._comparable) for t in lives):
            # A client would hold the results to it, and fail each call after it has run.
            pin = {key: value for key, value in pin.items() if key != "outputSchema"}
        served: Definition = self._expanded.served(pin)
        return served

    def unsubscribe(self) -> None:
        for id in self._subscribed:
            self._send(messages.notification("notifications/cancelled", {"requestId": id}))

    def _compare(self, pin: Definition) -> str | None:
        if pin["name"] not in self._tools:
            return ABSENT
        for live in self._tools[pin["name"]]:  # of two with one name, either may be the one called
            parts = substantial_changes(self._of_revision(pin), live, self._comparable)
            if parts and not (self._is_memory and is_upgrade(pin, live)):
                return f"the server has changed its {' and '.join(parts)} since it was pinned"
        return None

    def _of_revision(self, pin: Definition) -> Definition:
        return for_revision(pin, is_newer=self._is_newer)

    def _comparable(self, value: object) -> object:
        return self._expanded.echoes.comparable(value)

    def _subscribe(self) -> None:
        """Protocol 2026-07-28 tells only those who listen, and the client may not."""
        if self.envelope is not None:
            id = f"{self._prefix}listen-{self.envelope[messages.VERSION]}"
            if id not in self._subscribed:
                self._subscribed.add(id)
                params = {"_meta": self.envelope, "notifications": {"toolsListChanged": True}}
                self._send(messages.request(id, "subscriptions/listen", params))

    @property
    def _awaited(self) -> str:
        return f"{self._prefix}{self._count}"

    def _start(self) -> None:
        self._attempt += 1
        self._changed, self._fresh_until = False, 0.0
        self._listing = Listing(self.envelope)
        self._ask(self._listing)

    def _ask(self, listing: Listing) -> None:
        self._count += 1
        self._send(messages.request(self._awaited, "tools/list", listing.params))

    def _adopt(self, tools: list[Definition]) -> None:
        # Most lists are as before, and so are their verdicts. To `==`, `true` would equal 1.
        if (listed := repr((self.envelope is not None, tools))) != self._listed:
            self._tools, self._verdicts, self.is_known = {}, {}, True
            self._is_newer, self._listed = self.envelope is not None, listed
            for tool in tools:
                self._tools.setdefault(tool["name"], []).append(tool)
        self._fresh_until = 0.0 if self._changed else time.monotonic() + FRESH_FOR
        self._end(None)

    def _fail(self, what: str) -> None:
        self._end({"code": messages.INTERNAL_ERROR, "message": f"the server {what}"})

    def _end(self, error: Message | None) -> None:
        self._listing = None
        self._on_listed(error)
