"""`drift` in each kind of clone, on the index, and on any commit."""

import shutil
import subprocess

import pytest

from tests.repositories import PROVIDERS, config

DRIFTING = config("bash, multi_tool")


@pytest.fixture
def origin(repo, monkeypatch):
    """A clean `default` with a history, and a drifting `review`."""
    monkeypatch.delenv("YOGCFG_REPO")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit(DRIFTING, "config/review", parent=repo.commit({"notes.md": "one\n"}))
    return repo


@pytest.fixture
def clone(origin, tmp_path, monkeypatch):
    made = origin.clone(tmp_path / "clone")
    monkeypatch.chdir(made.path)
    return made


def statuses(ran):
    return {each["name"]: each["status"] for each in ran.json["workspaces"]}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--depth=1 --no-single-branch",
        "--filter=blob:none --no-checkout",
        "--filter=tree:0 --no-checkout",
        "--filter=blob:none --bare",
        "--bare",
        "--mirror",
    ],
)
def test_each_kind_of_clone_gives_the_origins_answer(origin, cli, tmp_path, options):
    clone = origin.clone(tmp_path / "clone", *options.split())
    lacks = "?" in clone.git("rev-list", "--objects", "--all", "--missing=print")
    assert lacks == ("--filter" in options)
    remote = [] if "--bare" in options or "--mirror" in options else ["--remote", "origin"]

    ran = cli("drift", "-C", clone.path, *remote, "--diff", "--json")

    assert (ran.code, statuses(ran)) == (1, {"default": "clean", "review": "drift"})
    expected = cli("drift", "-C", origin.path, "--diff", "--json").json["workspaces"]
    assert ran.json["workspaces"] == [row | {"repository": str(clone.path)} for row in expected]
    clone.git("fsck")


def test_a_blobless_clone_fetches_what_the_tips_lack_in_one_request(origin, cli, tmp_path):
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none", "--bare")
    cli("drift", "-C", clone.path)
    assert len(list(clone.path.glob("objects/pack/*.pack"))) == 2


def test_a_blobless_clone_without_its_origin_is_not_clean(origin, cli, tmp_path):
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none", "--no-checkout")
    shutil.rmtree(origin.path)
    ran = cli("drift", "-C", clone.path)
    assert ran.code == 2 and "fetch origin" in ran.err


@pytest.mark.parametrize("remote", [[], ["--remote", "origin"]])
@pytest.mark.parametrize("options", ["--single-branch", "--depth=1", "--single-branch -b main"])
def test_a_single_branch_clone_names_the_command_that_fixes_it(
    origin, cli, tmp_path, options, remote
):
    origin.commit({"README.md": "code\n"}, "main")
    clone = origin.clone(tmp_path / "clone", *options.split())
    drift = ("drift", "-C", clone.path, *remote, "--json")

    ran = cli(*drift)

    assert ran.error in ("single-branch-clone", "no-workspaces")
    subprocess.run(ran.json["error"]["hint"], shell=True, cwd=clone.path, check=True)
    assert statuses(cli(*drift)) == {"default": "clean", "review": "drift"}


def test_staged_sees_the_fix_that_the_tip_lacks(clone, cli):
    clone.git("switch", "config/review")
    (clone.path / "providers.yaml").write_text(PROVIDERS.format(worker="clients"))
    assert statuses(cli("drift", "--staged", "--json")) == {"review": "drift"}
    clone.git("add", ".")
    before = clone.state()
    assert statuses(cli("drift", "--staged", "--json")) == {"review": "clean"}
    assert cli("drift", "review").code == 1
    assert clone.state() == before


def test_staged_judges_default_by_the_staged_policy(clone, cli):
    (clone.path / ".yogcfg").mkdir()
    policy = "version: 1\nroles: {worker: {require: [python]}}\n"
    (clone.path / ".yogcfg/policy.yaml").write_text(policy)
    clone.git("add", "--intent-to-add", ".")
    assert cli("drift", "--staged").code == 0
    clone.git("add", ".")
    assert "grant python" in cli("drift", "--staged").out


def test_staged_needs_a_config_branch_or_a_name(origin, clone, cli):
    clone.git("switch", "-c", "topic", "origin/config/review")
    assert cli("drift", "--staged", "--json").error == "not-checked-out"
    assert statuses(cli("drift", "--staged", "review", "--json")) == {"review": "drift"}
    assert cli("drift", "--staged", "-C", origin.path, "--json").error == "not-checked-out"


def test_staged_refuses_an_unresolved_merge(clone, cli):
    (clone.path / "providers.yaml").write_text(PROVIDERS.format(worker="clients"))
    clone.git("commit", "-am", "narrow")
    clone.git("merge", "origin/config/review", check=False)
    assert cli("drift", "--staged", "--json").error == "unmerged"


def test_staged_sees_what_a_sparse_checkout_hides(clone, cli):
    clone.git("sparse-checkout", "set", "--sparse-index", "souls")
    assert not (clone.path / "descriptions").exists()
    assert cli("drift", "--staged").code == 0


def test_rev_checks_any_commit_as_the_workspace_that_holds_it(origin, clone, cli):
    clone.git("tag", "-am", "release", "v1", "origin/config/review")
    for rev, expected in [
        ("review~1", {"review": "clean"}),
        (origin.tip("review")[:10], {"review": "drift"}),
        ("v1", {"review": "drift"}),
        ("HEAD~1", {"default": "clean"}),
    ]:
        assert statuses(cli("drift", "--rev", rev, "--json")) == expected
    assert cli("drift", "--rev", "absent", "--json").error == "unknown-revision"
    assert cli("drift", "--rev", "HEAD", "--staged", "--json").error == "usage"


def test_rev_on_a_remote_starts_from_that_remotes_tip(origin, clone, cli):
    pushed = origin.commit(DRIFTING)
    clone.git("fetch")
    ran = cli("drift", "--remote", "origin", "--rev", "default", "--json")
    assert (ran.code, ran.json["workspaces"][0]["tip"]) == (1, pushed)


def test_rev_takes_the_workspace_from_a_tracking_branchs_name(origin, clone, cli):
    clone.git("branch", "config/review", "origin/config/review")
    origin.commit({".yogcfg/policy.yaml": "version: 1\n"}, "config/review")
    clone.git("fetch")
    assert statuses(cli("drift", "--rev", "origin/config/review", "--json")) == {"review": "drift"}


def test_a_workspace_cannot_pose_as_the_commit_that_is_asked_about(repo, cli):
    clean, drifting = repo.tip(), repo.commit(DRIFTING)
    for name in ("HEAD", drifting):
        repo.branch(f"config/{name}", clean)
        assert cli("drift", "default", "--rev", name).code == 1
        assert cli("drift", "default", "--rev", f"config/{name}").code == 0


def test_a_branch_off_a_child_is_not_judged_by_the_childs_old_policy(repo, cli):
    cli("fork", "default", "kid")
    repo.commit({".yogcfg/policy.yaml": "version: 1\nroles: {worker: {require: [python]}}\n"})
    repo.commit({"notes.md": "one\n"}, "topic", parent=repo.tip("kid"))
    assert statuses(cli("drift", "--rev", "topic", "--json")) == {"kid": "drift"}
