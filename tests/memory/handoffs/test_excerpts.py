import shlex
from pathlib import Path

import pytest

from tests.knowledge import ran
from yogcfg.memory.handoffs.excerpts import CHARACTERS, outline

FILES = {
    "a.py": ("\n'def no(): ...'\nclass A:\n    async def b(self):\n        type(c())\n", [3, 4]),
    "a.js": ("export function a() {\n  b();\n}\nclass C {}\n", [1, 4]),
    "a.go": ("package p\ntype T struct{}\nfunc (t T) A() {\n\tb()\n}\n", [2, 3]),
    "a.rs": ('pub struct S;\npub fn a() {\n    println!("x");\n}\n', [1, 2]),
    "a.c": ("int a(void) {\n  return b();\n}\n", [1]),
    "a.md": ("# One\ntext\n\n## Two\n", [1, 4]),
}


@pytest.mark.parametrize("name", FILES)
def test_an_outline_is_the_lines_that_define_something(name):
    text, numbers = FILES[name]
    wanted = "\n".join(f"{n}: {text.splitlines()[n - 1]}" for n in numbers)
    assert outline(name, text.encode(), numbered=True) == wanted


def test_a_long_outline_says_what_it_leaves_out():
    *lines, last = outline("a.py", b"def function(): ...\n" * 500, numbered=True).split("\n")
    assert (
        last == f"... and {500 - len(lines)} more" and len("\n".join([*lines, last])) <= CHARACTERS
    )


def test_a_ref_keeps_its_outline_its_lines_or_else_its_start(create):
    Path("c.py").write_text("import os\ndef f():\n    pass\n")
    refs = [{"path": "c.py", "outline": True}, "c.py:2-3", {"path": "b.py", "outline": True}]
    assert "no outline could be made of b.py" in create({"refs": refs}).json["warnings"][0]
    shown = ran("handoff", "show")["refs"]
    assert [ref["text"] for ref in shown] == ["2: def f():", "def f():\n    pass", "b"]


def test_a_source_flag_backs_the_text_before_it(cli):
    flags = "--finding f --source a.py:1 --source=b.py --finding g --decision d --source b.py"
    assert ran("handoff", "create", *flags.split())["bound"] == 2
    ledger = ran("handoff", "show")
    items = (*ledger["findings"], *ledger["decisions"])
    assert [[s["path"] for s in item["sources"]] for item in items] == [
        ["a.py", "b.py"],
        [],
        ["b.py"],
    ]
    assert cli("handoff", "create", "--source", "a.py", "--finding", "f", "--json").error == "usage"


@pytest.mark.parametrize(("now", "text"), [("first line of a\n", "f"), ("edited\n", None)])
def test_lines_of_a_saved_handoff_are_not_refreshed_by_waiting(cli, now, text):
    flags = "--finding f --source a.py:1 --ref late.py --json"
    hint = cli("handoff", "create", *flags.split()).json["error"]["hint"]
    Path("late.py").write_text("x\n"), Path("a.py").write_text(now)
    assert cli(*shlex.split(hint.rpartition("run: yogcfg ")[2])).code == 0
    assert ran("handoff", "show")["findings"][0]["text"] == text
