"""Measure the speed targets, and print them as a table. docs/speed.md has the main rows."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from calls import calls
from proxy import proxy
from report import report
from setting import YOGCFG, Setting
from timing import Job, medians, memory_row, row

NO_OP = "import typer, pygit2, ruamel.yaml, jsonschema\ntyper.run(lambda: None)"
FOUR_FILES = ("providers.yaml", "manifest.yaml", "workflow.yaml", "descriptions/tools/bash.json")


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", folder / "repo.git", *arguments])


def start(setting: Setting) -> None:
    """What runs before an agent, when nothing has changed since the last time."""
    folder, agent = setting.sample("single", 12), setting.sample("pinned", 50)
    claude = setting.work / "claude"  # the host's own start is not ours to measure
    shutil.copy(shutil.which("true") or "/bin/true", claude)
    jobs = {
        "`drift`, clean and unchanged": (Job([YOGCFG, "drift", "-C", folder]), 2),
        **{f"&emsp;`{name}`": (job, None) for name, job in _peers(setting, folder).items()},
        "`exec`, unchanged": (Job([YOGCFG, "exec", "-C", folder, "--", "true"]), 2.5),
        "`exec --converge`": (Job([YOGCFG, "exec", "-C", folder, "--converge", "--", "true"]), 2.5),
        "`exec --role`": (Job([YOGCFG, "exec", "--role", "main", "--", claude], folder=agent), 2.5),
    }
    python = Job([sys.executable, "-c", "pass"])
    bare, *costs = medians([python, *(job for job, _ in jobs.values())], setting.rounds(41))
    against = f"`python -c pass`, {bare}"
    for (name, (_, target)), cost in zip(jobs.items(), costs, strict=True):
        row(name, cost, against, cost.seconds / bare.seconds, target)
        against = "the same"


def gate(setting: Setting) -> None:
    """What the gate adds to a call, started by the very line that Claude Code is given."""
    folder = setting.sample("limited", 50)
    start = [YOGCFG, "exec", "--role", "agent-0", "--dry-run", "--json", "claude"]
    flags = json.loads(subprocess.check_output(start, cwd=folder))["command"]
    hooks = json.loads(next(f for f in flags if f.startswith("--settings=")).partition("=")[2])
    line = hooks["hooks"]["PreToolUse"][-1]["hooks"][0]["command"]
    calls = {
        "a path": ("Write", {"file_path": f"{folder}/src/a.py", "content": "x"}, 2.5),
        "a shell line": ("Bash", {"command": "git log -5 | head -3 && git log --oneline"}, 4),
    }
    jobs = [Job([sys.executable, "-c", "pass"])]
    for tool, arguments, _ in calls.values():
        asked = setting.work / f"{tool}.json"
        asked.write_text(json.dumps({"tool_name": tool, "tool_input": arguments}))
        jobs.append(Job(["sh", "-c", line], stdin=asked, folder=folder))
    bare, *costs = medians(jobs, setting.rounds(41))
    for (what, (*_, target)), cost in zip(calls.items(), costs, strict=True):
        against = f"`python -c pass`, {bare}"
        row(f"The gate, for {what}", cost, against, cost.seconds / bare.seconds, target)


def _peers(setting: Setting, folder: Path) -> dict[str, Job]:
    """The tools that people use for the same job, on the same 12 files, if they are installed."""
    work = setting.work
    source, target = work / "peer-source", work / "peer-target"
    for place in (source, target):
        place.mkdir(exist_ok=True)
        for path in git(folder, "ls-tree", "-r", "--name-only", "config/default").decode().split():
            data = git(folder, "show", f"config/default:{path}")
            (place / path.replace("/", "-").lstrip(".")).write_bytes(data)
    task = {"copy": {"src": f"{source}/", "dest": str(target)}}
    python = {"ansible_python_interpreter": sys.executable}
    play = [{"hosts": "localhost", "gather_facts": False, "tasks": [task], "vars": python}]
    (work / "play.yaml").write_text(json.dumps(play))
    granted = '.roles.worker.tools | contains(["clients"])'
    commands: dict[str, list[str | Path]] = {
        "chezmoi verify": ["--source", source, "--destination", target],
        "yq": ["--exit-status", granted, target / "providers.yaml"],
        "ansible-playbook --check": ["-i", "localhost,", "-c", "local", work / "play.yaml"],
    }
    if setting.quick:
        del commands["ansible-playbook --check"]  # it takes seconds a round
    return {
        name: Job([*name.split(), *rest])
        for name, rest in commands.items()
        if shutil.which(name.split()[0])
    }


def uncached(setting: Setting) -> None:
    folder, remembering = setting.sample("single", 12), setting.sample("remembering", 10)
    project = ["--project", remembering / "project", "--project-id", "bench"]
    jobs = [
        Job([sys.executable, "-c", NO_OP]),
        Job([sys.executable, "-c", "import pygit2"]),
        Job([YOGCFG, "drift", "--no-cache", "-C", folder]),
        Job([YOGCFG, "resume", "-C", remembering, *project]),
    ]
    no_op, pygit2, drift, resume = medians(jobs, setting.rounds(41))
    against = f"`import pygit2`, {pygit2}"
    row("`drift --no-cache`", drift, f"a typer no-op, {no_op}", drift.seconds / no_op.seconds, 1.25)
    row("`drift --no-cache`", drift, against, drift.seconds / pygit2.seconds, 2.6)
    row("`resume`", resume, "the same", resume.seconds / pygit2.seconds, 2.6)


def everyday(setting: Setting) -> None:
    folder = setting.sample("pinned", 12)
    lines = ("status", "who Bash", "log", "server list", "grant agent-0 Bash --dry-run", "--help")
    jobs = [Job([YOGCFG, *line.split()], folder=folder) for line in lines]
    pygit2 = Job([sys.executable, "-c", "import pygit2"])
    bare, *costs = medians([pygit2, *jobs], setting.rounds(21))
    for line, cost in zip(lines, costs, strict=True):
        row(f"`{line}`", cost, f"`import pygit2`, {bare}", cost.seconds / bare.seconds, 2.2)


def tools(setting: Setting) -> None:
    for kind in ("described", "pinned"):
        folders = [setting.copy(setting.sample(kind, n), f"scratch-{n}") for n in (50, 500)]
        commands: dict[str, list[str | Path]] = {
            "claim add": ["new-{n}", "owner", "platform team"],
            "resume": ["--project", folders[0] / "project", "--project-id", "bench"],
            "drift --no-cache": [],
        }
        _compare(setting, folders, commands, f"500 {kind} tools", "50 tools", 1.5)


def fleet(setting: Setting) -> None:
    many = setting.size(10_000)
    for kind, which, target in (("fleet", "100 configs", 2), ("distinct", "all different", 2)):
        folder, asked = setting.sample(kind, many), setting.work / "four-files"
        refs = git(folder, "for-each-ref", "--format=%(refname)").decode().split()
        asked.write_text("".join(f"{ref}:{path}\n" for ref in refs for path in FOUR_FILES))
        cat_file = Job(["git", "-C", folder / "repo.git", "cat-file", "--batch-check"], asked)
        drift = Job([YOGCFG, "drift", "--no-cache", "-C", folder])
        theirs, ours = medians([cat_file, drift], setting.rounds(7))
        work = f"`drift --no-cache`, {many:,} workspaces, {which}"
        row(work, ours, f"`git cat-file`, {theirs}", ours.seconds / theirs.seconds, target)
        memory_row("&emsp;peak memory", ours, 200)


def converge(setting: Setting) -> None:
    many = setting.size(10_000)
    stale, stream = setting.sample("drifting", many), setting.work / "commits"
    scratch = setting.copy(stale, "scratch")
    subprocess.run([YOGCFG, "converge", "-q", "-C", scratch], check=True)
    old = [f"^{id}" for id in git(stale, "rev-parse", "--all").decode().split()]
    stream.write_bytes(git(scratch, "fast-export", "--reference-excluded-parents", "--all", *old))
    fast_import = ["git", "-C", scratch / "repo.git", "fast-import", "--quiet"]
    jobs = [
        Job(fast_import, stream, lambda: setting.copy(stale, "scratch")),
        Job([YOGCFG, "converge", "-C", scratch], None, lambda: setting.copy(stale, "scratch")),
    ]
    theirs, ours = medians(jobs, setting.rounds(3), warm_up=False)
    against = f"`git fast-import`, {theirs}"
    row(f"`converge`, {many:,} workspaces", ours, against, ours.seconds / theirs.seconds, 2.5)
    memory_row("&emsp;peak memory", ours, 400)


def history(setting: Setting) -> None:
    edited = [setting.sample("edited", size) for size in (10, 10_000)]
    _compare(setting, edited, {"log --limit 5": []}, "10,000 commits", "ten commits", 2)
    many = setting.size(10_000)
    folders = [setting.copy(setting.sample("remembering", n), f"scratch-{n}") for n in (10, many)]
    project = ["--project", folders[0] / "project", "--project-id", "bench"]
    commands: dict[str, list[str | Path]] = {
        "handoff list": project,
        "resume": project,
        "ask": ["service-1", "owner", *project],
        "drift": ["default", "--no-cache"],
        "handoff create": ["--task", "Task {n}", "--ref", "notes.md", *project],
        "claim add": ["new-{n}", "owner", "platform team"],
        "fork": ["default", "child-{n}"],
    }
    _compare(setting, folders, commands, f"{many:,} handoffs", "ten", 1.5)


def _compare(
    setting: Setting,
    folders: list[Path],
    commands: dict[str, list[str | Path]],
    large: str,
    small: str,
    target: float,
) -> None:
    """Each command on a small sample and on a large one."""
    for name, rest in commands.items():
        jobs = [Job([YOGCFG, *name.split(), *rest, "-C", folder]) for folder in folders]
        few, many = medians(jobs, setting.rounds(13))
        row(f"`{name}`, {large}", many, f"{small}, {few}", many.seconds / few.seconds, target)


def growth(setting: Setting) -> None:
    def importing(size: int) -> Job:
        empty, name = setting.sample("claims", size), f"imported-{size}"
        command = [YOGCFG, "claim", "import", empty / "claims.jsonl", "-C", setting.work / name]
        return Job(command, None, lambda: setting.copy(empty, name))

    claims = [setting.size(size) for size in (10_000, 100_000)]
    families = [setting.sample("family", size) for size in (100, 1_000)]
    jobs = {
        f"`claim import`, {claims[1]:,} claims": [importing(size) for size in claims],
        f"`bank export`, {claims[1]:,} claims": [
            Job([YOGCFG, "bank", "export", "-C", setting.work / f"imported-{n}"]) for n in claims
        ],
    }
    for command in ("status", "lineage show", "who bash"):
        pair = [Job([YOGCFG, *command.split(), "-C", each]) for each in families]
        jobs[f"`{command}`, 1,000 workspaces"] = pair
    for name, pair in jobs.items():
        small, large = medians(pair, setting.rounds(3), warm_up=False)
        row(name, large, f"a tenth, {small}", large.seconds / small.seconds, 12)
        sizes = (f"{large.megabytes:.0f} MB", f"{small.megabytes:.0f} MB")
        row("&emsp;peak memory", *sizes, large.megabytes / small.megabytes, 12)


def main() -> None:
    every = (
        start,
        gate,
        uncached,
        everyday,
        proxy,
        calls,
        tools,
        fleet,
        converge,
        history,
        growth,
        report,
    )
    groups = {group.__name__: group for group in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and smaller samples")
    parser.add_argument("--keep", type=Path, help="a folder in which samples are kept and reused")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(groups):
        parser.error(f"there is no group {min(unknown)}")
    with tempfile.TemporaryDirectory(prefix="yogcfg-bench-") as scratch:
        setting = Setting((arguments.keep or Path(scratch)).resolve(), arguments.quick)
        setting.work.mkdir(parents=True, exist_ok=True)
        for name in [name for name in os.environ if name.startswith(("GIT_", "YOGCFG_", "XDG_"))]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        print("| Work | Cost | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        for name in arguments.groups or groups:
            groups[name](setting)


if __name__ == "__main__":
    main()
