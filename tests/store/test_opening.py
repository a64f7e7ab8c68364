import os
import subprocess

import pytest

from tests.commands import finish, spawn
from tests.faults.scenes import follow
from tests.repositories import GitRepo, config, git


def test_every_layout_opens_and_is_found_from_inside(repo, cli, tmp_path, monkeypatch):
    clone = repo.clone(tmp_path / "clone")
    clone.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    monkeypatch.delenv("YOGCFG_REPO")
    for path in (repo.path, repo.git_dir, clone.path, clone.path / ".git", tmp_path / "linked"):
        assert cli("drift", "-C", path).code == 0
    for inside in (repo.path, repo.git_dir / "objects", clone.path / "souls"):
        monkeypatch.chdir(inside)
        assert cli("drift").code == 0


def test_a_folder_inside_a_repository_does_not_get_that_ones_verdict(repo, cli, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    ran = cli("drift", "-C", clone.path / "souls", "--json")
    assert ran.error == "not-a-repository"
    assert f"-C {clone.path}" in ran.err


def test_a_hooks_environment_does_not_redirect_a_write(repo, cli, tmp_path, monkeypatch):
    other = GitRepo.create(tmp_path / "other")
    repo.commit(config("multi_tool"))
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(other.git_dir))
        hook.setenv("GIT_OBJECT_DIRECTORY", str(other.git_dir / "objects"))
        assert cli("converge").code == 0
    assert (repo.count(), other.state()) == (3, ("", ""))
    repo.fsck()


def test_no_workspace_is_never_clean(tmp_path, cli):
    empty = GitRepo.create(tmp_path / "empty")
    assert cli("drift", "-C", empty.path, "--policy", "yog", "--json").error == "no-workspaces"


def test_a_sha256_repository_is_refused_by_name(tmp_path, cli):
    made = GitRepo.create(tmp_path / "sha", "--object-format=sha256")
    ran = cli("drift", "-C", made.path, "--json")
    assert ran.error == "unsupported-repository"
    assert "SHA-256" in ran.err


def test_a_reftable_repository_is_refused_by_name(repo, cli):
    # What `git init --ref-format=reftable` sets, which git before 2.45 cannot do.
    for setting in (("core.repositoryformatversion", 1), ("extensions.refstorage", "reftable")):
        git(repo.path, "config", "--file", repo.git_dir / "config", *setting)
    (repo.git_dir / "reftable").mkdir()
    ran = cli("converge", "--json")
    assert ran.error == "unsupported-repository"
    assert "reftable" in ran.err


@pytest.mark.parametrize(
    ("setting", "code"),
    [("refStorage = files", 0), ("submodulePathConfig = true", 0), ("refStorage = reftable", 2)],
)
def test_an_extension_is_refused_only_if_it_changes_how_refs_are_read(repo, cli, setting, code):
    repo.git("config", "core.repositoryformatversion", 1)
    with (repo.git_dir / "config").open("a") as file:
        file.write(f"[extensions]\n\t{setting}\n")
    assert cli("drift").code == code


@pytest.mark.parametrize("content", ["", "garbage\n", "ref: refs/heads/config/other\n", "1" * 40])
def test_a_damaged_ref_is_an_error_and_not_an_absence(repo, cli, content):
    repo.branch("config/other")
    repo.git("pack-refs", "--all")
    (repo.git_dir / "refs/heads/config").mkdir(exist_ok=True)
    (repo.git_dir / "refs/heads/config/other").write_text(content)
    statuses = [each["status"] for each in cli("drift", "--json").json["workspaces"]]
    assert statuses == ["clean", "error"]


def test_truncated_packed_refs_are_an_error(repo, cli):
    repo.branch("config/other")
    repo.git("pack-refs", "--all")
    packed = repo.git_dir / "packed-refs"
    packed.write_bytes(packed.read_bytes()[:-30])
    assert cli("drift", "--json").error == "broken-ref"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
@pytest.mark.parametrize("kind", ["litany", "clone"])
def test_another_users_repository_opens_exactly_when_git_trusts_it(repo, tmp_path, kind):
    def verdict(*trusted, **env):
        settings = "".join(f"directory = {each}\n" for each in trusted)
        (tmp_path / "settings").write_text(f"[safe]\n{settings}")
        env = os.environ | {"GIT_CONFIG_GLOBAL": str(tmp_path / "settings"), **env}
        ran = finish(spawn("drift", "-C", made.path, env=env))
        asked = subprocess.run(["git", "-C", made.git_dir, "log"], env=env, capture_output=True)
        assert ran.code == (2 if asked.returncode else 0), ran
        assert not ran.code or "belongs to another user" in ran.err
        return ran.code

    made = repo if kind == "litany" else repo.clone(tmp_path / "clone")
    assert verdict() == 0  # the cache now holds it
    subprocess.run(["chown", "-R", "54321", made.path], check=True)
    assert [verdict(), verdict("*"), verdict(made.git_dir), verdict()] == [2, 0, 0, 2]
    verdict("*", "")
    verdict(f"{tmp_path}/*")
    verdict(SUDO_UID="54321")
    verdict(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="safe.directory", GIT_CONFIG_VALUE_0="*")


def test_the_hint_for_sha256_makes_a_copy_that_opens(tmp_path, cli):
    made = GitRepo.create(tmp_path / "sha", "--object-format=sha256")
    made.commit(config())
    follow(cli("drift", "-C", made.path, "--json").json["error"]["hint"])
    assert cli("drift", "-C", tmp_path / "sha-copy.git").code == 0
