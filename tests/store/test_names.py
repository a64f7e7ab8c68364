"""The branch `config/config/x` is a workspace of its own, and never `x`."""

import pytest

import yogcfg
from tests.repositories import config

TWICE = "config/config/default"


@pytest.fixture
def drifting(repo):
    return repo.commit(config("bash, multi_tool"), TWICE, parent=repo.tip())


def test_it_gets_its_own_verdict_however_it_is_chosen(repo, drifting, cli, tmp_path):
    for choice in ((), (TWICE,), ("config/config/*",), ("--rev", TWICE), ("--under", tmp_path)):
        ran = cli("drift", *choice, "--json")
        rows = {each["name"]: each for each in ran.json["workspaces"]}
        assert (ran.code, rows["config/default"]["status"]) == (1, "drift"), choice
    assert cli("drift", "config/default").code == cli("drift", "--exclude", TWICE).code == 0
    assert cli("exec", "-w", TWICE, "--", "false").code == 1


def test_a_name_from_a_result_can_be_passed_back(repo, drifting):
    opened = yogcfg.open(repo.path)
    plain, prefixed = (each.name for each in opened.drift().workspaces)
    assert type(plain) is str and not opened.drift(prefixed).clean


@pytest.mark.parametrize(
    "write",
    [
        ("converge", TWICE),
        ("revoke", "worker", "bash", "-w", TWICE),
        ("file", "put", "-", "note.md", "-w", TWICE),
        ("handoff", "create", "--task", "Parse", "--project-id", "p", "-w", TWICE),
        ("lineage", "adopt", TWICE, "--parent", "default"),
    ],
    ids=lambda words: words[0],
)
def test_a_write_goes_to_it_alone(repo, drifting, cli, write):
    default = repo.tip()
    ran = cli(*write, "--json", input="Found.\n")
    assert (ran.code, repo.tip(), repo.git("rev-parse", f"{TWICE}^")) == (0, default, drifting)
    for read in (("status",), ("resume", "-w", TWICE), ("lineage", "show"), ("doctor",)):
        assert "error" not in cli(*read, "--json").json


def test_its_child_joins_it_and_inherits_from_it(repo, drifting, cli):
    default = repo.tip()
    assert cli("fork", TWICE, "kid").code == 0
    repo.commit({"up.md": "Up.\n"}, "config/kid")
    repo.commit({"down.md": "Down.\n"}, TWICE)
    assert cli("inherit", "kid").code == cli("join", "kid").code == 0
    assert "down.md" in repo.files("kid") and "up.md" in repo.files("config/default")
    assert repo.tip() == default


def test_sync_keeps_it_apart_from_its_namesake(repo, cli, tmp_path):
    assert cli("fork", "default", "scout").code == 0
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    repo.branch("config/config/scout", "config/scout")
    revoked = cli("revoke", "-C", laptop.path, "-w", "scout", "worker", "bash", "--json").json
    assert cli("sync", "-C", laptop.path).code == 0
    assert laptop.tip("scout") == repo.tip("scout") == revoked["commit"]
    assert laptop.tip("config/scout") == repo.tip("config/scout") != revoked["commit"]
