"""Plainer forms of `initialize`, for a server that refuses capabilities which it does not know."""

from yogcfg.servers.connection import messages
from yogcfg.servers.connection.logins import LOGIN_REQUIRED
from yogcfg.servers.connection.messages import BadMessageError, Message

_FIRST_CAPABILITIES = ("roots", "sampling", "elicitation")
# The server has no handshake, wants another revision, or was not reached: no form would help.
_NOT_ABOUT_CAPABILITIES = (messages.METHOD_NOT_FOUND, -32022, LOGIN_REQUIRED)


def plainer(params: Message, reply: Message) -> Message | None:
    """What to try after `reply`: first capabilities without their fields, and then none."""
    if "error" not in reply or reply["error"].get("code") in _NOT_ABOUT_CAPABILITIES:
        return None
    declared = messages.member(params, "capabilities")
    bare: Message = {name: {} for name in _FIRST_CAPABILITIES if name in declared}
    return {**params, "capabilities": {} if bare == declared else bare} if declared else None


class RelayedHandshake:
    """Watches a client's lines until its handshake is answered, and reads none after that."""

    def __init__(self) -> None:
        self._request: Message | None = None
        self._is_over = False

    def from_client(self, line: bytes) -> None:
        if not self._is_over and b'"initialize"' in line:
            request = _parsed(line)
            if request.get("method") == "initialize" and "id" in request:
                self._request = request

    def retry(self, line: bytes) -> bytes | None:
        """The line to send the server, if its own `line` is a refusal that the client is spared."""
        if self._request is None:
            return None
        reply = _parsed(line)
        if "method" in reply or reply.get("id") != self._request["id"]:
            return None
        if params := plainer(messages.member(self._request, "params"), reply):
            self._request = {**self._request, "params": params}
            return messages.encode(self._request)
        self._request, self._is_over = None, "result" in reply
        return None


def _parsed(line: bytes) -> Message:
    try:
        return messages.parse(line)
    except BadMessageError:
        return {}
