"""Enter yogcfg's own server in a workspace, for `grant --memory`."""

from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, YogcfgError
from yogcfg.servers.commands.asking import ask_servers, pinned
from yogcfg.servers.connection.asking import Offer
from yogcfg.servers.entries import read_servers
from yogcfg.servers.memory_server import MEMORY, is_memory
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.write.guards import inside_agent, is_inside_agent


def memory_offer(snapshot: Snapshot) -> Offer:
    """What is sure to be refused is refused before the server is started."""
    if is_inside_agent():
        raise inside_agent("grant")
    _is_entered(snapshot)
    answer = ask_servers([MEMORY])[MEMORY.launch]
    if isinstance(answer, YogcfgError):
        raise answer
    return answer


def memory_files(snapshot: Snapshot, offer: Offer) -> Changes:
    """A pin that is there stays, since other roles were granted their tools by it."""
    files = pinned(snapshot, MEMORY, offer)
    if not _is_entered(snapshot):
        return files
    return {path: change for path, change in files.items() if snapshot.entry(path) is None}


def _is_entered(snapshot: Snapshot) -> bool:
    for name, server in read_servers(snapshot).items():
        if name.lower() == MEMORY.name and not is_memory(server):
            cause = f"there is already a server {name}, which is not the one that --memory enters"
            hint = f"remove it first: {suggest('server remove', name)}"
            raise ConflictError("server-exists", cause, hint)
    return MEMORY.name in read_servers(snapshot)
