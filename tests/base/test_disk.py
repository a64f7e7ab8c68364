import os

import pytest

from yogcfg.base import disk as disks
from yogcfg.base.disk import Disk
from yogcfg.store.refs import Refs


def test_a_look_that_fails_leaves_no_record_to_replay(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    disk = Disk(remember=True)
    assert disk.read(str(tmp_path / "absent")) is None
    assert disk.seen
    with pytest.raises(OSError, match="symbolic links"):
        disk.read(str(tmp_path / "loop"))
    assert disk.seen is None


def test_a_symlink_is_a_symbolic_ref_only_if_it_points_into_refs(tmp_path):
    (tmp_path / "file").write_text("an id")
    (tmp_path / "symbolic").symlink_to("refs/heads/main")
    (tmp_path / "plain").symlink_to("file")
    assert Disk().read_ref(str(tmp_path / "symbolic")) == b"ref: refs/heads/main"
    assert Disk().read_ref(str(tmp_path / "plain")) == b"an id"


def test_only_what_exists_can_be_another_users(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    paths = ("file", "absent", "file/below")
    assert [Disk().is_foreign(str(tmp_path / path)) for path in paths] == [True, False, False]


@pytest.mark.parametrize("reader", ["get", "under", "replay"])
def test_packing_the_refs_between_any_two_reads_hides_no_commit(repo, monkeypatch, reader):
    repo.branch("config/kid")
    look, waiting = disks._observe, []

    def look_beside_packing(probe):
        if waiting and waiting.pop():
            repo.git("pack-refs", "--all")
        return look(probe)

    monkeypatch.setattr(disks, "_observe", look_beside_packing)
    for earlier_reads in range(4):
        repo.git("pack-refs", "--all")
        disk = Disk(remember=True)
        refs = Refs(str(repo.git_dir), disk)
        assert refs.get("refs/heads/config/kid") and refs.get("refs/heads/config/default")
        seen, tip = dict(disk.seen), repo.commit({"count": str(earlier_reads)})
        waiting[:] = [True, *[False] * earlier_reads]
        if reader == "get":
            assert refs.get("refs/heads/config/default") == tip
        elif reader == "under":
            assert refs.under("refs/heads/config/")["default"] == tip
        else:
            assert not disks.is_unchanged(seen)
        waiting.clear()


def test_a_real_path_is_the_one_that_realpath_gives(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    os.symlink("a/b", tmp_path / "link")
    ends = ("", "/", "/a/./b/", "/link", "/link/..", "/link/absent", "/absent/../link", "//a")
    paths = ["/", "link", f"/{tmp_path}", *(f"{tmp_path}{end}" for end in ends)]
    assert [*map(Disk().real, paths)] == [*map(os.path.realpath, paths)]
