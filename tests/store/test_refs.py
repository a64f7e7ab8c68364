"""We read refs from their files, so git is the judge of what we find there."""

import json
import os
import random

import pytest

from tests.commands import finish, spawn
from tests.faults.scenes import follow
from tests.repositories import GitRepo, config, git
from yogcfg.base.options import Options
from yogcfg.store import worktrees
from yogcfg.workspace.context import Context

PARTS = [
    "a",
    "b",
    "config",
    "é",
    "e\u0301",
    "\udce9",
    "a\u00a0",
    "\u2028",
    "\x85",
    "@",
    "-x",
    "HEAD",
]
SPELLINGS = ["{}\n", "{}", "{}\r\n", "{} and a remark\n", "{}\t\n\n"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("seed", range(12))
def test_our_refs_and_head_are_gits(repo, session, seed):
    chance, commits = random.Random(seed), [repo.commit({"a": str(n)}) for n in range(3)]
    direct = ["refs/heads/config/default"]
    for _ in range(25):
        ref = "refs/heads/config/" + "/".join(chance.choices(PARTS, k=chance.randint(1, 2)))
        links = ("-c", f"core.preferSymlinkRefs={chance.random() < 0.5}")
        commit, target = chance.choice(commits), chance.choice(direct)
        steps = [
            *[("update-ref", "--no-deref", ref, commit)] * 3,
            (*links, "symbolic-ref", ref, target),
            (*links, "symbolic-ref", "HEAD", chance.choice([ref, target])),
            ("update-ref", "--no-deref", "-d", ref),
            ("pack-refs", "--all"),
        ]
        if ref != target:
            repo.git(*chance.choice(steps), check=False)  # `a` and `a/b` cannot both exist
        file = repo.git_dir / ref
        if file.is_file() and not file.is_symlink():
            text = os.fsdecode(file.read_bytes()).rstrip("\n")
            if text.startswith("ref: "):
                file.write_bytes(os.fsencode(text.replace(" ", chance.choice(["", " \t"]), 1)))
            else:
                file.write_text(chance.choice(SPELLINGS).format(text[:40].upper()))
                direct.append(ref)

        rows = repo.git("for-each-ref", "--format=%(refname:lstrip=1) %(objectname)").split("\n")
        listed, ours = dict(row.split(" ") for row in rows), session.store.refs.under("refs/")
        # git reads a symlink as a symbolic ref when it is named, but not in a listing.
        for name in [
            name for name in {*ours, *listed} if (repo.git_dir / "refs" / name).is_symlink()
        ]:
            listed[name] = repo.git("rev-parse", "-q", "--verify", f"refs/{name}", check=False)
        assert ours == {name: id for name, id in listed.items() if id}
        if head := repo.git("symbolic-ref", "HEAD", check=False):
            assert worktrees.head_branch(session.store) == head


@pytest.mark.parametrize("links", ["true", "false"])
@pytest.mark.parametrize("branch", ["config/default", "alias"])
def test_a_branch_is_checked_out_however_head_names_it(repo, cli, tmp_path, links, branch):
    clone = repo.clone(tmp_path / "clone")
    clone.git("symbolic-ref", "refs/heads/alias", "refs/heads/config/default")
    clone.git("config", "core.preferSymlinkRefs", links)
    clone.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    assert cli("revoke", "-C", clone.path, "worker", "bash", "--json").error == "checked-out"
    assert cli("drift", "-C", clone.path, "--staged").code == 0


@pytest.mark.parametrize("name", ["café", "caf\udce9", "a\u00a0"], ids=ascii)
@pytest.mark.parametrize("locale", [{}, ASCII_LOCALE], ids=["utf-8", "ascii"])
@pytest.mark.parametrize("packed", [False, True])
def test_names_are_bytes_in_any_locale(tmp_path, name, locale, packed):
    def run(*arguments):
        return finish(spawn(*arguments, env=os.environ | locale))

    repo = GitRepo.create(tmp_path / name)
    repo.commit(config("bash, multi_tool"), f"config/{name}", parent=repo.commit(config()))
    clone = repo.clone(tmp_path / f"{name}-clone", "-b", f"config/{name}")
    if packed:
        repo.git("pack-refs", "--all")
    rows = json.loads(run("drift", "-C", repo.path, "--json").stdout)["workspaces"]
    assert [row["status"] for row in rows] == ["clean", "drift"]
    assert "checked out" in run("converge", name, "-C", clone.path).err
    git(clone.path, "switch", "-q", "--detach")
    assert run("converge", "-C", clone.path).code == run("sync", "-C", clone.path).code == 0
    assert run("revoke", "-w", name, "worker", "bash", "-C", repo.path).code == 0
    assert (repo.count(name), len(repo.git("for-each-ref").split("\n"))) == (4, 2)


def test_a_linked_work_tree_may_have_any_folder_name(repo, tmp_path):
    folder = tmp_path / "caf\udce9\u00a0"
    repo.git("worktree", "add", "-q", folder, "config/default")
    store = Context.open(Options(repo=folder)).store
    assert worktrees.checked_out(store) == {"refs/heads/config/default": str(folder)}
    assert worktrees.work_tree(store) == str(folder)


def test_a_symlink_from_head_to_a_packed_branch_is_named_with_its_remedy(repo, cli):
    repo.git(
        "-c", "core.preferSymlinkRefs=true", "symbolic-ref", "HEAD", "refs/heads/config/default"
    )
    repo.git("pack-refs", "--all")
    ran = cli("drift", "-C", repo.git_dir, "--json")
    assert ran.error == "unsupported-repository"
    follow(ran.json["error"]["hint"])
    assert cli("drift").code == 0
