"""Gather a server's tools page by page, within limits. It sends nothing itself."""

from yogcfg.connection.messages import MAX_MESSAGE, SIZE_LIMIT, Message, complaint, encode

MAX_TOOLS = 10_000


class ListingError(Exception):
    """The server gave no usable list. The text goes on from the server's name."""


class Listing:
    """`meta` is what each request carries in the newer era, and None after a handshake."""

    def __init__(self, meta: Message | None) -> None:
        self.tools: list[Message] = []
        self.params: Message = {"_meta": meta} if meta else {}  # for the next `tools/list`
        self._cursors: set[str] = set()
        self._size = 0

    def add(self, reply: Message) -> bool:
        """Take in a page, and say whether it was the last."""
        if "error" in reply:
            raise ListingError(f"refused to list its tools: {complaint(reply)}")
        tools, cursor = reply["result"].get("tools"), reply["result"].get("nextCursor")
        if not isinstance(tools, list) or not all(map(_is_named, tools)):
            raise ListingError("answered tools/list with no list of named tools")
        self.tools += tools
        self._size += len(encode(reply))
        if max(len(self.tools), len(self._cursors)) > MAX_TOOLS or self._size > MAX_MESSAGE:
            raise ListingError(f"lists more than {MAX_TOOLS:,} tools or pages, or {SIZE_LIMIT}")
        if cursor is None:  # the empty string is a cursor
            return True
        if not isinstance(cursor, str) or cursor in self._cursors:
            raise ListingError("gave a cursor that is no string, or the same cursor twice")
        self._cursors.add(cursor)
        self.params = {**self.params, "cursor": cursor}
        return False


def _is_named(tool: object) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str)
