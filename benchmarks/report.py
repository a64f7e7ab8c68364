"""Measure the HTML report of 2,000 workspaces that have little alike: `report.py FOLDER`.

The sample is built in FOLDER, which takes minutes, and is reused if it is there. `run.py` only
times the writing. This also times the page in a browser, and needs Chromium.
"""

import compileall
import json
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from setting import YOGCFG, Setting
from timing import Job, medians, row

import yogcfg

RELEASE = "d56e7d0"
WORKSPACES = 2_000
PINS = [(f"service{n // 60}", f"list_pull_request_review_comments_{n}") for n in range(300)]
TOOLS = [f"mcp__{server}__{tool}" for server, tool in PINS]
TYPED = ("team-1234", "drifting", "Read", "role:main", f"{TOOLS[7]}", "mcp__service1__*")
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def providers(tools: list[str]) -> str:
    return f"roles:\n  main:\n    model: sonnet\n    tools: [{', '.join(tools)}]\n"


def commit(folder: Path, branches: dict[str, dict[str, str]]) -> None:
    stream = ""
    for name, files in branches.items():
        stream += f"commit refs/heads/config/{name}\ncommitter Operator <o@example.com> 0 +0000\n"
        stream += f"data 5\nTune\nfrom refs/heads/config/{name}^0\n"
        for path, text in files.items():
            stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    command = ["git", "-C", str(folder / "repo.git"), "fast-import", "--quiet"]
    subprocess.run(command, input=stream.encode(), check=True)


def build(folder: Path, size: int) -> None:
    """Each workspace has a grant, a pending diff, a handoff and a claim of its own."""
    yogcfg.init(folder, policy="claude-code")
    files = {
        f"descriptions/servers/{server}/{tool}.json": json.dumps(
            {"name": tool, "description": f"Runs {tool}. " * 5, "inputSchema": {"type": "object"}}
        )
        for server, tool in PINS
    }
    servers = {server: {"command": server} for server, _ in PINS}
    files["mcp-servers.yaml"] = json.dumps({"servers": servers})
    commit(folder, {"default": files | {"providers.yaml": providers(["Read"])}})
    repository, names = yogcfg.open(folder), [f"team-{n}" for n in range(1, size)]
    for number, name in enumerate(names, 1):
        repository.fork(f"team-{number // 10}" if number >= 10 else "default", name)
    (folder / "notes.md").write_text("Notes.\n")
    for name in names:
        finding = {"text": f"What {name} found. " * 5, "sources": ["notes.md"]}
        fact = {"subject": name, "predicate": "owner", "value": "platform"}
        handoff = {"task": f"The task of {name}", "findings": [finding] * 3, "facts": [fact]}
        repository.handoff_create(handoff, workspace=name, project=folder, project_id="bench")
    chance = random.Random(0)
    grants = (["Read", *chance.sample(TOOLS, 20), "MultiEdit"] for _ in names)
    commit(folder, {name: {"providers.yaml": providers(next(grants))} for name in names})


def browse(path: Path) -> None:
    from playwright.sync_api import sync_playwright  # which `make bench` does not install

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent() -> float:
            """The processor time of the page's main thread, once it has drawn a frame."""
            page.evaluate(DRAWN)
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(path.as_uri(), timeout=0)
        print(f"loaded in {spent():.1f} s")
        page.focus("#words")
        times = []
        for text in TYPED:
            for key in (*text, *["Backspace"] * len(text)):
                before = spent()
                page.keyboard.press(key)
                times.append((spent() - before) * 1000)
        middle, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"a key: median {middle:.0f} ms, 95% {slow:.0f} ms, worst {max(times):.0f} ms")


def report(setting: Setting) -> None:
    """The sample is built by the earlier release, so that both can read all of it."""
    size, project = setting.size(WORKSPACES), Path(__file__).parent.parent
    source, folder = setting.work / RELEASE, setting.work / f"report-{size}"
    archive = subprocess.run(["git", "-C", project, "archive", RELEASE], stdout=subprocess.PIPE)
    if archive.returncode:
        print(f"| `report` | | {RELEASE} is not in this clone | | |")
        return
    source.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    compileall.compile_dir(source, quiet=2)
    path = ":".join(str(source / each) for each in ("gitops", "cli", "templates"))
    earlier = ["env", f"PYTHONPATH={path}", sys.executable]
    if not folder.exists():
        partial = setting.work / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        subprocess.run([*earlier, __file__, "build", partial, str(size)], check=True)
        partial.rename(folder)
    words = ["report", "-C", folder, "--project", folder, "--project-id", "bench", "-o"]
    jobs = [
        Job([*earlier, "-P", "-m", "yogcfg_cli", *words, folder / "earlier.html"]),
        Job([YOGCFG, *words, folder / "page.html"]),
    ]
    theirs, ours = (cost.processor_seconds for cost in medians(jobs, 3, warm_up=False))
    work = f"`report`, {size:,} workspaces, in processor time"
    row(work, f"{ours:.1f} s", f"{RELEASE}, {theirs:.1f} s", ours / theirs, 0.33)


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    report(Setting(work, quick=False))
    page = work / f"report-{WORKSPACES}/page.html"
    print(f"{page.stat().st_size / 1e6:.1f} MB")
    browse(page)


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(Path(sys.argv[1]).resolve())
