import pytest

from tests.repositories import GitRepo, config, git


def test_a_new_repository_starts_clean_and_a_second_run_changes_nothing(cli, tmp_path):
    assert cli("init", "new", "--control", "/opt/control", "--json").json["created"]
    repo = GitRepo(tmp_path / "new", tmp_path / "new/repo.git")
    before = repo.state()
    assert cli("drift", "-C", "new", "--strict").code == 0
    assert b"command: /opt/control" in repo.show("workflow.yaml")
    assert b"budgets" not in repo.show("workflow.yaml")
    assert repo.git("symbolic-ref", "HEAD") == "refs/heads/config/default"
    for again in ([], ["--control", "/opt/control"]):
        assert not cli("init", "new", "--json", *again).json["changed"]
    assert (repo.state(), repo.count()) == (before, 1)
    repo.fsck()


def test_an_existing_project_keeps_its_branch_index_and_files(cli, tmp_path):
    git(tmp_path, "init", "-q", "-b", "main")
    (tmp_path / "staged").write_text("x")
    git(tmp_path, "add", "staged")
    assert cli("init").code == 0
    assert (
        git(tmp_path, "status", "--porcelain", "--branch") == "## No commits yet on main\nA  staged"
    )
    assert git(tmp_path, "branch", "--format=%(refname)") == "refs/heads/config/default"


def test_an_existing_default_gains_only_the_policy(repo, cli):
    repo.commit(config("multi_tool"))
    assert cli("init", "--policy", "litany").code == 0
    assert repo.git("diff", "--name-only", "config/default^!") == ".yogcfg/policy.yaml"
    assert b"engine: litany" in repo.show(".yogcfg/policy.yaml")


def test_another_control_path_replaces_the_rule(repo, cli):
    for path in ("/one", "/two"):
        assert cli("init", "--control", path).code == 0
    policy = repo.show(".yogcfg/policy.yaml")
    assert (b"/one" in policy, b"/two" in policy, policy.count(b"budgets")) == (False, True, 1)


def test_a_dry_run_or_a_refusal_leaves_no_repository(cli, tmp_path):
    assert cli("init", "a", "--dry-run").code == 0
    assert cli("init", "b", "--policy", "absent.yaml").code == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["yog", "litany", "claude-code"])
def test_each_starter_is_clean_under_a_policy_of_the_newest_version(cli, name):
    assert cli("init", "new", "--policy", name).code == 0
    assert cli("drift", "-C", "new", "--strict").code == 0
    assert b"version: 2\n" in GitRepo("new", "new/repo.git").show(".yogcfg/policy.yaml")


def test_a_second_policy_is_read_and_compared_but_never_committed(repo, cli, tmp_path):
    cli("init", "--policy", "litany")
    tip = repo.tip()
    (tmp_path / "bad.yaml").write_text("version: [")
    assert cli("init", "--policy", "absent.yaml", "--json").error == "unknown-policy"
    assert cli("init", "--policy", "bad.yaml", "--json").error == "invalid-yaml"
    assert "differs from yog" in cli("init", "--policy", "yog").err
    assert (cli("init", "--policy", "litany").err, cli("init").err, repo.tip()) == ("", "", tip)
