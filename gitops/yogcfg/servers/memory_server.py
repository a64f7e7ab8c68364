"""yogcfg's own server, as `grant --memory` enters it.

Only this very entry counts, and it is always started from the yogcfg that is running, never from
the PATH. So what it says of its tools is our own word, also where an upgrade outdates a pin.
"""

from yogcfg.servers.entries import Command, Server
from yogcfg.servers.names import grant_name

MEMORY = Server("yogcfg", Command("yogcfg", ("mcp", "--memory")))
RESUME, HANDOFF = (grant_name(MEMORY.name, tool) for tool in ("resume", "handoff_create"))


def is_memory(server: Server | None) -> bool:
    return server == MEMORY
