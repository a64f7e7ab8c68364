"""What the call log costs: to write behind a proxy, and to read."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from proxy import limited_calls
from setting import YOGCFG, Setting
from timing import Job, medians, memory_row, row

LOADS = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


def calls(setting: Setting) -> None:
    limited_calls(setting)
    folder, many = setting.sample("limited", 50), setting.size(1_000_000)
    if not (log := setting.work / f"calls-{many}.jsonl").exists():
        tip = subprocess.check_output(
            ["git", "-C", folder / "repo.git", "rev-parse", "config/default"]
        )
        _write(log, many, tip.decode().strip())
    jobs = {
        f"`calls`, {many:,} lines": ([], 2),
        "&emsp;`--unused`": (["--unused"], None),
    }
    loads, *costs = medians(
        [
            Job([sys.executable, "-c", LOADS, log]),
            *(Job([YOGCFG, "calls", log, "-C", folder, *words]) for words, _ in jobs.values()),
        ],
        setting.rounds(3),
        warm_up=False,
    )
    for (name, (_, target)), cost in zip(jobs.items(), costs, strict=True):
        row(name, cost, f"`json.loads` on each, {loads}", cost.seconds / loads.seconds, target)
        memory_row("&emsp;peak memory", cost, 100)


def _write(log: Path, many: int, commit: str) -> None:
    """The gate's lines, which are the shortest: four roles at once, in sessions of 100 calls."""
    start = datetime(2026, 1, 1, tzinfo=UTC)
    with log.open("w") as file:
        for n in range(many):
            call = {
                "version": 1,
                "time": f"{start + timedelta(seconds=n):%Y-%m-%dT%H:%M:%S}.000Z",
                "workspace": "default",
                "role": f"agent-{n % 4}",
                "commit": commit,
                "gen_ai.tool.name": f"Tool{n % 53}",
                "allowed": n % 50 > 0,
                "session.id": f"{n // 400 * 4 + n % 4:016x}",
                "gate": True,
                "gen_ai.tool.call.id": f"toolu_{n:024}",
            }
            file.write(json.dumps(call, separators=(",", ":")) + "\n")
