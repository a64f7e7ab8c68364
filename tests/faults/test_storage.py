"""Repositories that are full, read-only, shared or damaged: it works, or exits 2 with the cause."""

import contextlib
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pygit2
import pytest

import yogcfg_templates
from tests.faults.processes import Forked, run_after
from tests.faults.scenes import WRITES, busy_repo, copy_of, locks, object_file, tips
from tests.repositories import GitRepo, config

pytestmark = pytest.mark.soak

IS_ROOT = os.geteuid() == 0
GROUP, USERS = 54320, (54321, 54322)


def failure(ran):
    assert ran.code == 2, ran
    return ran.json.get("error") or ran.json["workspaces"][0]["error"]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if not (IS_ROOT and shutil.which("mount")) or subprocess.run(mount).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("write", WRITES)
def test_a_disk_that_fills_at_any_block_of_a_write_loses_nothing(
    tmp_path, small_disk, cli, way, write
):
    start, filler = busy_repo(tmp_path / "start"), small_disk / "filler"
    for blocks in range(100):
        repo = copy_of(start, small_disk / "store")
        disk = os.statvfs(small_disk)
        filler.write_bytes(bytes((disk.f_bavail - blocks) * disk.f_frsize))
        ran = cli(*WRITES[write], "-C", repo.path, "--json")
        repo.fsck()
        assert locks(repo) == []
        if ran.code == 0:
            break
        error = failure(ran)
        assert (error["code"], tips(repo)) == ("write-failed", tips(start))
        assert "free some space" in error["hint"], error
        filler.unlink()
        assert cli(*WRITES[write], "-C", repo.path).code == 0
        shutil.rmtree(repo.path)
    assert blocks > 2 and tips(repo) != tips(start)


@pytest.mark.parametrize("size", [0, 100, 20_000], ids=["nothing", "an object", "the reflog"])
def test_a_limit_on_file_size_is_named_and_leaves_no_lock(tmp_path, cli, way, size):
    repo = busy_repo(tmp_path / "store")
    repo.git("config", "core.logAllRefUpdates", "true")
    log = repo.git_dir / "logs/refs/heads/config/default"
    log.parent.mkdir(parents=True)
    log.write_text(f"{repo.tip()} {repo.tip()} Team <team@example.com> 1 +0000\tby git\n" * 200)
    before, (_, most) = tips(repo), resource.getrlimit(resource.RLIMIT_FSIZE)

    def limited(*arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, most))
        ran = cli(*arguments)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        return ran

    error = failure(
        Forked(lambda: limited("converge", "default", "-C", repo.path, "--json")).result()
    )
    assert (error["code"], tips(repo), locks(repo)) == ("write-failed", before, [])
    assert "ulimit -f" in error["hint"]
    assert cli("converge", "-C", repo.path).code == 0
    repo.fsck()


def test_a_read_only_mount_is_read_and_refuses_writes(small_disk, cli, way):
    repo = busy_repo(small_disk / "store")
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert [cli(name, "-C", repo.path).code for name in ("drift", "doctor", "log")] == [1, 0, 0]
    for arguments in WRITES.values():
        error = failure(cli(*arguments, "-C", repo.path, "--json"))
        assert "mounted for writing" in error["hint"], error


@pytest.fixture
def public(tmp_path, cli, monkeypatch):
    """A folder and a home that other users can reach, with every import of a write done."""
    if IS_ROOT and not all(p.stat().st_mode & 1 for p in Path(yogcfg_templates.__file__).parents):
        pytest.skip("other users cannot read this checkout")
    warm = busy_repo(tmp_path / "warm")
    for arguments in (*WRITES.values(), ("drift",), ("doctor",)):
        cli(*arguments, "-C", warm.path, "--json")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        settings = Path(os.environ["HOME"], ".gitconfig").read_text()
        Path(folder, ".gitconfig").write_text(settings + "[safe]\ndirectory = *\n")
        with monkeypatch.context() as patch, contextlib.chdir(folder):
            patch.setenv("HOME", folder)
            yield Path(folder)


def as_user(user, *arguments):
    def become():
        # libgit2 looked for the home folder when it was imported.
        pygit2.settings.search_path[pygit2.enums.ConfigLevel.GLOBAL] = os.environ["HOME"]
        os.umask(0o022)
        if IS_ROOT:
            os.setgroups([GROUP])
            os.setgid(user)
            os.setuid(user)

    return run_after(become, *arguments)


def test_a_repository_that_may_not_be_written_is_read_and_refuses_writes(way, public):
    repo = busy_repo(public / "store")
    before = repo.state()
    subprocess.run(["chmod", "-R", "a+rX,a-w", repo.path], check=True)
    assert [as_user(USERS[0], name, "-C", repo.path).code for name in ("drift", "doctor")] == [1, 0]
    for arguments in WRITES.values():
        error = failure(as_user(USERS[0], *arguments, "-C", repo.path, "--json"))
        assert error["code"] == "write-failed"
        assert "a user who may write there" in error["hint"], error
    assert repo.state() == before


def test_refs_that_may_not_be_read_are_never_healthy(public):
    repo = busy_repo(public / "store")
    (repo.git_dir / "refs/heads/config").chmod(0)
    assert [as_user(USERS[0], name, "-C", repo.path).code for name in ("drift", "doctor")] == [2, 2]


def test_what_one_member_of_a_group_writes_the_next_can_build_on(public):
    repo = busy_repo(public / "store", "--shared=group")
    repo.git("pack-refs", "--all")
    if IS_ROOT:
        subprocess.run(["chgrp", "-R", str(GROUP), repo.path], check=True)
    writes = [WRITES[name] for name in ("handoff", "fork", "join", "converge")]
    for number, arguments in enumerate([*writes, ("retire", "new"), ("retire", "child")]):
        ran = as_user(USERS[number % 2], *arguments, "-C", repo.path)
        assert ran.code == 0, ran.err
    folders = [path for path in repo.git_dir.rglob("*") if path.is_dir()]
    assert [path for path in folders if path.stat().st_mode & 0o2070 != 0o2070] == []
    assert list(tips(repo)) == [
        "refs/heads/config/default",
        *(f"refs/yogcfg/retired/{name}" for name in ("child", "new")),
    ]
    repo.fsck()


NEEDED = {
    "commit": "config/default",
    "root tree": "config/default^{tree}",
    "tree": "config/default:descriptions/tools",
    "blob": "config/default:providers.yaml",
}


@pytest.mark.parametrize("harm", ["removed", "emptied", "garbled"])
@pytest.mark.parametrize("kind", NEEDED)
def test_a_missing_object_is_named_by_whatever_needs_it(tmp_path, cli, kind, harm):
    repo = busy_repo(tmp_path / "store")
    file = object_file(repo, NEEDED[kind])
    data, id, before = file.read_bytes(), file.parent.name + file.name, tips(repo)
    file.unlink()
    if harm != "removed":
        file.write_bytes(b"" if harm == "emptied" else data[:20] + bytes(8) + data[28:])

    for arguments in (("drift", "default"), ("converge", "default"), ("join", "child")):
        error = failure(cli(*arguments, "-C", repo.path, "--json"))
        assert error["code"] == "missing-object" and id in error["message"], error
    ran = cli("doctor", "-C", repo.path)
    assert ran.code == 1 and id in ran.out
    # These need not read it. If they go on, they add to the history and change none of it.
    others = [("log",), ("lineage", "show"), ("resume",), WRITES["fork"], WRITES["handoff"]]
    for arguments in others:
        ran = cli(*arguments, "-C", repo.path, "--json")
        assert ran.code == 0 or failure(ran)["code"] == "missing-object", ran

    file.unlink(missing_ok=True)
    file.write_bytes(data)
    repo.fsck()
    for ref, tip in before.items():
        repo.git("merge-base", "--is-ancestor", tip, ref)


@pytest.mark.parametrize("arguments", [*WRITES.values(), ("doctor",)], ids=lambda words: words[0])
def test_nothing_is_written_to_a_sha256_repository(tmp_path, cli, arguments):
    repo = GitRepo.create(tmp_path / "store", "--object-format=sha256")
    repo.commit(config("multi_tool"))
    before = repo.state()
    assert cli(*arguments, "-C", repo.path, "--json").error == "unsupported-repository"
    assert repo.state() == before
