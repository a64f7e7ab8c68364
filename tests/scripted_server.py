"""A small MCP server that does what a JSON file says, and the handle that tests hold on it.

    server = ScriptedServer(tmp_path / "notes", tools=[tool("read"), tool("write")])
    server.command                  # starts it
    server.change(tools=[...])      # holds from the next message, also for one that is running

| Setting | Meaning |
| --- | --- |
| `tools`, `instructions` | what it offers |
| `era` | `old` knows only `initialize`, `new` only `server/discover`; `both` is the default |
| `newer_tools` | its tools under revision 2026-07-28, if they differ |
| `keeps_era` | after a handshake it refuses that revision, as the SDKs do |
| `page` | tools a page; the first cursor is the empty string |
| `stderr` | said at the start, with `$NAME` taken from its environment |
| `fault` | `exit`, `hang`, `noise`, `huge`, `refuse-list`, `hang-list` or `endless-list` |
| `stubborn` | it and a child of its own ignore both the end of input and SIGTERM |
| `replies` | by method, fields to lay over the result |
| `chatter` | messages to send before every answer |
| `ignores`, `declines` | methods that get no answer, or an error |

A call is answered with its own params as `structuredContent`. Among any request's `arguments`,
`send` lists messages or raw lines to send first, `silent` leaves it unanswered, and `exit` ends the
server.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

VERSION = "io.modelcontextprotocol/protocolVersion"


def tool(name, description=None, *, read_only=None, **properties):
    """A definition. `properties` are those of its input schema, as `path={"type": "string"}`."""
    return {
        "name": name,
        "description": description or f"Does {name}.",
        "inputSchema": {"type": "object", "properties": properties},
        **({} if read_only is None else {"annotations": {"readOnlyHint": read_only}}),
    }


class ScriptedServer:
    def __init__(self, folder, **script):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.command = [sys.executable, "-IS", __file__, str(self.folder)]
        self.script = {"tools": [tool("read", read_only=True), tool("write")]}
        self.change(**script)

    def change(self, **script):
        self.script |= script
        (self.folder / "next.json").write_text(json.dumps(self.script))
        (self.folder / "next.json").replace(self.folder / "script.json")

    @property
    def lines(self):
        """Every line that reached it."""
        return self._log("received")

    @property
    def received(self):
        return [json.loads(line) for line in self.lines]

    @property
    def calls(self):
        return [m["params"]["name"] for m in self.received if m.get("method") == "tools/call"]

    @property
    def pids(self):
        """One for each time that it was started, and for each child."""
        return [int(line) for line in self._log("pids")]

    @property
    def running(self):
        import subprocess

        listed = subprocess.run(["ps", "-Ao", "pid=,stat="], capture_output=True, text=True)
        states = {int(pid): state for pid, state in map(str.split, listed.stdout.splitlines())}
        return [pid for pid in self.pids if not states.get(pid, "Z").startswith("Z")]

    def _log(self, name):
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []


def _send(message):
    line = message if isinstance(message, str) else json.dumps({"jsonrpc": "2.0", **message})
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def _error(code, text):
    return {"error": {"code": code, "message": text}}


def _page(script, cursor):
    if script.get("fault") == "endless-list":
        return {
            "tools": [{"name": f"{cursor}{n}"} for n in range(4000)],
            "nextCursor": f"{cursor}.",
        }
    size = script.get("page") or len(script["tools"])
    start = 0 if cursor is None else int(cursor or size)
    page = {"tools": script["tools"][start : start + size]}
    if start + size < len(script["tools"]):
        page["nextCursor"] = str(start + size) if start else ""
    return page


def _answer(script, method, params, greeted):
    era, fault = script.get("era", "both"), script.get("fault")
    is_new = VERSION in params.get("_meta", {}) and era != "old"
    if is_new and greeted and script.get("keeps_era"):
        return _error(-32600, "this connection began with a handshake")
    if is_new and "newer_tools" in script:
        script = {**script, "tools": script["newer_tools"]}
    about = {"capabilities": {"tools": {}, "prompts": {}, "resources": {}, "completions": {}}}
    if "instructions" in script:
        about["instructions"] = script["instructions"]
    cached = {"ttlMs": 60_000, "cacheScope": "public"} if is_new else {}
    arguments = params.get("arguments", {})
    for message in arguments.get("send", []) + script.get("chatter", []):
        _send(message)
    if "exit" in arguments:
        sys.exit(arguments["exit"])
    if arguments.get("silent") or method in script.get("ignores", []):
        return None
    if method in script.get("declines", []):
        return _error(-32601, "Method not found")
    if method == "initialize" and era != "new":
        info = {"name": "scripted", "version": "1"}
        result = {**about, "protocolVersion": params["protocolVersion"], "serverInfo": info}
    elif method == "server/discover" and is_new:
        result = {**about, **cached, "supportedVersions": ["2026-07-28"]}
    elif method in ("initialize", "server/discover"):
        return _error(-32601, "Method not found")
    elif not (is_new or greeted):
        return _error(-32602, "neither a handshake nor an envelope")
    elif method == "tools/list":
        if fault in ("refuse-list", "hang-list"):
            return _error(-32603, "the list is broken") if fault == "refuse-list" else None
        result = _page(script, params.get("cursor")) | cached
    elif method == "tools/call":
        text = {"type": "text", "text": f"called {params['name']}"}
        result = {"content": [text], "structuredContent": params}
    else:
        result = {"answered": method}
    kind = {"resultType": "complete"} if is_new else {}
    return {"result": result | kind | script.get("replies", {}).get(method, {})}


def _serve(folder):
    def note(name, line):
        with open(folder / name, "a") as log:
            log.write(f"{line}\n")

    script = json.loads((folder / "script.json").read_text())
    note("pids", os.getpid())
    if "stderr" in script:
        sys.stderr.write(os.path.expandvars(script["stderr"]) + "\n")
    if script.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not (child := os.fork()):
            time.sleep(300)
            os._exit(0)
        note("pids", child)
    match script.get("fault"):
        case "exit":
            sys.exit(3)
        case "hang":
            time.sleep(300)
        case "noise":
            _send("Listening on stdio...")
        case "huge":
            _send("x" * 40 * 1024 * 1024)
    greeted = False
    sys.stdin.reconfigure(newline=None)  # as the Python SDK does: a carriage return ends a line
    for line in sys.stdin:
        note("received", line.rstrip("\n"))
        script = json.loads((folder / "script.json").read_text())
        message = json.loads(line)
        if "method" in message and "id" in message:
            answer = _answer(script, message["method"], message.get("params") or {}, greeted)
            if answer:
                greeted |= message["method"] == "initialize" and "result" in answer
                _send({"id": message["id"], **answer})
    if script.get("stubborn"):
        time.sleep(300)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
