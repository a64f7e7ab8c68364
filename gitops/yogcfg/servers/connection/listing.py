"""Gather a server's tools page by page, within limits. It sends nothing itself."""

from yogcfg.servers.connection.messages import MAX_MESSAGE, SIZE_LIMIT, Message, complaint, encode

MAX_TOOLS = 10_000


class ListingError(Exception):
    """The server gave no usable list. The text goes on from the server's name."""


class Listing:
    """`meta` is what each request carries in protocol 2026-07-28. None after a handshake."""

    def __init__(self, meta: Message | None) -> None:
        self.tools: list[Message] = []
        self.params: Message = {"_meta": meta} if meta else {}  # for the next `tools/list`
        self._cursors: set[str] = set()
        self._pages: dict[tuple[str, ...], list[Message]] = {}  # by the names on each
        self._count = 0
        self._size = 0

    def add(self, reply: Message) -> bool:
        """Take in a page, and say whether it was the last.

        Some servers ignore the cursor, or always give one, so a repeated page is the last too.
        """
        if "error" in reply:
            raise ListingError(f"refused to list its tools: {complaint(reply)}")
        tools, cursor = reply["result"].get("tools"), reply["result"].get("nextCursor")
        if not isinstance(tools, list) or not all(map(_is_named, tools)):
            raise ListingError("answered tools/list with no list of named tools")
        if not isinstance(cursor, str | None):
            raise ListingError("gave a cursor that is no string")
        names = tuple(tool["name"] for tool in tools)
        earlier = self._pages.get(names)
        self._pages[names] = tools
        self.tools += [tool for i, tool in enumerate(tools) if not earlier or tool != earlier[i]]
        self._count += 1
        self._size += len(encode(reply))
        if max(len(self.tools), self._count) > MAX_TOOLS or self._size > MAX_MESSAGE:
            raise ListingError(f"lists more than {MAX_TOOLS:,} tools or pages, or {SIZE_LIMIT}")
        if cursor is None:  # the empty string is a cursor
            return True
        if earlier or (not tools and cursor in self._cursors):
            return True
        self._cursors.add(cursor)
        self.params = {**self.params, "cursor": cursor}
        return False


def _is_named(tool: object) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str)
