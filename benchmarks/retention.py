"""Measure how well claims outlast real work, on the Git history of any Python project.

A claim is bound to each function and to one line of it, and the checkout then moves on. What became
of each is decided from Python's parser and `git diff` alone. Exits 1 if a target is missed.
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
FATES = (
    "unchanged",
    "changed or deleted",
    "lines added beside it",
    "moved to another file or class",
)
UNCHANGED, CHANGED, EXTENDED, MOVED = FATES
LINE_FATES = ("in an unchanged function", "still in a changed function", "gone from its function")
UNTOUCHED, KEPT, GONE = LINE_FATES


class Function(NamedTuple):
    path: str
    name: str
    start: int
    end: int
    text: bytes

    @property
    def line(self) -> tuple[int, bytes]:
        """Its last line, which is the one most often repeated elsewhere, and that one's number."""
        return self.end, self.text.split(b"\n")[-2]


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


def fates(before: list[Function], project: Path, start: str) -> Iterator[tuple[str, str]]:
    """What became of each function, and of its cited line."""
    words = git(project, "diff", "-z", "-M", "--name-status", "--diff-filter=R", start, "HEAD")
    renamed = dict(zip(words.split("\0")[1::3], words.split("\0")[2::3], strict=True))
    after: dict[str, list[Function]] = {}
    for function in functions(project):
        after.setdefault(function.path, []).append(function)
    anywhere = {each.text for file in after.values() for each in file}
    for function in before:
        file = after.get(renamed.get(function.path, function.path), [])
        own = [each.text for each in file if each.name == function.name]
        line = KEPT if any(function.line[1] in text.split(b"\n") for text in own) else GONE
        if function.text in own:
            yield UNCHANGED, UNTOUCHED
        elif function.text in anywhere:
            yield MOVED, line
        else:
            yield EXTENDED if any(function.text in text for text in own) else CHANGED, line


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
        for bound, place in (
            ("lines", f"{each.path}:{each.start}-{each.end}"),
            ("line", f"{each.path}:{each.line[0]}"),
            ("file", each.path),
        )
    ]
    yogcfg.init(work / "store")
    store = yogcfg.open(work / "store")
    store.claim_import(json.dumps(rows), name="functions.json", project=project)

    git(project, "checkout", "--quiet", "--detach", end)
    fate = list(fates(before, project, start))
    counts = Counter((each, "all") for both in fate for each in both)
    stale = store.claim_list(stale=True, project=project).claims
    return counts + Counter((each, c.predicate) for c in stale for each in fate[int(c.subject)])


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
    print("\n| A function's last line | Count | Withheld |\n| --- | --- | --- |")
    for fate in LINE_FATES:
        total, withheld = counts[fate, "all"], counts[fate, "line"]
        print(f"| {fate} | {total:,} | {withheld:,} ({withheld / (total or 1):.1%}) |")
    true = (UNCHANGED, "lines"), (UNTOUCHED, "line")
    false = (CHANGED, "lines"), (EXTENDED, "lines"), (GONE, "line")
    forgets = any(counts[fate, b] > MOST_WITHHELD * counts[fate, "all"] for fate, b in true)
    sys.exit(int(forgets or any(counts[fate, b] < counts[fate, "all"] for fate, b in false)))


if __name__ == "__main__":
    main()
