"""A model that costs nothing: it speaks the Anthropic Messages API and follows a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    tool: str
    input: dict


class Model:
    """`requests` holds what the host sent, which is the truth about what a model is offered."""

    def __init__(self):
        self.requests = []
        self._steps = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def play(self, *steps):
        """Answer the next requests that offer tools. A step is a Call, a text, or gives one.

        Any other request gets a word of text, which ends the agent's turn.
        """
        self.requests.clear()
        self._steps = list(steps)

    @property
    def offered(self):
        """The tools of the first request that had any, by name."""
        tools = next((each["tools"] for each in self.requests if each.get("tools")), [])
        return {tool["name"]: tool for tool in tools}

    @property
    def results(self):
        """The tool_result blocks that came back, in order."""
        blocks = (
            block
            for request in self.requests
            for message in request["messages"]
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        )
        return list({block["tool_use_id"]: block for block in blocks}.values())

    def events(self, path, request):
        """The server-sent events that answer a request, or None for an unknown path."""
        if path.partition("?")[0] != "/v1/messages":
            return None
        self.requests.append(request)
        number = len(self.requests)
        step = self._steps.pop(0) if self._steps and request.get("tools") else None
        step = step() if callable(step) else step
        if call := isinstance(step, Call) and step:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step or "done"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": request["model"], "stop_reason": None, "usage": usage}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.model.events(self.path, request)
        if events is None:
            self.send_error(404)
            return
        body = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
