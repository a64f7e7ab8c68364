"""Each branch of the project gets the value that its files support."""

import pytest

from tests import projects
from tests.knowledge import add, ran, revise, says, withdraw
from tests.repositories import git


@pytest.fixture(params=["a.py", "a.py:1"])
def stated(repo, request):
    """The ids of a claim on main and of the one that replaced it on a branch, which is left."""
    projects.start({"a.py": "PORT = 1\n"})
    first = add("server", "port", "1", "--source", request.param)
    git(".", "switch", "-qc", "feature"), projects.commit({"a.py": "PORT = 2\n"})
    second = add("server", "port", "2", "--source", request.param)
    git(".", "switch", "-q", "main")
    return first, second


def test_every_reader_gives_this_checkout_its_value(stated):
    for branch, value in (("main", "1"), ("feature", "2")):
        git(".", "switch", "-q", branch)
        assert says("server", "port") == value
        assert [claim["value"] for claim in ran("resume", "--check")["claims"]] == [value]
        (row,) = ran("status")["workspaces"]
        assert (row["stale"], row["contradictions"]) == (0, 0)


def test_a_third_state_of_the_file_supports_neither(stated):
    projects.commit({"a.py": "PORT = 3\n"})
    assert says("server", "port") == "stale"


@pytest.mark.parametrize("which", [0, 1])
def test_a_revision_stands_in_every_checkout(stated, which):
    git(".", "switch", "-q", ("main", "feature")[which])
    revise(stated[which], "9")
    git(".", "switch", "-q", "main")
    assert says("server", "port") == "9"


@pytest.mark.parametrize("which", [0, 1])
def test_a_withdrawal_stands_in_every_checkout(stated, which):
    git(".", "switch", "-q", ("main", "feature")[which])
    withdraw(stated[which])
    git(".", "switch", "-q", "main")
    assert says("server", "port") in ("retracted", "stale")


def test_resume_says_when_the_handoff_is_of_another_branch(repo, cli):
    projects.start({"a.py": "a\n"})
    ran("handoff", "create", "--task", "t")
    assert "Branch" not in cli("resume").out
    git(".", "switch", "-qc", "feature")
    assert "written on main, and the project is on feature" in cli("resume").out


def test_the_old_line_in_another_place_revives_nothing(stated):
    projects.commit({"a.py": "PORT = 3\n[test]\nPORT = 1\n"})
    assert says("server", "port") == "stale"
