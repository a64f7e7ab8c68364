"""A source follows its file when that moves, and never follows a copy."""

from pathlib import Path

import pytest

from tests import projects
from tests.repositories import git
from yogcfg.store.projects import find_project

CODE = "".join(f"A{n} = {n}\n" for n in range(10)) + "PORT = 5432\n"


@pytest.fixture(params=["a.py", "a.py:11"])
def now(request):
    projects.start({"a.py": CODE})
    (binding,) = find_project().bind([request.param]).values()

    def check():
        source = find_project().check(binding)
        return source.path, source.state

    return check


@pytest.mark.parametrize("stub", [None, "from b import *\n"])
def test_a_move_is_followed_unstaged_staged_committed_and_onwards(now, stub):
    Path("a.py").rename("b.py")
    if stub:
        Path("a.py").write_text(stub)
    assert now() == ("b.py", "fresh")
    git(".", "add", "b.py")
    assert now() == ("b.py", "fresh")
    git(".", "commit", "-qam", "move")
    assert now() == ("b.py", "fresh")
    git(".", "mv", "b.py", "c.py")
    assert now() == ("c.py", "fresh")
    Path("c.py").write_text(CODE.replace("5432", "6432"))
    assert now() == ("c.py", "source-changed")


@pytest.mark.parametrize("edited", [CODE.replace("5432", "1") + "import b\n", "PORT = 1\n"])
def test_a_copy_does_not_vouch_for_a_file_that_was_edited(now, edited):
    Path("b.py").write_text(CODE), Path("a.py").write_text(edited)
    assert now() == ("a.py", "source-changed")
    projects.commit({"a.py": edited, "b.py": CODE})
    assert now() == ("a.py", "source-changed")


def test_a_backup_does_not_vouch_for_a_file_that_is_gone(now):
    Path("a.py").rename("a.py.orig")
    assert now() == ("a.py", "source-missing")
