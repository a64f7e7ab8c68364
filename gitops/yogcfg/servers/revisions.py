"""One pin for a tool that the server defines differently in the two forms of the protocol.

The pin is the definition that follows a handshake. Its key `yogcfg/2026-07-28` holds the fields
that differ in that revision, with null for one that is absent. So a review, a merge and a grant all
see one tool, and a release that does not know the key serves what it always did.
"""

from collections.abc import Iterable
from typing import Any

from yogcfg import formats
from yogcfg.servers.fields import in_order

Definition = dict[str, Any]  # one item of a `tools/list` reply

NEWER = "yogcfg/2026-07-28"


def for_revision(pin: Definition, *, is_newer: bool) -> Definition:
    """The definition that a client of one revision is served."""
    if NEWER not in pin:
        return pin
    own = pin[NEWER] if is_newer and isinstance(pin[NEWER], dict) else {}
    fields = {**pin, **own, "name": pin["name"]}
    return {k: v for k, v in fields.items() if k != NEWER and (v is not None or k not in own)}


def combined(older: Iterable[Definition], newer: Iterable[Definition]) -> list[Definition]:
    """The pins for what a server lists after a handshake, and under revision 2026-07-28."""
    older, newer = ([_without_ours(tool) for tool in tools] for tools in (older, newer))
    by_name, known = {tool["name"]: tool for tool in newer}, {tool["name"] for tool in older}
    pins = [_combined(tool, by_name.get(tool["name"], tool)) for tool in older]
    return pins + [tool for tool in newer if tool["name"] not in known]


def _combined(older: Definition, newer: Definition) -> Definition:
    was, now = in_order(older), in_order(newer)
    own = {k: newer.get(k) for k in {**was, **now} if not formats.same(was.get(k), now.get(k))}
    return {**older, NEWER: own} if own else older


def _without_ours(tool: Definition) -> Definition:
    return {key: value for key, value in tool.items() if key != NEWER}
