"""A client for tests that sends MCP messages line by line, and keeps all that comes back."""

import contextlib
import itertools
import json
import queue
import subprocess
import tempfile
import threading
import time

ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
PATIENCE = 60  # reached only by a test that fails


class Client:
    """`era` is `old`, with a handshake, or `new`, with an envelope on every request."""

    def __init__(self, command, era="old", **options):
        self.era = era
        self.seen = []  # every line that was read
        self.unread = []
        self._ids = itertools.count(1000)
        self._lines = queue.SimpleQueue()
        self._stderr = tempfile.NamedTemporaryFile()  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._stderr}
        self.process = subprocess.Popen(list(map(str, command)), **pipes, **options)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._lines.put(line)
        self._lines.put(None)

    @property
    def stderr(self):
        with open(self._stderr.name) as log:
            return log.read()

    def write(self, line):
        self.process.stdin.write((line.encode() if isinstance(line, str) else line) + b"\n")
        self.process.stdin.flush()

    def send(self, **fields):
        self.write(json.dumps({"jsonrpc": "2.0", **fields}))

    def start(self, method, id=None, **params):
        """Send a request, and give its id."""
        id = next(self._ids) if id is None else id
        if self.era == "new":
            params["_meta"] = ENVELOPE | params.get("_meta", {})
        self.send(id=id, method=method, params=params)
        return id

    def take(self, wanted):
        """The first message that `wanted` accepts. The others stay in `unread`."""
        while True:
            for index, message in enumerate(self.unread):
                if wanted(message):
                    return self.unread.pop(index)
            line = self._lines.get(timeout=PATIENCE)
            assert line is not None, f"it hung up: {self.stderr}"
            self.seen.append(line)
            self.unread.append(json.loads(line))

    def reply(self, id):
        return self.take(lambda message: "method" not in message and message["id"] == id)

    def told(self, method):
        return self.take(lambda message: message.get("method") == method)

    def ask(self, method, **params):
        return self.reply(self.start(method, **params))

    def greet(self, **capabilities):
        if self.era == "new":
            return self.ask("server/discover")["result"]
        about = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "test", "version": "1"}}
        result = self.ask("initialize", capabilities=capabilities, **about)["result"]
        self.send(method="notifications/initialized")
        return result

    def names(self):
        return sorted(tool["name"] for tool in self.ask("tools/list")["result"]["tools"])

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def hang_up(self):
        """The exit code."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.process.wait(PATIENCE)

    def close(self):
        try:
            self.hang_up()
            assert "Traceback" not in self.stderr, self.stderr
        finally:
            self.process.kill()
            self._stderr.close()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
