"""Cited lines hold within their blocks, in any language."""

from pathlib import Path

import pytest

from tests.knowledge import add, says
from yogcfg.base.bindings import Lines


def found(old, new, lines, path="f"):
    """Where lines of `old` are in `new`. A `|` ends a line."""
    old, new = (Lines(text.replace("|", "\n").encode()) for text in (old, new))
    return new.find(old.bind(path, *lines))


@pytest.mark.parametrize(
    ("shape", "line", "path"),
    [
        ("def NAME():|    retries = N|", 2, "a.py"),
        ("def NAME(|    a,|) -> int:|# note|    retries = N|", 5, "a.py"),
        ("class NAME:|    def run(self):|        retries = N|", 3, "a.py"),
        ("@option(|    '--NAME',|    default=N,|)|", 3, "a.py"),
        ("func (c Client) NAME() {|\tretries := N|}|", 2, "a.go"),
        ("void NAME(void)|{|  retries = N;|}|", 3, "a.c"),
        ("it('NAME', () => {|  retry(N)|})|", 2, "a.js"),
        ("[NAME]|retries = N|", 2, "a.toml"),
        ("[[step]]|name = 'NAME'|retries = N|", 3, "a.toml"),
        ("NAME:|- retries: N|", 2, "a.yaml"),
        ("- name: NAME|  retries: N|", 2, "a.yaml"),
        ('[|  {|    "name": "NAME",|    "retries": N|  }|]|', 4, "a.json"),
        ("static struct conn *NAME(void) {|  retries = N;|}|", 2, "a.c"),
        ("function Client.NAME()|  retries = N|end|", 2, "a.lua"),
        ("def self.NAME|  retries = N|end|", 2, "a.rb"),
        ("class Api::NAME|  RETRIES = N|end|", 2, "a.rb"),
        ("@retry(N)|@cached|def NAME():|    pass|", 1, "a.py"),
        ("@option(|    '--retries',|    default=N,|)|def NAME():|    pass|", 3, "a.py"),
        ("def NAME():|    sql = '''|select|  1|'''|    retries = N|", 6, "a.py"),
        ("def NAME():|    run('''|limit N|''')|", 3, "a.py"),
        ("NAME() {|  cat <<EOF|text|EOF|  retries=N|}|", 5, "a.sh"),
        ("class NAME {|public:|  int retries = N;|};|", 3, "a.cc"),
        ("void NAME(void)|{|  a();|out:|  retries = N;|}|", 5, "a.c"),
        ("[*.NAME]|indent_size = N|", 2, ".editorconfig"),
        ("## NAME||It tries N times.|", 3, "a.md"),
    ],
)
def test_a_line_is_found_in_its_own_block_and_in_no_other(shape, line, path):
    def block(name, value):
        return shape.replace("NAME", name).replace("N", value)

    old, cited = block("fetch", "3"), (line, line)
    assert found(old, block("fetch", "5") + block("upload", "3"), cited, path) is None
    assert found(old, block("upload", "3") + old, cited, path) == line + shape.count("|")


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("def f():|    a()|", "def f():|    a()||    b()|", (1, 2)),
        ("def f():|    a()|", "@cached|def f():|    a()|", (1, 2)),
        ("[deps]|a = 1|[other]|", "[deps]|a = 1|b = 2|[other]|", (1, 2)),
        ("deps = [|  a,|  b,|]|", "deps = [|  a,|  b,|  c,|]|", (2, 3)),
        ("deps:|- a|- b|", "deps:|- z|- a|- b|", (2, 3)),
        ("x = load()|", "x = load()|    .strip()|", (1, 1)),
        ("if a {|  x()|} else {|  y()|}|", "if a {|  y()|} else {|  x()|}|", (2, 2)),
    ],
)
def test_a_block_that_has_grown_or_changed_sides_is_not_found(old, new, lines):
    assert (found(old, old, lines), found(old, new, lines)) == (lines[0], None)


@pytest.mark.parametrize(
    ("old", "new", "lines", "now"),
    [
        ("class A:|  def f():|    a|", "class A(B):|  def f():|    a|  def g():|    b|", (2, 3), 2),
        ("def f(a):|  x = 1|", "def f(|  a, b|) -> int:|  y = 2|  x = 1|  z = 3|", (2, 2), 5),
        ("def f():|  pass|def g():|  pass|", "def g():|  pass|", (4, 4), 2),
        ("def g():|  a|", 'def f():|  """a == b"""|def g():|  a|', (2, 2), 4),
        ("def g():|  a|", "def f():|  run('cat <<EOF')|def g():|  a|", (2, 2), 4),
        ("fn f() {|  a|}|", "// f|fn f() {|  a|}|  // g|fn g() {|}|", (1, 3), 2),
    ],
)
def test_changes_around_a_block_leave_it_fresh(old, new, lines, now):
    assert found(old, new, lines) == now


def test_a_changed_default_is_not_found_in_another_function(repo, cli):
    Path("a.py").write_text("def fetch():\n    retries = 3\n")
    add("fetch", "retries", "3", "--source", "a.py:2")
    Path("a.py").write_text("def fetch():\n    retries = 5\n\ndef upload():\n    retries = 3\n")
    assert (says("fetch", "retries"), cli("ask", "fetch", "retries", "--check").code) == (
        "stale",
        1,
    )
