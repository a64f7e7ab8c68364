"""Cited lines hold within their blocks, in any language."""

from pathlib import Path

import pytest

from tests import projects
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
        ('"NAME": [|  {|    "retries": N|  }|],|', 3, "a.json"),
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
        ("[|  {|    a: 1|  }|]|", "[|  {|    a: 2|  },|  {|    a: 1|  },|  {}|]|", (3, 3), 6),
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


ALIKE = [
    ("<dep>|  <id>NAME</id>|  <version>N</version>|</dep>|", 3, "pom.xml"),
    ("<dep>|  <version>N</version>|  <id>NAME</id>|</dep>|", 2, "pom.xml"),
    ('<dep version="N">|  <id>NAME</id>|</dep>|', 1, "a.xml"),
    ("<key>NAME</key>|<string>N</string>|", 2, "a.plist"),
    ("<key>NAME</key>|<dict>|  <real>N</real>|</dict>|", 3, "a.plist"),
    ("server {|  location / {|    tries N;|  }|  server_name NAME;|}|", 3, "nginx.conf"),
    ("# NAME|server {|  tries N;|}|", 3, "nginx.conf"),
    ("# tries N|server {|  server_name NAME;|}|", 1, "nginx.conf"),
    ("- kind: job|  name: NAME|  retries: N|", 3, "a.yaml"),
    ("- retries: N|  name: NAME|", 1, "a.yaml"),
    ("# NAME|- retries: N|", 2, "a.yaml"),
    ('[|  {|    "retries": N,|    "name": "NAME"|  }|]|', 3, "a.json"),
    ('[{|  "a": 1|}, {|  "retries": N,|  "name": "NAME"|}]|', 4, "a.json"),
    ("retries: N|metadata:|  name: NAME|---|", 1, "a.yaml"),
    ("---|spec:|  retries: N|metadata:|  name: NAME|", 3, "a.yaml"),
    ("[[step]]|retries = N|name = 'NAME'|", 2, "a.toml"),
    ("[[step]]|name = 'NAME'|[step.options]|retries = N|", 4, "a.toml"),
    ("Package: NAME|Version: N||", 2, "control"),
    ("Host NAME|Port N|", 2, "config"),
    ("Dep(|    'N',|    'NAME',|)|", 2, "a.py"),
    ("if NAME:|    pass|else:|    retries = N|", 4, "a.py"),
    ("#ifdef NAME|#define RETRIES N|#endif|", 2, "a.h"),
    ("NAME|------||It tries N times.||", 4, "a.md"),
    ("NAME|======||Retries|-------||N||", 7, "a.md"),
    ("======|NAME|======||Retries|~~~~~~~||N||", 8, "a.rst"),
    ("**NAME**||It tries N times.||", 3, "a.md"),
    ("* tries N|  * NAME|", 1, "a.rst"),
    ("client = NAME()|client.retries(N)|", 2, "a.py"),
    ('@doc """|Tries N times.|"""|def NAME do|end|', 2, "a.ex"),
    ("- --NAME|- N|", 2, "a.yaml"),
    ('  "--NAME",|  "N",|', 2, "a.json"),
    ("== NAME||It tries N times.||", 3, "a.adoc"),
    ("# Tries N times.|@cached|def NAME():|    pass|", 1, "a.py"),
    ("/**| * Tries N times.| *| */|function NAME() {|}|", 2, "a.js"),
    ("/*|Tries N times.|*/|void NAME(void) {|}|", 2, "a.c"),
    ("-- Tries N times.|function NAME()|end|", 1, "a.lua"),
    ("#[retry(N)]|#[test]|pub fn NAME() {|}|", 1, "a.rs"),
    ("#[retry(|    times = N,|)]|fn NAME() {|}|", 2, "a.rs"),
    ("[Retry(N)]|class NAME|{|}|", 1, "a.cs"),
]


@pytest.mark.parametrize(("shape", "line", "path"), ALIKE)
@pytest.mark.parametrize(("before", "cited", "after"), [("2", "3", "5"), ("no", "yes", "maybe")])
def test_a_changed_line_is_not_found_in_a_look_alike(shape, line, path, before, cited, after):
    def block(name, value):
        return shape.replace("NAME", name).replace("N", value)

    own, changed, other = block("fetch", cited), block("fetch", after), block("upload", cited)
    for old in (own, own + block("upload", before)):
        assert found(old, old, (line, line), path) == line
        for new in (changed + other, other + changed):
            assert found(old, new, (line, line), path) is None


@pytest.mark.parametrize(
    "shape",
    [
        "<dep>|  <version>N</version>|  <id>NAME</id>|</dep>|",
        "server {|  tries N;|  server_name NAME;|}|",
        "- name: NAME|  retries: N|",
        "name: NAME|retries: N|---|",
    ],
)
def test_a_look_alike_stays_fresh_while_the_others_change(shape):
    def blocks(**values):
        return "".join(shape.replace("NAME", k).replace("N", v) for k, v in values.items())

    now = found(blocks(a="3", b="2"), blocks(c="3", a="3", b="4"), (2, 2))
    assert now == 2 + shape.count("|")


def test_a_changed_version_is_not_found_in_another_dependency(repo):
    def write(*versions):
        each = "  <dependency>\n    <id>{}</id>\n    <version>{}</version>\n  </dependency>\n"
        projects.commit({"pom.xml": f"<all>\n{''.join(map(each.format, 'ab', versions))}</all>\n"})

    projects.start({"README": "\n"})
    write("1.0", "0.9")
    add("a", "version", "1.0", "--source", "pom.xml:4")
    write("1.0", "1.0")
    assert says("a", "version") == "1.0"
    write("2.0", "1.0")
    assert says("a", "version") == "stale"
