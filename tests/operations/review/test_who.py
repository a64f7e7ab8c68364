import pytest

import yogcfg
from tests.repositories import PROVIDERS, GitRepo, config


@pytest.fixture
def by(cli, monkeypatch):
    """Run a command as someone, and return the commit that it made."""

    def run(author, *arguments):
        with monkeypatch.context() as patched:
            patched.setenv("GIT_AUTHOR_NAME", author)
            ran = cli(*arguments, "--json")
        assert ran.code == 0, ran
        return ran.json.get("commit")

    return run


def holders(cli, *arguments):
    found = cli("who", *arguments, "--json").json["holders"]
    return {(each["workspace"], each["role"], each["tool"]): each for each in found}


def test_a_grant_is_followed_back_through_a_join_and_an_inherit(repo, cli, by):
    by("Forker", "fork", "default", "canary")
    by("Forker", "fork", "default", "team")
    granted = by("Granter", "grant", "reviewer", "bash", "-w", "canary", "-m", "Needs to run tests")
    joined = by("Joiner", "join", "canary", "--allow", "control")
    by("Heir", "inherit", "team")
    inherited = repo.tip("team")
    by("Other", "grant", "reviewer", "python", "-w", "team")

    found = holders(cli, "bash", "--role", "rev*")

    assert {key[0]: each["arrived"]["commit"] for key, each in found.items()} == {
        "canary": granted,
        "default": joined,
        "team": inherited,
    }
    assert {each["granted"]["commit"] for each in found.values()} == {granted}
    team = found["team", "reviewer", "bash"]
    assert (team["granted"]["author"], team["arrived"]["author"]) == ("Granter", "Heir")
    assert "Needs to run tests" in team["granted"]["message"]
    assert "Needs to run tests" in cli("who", "bash").out


def test_a_fork_brings_what_its_parent_held(repo, cli, by):
    root = repo.tip()
    forked = by("Forker", "fork", "default", "team")
    repo.branch("config/plain")

    found = holders(cli, "bash")

    assert found["team", "worker", "bash"]["granted"]["commit"] == root
    assert found["team", "worker", "bash"]["arrived"]["commit"] == forked
    assert found["plain", "worker", "bash"]["arrived"]["commit"] == root


def test_a_tool_that_was_granted_again_dates_from_then(repo, cli, by):
    by("First", "revoke", "worker", "bash")
    again = by("Second", "grant", "worker", "bash")

    assert holders(cli, "bash")["default", "worker", "bash"]["granted"]["commit"] == again


def test_mending_an_unreadable_file_is_not_taken_for_the_grant(repo, cli):
    root = repo.tip()
    repo.commit({"providers.yaml": "roles: ["})
    mended = repo.commit({"providers.yaml": PROVIDERS.format(worker="bash, python")})

    found = holders(cli, "bash", "python")

    assert found["default", "worker", "bash"]["granted"]["commit"] == root
    assert found["default", "worker", "python"]["granted"]["commit"] == mended


def test_a_grant_that_came_by_sync_arrived_with_its_own_commit(repo, cli, by, tmp_path):
    clone = repo.clone(tmp_path / "clone", "--bare")
    granted = by("Granter", "grant", "reviewer", "bash")
    by("Local", "grant", "worker", "python", "-C", clone.path)
    assert cli("sync", "-C", clone.path, "--allow", "control").code == 0

    found = holders(cli, "bash", "-C", clone.path)["default", "reviewer", "bash"]

    assert found["granted"]["commit"] == found["arrived"]["commit"] == granted


def test_a_name_matches_exactly_and_a_glob_widely(repo, cli):
    repo.commit({"providers.yaml": PROVIDERS.format(worker="deploy, deploy_preview")})

    assert [tool for *_, tool in holders(cli, "deploy")] == ["deploy"]
    assert [tool for *_, tool in holders(cli, "deploy*")] == ["deploy", "deploy_preview"]
    ran = cli("who", "depoly")
    assert (ran.code, ran.out) == (0, "no role holds it\n")
    assert "did you mean deploy" in ran.err


def test_an_unreadable_workspace_makes_the_list_incomplete(repo, cli):
    repo.commit({"providers.yaml": "roles: ["}, "config/broken", parent=repo.tip())

    ran = cli("who", "bash", "--json")

    assert ran.code == 2
    assert [each["workspace"] for each in ran.json["holders"]] == ["default"]
    assert [each["workspace"] for each in ran.json["unread"]] == ["broken"]


def test_a_shallow_clone_blames_nobody_for_what_it_cannot_see(repo, cli, by, tmp_path):
    by("Other", "grant", "reviewer", "python")
    granted = by("Granter", "grant", "worker", "python")
    clone = repo.clone(tmp_path / "clone", "--depth=2", "--no-single-branch")

    ran = cli("who", "bash", "python", "--role", "worker", "-C", clone.path, "--json")

    assert [each["granted"] and each["granted"]["commit"] for each in ran.json["holders"]] == [
        None,
        granted,
    ]
    assert "fetch --unshallow" in ran.err


def test_a_fleet_is_searched_past_a_broken_repository(tmp_path):
    GitRepo.create(tmp_path / "fleet/sound").commit(config())
    (tmp_path / "fleet/broken/repo.git").mkdir(parents=True)

    found = yogcfg.open_fleet(tmp_path / "fleet").who("bash")

    assert [each.repository for each in found.holders] == [str(tmp_path / "fleet/sound")]
    assert [each.repository for each in found.unread] == [str(tmp_path / "fleet/broken")]
