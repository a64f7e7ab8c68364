"""Build the repositories that are measured: `samples.py KIND FOLDER SIZE`.

It runs as a process of its own, because a child's peak memory starts from its parent's.
"""

import json
import subprocess
import sys
from pathlib import Path

import yogcfg

SCRIPTED_SERVER = Path(__file__).parent.parent / "tests/scripted_server.py"
WORKER = b"tools: [bash, read_file, clients]"


def git(folder: Path, *arguments: str, input: bytes | None = None) -> bytes:
    command = ["git", "-C", str(folder / "repo.git"), *arguments]
    return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout


def single(folder: Path, size: int) -> None:
    """One clean workspace of `size` files."""
    yogcfg.init(folder)
    present = len(git(folder, "ls-tree", "-r", "config/default").splitlines())
    extra = {f"skills/{number}.md": b"A skill.\n" for number in range(size - present)}
    _import(folder, [("default", extra)])


def described(folder: Path, size: int) -> None:
    """A litany workspace whose policy lists `size` tools, all granted, with a handoff."""
    yogcfg.init(folder)
    tools = _tools(size)
    roles = {"worker": {"require": [tool["name"] for tool in tools], "prune": True}}
    policy = {"version": 2, "engine": "yog", "tools_from": ["../tools.json"], "roles": roles}
    files = {".yogcfg/policy.yaml": policy, "tools.json": {"tools": tools}}
    _import(
        folder, [("default", {path: json.dumps(each).encode() for path, each in files.items()})]
    )
    yogcfg.open(folder).converge()
    _hand_off(folder, 1)


def pinned(folder: Path, size: int) -> None:
    """An adopted project with 12 agents, a server of `size` tools, and a handoff."""
    (folder / "server").mkdir(parents=True)
    (folder / "server/script.json").write_text(json.dumps({"tools": _tools(size)}))
    many = {"command": sys.executable, "args": [str(SCRIPTED_SERVER), str(folder / "server")]}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"many": many}}))
    (folder / ".claude/agents").mkdir(parents=True)
    (folder / ".claude/settings.json").write_text('{"permissions": {"deny": ["WebFetch"]}}')
    for number in range(12):
        about = f"name: agent-{number}\ndescription: Helps.\ntools: Read, Grep"
        (folder / f".claude/agents/{number}.md").write_text(f"---\n{about}\n---\nHelp.\n")
    yogcfg.init(folder, from_project=folder, allow=["control"])
    _hand_off(folder, 1)


def limited(folder: Path, size: int) -> None:
    pinned(folder, size)
    yogcfg.open(folder).grant("agent-0", ["Bash(git log:*)", "Bash(head:*)", "Write(./src/**)"])


def edited(folder: Path, size: int) -> None:
    """A history of `size` commits, each of which grants or revokes a tool."""
    yogcfg.init(folder)
    providers = git(folder, "show", "config/default:providers.yaml")
    grants = (WORKER.replace(b"bash", b"tool_%d" % number) for number in range(size - 1))
    edits = [("default", {"providers.yaml": providers.replace(WORKER, each)}) for each in grants]
    _import(folder, edits)
    git(folder, "gc", "--quiet")


def fleet(folder: Path, size: int, grant: bytes = WORKER, distinct: int = 100) -> None:
    """Workspaces with `distinct` configs among them, and a tree of its own for each."""
    yogcfg.init(folder)
    providers = git(folder, "show", "config/default:providers.yaml").replace(WORKER, grant)
    configs = [providers.replace(b"claude-sonnet-5", b"model-%d" % n) for n in range(distinct)]
    trees = (
        {"providers.yaml": configs[n % distinct], "facts.md": b"%d\n" % n} for n in range(size)
    )
    _import(folder, [(f"w{number:05}", files) for number, files in enumerate(trees)])
    git(folder, "pack-refs", "--all")


def distinct(folder: Path, size: int) -> None:
    fleet(folder, size, distinct=size)


def drifting(folder: Path, size: int) -> None:
    fleet(folder, size, b"tools: [bash, multi_tool, read_file]")


def family(folder: Path, size: int) -> None:
    """Forked workspaces, ten to a parent."""
    yogcfg.init(folder)
    repository = yogcfg.open(folder)
    for number in range(1, size):
        parent = f"w{number // 10}" if number >= 10 else "default"
        repository.fork(parent, f"w{number}")
    git(folder, "gc", "--quiet")


def remembering(folder: Path, size: int) -> None:
    """`size` handoffs in as many commits, with ten claims each, or one each if there are ten."""
    yogcfg.init(folder)
    _hand_off(folder, size)
    repository = yogcfg.open(folder)
    for term in repository.bank_list().terms[:10]:
        repository.bank_approve(term.id)
    git(folder, "-c", "gc.autoDetach=false", "gc", "--quiet", "--force")


def _hand_off(folder: Path, size: int) -> None:
    (folder / "project").mkdir()
    (folder / "project/notes.md").write_text("Notes.\n")
    repository = yogcfg.open(folder)
    each = 10 if size > 10 else 1
    for number in range(size):
        handoff = {
            "task": f"Task {number}",
            "findings": [{"text": f"Finding {number}", "sources": ["notes.md"]}],
            "facts": [_claim(number * each + fact) for fact in range(each)],
        }
        repository.handoff_create(handoff, project=folder / "project", project_id="bench")


def claims(folder: Path, size: int) -> None:
    """An empty workspace, and a file of claims to import."""
    yogcfg.init(folder)
    lines = (json.dumps(_claim(number)) + "\n" for number in range(size))
    (folder / "claims.jsonl").write_text("".join(lines))


def _claim(number: int) -> dict[str, str]:
    predicate = ("owner", "region", "status", "tier", "language")[number % 5]
    return {"subject": f"service-{number // 5}", "predicate": predicate, "value": f"v{number}"}


def _tools(count: int) -> list[dict[str, object]]:
    def schema(number: int) -> dict[str, object]:
        names = ("path", "query", f"option_{number}")
        fields = {name: {"type": "string", "description": f"The {name}."} for name in names}
        return {"type": "object", "properties": fields, "required": ["path"]}

    return [
        {"name": f"tool_{n}", "description": f"Does job {n}. " * 10, "inputSchema": schema(n)}
        for n in range(count)
    ]


def _import(folder: Path, branches: list[tuple[str, dict[str, bytes]]]) -> None:
    start = git(folder, "rev-parse", "config/default").strip()
    stream, begun = [], set()
    for name, files in branches:
        stream.append(b"commit refs/heads/config/%s\n" % name.encode())
        stream.append(b"committer Operator <operator@example.com> 1700000000 +0000\n")
        stream.append(b"data 5\nTune\n" if name in begun else b"data 5\nTune\nfrom %s\n" % start)
        begun.add(name)
        for path, data in files.items():
            stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
    git(folder, "fast-import", "--quiet", input=b"".join(stream))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
