"""What a proxy adds to the real time server: to its start, to a call, and in memory.

heldfast and FastMCP are measured too if they are on PATH, but only where the network can be cut
off, since both may call home. That takes Linux, and root or `unshare --map-root-user`.
"""

import contextlib
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from setting import YOGCFG, Setting
from timing import Cost, memory_row, row

sys.path.append(str(Path(__file__).parent.parent))
from tests.interop import network, programs

Command = list[str | Path]

# heldfast 0.2.3 pins no tool of release 2026.10.19, which speaks the newer protocol.
SERVER = ("mcp-server-time==2025.7.1", "mcp<2")
CALL = {"name": "get_current_time", "arguments": {"timezone": "Asia/Tokyo"}}
DIRECT, OURS, HELDFAST, FASTMCP = "no proxy", "yogcfg", "`heldfast guard`", "FastMCP's proxy"
LOGGING = "`heldfast guard` with its log"
UNCACHED = "`proxy`, without the verdict cache"
PAUSE = 5.1  # seconds, after which our proxy lists the tools again before a call
TURN = 25  # calls in a row to one side


class Client:
    """The least that a client can be, so that its own cost hides nobody's."""

    def __init__(self, command: Command, folder: Path) -> None:
        self._ids, self._log = itertools.count(), folder / "stderr"
        began = time.perf_counter()
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=folder
            )
        about = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "bench", "version": "1"}}
        self._ask("initialize", {**about, "capabilities": {}})
        self._send(method="notifications/initialized")
        tools = self._ask("tools/list", {})["tools"]
        self.first_list = time.perf_counter() - began
        if len(tools) != 2:
            raise SystemExit(f"{command[0]} listed {tools}")

    def call(self) -> float:
        began = time.perf_counter()
        result = self._ask("tools/call", CALL)
        seconds = time.perf_counter() - began
        if "+09:00" not in result["content"][0]["text"]:  # a refusal would be quick
            raise SystemExit(f"a call gave {result}")
        return seconds

    def megabytes(self) -> float:
        return (
            int(subprocess.check_output(["ps", "-o", "rss=", "-p", f"{self._process.pid}"])) / 1024
        )

    def close(self) -> None:
        self._process.communicate()

    def _send(self, **fields: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")
        self._process.stdin.flush()

    def _ask(self, method: str, params: object) -> Any:
        id = next(self._ids)
        self._send(id=id, method=method, params=params)
        for message in map(json.loads, self._process.stdout or ()):
            if "method" not in message and message["id"] == id:
                if "error" in message:
                    raise SystemExit(f"{method} gave {message['error']}")
                return message["result"]
        raise SystemExit(f"no answer to {method}:\n{self._log.read_text()[-2000:]}")


def proxy(setting: Setting) -> None:
    server, folder = programs.pip(*SERVER) / "mcp-server-time", setting.work / "proxy"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with _offline() as is_offline:
        commands = {DIRECT: [server], OURS: _ours(server, folder)}
        commands |= _peers(server, folder) if is_offline else {}
        fresh = {UNCACHED: ["env", "YOGCFG_NO_CACHE=1", *commands[OURS]]}
        _rows("the first tool list", _starts(commands | fresh, folder, setting.rounds(21)), 1.3)
        _rows("a call", _calls(commands, folder, setting.rounds(81)), 1.7)
        _rows("a call after a pause", _calls(commands, folder, setting.rounds(11), PAUSE), None)
        _memory(commands[OURS], folder)


def limited_calls(setting: Setting) -> None:
    server, folder = programs.pip(*SERVER) / "mcp-server-time", setting.work / "limited-calls"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    commands = {DIRECT: [server], OURS: [*_ours(server, folder), "--role", "limited"]}
    for name, key in {
        "with the log off": "log: false",
        "with arguments": "arguments: true",
    }.items():
        policy = folder / f"{name}.yaml"
        policy.write_text(f"version: 2\nengine: claude-code\ncalls: {{{key}}}\n")
        commands[name] = [*commands[OURS], "--policy", policy]
    with _offline() as is_offline:
        if is_offline and (guard := _peers(server, folder).get(HELDFAST)):
            commands[LOGGING] = [*guard[:2], "--log", folder / "heldfast.log", *guard[2:]]
        taken = _calls(commands, folder, setting.rounds(81))
    _rows("a logged and limited call", taken, 1.3)
    if LOGGING in taken:
        direct, ours, theirs = (statistics.median(taken[name]) for name in (DIRECT, OURS, LOGGING))
        added = [f"{(each - direct) * 1000:.2f} ms" for each in (ours, theirs)]
        ratio = (ours - direct) / (theirs - direct)
        row("&emsp;what it adds", added[0], f"{LOGGING}, {added[1]}", ratio, 0.5)


@contextlib.contextmanager
def _offline() -> Iterator[bool]:
    with contextlib.ExitStack() as stack:
        with warnings.catch_warnings(record=True, action="always") as complaints:
            stack.enter_context(network.only_loopback())
        if complaints:
            print("The network cannot be cut off, so no other proxy is run.", file=sys.stderr)
        yield not complaints


def _ours(server: Path, folder: Path) -> Command:
    store = folder / "store"
    for words in (
        ["init", store, "--policy", "claude-code"],
        ["server", "add", "time", "-C", store, "--", server],
        ["grant", "main", "mcp__time__*", "-C", store],
        ["grant", "limited", "mcp__time__convert_time", "-C", store],
        ["grant", "limited", "mcp__time__get_*", "--where", "timezone=Asia/*", "-C", store],
    ):
        subprocess.run([YOGCFG, *words], check=True, stdout=subprocess.DEVNULL)
    return [YOGCFG, "proxy", "time", "--role", "main", "-C", store]


def _peers(server: Path, folder: Path) -> dict[str, Command]:
    config, peers = folder / ".mcp.json", {}
    config.write_text(json.dumps({"mcpServers": {"time": {"command": str(server), "args": []}}}))
    if shutil.which("heldfast"):
        approve = ["heldfast", "approve", "--probe", "--no-user-configs", "."]
        subprocess.run(approve, cwd=folder, check=True, capture_output=True)
        peers[HELDFAST] = ["heldfast", "guard", "--name", "time", "--", server]
    if shutil.which("fastmcp"):
        peers[FASTMCP] = ["fastmcp", "run", config, "--no-banner"]
    return peers


def _starts(commands: dict[str, Command], folder: Path, rounds: int) -> dict[str, list[float]]:
    taken: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            with contextlib.closing(Client(command, folder)) as client:
                taken[name].append(client.first_list)
    return {name: seconds[1:] for name, seconds in taken.items()}


def _calls(
    commands: dict[str, Command], folder: Path, rounds: int, pause: float = 0
) -> dict[str, list[float]]:
    turn = 1 if pause else TURN
    taken: dict[str, list[float]] = {name: [] for name in commands}
    with contextlib.ExitStack() as stack:
        clients = {
            name: stack.enter_context(contextlib.closing(Client(command, folder)))
            for name, command in commands.items()
        }
        for _ in range(rounds + 1):
            time.sleep(pause)
            for name, client in clients.items():
                taken[name] += [client.call() for _ in range(turn)]
    return {name: seconds[turn:] for name, seconds in taken.items()}


def _rows(work: str, taken: dict[str, list[float]], target: float | None) -> None:
    costs = {name: statistics.median(seconds) for name, seconds in taken.items()}
    shown = {
        name: f"{seconds * 1000:.{0 if seconds > 0.1 else 2}f} ms"
        for name, seconds in costs.items()
    }
    direct, ours = costs.pop(DIRECT), costs.pop(OURS)
    row(f"`proxy`, {work}", shown[OURS], f"{DIRECT}, {shown[DIRECT]}", ours / direct, target)
    for name, seconds in costs.items():
        row(f"&emsp;{name}", shown[name], "the same", seconds / direct, None)
    if HELDFAST in costs:
        row("&emsp;`proxy`", shown[OURS], HELDFAST, ours / costs[HELDFAST], 1)


def _memory(command: Command, folder: Path) -> None:
    sizes = []
    with contextlib.closing(Client(command, folder)) as client:
        for calls in (1_000, 9_000):
            for _ in range(calls):
                client.call()
            sizes.append(client.megabytes())
    early, late = sizes
    memory_row("`proxy`, memory after 10,000 calls", Cost(0, late, 0), 60)
    row("&emsp;its growth", f"{late:.1f} MB", f"after 1,000, {early:.1f} MB", late / early, 1.01)
