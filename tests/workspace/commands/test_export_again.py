"""Keeping a folder in step with a workspace."""

import os
from pathlib import Path

import pytest


def listed(folder="out"):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if not p.is_dir())


def export(cli, *options):
    return cli("file", "export", "out", "--json", *options)


@pytest.fixture
def skills(repo, cli):
    """A folder with the first version of three skills."""
    repo.commit({f"skills/{name}/SKILL.md": f"{name} 1\n" for name in "abc"})
    assert export(cli, "--path", "skills").code == 0
    return Path("out/skills")


def test_path_exports_only_that_part(skills, cli):
    assert listed() == [f"skills/{name}/SKILL.md" for name in "abc"]
    assert export(cli, "--path", "skill").error == "unknown-path"
    assert export(cli, "--path", "skill", "--check").error == "unknown-path"


def test_check_writes_nothing_and_says_what_differs(skills, repo, cli):
    (skills / "mine.md").write_text("mine\n")
    assert export(cli, "--path", "skills", "--check").code == 0
    repo.commit({"skills/a/SKILL.md": "a 2\n", "skills/b/SKILL.md": None, "skills/d": "d\n"})
    before = listed()

    ran = export(cli, "--path", "skills", "--check")

    assert (ran.code, ran.json["differing"]) == (1, ["skills/a/SKILL.md", "skills/d"])
    assert ran.json["removed"] == ["skills/b/SKILL.md"]
    assert listed() == before and (skills / "a/SKILL.md").read_text() == "a 1\n"
    assert cli("file", "export", "absent", "--check").code == 1 and not os.path.exists("absent")


def test_check_sees_a_changed_mode(skills, cli):
    (skills / "a/SKILL.md").chmod(0o755)
    assert export(cli, "--path", "skills", "--check").json["differing"] == ["skills/a/SKILL.md"]


def test_delete_takes_only_earlier_versions_of_the_same_path(skills, repo, cli):
    repo.commit({"skills/a/SKILL.md": "a 2\n"})
    repo.commit({f"skills/{name}/SKILL.md": None for name in "ab"})
    (skills / "b/SKILL.md").write_text("a 1\n")
    (skills / "copy.md").write_text("a 1\n")
    assert export(cli, "--path", "skills").json["removed"] == []
    assert export(cli, "--path", "skills", "--delete", "--dry-run").json["removed"]
    assert (skills / "a").exists()

    ran = export(cli, "--path", "skills", "--delete", "--force")

    assert ran.json["removed"] == ["skills/a/SKILL.md"] and not (skills / "a").exists()
    assert listed() == ["skills/b/SKILL.md", "skills/c/SKILL.md", "skills/copy.md"]
    assert "skills/b/SKILL.md has left the workspace" in ran.json["warnings"][0]


def test_delete_renews_an_outdated_file_and_refuses_an_edited_one(skills, repo, cli):
    repo.commit({"skills/a/SKILL.md": "a 2\n", "skills/b/SKILL.md": None})
    (skills / "c/SKILL.md").write_text("edited\n")
    assert export(cli, "--delete").error == "would-overwrite"
    assert (skills / "b/SKILL.md").exists()
    (skills / "c/SKILL.md").write_text("c 1\n")
    assert export(cli, "--delete").code == 0
    assert listed() == sorted(repo.files()) and (skills / "a/SKILL.md").read_text() == "a 2\n"


def test_a_file_and_a_folder_may_take_each_others_place(skills, repo, cli):
    repo.commit({"skills/a/SKILL.md": None, "skills/b/SKILL.md": None})
    repo.commit({"skills/a": "now a file\n", "skills/b/SKILL.md/part": "now a folder\n"})
    assert export(cli, "--path", "skills", "--delete").code == 0
    assert listed() == ["skills/a", "skills/b/SKILL.md/part", "skills/c/SKILL.md"]


def test_delete_stays_in_the_named_part_and_out_of_linked_folders(skills, repo, cli):
    repo.commit({"skills/[a]/SKILL.md": "odd\n"})
    repo.commit({f"skills/{name}/SKILL.md": None for name in "ab"})
    assert export(cli, "--path", "skills/[a]", "--delete").json["removed"] == []
    os.rename(skills / "b", "elsewhere")
    os.symlink("../../elsewhere", skills / "b")
    assert export(cli, "--delete").json["removed"] == ["skills/a/SKILL.md"]
    assert os.listdir("elsewhere") == ["SKILL.md"]


def test_a_part_that_has_gone_whole_is_deleted(skills, repo, cli):
    repo.commit({f"skills/{name}/SKILL.md": None for name in "abc"})
    assert export(cli, "--path", "skills", "--delete").code == 0
    assert os.listdir("out") == []
