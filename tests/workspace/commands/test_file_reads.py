import os
import pty

import pytest

from tests.commands import finish, spawn
from yogcfg.workspace.commands.file_reads import file_cat

BINARY = bytes(range(256))
ODD = {"data.bin": BINARY, "bin/run": ("100755", "#!/bin/sh\n"), "link": ("120000", "../outside")}


def raw_tree(repo, *rows):
    """A tree of (mode, name, id) rows, which git would not make itself."""
    data = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(id) for mode, name, id in rows)
    return repo.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", input=data)


def blob(repo, text):
    return repo.git("hash-object", "-w", "--stdin", input=text)


def commit_tree(repo, tree):
    repo.branch("config/default", repo.git("commit-tree", tree, "-m", "odd"))


def test_ls_agrees_with_git(repo, cli):
    repo.commit(ODD)
    assert sorted(cli("file", "ls").out.splitlines()) == sorted(repo.files())
    assert cli("file", "ls", "bin/", "-l").out.split() == ["executable", "10", "bin/run"]
    assert "did you mean souls?" in cli("file", "ls", "soul").err


def test_cat_gives_a_pipe_the_exact_bytes(repo, cli, session):
    repo.commit(ODD | {"souls/worker.md": b"\xef\xbb\xbfa\r\n\x1b"})
    assert cli("file", "cat", "data.bin").stdout == BINARY == file_cat(session, "data.bin").data
    assert cli("file", "cat", "souls/worker.md").stdout == b"\xef\xbb\xbfa\r\n\x1b"
    assert cli("file", "cat", "link").stdout == b"../outside"
    assert cli("file", "cat", "souls/worker.md", "--rev", "default~1").stdout == b"Work.\n"
    assert cli("file", "cat", "data.bin", "--json").json["encoding"] == "base64"
    assert cli("file", "cat", "souls", "--json").error == "not-a-file"


def test_cat_spells_out_control_characters_on_a_terminal(repo):
    repo.commit({"note": b"\x1b[2J\xff\rx"})
    ours, theirs = pty.openpty()
    finish(spawn("file", "cat", "note", stdout=theirs))
    shown = os.read(ours, 100)
    os.close(ours)
    os.close(theirs)
    assert shown == rb"\x1b[2J\xff\rx"


def test_an_export_that_is_put_back_changes_nothing(repo, cli, tmp_path):
    tip = repo.commit(ODD | {".yogcfg/lineage.json": "{}"})

    assert cli("file", "export", "out", "--dry-run").code == 0
    assert not (tmp_path / "out").exists()
    assert cli("file", "export", "out", "--json").json["written"] == len(repo.files())

    assert (tmp_path / "out/data.bin").read_bytes() == BINARY
    assert os.access("out/bin/run", os.X_OK) and os.readlink("out/link") == "../outside"
    assert cli("file", "export", "out", "--json").json["written"] == 0
    assert (cli("file", "put", "out", ".").code, repo.tip()) == (0, tip)


def test_export_replaces_a_file_only_by_force_and_never_through_a_link(repo, cli, tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "out").mkdir()
    os.symlink("../mine", "out/providers.yaml")
    os.link("mine", "out/manifest.yaml")

    assert cli("file", "export", "out", "--json").error == "would-overwrite"
    assert len(os.listdir("out")) == 2
    assert cli("file", "export", "out", "--force").code == 0

    assert (tmp_path / "mine").read_text() == "mine"
    assert (tmp_path / "out/providers.yaml").read_bytes() == repo.show("providers.yaml")


def test_export_does_not_enter_a_linked_folder(repo, cli, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out").mkdir()
    os.symlink("../elsewhere", "out/souls")
    assert cli("file", "export", "out", "--force", "--json").error == "path-conflict"
    assert (os.listdir("elsewhere"), os.listdir("out")) == ([], ["souls"])


@pytest.mark.parametrize("name", ["..", ".", ".git", ".GIT", "git~1", "link/inner", "../up"])
def test_a_tree_with_a_bad_name_exports_nothing(repo, cli, tmp_path, name):
    inner = raw_tree(repo, ("100644", "file", blob(repo, "x")))
    link = ("120000", "link", blob(repo, ".."))
    for mode, id in (("40000", inner), ("100644", blob(repo, "x"))):
        commit_tree(repo, raw_tree(repo, link, (mode, name, id)))
        assert cli("file", "export", "out", "--json").error == "invalid-path"
        assert os.listdir(tmp_path) == ["store"]


def test_a_name_that_is_both_link_and_folder_is_not_written_through(repo, cli, tmp_path):
    inner = raw_tree(repo, ("100644", "file", blob(repo, "x")))
    commit_tree(repo, raw_tree(repo, ("120000", "a", blob(repo, "..")), ("40000", "a", inner)))
    cli("file", "export", "out")
    assert sorted(os.listdir(tmp_path)) == ["out", "store"]
    assert not os.path.islink("out/a")


def test_export_stays_out_of_the_repository(repo, cli):
    repo.commit({"repo.git/info/note": "x"})
    assert cli("file", "export", repo.path, "--json").error == "invalid-path"


def test_trees_that_repeat_each_other_are_refused(repo, cli):
    mode, id = "100644", blob(repo, "x")
    for _ in range(12):
        mode, id = "40000", raw_tree(repo, *((mode, f"d{n}", id) for n in range(10)))
    commit_tree(repo, id)
    assert cli("file", "export", "out", "--json").error == "too-large"
    assert cli("file", "ls", "--json").error == "too-large"
    assert cli("diff", "default", "default", "--json").error == "too-large"


def test_an_empty_name_is_not_the_current_folder(repo, cli):
    assert cli("file", "export", "", "--json").error == "usage"
