"""However git merges a fork, every workspace stays where it was in the tree."""

import pytest

from tests.faults.scenes import follow
from tests.lineage.families import LINEAGE, grant, granted, lineage, record, write
from tests.repositories import git

POLICY = ".yogcfg/policy.yaml"
TREE = {"default": None, "team": "default", "proposal": "team"}
WAYS = ["merge", "squash", "rebase", "fast-forward"]


def merge(repo, source, target, how="merge"):
    """As a forge does it: in a clone, which then pushes the target."""
    work = repo.path.parent / f"work-{repo.tip(target)}"
    repo.clone(work, "-b", f"config/{target}")
    theirs = f"origin/config/{source}"
    if how == "rebase":
        git(work, "rebase", "-q", "--force-rebase", f"config/{target}", theirs)
    elif how == "squash":
        git(work, "merge", "-q", "--squash", theirs)
        git(work, "commit", "-q", "-m", "Squashed")
    else:
        git(work, "merge", "-q", "--no-edit", "--no-ff" if how == "merge" else "--ff-only", theirs)
    git(work, "push", "-q", "origin", f"HEAD:config/{target}")


def old_fork(repo, parent, child):
    """As releases 0.1 and 0.2 make it."""
    (text,) = record(child, parent, repo.tip(parent)).values()
    repo.commit({LINEAGE: text}, f"config/{child}", parent=repo.tip(parent))


@pytest.fixture
def tree(ok):
    def tree(*options):
        return {row["name"]: row["parent"] for row in ok("lineage", "show", *options)["workspaces"]}

    return tree


@pytest.mark.parametrize("target", ["default", "team"])
@pytest.mark.parametrize("how", WAYS)
def test_a_merged_fork_moves_nobody_and_syncs(repo, ok, tree, tmp_path, how, target):
    ok("fork", "default", "team")
    ok("fork", target, "proposal")
    ok("grant", "reviewer", "python", "-w", "proposal")
    if how != "fast-forward":
        write(repo, target, {"notes.md": "Meanwhile.\n"})
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    write(laptop, target, {"mine.md": "Not pushed yet.\n"})
    merge(repo, "proposal", target, how)

    ok("sync", "-C", laptop.path)
    assert laptop.tip(target) == repo.tip(target)
    assert granted(repo, target, role=1) == "read_file, python"
    assert tree() == TREE | {"proposal": target}
    assert ok("doctor")["findings"] == []
    ok("revoke", "worker", "bash")
    ok("inherit", "default", "--recursive")
    assert {granted(repo, name) for name in TREE} == {"read_file, clients"}


def test_the_push_of_a_merged_fork_passes_the_hook(repo, ok):
    ok("hook", "install", "pre-receive")
    ok("fork", "default", "proposal")
    merge(repo, "proposal", "default")
    assert lineage("proposal") in repo.files()


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_fork_may_be_brought_up_to_date_with_git(repo, ok, tree, tmp_path, how):
    ok("fork", "default", "team")
    ok("fork", "team", "proposal")
    write(repo, "team", {"notes.md": "Meanwhile.\n"})
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    work = repo.clone(tmp_path / "work", "-b", "config/proposal")
    work.git(how, "-q", "origin/config/team")
    work.git("push", "-q", "--force")
    assert tree() == TREE
    ok("sync", "-C", laptop.path)
    assert tree("-C", laptop.path) == TREE


def test_a_git_merge_after_a_join_deletes_no_record(repo, ok, tree):
    ok("fork", "default", "team")
    ok("fork", "team", "proposal")
    ok("revoke", "worker", "bash", "-w", "proposal")
    ok("join", "proposal")
    merge(repo, "team", "proposal")
    assert tree() == TREE


@pytest.mark.parametrize("how", ["join", "squash"])
def test_a_policy_proposed_in_a_fork_holds_once_it_reaches_default(repo, cli, ok, how):
    repo.commit({POLICY: "version: 2\n"})
    ok("fork", "default", "proposal")
    denial = "version: 2\ndeny: [{tools: [bash]}]\n"
    assert cli("file", "put", "-", POLICY, "-w", "proposal", input=denial).code == 0
    assert cli("drift").code == 0
    if how == "join":
        ok("join", "proposal")
    else:
        merge(repo, "proposal", "default", how)
    assert cli("drift", "proposal").code == 1
    assert cli("grant", "reviewer", "bash", "--json").error == "denied-tool"


@pytest.mark.parametrize("target", ["default", "team"])
@pytest.mark.parametrize("how", WAYS)
def test_an_overwritten_record_is_reported_and_repaired(repo, cli, ok, tree, tmp_path, how, target):
    old_fork(repo, "default", "team")
    old_fork(repo, target, "proposal")
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    merge(repo, "proposal", target, how)
    expected = TREE | {"proposal": target}

    assert tree() == expected
    assert "yogcfg lineage repair" in cli("status").out
    (found,) = cli("doctor", "--json").json["findings"]
    assert (found["code"], found["workspaces"]) == ("damaged-lineage", [target])
    ok("revoke", "worker", "bash", "-C", laptop.path)
    ok("inherit", "default", "--recursive", "-C", laptop.path)
    ok("sync", "-C", laptop.path)
    assert {granted(repo, name) for name in TREE} == {"read_file, clients"}

    before = repo.state()
    assert ok("lineage", "repair", "--dry-run")["changed"]
    assert repo.state() == before
    assert [row["name"] for row in ok("lineage", "repair")["workspaces"]] == [target]
    assert not ok("lineage", "repair")["changed"]
    ok("inherit", "default", "--recursive")
    ok("sync", "-C", laptop.path)
    assert ok("doctor", "-C", laptop.path)["findings"] == []
    assert tree("-C", laptop.path) == expected


def test_a_revocation_reaches_a_workspace_whose_record_is_overwritten(repo, cli, ok):
    old_fork(repo, "default", "team")
    old_fork(repo, "team", "proposal")
    merge(repo, "proposal", "team")
    ok("revoke", "worker", "bash")
    ok("inherit", "default", "--recursive")
    assert {granted(repo, name) for name in TREE} == {"read_file, clients"}
    follow(cli("doctor", "--json").json["findings"][0]["hint"])
    assert repo.record(LINEAGE, "team")["workspace"] == "team"  # for earlier releases


@pytest.mark.parametrize("path", [LINEAGE, lineage("team")])
def test_a_deleted_record_is_reported_and_can_be_written_again(repo, cli, ok, tree, path):
    if path == LINEAGE:
        old_fork(repo, "default", "team")
    else:
        ok("fork", "default", "team")
    write(repo, "team", {path: None})
    repo.branch("config/by-hand")
    assert "doubted" in cli("status").out
    (finding,) = cli("doctor", "--json").json["findings"]
    assert finding["code"] == "damaged-lineage" and "lineage adopt team" in finding["hint"]
    ok("lineage", "adopt", "team", "--parent", "default")
    assert tree()["team"] == "default" and cli("doctor").code == 0


def test_a_git_merge_after_a_repair_of_default_orphans_nobody(repo, ok, tree):
    old_fork(repo, "default", "team")
    merge(repo, "team", "default")
    ok("lineage", "repair")
    merge(repo, "default", "team")
    assert tree() == {"default": None, "team": "default"}


@pytest.mark.parametrize("through", ["team", "proposal"])
def test_a_conflict_settled_in_git_does_not_swallow_a_revocation(repo, ok, through):
    ok("fork", "default", "team")
    ok("grant", "worker", "python", "-w", "team")
    ok("fork", "team", "proposal")
    ok("revoke", "worker", "bash")
    work = repo.clone(repo.path.parent / "work", "-b", f"config/{through}")
    work.git("merge", "-q", "--no-edit", "-X", "ours", "origin/config/default")
    work.git("push", "-q")
    if through == "proposal":
        ok("join", "proposal")
    assert "bash" in granted(repo, "team")

    ok("inherit", "default", "--recursive")
    assert {granted(repo, name) for name in TREE.keys() - {"default"}} == {
        "read_file, clients, python"
    }
    ok("grant", "worker", "bash", "-w", "team")
    write(repo, "default", {"notes.md": "Later.\n"})
    ok("inherit", "team")
    assert "bash" in granted(repo, "team")


@pytest.mark.parametrize("puller", ["default", "team"])
def test_a_git_merge_does_not_repeat_a_revocation_that_a_grant_answered(repo, ok, puller):
    ok("fork", "default", "team")
    before = repo.tip()
    ok("revoke", "worker", "bash", "-w", puller)
    if puller == "default":
        ok("inherit", "team")
        repo.commit({"notes.md": "On another machine.\n"}, "config/other", parent=before)
        merge(repo, "default", "other")
        repo.branch("config/default", "config/other")
    else:
        merge(repo, "team", "default")
    ok("grant", "worker", "bash", "-w", "team")
    merge(repo, "default", "team")
    ok("inherit", "team")
    assert "bash" in granted(repo, "team") and "bash" not in granted(repo)


@pytest.mark.parametrize("how", ["sync", "pull"])
def test_a_git_merge_of_the_parent_is_no_grant_on_any_machine(repo, ok, tmp_path, how):
    ok("fork", "default", "team")
    for verb in ("grant", "revoke"):
        ok(verb, "worker", "python", "-w", "team")
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    write(laptop, "default", {"notes.md": "On another machine.\n"})
    ok("grant", "worker", "python")
    merge(repo, "default", "team")
    if how == "pull":
        laptop.git("fetch", "-q", "origin", "config/default:config/pulled")
        merge(laptop, "pulled", "default")
    ok("sync", "-C", laptop.path)
    assert "python" in granted(laptop, "team")
    ok("inherit", "team", "-C", laptop.path)
    assert "python" not in granted(laptop, "team")


@pytest.mark.parametrize("rolled_out", [False, True])
@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("how", WAYS)
def test_a_reverted_proposal_can_be_joined(repo, ok, refused, how, by_hand, rolled_out):
    ok("fork", "default", "proposal")
    if how != "fast-forward":
        write(repo, "default", {"notes.md": "Meanwhile.\n"})
    if by_hand:
        grant(repo, "proposal", "bash, read_file, clients, python")
    else:
        ok("grant", "worker", "python", "-w", "proposal")
    merge(repo, "proposal", "default", how)
    if rolled_out:
        ok("inherit", "proposal")
    ok("revert", "default")
    assert "python" not in granted(repo)

    refused("control", "join", "proposal")
    assert ok("join", "proposal", "--allow", "control")["warnings"] == []
    assert "python" in granted(repo)
    assert not ok("join", "proposal")["changed"]


@pytest.mark.parametrize("source", ["join", "hand"])
@pytest.mark.parametrize("update", ["inherit", "fast-forward"])
def test_a_join_does_not_redo_what_the_child_only_took_over(repo, ok, source, update):
    for name in ("team", "sibling"):
        ok("fork", "default", name)
    merge(repo, "team", "default")
    if source == "join":
        ok("grant", "worker", "python", "-w", "sibling")
        ok("join", "sibling", "--allow", "control")
    else:
        grant(repo, "default", "bash, read_file, clients, python")
    if update == "inherit":
        ok("inherit", "team")
    else:
        merge(repo, "default", "team", update)
    ok("revert", "default")
    ok("join", "team", "--allow", "control")
    assert "python" not in granted(repo)


def test_a_squashed_grant_that_was_revoked_is_withheld_with_a_hint_that_runs(repo, ok):
    ok("fork", "default", "proposal")
    ok("grant", "worker", "python", "-w", "proposal")
    merge(repo, "proposal", "default", "squash")
    ok("revoke", "worker", "python")
    (warning,) = ok("join", "proposal", "--allow", "control")["warnings"]
    assert "python" not in granted(repo)
    follow(warning)
    assert "python" in granted(repo)


def test_a_join_that_is_made_again_says_what_it_withholds(repo, ok):
    ok("fork", "default", "proposal")
    ok("grant", "worker", "python", "-w", "proposal")
    ok("join", "proposal", "--allow", "control")
    ok("revert", "default")
    for verb in ("grant", "revoke"):
        ok(verb, "worker", "python")
    (warning,) = ok("join", "proposal")["warnings"]
    assert "worker does not get python" in warning and "python" not in granted(repo)


@pytest.mark.parametrize("update", ["inherit", "git"])
def test_a_fast_forward_hides_none_of_the_targets_history(repo, ok, monkeypatch, update):
    def on(day, *arguments):
        for who in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{who}_DATE", f"2090-01-0{day}T00:00:00Z")
        return ok(*arguments)["commit"]

    on(1, "fork", "default", "proposal")
    given = on(2, "grant", "reviewer", "python")
    taken = on(4, "revoke", "reviewer", "python")
    if update == "inherit":
        on(5, "inherit", "proposal")
    else:
        merge(repo, "default", "proposal")
    merge(repo, "proposal", "default", "fast-forward")

    assert [each["commit"] for each in ok("log", "--tool", "python")["entries"]] == [taken, given]
    assert ok("log", "--tool", "python", "-w", "proposal")["entries"] == []
    holders = ok("who", "python", "--at", "2090-01-03")["holders"]
    assert [each["workspace"] for each in holders] == ["default"]


def test_a_proposal_reaches_a_workspace_whose_record_is_overwritten(repo, ok):
    old_fork(repo, "default", "team")
    old_fork(repo, "team", "proposal")
    merge(repo, "proposal", "team")
    ok("fork", "default", "more")
    ok("grant", "reviewer", "python", "-w", "more")
    (wider,) = ok("drift", "--rev", "more", "default")["wider"]
    assert [gain["workspaces"] for gain in wider["gains"]] == [[*TREE]]
