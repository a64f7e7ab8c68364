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


EDITED = CODE.replace("5432", "6432")


@pytest.mark.parametrize("copy", ["a_old.py", "spare.py", "kept/a.py"])
@pytest.mark.parametrize("successor", ["c.py", "c.pyi", "other.py"])
def test_a_copy_is_not_taken_for_a_file_that_was_edited_and_moved(now, copy, successor):
    projects.commit({"other.py": "pass\n"})
    Path("kept").mkdir()
    Path(copy).write_text(CODE), Path("a.py").write_text(EDITED), Path("a.py").rename(successor)
    assert now()[1] != "fresh"
    git(".", "add", "a.py", copy)
    assert now()[1] != "fresh"
    git(".", "commit", "-qm", "half")
    assert now()[1] != "fresh"
    git(".", "add", "-A"), git(".", "commit", "-qm", "rest")
    assert now()[1] != "fresh"
    git(".", "reset", "-q", "--soft", "HEAD~2"), git(".", "commit", "-qm", "whole")
    assert now()[1] != "fresh"


def test_a_committed_backup_does_not_vouch_for_a_file_that_is_gone(now):
    git(".", "mv", "a.py", "a.py.orig"), git(".", "commit", "-qm", "away")
    assert now() == ("a.py", "source-missing")


def test_an_old_rename_says_nothing_of_the_file_that_took_the_name(now):
    git(".", "mv", "a.py", "b.py"), git(".", "commit", "-qm", "away")
    projects.commit({"a.py": EDITED})
    Path("a.py").rename("c.py")
    assert now() == ("c.py", "source-changed")


def test_a_file_is_no_stub_for_its_copy_because_it_has_its_own_name(now):
    Path("kept").mkdir()
    Path("kept/a.py").write_text(CODE), Path("a.py").write_text("a = 6432\n")
    assert now() == ("a.py", "source-changed")


def test_like_files_that_move_together_are_followed(now):
    projects.commit({"twin.py": EDITED})
    Path("lib").mkdir()
    Path("a.py").rename("lib/a.py"), Path("twin.py").rename("lib/twin.py")
    assert now() == ("lib/a.py", "fresh")
    git(".", "add", "-A"), git(".", "commit", "-qm", "move")
    assert now() == ("lib/a.py", "fresh")
    Path("lib/a.py").rename("d.py")
    assert now() == ("d.py", "fresh")
