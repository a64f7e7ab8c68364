"""The oldest git that we support, one that is too old, and a new one with Git 3.0's defaults."""

import os

import pytest
from ruamel.yaml import YAML

from tests.faults.scenes import WRITES, busy_repo, follow
from tests.hooks.test_setups import FILES, checkout, run, steps
from tests.interop import programs
from tests.repositories import GitRepo, config, git

OLD, OLDEST, NEW = "2.27", "2.30", "2.56"


@pytest.fixture
def use_git(monkeypatch):
    def use(version):
        monkeypatch.setenv("PATH", str(programs.conda("git", version)), prepend=os.pathsep)
        assert f" {version}." in git(".", "--version")

    return use


@pytest.mark.parametrize("version", [OLDEST, NEW])
def test_writes_sync_and_the_servers_hook_work(use_git, cli, tmp_path, way, version):
    use_git(version)
    repo = busy_repo(tmp_path / "store")
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    assert cli("hook", "install", "pre-receive", "-C", repo.path).code == 0
    for arguments in (*WRITES.values(), ("retire", "child"), ("sync",), ("doctor",)):
        ran = cli(*arguments, "-C", laptop.path)
        assert ran.code == 0, ran
    assert repo.tip("new") == laptop.tip("new") and cli("drift", "-C", repo.path).code == 0
    repo.fsck()


def test_an_older_git_is_refused_by_name(repo, use_git, cli):
    use_git(OLD)
    assert cli("grant", "worker", "python", "--json").error == "git-too-old"


@pytest.mark.parametrize("work_trees", [False, True])
def test_the_hint_for_a_reftable_leads_to_a_repository_that_opens(
    use_git, cli, tmp_path, work_trees
):
    use_git(NEW)
    repo = GitRepo.create(tmp_path / "store", "--ref-format=reftable")
    repo.commit(config())
    if work_trees:
        repo.git("worktree", "add", "--detach", tmp_path / "linked")
    follow(cli("drift", "-C", repo.path, "--json").json["error"]["hint"])
    assert cli("drift", "-C", tmp_path / "store-copy.git" if work_trees else repo.path).code == 0


@pytest.mark.parametrize("kind", FILES)
def test_ci_and_init_get_a_repository_that_opens(repo, use_git, cli, tmp_path, monkeypatch, kind):
    use_git(NEW)
    git(".", "config", "--global", "init.defaultRefFormat", "reftable")
    reused = checkout(repo, tmp_path / "reused", "config/default")
    git(".", "config", "--global", "init.defaultObjectFormat", "sha256")
    assert cli("init", tmp_path / "new").code == 0

    setup = YAML().load(cli("hook", "print", kind).out)
    job = setup["jobs"]["drift"]["env"] if kind == "github" else setup["yogcfg-drift"]["variables"]
    for name, value in job.items():
        monkeypatch.setenv(name, value)
    for folder in (checkout(repo, tmp_path / "fresh", "config/default"), reused):
        done = run(steps(cli, kind)[1:], folder)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("version", [OLDEST, NEW])
def test_a_fleet_converges_but_for_a_branch_that_a_hook_protects(repo, use_git, cli, version):
    use_git(version)
    stale = repo.commit(config("multi_tool"))
    for number in range(40):
        repo.branch(f"config/w{number}")
    hook = repo.git_dir / "hooks/reference-transaction"
    hook.write_text("#!/bin/sh\nif grep -q 'config/w7$'; then echo Protected >&2; exit 1; fi\n")
    hook.chmod(0o755)
    ran = cli("converge")
    assert ran.code == 2 and "Protected; fatal" in ran.out + ran.err
    assert [n for n in range(40) if repo.tip(f"w{n}") == stale] == [7]
