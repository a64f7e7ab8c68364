"""A limited grant is a grant of its tool to `log`, `who`, `revoke` and `revert`."""

import pytest

from tests.repositories import GitRepo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    files = {
        ".yogcfg/policy.yaml": "version: 2\nengine: claude-code\n",
        "providers.yaml": "roles:\n  main:\n    tools: [Bash]\n  scout:\n    tools: [Read]\n",
    }
    made = GitRepo.holding(tmp_path / "store", files)
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.mark.parametrize(
    ("asked", "is_found"),
    [
        ("Bash", True),
        ("Task", True),
        ("Bash(git log -p)", True),
        ("Ba*(git log -p)", True),
        ("Bash(npm test)", False),
        ("Ba*(npm test)", False),
    ],
)
def test_log_and_who_find_the_same_grants(repo, cli, asked, is_found):
    cli("grant", "scout", "Bash(git log:*)", "Agent")
    entries = cli("log", "--tool", asked, "--role", "scout", "--json").json["entries"]
    assert [each["commit"] for each in entries] == [repo.tip()] * is_found
    assert len(cli("who", asked, "--role", "scout", "--json").json["holders"]) == is_found


def test_a_limited_glob_is_not_revoked_while_a_wider_grant_stays(repo, cli):
    assert cli("revoke", "main", "Ba*(git push:*)", "--json").error == "wider-grant"


def test_an_undo_that_cannot_give_back_the_whole_tool_leaves_its_limits(repo, cli):
    cli("grant", "main", "Bash(git:*)")
    limiting = repo.tip()
    cli("grant", "main", "Bash(npm:*)")
    cli("revoke", "main", "Bash(npm:*)")
    before = repo.show("providers.yaml")
    ran = cli("revert", limiting, "--allow", "control")
    assert ran.code == 0 and "main does not get Bash" in ran.err
    assert repo.show("providers.yaml") == before
