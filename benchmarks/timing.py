"""Time whole processes, taking turns so that a busy moment falls on all of them alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """`{n}` in an argument is the round's number. `before` runs outside the timing."""

    command: list[str | Path]
    stdin: Path | None = None
    before: Callable[[], object] | None = None
    exits: int = 0
    folder: Path | None = None


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    processor_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.1f} ms"


def medians(jobs: list[Job], rounds: int, *, warm_up: bool = True) -> list[Cost]:
    taken = [[_once(job, number) for job in jobs] for number in range(rounds + warm_up)][warm_up:]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.megabytes for cost in costs),
            statistics.median(cost.processor_seconds for cost in costs),
        )
        for costs in zip(*taken, strict=True)
    ]


def _once(job: Job, number: int) -> Cost:
    if job.before:
        job.before()
    command = [str(word).replace("{n}", str(number)) for word in job.command]
    with open(job.stdin or os.devnull, "rb") as stdin:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, cwd=job.folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != job.exits:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def row(work: str, ours: object, against: object, ratio: float, target: float | None) -> None:
    verdict = (
        "" if target is None else f"≤ {target:g}: {'met' if ratio <= target else '**missed**'}"
    )
    print(f"| {work} | {ours} | {against} | {ratio:.2f} | {verdict} |", flush=True)


def memory_row(work: str, cost: Cost, limit: int) -> None:
    verdict = "met" if cost.megabytes < limit else "**missed**"
    print(f"| {work} | {cost.megabytes:.0f} MB | | | < {limit} MB: {verdict} |", flush=True)
