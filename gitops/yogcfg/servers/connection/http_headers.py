"""The HTTP headers that repeat parts of a message, which the SDK leaves to its sessions."""

import logging

from mcp.shared import inbound

from yogcfg.servers.connection.messages import VERSION, Message, member

# The parameter that `Mcp-Name` repeats. The SDK's table lacks the methods of tasks.
_NAMED_BY = {
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
    **inbound.NAME_BEARING_METHODS,
}


class RoutingHeaders:
    def __init__(self) -> None:
        self._version: str | None = None
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}

    def of(self, message: Message) -> dict[str, str]:
        method, params = message.get("method", ""), member(message, "params")
        version = member(params, "_meta").get(VERSION)
        if not isinstance(version, str):
            agreed = None if method == "initialize" else self._version
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: agreed} if agreed else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        name = params.get(_NAMED_BY.get(method, ""))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = name
        headers = {key: inbound.encode_header_value(value) for key, value in headers.items()}
        if method == "tools/call" and (mirrored := self._mirrored.get(str(name))):
            headers |= inbound.mcp_param_headers(mirrored, member(params, "arguments"))
        return headers

    def learn(self, request: Message, result: Message) -> None:
        """From revision 2026-07-28 on, a tool whose headers cannot be made leaves `result`."""
        if request["method"] == "initialize" and isinstance(result.get("protocolVersion"), str):
            self._version = result["protocolVersion"]
        elif (
            request["method"] == "tools/list"
            and VERSION in member(request, "params", "_meta")
            and isinstance(result.get("tools"), list)
        ):
            result["tools"] = [tool for tool in result["tools"] if self._learn_tool(tool)]

    def _learn_tool(self, tool: object) -> bool:
        name, schema = str(member(tool).get("name")), member(tool, "inputSchema")
        if flaw := inbound.find_invalid_x_mcp_header(schema):
            logging.warning("leaving out the tool %r: %s", name, flaw)
            return False
        self._mirrored[name] = inbound.x_mcp_header_map(schema)
        return True
