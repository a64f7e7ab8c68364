"""Measure how well claims outlast real work, on the Git history of any Python project.

A claim is bound to each function, and the checkout then moves on. What became of each function is
decided from Python's parser and `git diff` alone. Exits 1 if a target is missed.
"""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yogcfg

MOST_WITHHELD = 0.02
FATES = ("unchanged", "changed or deleted", "lines added beside it", "moved to another file")
UNCHANGED, CHANGED, EXTENDED, MOVED = FATES


class Function(NamedTuple):
    path: str
    name: str
    start: int
    end: int
    text: bytes


def git(folder: Path, *arguments: str | Path) -> str:
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


def functions(project: Path) -> Iterator[Function]:
    """Methods and nested functions too, each with its decorators."""

    def within(node: ast.AST, scope: str, path: str, lines: list[bytes]) -> Iterator[Function]:
        for child in ast.iter_child_nodes(node):
            name = f"{scope}.{child.name}" if isinstance(child, ast.ClassDef) else scope
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                name, end = f"{scope}.{child.name}", child.end_lineno or 0
                start = min(each.lineno for each in (child, *child.decorator_list))
                yield Function(
                    path, name, start, end, b"\n".join([b"", *lines[start - 1 : end], b""])
                )
            yield from within(child, name, path, lines)

    for path in git(project, "ls-files", "-z", "*.py").split("\0")[:-1]:
        data = (project / path).read_bytes()
        try:
            tree = ast.parse(data)
        except SyntaxError:
            continue
        yield from within(tree, "", path, data.splitlines())


def fates(before: list[Function], project: Path, start: str) -> Iterator[str]:
    words = git(project, "diff", "-z", "-M", "--name-status", "--diff-filter=R", start, "HEAD")
    renamed = dict(zip(words.split("\0")[1::3], words.split("\0")[2::3], strict=True))
    after: dict[str, list[bytes]] = {}
    for function in functions(project):
        after.setdefault(function.path, []).append(function.text)
    anywhere = {text for texts in after.values() for text in texts}
    for function in before:
        texts = after.get(renamed.get(function.path, function.path), [])
        if function.text in texts:
            yield UNCHANGED
        elif function.text in anywhere:
            yield MOVED
        else:
            yield EXTENDED if any(function.text in text for text in texts) else CHANGED


def measure(source: Path, end: str, commits: int, work: Path) -> Counter[tuple[str, str]]:
    """For each fate: how many functions had it, and how many of each binding were withheld."""
    project = work / "project"
    end, start = (git(source, "rev-parse", f"{end}~{n}").strip() for n in (0, commits))
    git(work, "clone", "--quiet", "--shared", "--no-checkout", source.resolve(), project)
    git(project, "checkout", "--quiet", "--detach", start)
    before = list(functions(project))
    rows = [
        {"subject": str(number), "predicate": bound, "value": each.name, "source": place}
        for number, each in enumerate(before)
        for bound, place in (("lines", f"{each.path}:{each.start}-{each.end}"), ("file", each.path))
    ]
    yogcfg.init(work / "store")
    store = yogcfg.open(work / "store")
    store.claim_import(json.dumps(rows), name="functions.json", project=project)

    git(project, "checkout", "--quiet", "--detach", end)
    fate = list(fates(before, project, start))
    counts = Counter((each, "all") for each in fate)
    stale = store.claim_list(stale=True, project=project).claims
    return counts + Counter((fate[int(claim.subject)], claim.predicate) for claim in stale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, nargs="?", default=Path(__file__).parent.parent)
    parser.add_argument("--end", default="HEAD", help="the commit to move on to")
    parser.add_argument("--commits", type=int, default=60, help="how far before it to start")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="yogcfg-retention-") as work:
        counts = measure(arguments.project, arguments.end, arguments.commits, Path(work))
    print("| Function | Count | Withheld, bound to lines | Withheld, bound to the file |")
    print("| --- | --- | --- | --- |")
    for fate in FATES:
        total = counts[fate, "all"]
        shares = (
            f"{counts[fate, b]:,} ({counts[fate, b] / (total or 1):.1%})" for b in ("lines", "file")
        )
        print(f"| {fate} | {total:,} | {' | '.join(shares)} |")
    forgets = counts[UNCHANGED, "lines"] > MOST_WITHHELD * counts[UNCHANGED, "all"]
    sys.exit(int(forgets or counts[CHANGED, "lines"] < counts[CHANGED, "all"]))


if __name__ == "__main__":
    main()
