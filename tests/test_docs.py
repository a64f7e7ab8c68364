"""Run the manual. A page's `console` blocks are one shell session, in an empty folder.

A line of `...` in the expected output stands for any lines, and `...` within a line for any text.
Ids and times may differ. A command that shows no output may print anything. It must exit 0, unless
it ends in a comment such as `# exits 1`.
"""

import inspect
import re
import subprocess
from pathlib import Path

import pytest

import yogcfg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
VARYING = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?|\b[0-9a-f]{7,64}\b")


def examples(page):
    """Each command, with its `> ` continuation lines, and the output shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, shown = re.match(r"(.*\n(?:>.*\n)*)((?s:.*))", example).groups()
            yield re.sub(r"^> ?", "", command, flags=re.M), shown


def comparable(text):
    return "".join(VARYING.sub("@", line).rstrip() + "\n" for line in text.strip("\n").split("\n"))


def matches(shown, printed):
    lines = [
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in comparable(shown).splitlines()
    ]
    return re.fullmatch("".join(lines), comparable(printed))


def run_as_shown(steps):
    script = "".join(f"{command}printf '\\0%s\\0' $?\n" for command, _ in steps)
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"], capture_output=True, stdin=subprocess.DEVNULL
    )
    parts = done.stdout.decode().split("\0")
    for (command, shown), printed, code in zip(steps, parts[:-1:2], parts[1::2], strict=True):
        expected = re.search(r"# exits (\d+)", command)
        assert code == (expected[1] if expected else "0"), f"$ {command}{printed}"
        assert not shown.strip() or matches(shown, printed), f"$ {command}{printed}"


# The README's need real servers and hosts, and are run by `make interop`.
@pytest.mark.parametrize("page", [p for p in PAGES[1:] if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run_as_shown(page):
    run_as_shown(list(examples(page)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text())
    broken = []
    for path, anchor in links:
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_python_page_lists_every_method_with_its_arguments():
    page = (ROOT / "docs/python.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)\((.*)\)` \|", page.partition("## Methods")[2], re.M))
    shared = {"context", "workspace", "dry_run", "allow", "progress"}
    shared |= {"project", "project_id", "confined"}
    methods = {name: each for name, each in vars(yogcfg.Repository).items() if callable(each)}
    assert {
        name: set(re.findall(r"(?:^|, )(\w+)", arguments)) - shared
        for name, arguments in listed.items()
    } == {name: set(inspect.signature(each).parameters) - shared for name, each in methods.items()}
