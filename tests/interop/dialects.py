"""The scripted model in the APIs of other hosts."""

import json
from http.server import BaseHTTPRequestHandler

from tests.interop.model import Model


class ResponsesModel(Model):
    """It speaks OpenAI's Responses API. A step is an output item, or a function to get one."""

    def events(self, path, request):
        self.requests.append(request)
        number = len(self.requests)
        done = {"type": "message", "role": "assistant", "content": []}
        step = self._steps.pop(0) if self._steps else done
        item = (step() if callable(step) else step) | {"call_id": f"call_{number}"}
        return [
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}"}},
        ]


class _UnnamedEvents(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.model.events(self.path, sent)
        self.send_response(200 if events else 404)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.writelines(f"data: {json.dumps(each)}\n\n".encode() for each in events or ())


class _CallingModel(Model):
    """A step is a Call, or a function to get one."""

    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = _UnnamedEvents

    @property
    def turns(self):
        return [request for request in self.requests if request.get("tools")]

    def _next_call(self, request):
        self.requests.append(request)
        step = self._steps.pop(0) if self._steps and request.get("tools") else None
        return step() if callable(step) else step


class GeminiModel(_CallingModel):
    def events(self, path, request):
        if ":streamGenerateContent" not in path:
            return None
        call = self._next_call(request)
        part = {"functionCall": {"name": call.tool, "args": call.input}} if call else {"text": "ok"}
        answer = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [answer]}]

    @property
    def offered(self):
        groups = self.turns[0]["tools"]
        return {tool["name"]: tool for each in groups for tool in each["functionDeclarations"]}

    @property
    def results(self):
        parts = (part for turn in self.turns[-1]["contents"] for part in turn["parts"])
        return [part["functionResponse"] for part in parts if "functionResponse" in part]


class ChatModel(_CallingModel):
    """It speaks OpenAI's Chat Completions API."""

    def events(self, path, request):
        said, reason = {"content": "ok"}, "stop"
        if call := self._next_call(request):
            function = {"name": call.tool, "arguments": json.dumps(call.input)}
            made = {"index": 0, "id": f"call_{len(self.requests)}", "function": function}
            said, reason = {"tool_calls": [made | {"type": "function"}]}, "tool_calls"
        return [{"choices": [{"index": 0, "delta": said, "finish_reason": reason}]}]

    @property
    def offered(self):
        return {tool["function"]["name"]: tool for tool in self.turns[0]["tools"]}

    @property
    def results(self):
        return [message for message in self.turns[-1]["messages"] if message["role"] == "tool"]
