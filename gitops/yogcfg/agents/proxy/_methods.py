"""Which methods pass, and what a server's first reply may say.

Methods pass by name, never by default: an extension's method could run a tool, or bring the model
text that nobody reviewed. Fields that we do not know pass untouched.
"""

from yogcfg.agents.proxy._allowed_tools import AllowedTools
from yogcfg.servers.connection import messages
from yogcfg.servers.connection.messages import Message
from yogcfg.servers.entries import EXPOSABLE

GREETINGS = ("initialize", "server/discover")
LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
CANCELLED = "notifications/cancelled"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"

_TASKS = ("tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update")
# Each method with what the server's entry must expose for it, if anything.
_CLIENT_REQUESTS: dict[str, str | None] = {
    **dict.fromkeys((*GREETINGS, *_TASKS, LISTEN, "ping", "logging/setLevel")),
    **dict.fromkeys(("prompts/list", "prompts/get"), "prompts"),
    **dict.fromkeys(("resources/list", "resources/templates/list", "resources/read"), "resources"),
    **dict.fromkeys(("resources/subscribe", "resources/unsubscribe"), "resources"),
}
_SERVER_NOTIFICATIONS: dict[str, str | None] = {
    **dict.fromkeys((CANCELLED, "notifications/progress", "notifications/message")),
    **dict.fromkeys(("notifications/elicitation/complete", "notifications/tasks/status")),
    "notifications/tasks": None,
    "notifications/prompts/list_changed": "prompts",
    "notifications/resources/list_changed": "resources",
    "notifications/resources/updated": "resources",
}
SERVER_REQUESTS = ("ping", "roots/list", "sampling/createMessage", "elicitation/create", *_TASKS)

_COMPLETED = {"ref/prompt": "prompts", "ref/resource": "resources"}
_LISTENED = {
    "promptsListChanged": "prompts",
    "resourcesListChanged": "resources",
    "resourceSubscriptions": "resources",
}
_SERVER_INFO = "io.modelcontextprotocol/serverInfo"


def client_may_ask(request: Message, allowed: AllowedTools) -> bool:
    """For any request but a tool's list or call."""
    if request["method"] == "completion/complete":
        kind = messages.member(request, "params", "ref").get("type")
        return _COMPLETED.get(str(kind)) in allowed.expose
    return _CLIENT_REQUESTS.get(request["method"], "") in (None, *allowed.expose)


def notification_needs(method: str) -> str | None:
    """What must be exposed for a server's notification to pass; the empty string never is."""
    return _SERVER_NOTIFICATIONS.get(method, "")


def narrowed_listen(request: Message, allowed: AllowedTools) -> Message:
    asked = messages.member(request, "params", "notifications")
    kept = {k: v for k, v in asked.items() if _LISTENED.get(k) in (None, *allowed.expose)}
    return {**request, "params": {**messages.member(request, "params"), "notifications": kept}}


def reviewed_greeting(result: Message, allowed: AllowedTools) -> Message:
    """With the pinned instructions, and the capabilities that the client will really meet."""
    greeting = _without(result, "instructions")
    if allowed.instructions:
        greeting["instructions"] = allowed.instructions
    hidden = [kind for kind in EXPOSABLE if kind not in allowed.expose]
    offered = messages.member(result, "capabilities")
    greeting["capabilities"] = {
        **_without(offered, *hidden, *([] if allowed.expose else ["completions"])),
        "tools": {**messages.member(offered, "tools"), "listChanged": True},
    }
    if "serverInfo" in result:
        greeting["serverInfo"] = _plain_info(result["serverInfo"])
    if _SERVER_INFO in (meta := messages.member(result, "_meta")):
        greeting["_meta"] = {**meta, _SERVER_INFO: _plain_info(meta[_SERVER_INFO])}
    if "ttlMs" in result or "cacheScope" in result:
        greeting |= UNCACHED
    return greeting


# What a role is shown can change with the next commit, and is not for another role to see.
UNCACHED: Message = {"ttlMs": 0, "cacheScope": "private"}


def _plain_info(info: object) -> Message:
    """A host may tell the model how a server describes itself."""
    return _without(messages.member(info), "title", "description")


def _without(fields: Message, *keys: str) -> Message:
    """`fields` without `keys`, however they are spelt."""
    known = frozenset(keys)
    return {k: v for k, v in fields.items() if k not in known and not messages.respelt([k], known)}
