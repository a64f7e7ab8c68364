import pytest

from tests.faults.scenes import follow
from tests.repositories import config


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    repo.branch("config/review")
    repo.commit(config("multi_tool"), "config/review")
    made = repo.clone(tmp_path / "clone")
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


def test_a_write_to_a_remote_only_workspace_creates_the_local_branch(repo, clone, cli):
    assert cli("drift", "review").code == 1
    assert cli("converge", "config/review").code == 0
    assert clone.git("rev-parse", "config/review^") == repo.tip("review")
    assert (cli("drift").code, cli("drift", "--remote", "origin").code) == (0, 1)


def test_remotes_that_disagree_are_an_error(repo, clone, cli):
    repo.commit(config(), "config/review")
    clone.git("remote", "add", "-f", "mirror", repo.git_dir)
    ran = cli("drift", "review", "--json")
    assert (ran.code, ran.json["workspaces"][0]["error"]["code"]) == (2, "remotes-disagree")
    assert cli("drift", "--remote", "mirror").code == 0


def test_a_local_branch_wins_with_a_note_when_it_is_behind(repo, clone, cli):
    repo.commit(config("multi_tool"))
    clone.git("fetch", "-q")
    workspace = cli("drift", "default", "--json").json["workspaces"][0]
    assert workspace["status"] == "clean"
    assert "is behind origin" in workspace["notes"][0]


def test_names_globs_and_exclusions_choose_workspaces(repo, cli):
    for name in ("team-a", "team-b", "team/nested"):
        repo.branch(f"config/{name}")
    chosen = cli("drift", "team*", "config/default", "--exclude", "*-b", "--json").json
    assert [each["name"] for each in chosen["workspaces"]] == ["team-a", "team/nested", "default"]
    assert "did you mean team-" in cli("drift", "taem-a").err
    assert cli("drift", "zz*", "--json").error == "unknown-workspace"
    assert cli("drift", "../../HEAD", "--json").error == "unknown-workspace"
    assert cli("drift", "--exclude", "*", "--json").error == "all-excluded"
    assert cli("drift", "--remote", "nowhere", "--json").error == "no-workspaces"


def test_a_shallow_bare_clone_may_not_see_every_workspace(repo, clone, cli, tmp_path):
    bare = repo.clone(tmp_path / "fleet/bare.git", "--bare", "--depth=1")
    for choice in (("-C", bare.path), ("--under", bare.path.parent)):
        [note] = cli("drift", *choice, "--json").json["workspaces"][0]["notes"]
        assert "origin may have more" in note
    assert cli("drift", "default", "--strict", "-C", bare.path).code == 0
    follow(note)
    ran = cli("drift", "-C", bare.path)
    assert ran.code == 1 and "may have more" not in ran.out
