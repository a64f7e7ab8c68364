from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import projects
from tests.knowledge import add, ran, says
from tests.repositories import git
from yogcfg.base.bindings import Lines

LINES = st.lists(st.sampled_from([b"a", b"b", b"c", b""]), max_size=12)
CODE = "import os\n\ndef port():\n    return 80\n\ndef host():\n    return 'x'\n"


def place():
    (source,) = ran("ask", "server", "port")["claims"][0]["sources"]
    return source["path"], source["start"], source["end"], source["state"]


@given(LINES.filter(bool), LINES, st.sampled_from([b"\n", b"\r\n", b"\r"]), st.data())
def test_lines_are_found_exactly_when_no_copy_of_them_is_gone(old, new, ending, data):
    start = data.draw(st.integers(1, len(old)))
    run = old[start - 1 : data.draw(st.integers(start, len(old)))]

    def copies(lines):
        return [n + 1 for n in range(len(lines)) if lines[n : n + len(run)] == run]

    binding = Lines(b"".join(line + b"\n" for line in old)).bind("f", start, start + len(run) - 1)
    found = Lines(b"".join(line + ending for line in new)).find(binding)
    assert found in (copies(new) if len(copies(new)) >= len(copies(old)) else [None])


def test_lines_are_shown_where_they_are_now_and_their_text_is_not_stored(repo):
    Path("a.py").write_text(CODE)
    add("server", "port", "eighty", "--source", "a.py:3-4")
    Path("a.py").write_text("# new\n" + CODE.replace("'x'", "'y'"), newline="\r\n")
    assert place() == ("a.py", 4, 5, "fresh")
    assert not ran("claim", "add", "server", "port", "eighty", "--source", "a.py:4-5")["changed"]
    assert "return" not in repo.git("log", "-p", "config/default", "--", ".yogcfg")
    Path("a.py").write_text(CODE.replace("80", "8080"))
    assert (says("server", "port"), place()) == ("stale", ("a.py", 3, 4, "source-changed"))


@pytest.mark.parametrize("source", ["a.py:0", "a.py:5-2", "a.py:8", "a.py:1-99", "binary:1"])
def test_lines_that_the_file_lacks_are_refused(repo, cli, source):
    Path("a.py").write_text(CODE), Path("binary").write_bytes(b"\0")
    assert (
        cli("claim", "add", "s", "p", "v", "--source", source, "--json").error == "invalid-source"
    )


def test_a_file_whose_name_ends_like_a_line_is_meant_whole(repo):
    Path("log:12").write_text("x\n")
    add("server", "port", "80", "--source", "log:12")
    assert place() == ("log:12", None, None, "fresh")


@pytest.mark.parametrize("lines", ["", ":3-4"])
def test_a_source_follows_renames_but_not_a_deletion(repo, lines):
    projects.start({"a.py": CODE})
    id = add("server", "port", "80", "--source", f"a.py{lines}")
    git(".", "mv", "a.py", "b.py"), git(".", "commit", "-qm", "rename")
    git(".", "mv", "b.py", "c.py")
    assert place()[::3] == ("c.py", "fresh")
    assert [each["name"] for each in ran("blast", "--file", "c.py")["affected"]] == [id]
    git(".", "rm", "-qf", "c.py")
    assert place()[::3] == ("a.py", "source-missing")


def test_a_flag_may_start_from_the_current_folder(repo, session, tmp_path, monkeypatch):
    projects.start({"a.py": "1\n", "src/a.py": "1\n"})
    monkeypatch.chdir("src")

    def bound(subject, *options):
        written = ran("claim", "add", subject, "p", "v", "--source", *options)
        (source,) = ran("claim", "show", written["id"])["claim"]["sources"]
        return source["path"], len(written["warnings"])

    assert bound("here", "./a.py:1") == ("src/a.py", 0)
    assert bound("up", "../a.py") == ("a.py", 0)
    assert bound("bare", "a.py") == ("a.py", 1)
    assert bound("named", "./a.py", "--project", tmp_path) == ("a.py", 0)
    ran("handoff", "create", "--ref", "./a.py", "--from", "-", input="refs: [./a.py]")
    assert [ref["path"] for ref in ran("handoff", "show")["refs"]] == ["a.py", "src/a.py"]
