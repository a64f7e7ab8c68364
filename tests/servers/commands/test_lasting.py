"""A revocation lasts, and what was only lost comes back."""

import pytest

from tests.scripted_server import tool
from tests.servers.commands.releases import held

UPDATE = "server update notes --allow control"
RENAME = f"{UPDATE} --rename wipe=erase"
UNDO = "revert default --allow control"
ROLL_OUT = "inherit default --recursive"
WIPE = "worker mcp__notes__wipe"
POLICY = ".yogcfg/policy.yaml"


@pytest.fixture
def family(notes, ok):
    ok("fork default kid")
    ok("fork kid grandkid")
    return notes


def holdings(repo):
    return [held(repo, workspace=name) for name in ("default", "kid", "grandkid")]


def deny(repo, tool, scope=""):
    return repo.commit({POLICY: f"version: 2\ndeny: [{{tools: [mcp__notes__{tool}]{scope}}}]\n"})


def test_an_upgrade_and_its_undoing_do_not_bring_a_revoked_tool_back(repo, family, ok):
    revoked = ok(f"revoke {WIPE} -w kid")["commit"]
    ok(UPDATE, family.two)
    ok(ROLL_OUT)
    ok(UNDO)
    (warning,) = ok(ROLL_OUT)["warnings"]
    assert holdings(repo) == ["read wipe", "read", "read"]
    assert f"since {revoked[:7]} revoked it" in warning and f"grant {WIPE} -w kid" in warning


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_revoke_and_grant_further_up_do_not_either(repo, family, ok, by_hand):
    if by_hand:
        text = repo.show("providers.yaml", "kid").replace(b", mcp__notes__wipe", b"")
        repo.commit({"providers.yaml": text}, "config/kid")
    else:
        ok(f"revoke {WIPE} -w kid")
    for step in (f"revoke {WIPE}", ROLL_OUT, f"grant {WIPE}", ROLL_OUT):
        ok(step)
    assert holdings(repo) == ["read wipe", "read", "read"]
    ok(f"grant {WIPE} -w kid")
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe"] * 3


def test_a_revocation_follows_a_rename_and_its_undoing(repo, family, ok):
    ok(f"revoke {WIPE} -w grandkid")
    ok(RENAME, family.two)
    ok(ROLL_OUT)
    assert holdings(repo) == ["erase read", "erase read", "read"]
    ok("revoke worker mcp__notes__erase -w kid")
    ok(UNDO)
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe", "read", "read"]


def test_a_child_s_limit_follows_a_rename_and_its_undoing(repo, family, ok):
    repo.commit({POLICY: "version: 2\nengine: claude-code\n"})
    family.one.change(tools=[tool("wipe", id={"type": "string"})])
    family.two.change(tools=[tool("erase", id={"type": "string"})])
    for step in (UPDATE, ROLL_OUT, f"grant {WIPE} --where id=a* -w kid", ROLL_OUT):
        ok(step)
    ok(RENAME, family.two)
    ok(ROLL_OUT)
    assert holdings(repo) == ["erase", *["erase(--where id=a*)"] * 2]
    ok(UNDO)
    ok(ROLL_OUT)
    assert holdings(repo) == ["wipe", *["wipe(--where id=a*)"] * 2]


def test_a_denial_that_follows_a_rename_is_not_said_to_match_nothing(repo, notes, ok):
    deny(repo, "wipe", ", roles: [reviewer]")
    ok(RENAME, notes.two)
    assert ok("drift --strict")["workspaces"][0]["findings"] == []


def test_a_revocation_outlasts_a_rename_that_git_reverted(repo, family, ok, tmp_path):
    ok(RENAME, family.two)
    ok(ROLL_OUT)
    ok("revoke worker mcp__notes__erase -w kid")
    work = repo.clone(tmp_path / "work")
    work.git("revert", "--no-edit", "HEAD")
    work.git("push", "-q")
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe", "read", "read"]


def test_undoing_a_rename_does_not_undo_a_later_revocation(repo, notes, ok):
    renamed = ok(RENAME, notes.two)["commit"]
    ok("revoke worker mcp__notes__erase")
    ok(f"revert {renamed} --allow control")
    assert held(repo) == "read"


def test_a_grant_under_the_new_name_outlasts_the_undoing_of_a_rename(repo, notes, ok, refused):
    renamed = ok(RENAME, notes.two)["commit"]
    ok("grant reviewer mcp__notes__erase")
    assert "reviewer gains mcp__notes__wipe" in refused("control", f"revert {renamed}")["message"]
    ok(f"revert {renamed} --allow control")
    assert (held(repo), held(repo, "reviewer")) == ("read wipe", "read wipe")


def test_undoing_a_join_takes_what_it_granted_under_a_new_name(repo, family, ok):
    ok(f"{RENAME} -w kid", family.two)
    ok("grant reviewer mcp__notes__erase -w kid")
    ok("join kid --allow control")
    ok(UNDO)
    assert (held(repo), held(repo, "reviewer")) == ("read wipe", "read")


@pytest.mark.parametrize(("field", "left"), [("id", "wipe(--where id=a*)"), ("key", "")])
def test_undoing_a_rename_keeps_a_later_limit_or_gives_nothing(repo, notes, ok, field, left):
    repo.commit({POLICY: "version: 2\nengine: claude-code\n"})
    notes.one.change(tools=[tool("wipe", id={"type": "string"})])
    notes.two.change(tools=[tool("erase", **{field: {"type": "string"}})])
    ok(UPDATE)
    renamed = ok(RENAME, notes.two)["commit"]
    for role in ("worker", "reviewer"):
        ok(f"grant {role} mcp__notes__erase --where {field}=a*")
    warnings = ok(f"revert {renamed} --allow control")["warnings"]
    assert (held(repo), held(repo, "reviewer")) == (left, left)
    assert ("reviewer does not get" in str(warnings)) == (not left)


def test_a_grant_or_revoke_is_undone_under_the_tools_new_name(repo, notes, ok):
    given = ok("grant reviewer mcp__notes__wipe")["commit"]
    taken = ok(f"revoke {WIPE}")["commit"]
    ok(RENAME, notes.two)
    ok(f"revert {given}")
    ok(f"revert {taken} --allow control")
    assert (held(repo), held(repo, "reviewer")) == ("erase read", "read")


def test_a_canary_that_renames_does_not_undo_its_parents_revocation(repo, family, ok):
    ok(f"{RENAME} -w kid", family.two)
    ok(f"revoke {WIPE}")
    ok("join kid --allow control")
    ok(ROLL_OUT)
    assert holdings(repo) == ["read"] * 3


def test_a_denial_follows_a_rename(repo, family, ok, refused):
    deny(repo, "wipe", ", workspaces: [kid]")
    ok(RENAME, family.two)
    ok("inherit kid")
    assert holdings(repo)[:2] == ["erase read", "read"]
    refused("denied-tool", "grant worker mcp__notes__erase -w kid")


def test_a_denial_follows_a_rename_back(repo, notes, ok):
    renamed = ok(RENAME, notes.two)["commit"]
    deny(repo, "erase")
    ok(f"revert {renamed} --allow control")
    assert held(repo) == "read"


def test_what_a_denial_took_returns_when_it_is_undone(repo, family, ok):
    denial = deny(repo, "wipe")
    ok("converge")
    converged = repo.tip()
    assert holdings(repo) == ["read"] * 3
    ok(f"revert {denial} --allow control")
    ok(f"revert {converged} --allow control")
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe"] * 3


def test_a_childs_own_grant_returns_with_its_tool(repo, family, ok):
    ok("grant worker mcp__notes__write -w kid")
    ok(UPDATE, family.three)
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe"] * 3
    ok(UNDO)
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe", "read wipe write", "read wipe write"]


def test_it_returns_too_if_it_met_the_upgrade_in_a_sync(repo, family, ok, tmp_path):
    laptop = repo.clone(tmp_path / "laptop.git", "--bare")
    ok("grant worker mcp__notes__write -w kid")
    there = f"-C {laptop.path}"
    ok(f"{UPDATE} {there}", family.three)
    for step in (ROLL_OUT, "sync", UNDO, ROLL_OUT):
        ok(f"{step} {there}")
    assert held(laptop, workspace="kid") == "read wipe write"


def test_inherit_takes_back_what_a_git_merge_of_the_parent_gave_back(repo, family, ok):
    ok(f"revoke {WIPE} -w kid")
    for step in (f"revoke {WIPE}", "inherit kid", f"grant {WIPE}"):
        ok(step)
    tree = repo.git("merge-tree", "--write-tree", "config/kid", "config/default")
    parents = ("-p", "config/kid", "-p", "config/default")
    repo.branch("config/kid", repo.git("commit-tree", tree, *parents, "-m", "Merge"))
    assert held(repo, workspace="kid") == "read wipe"
    ok("inherit kid")
    assert held(repo, workspace="kid") == "read"


def test_a_revocation_reaches_the_fork_whose_grant_was_squashed(repo, family, ok):
    ok("grant worker mcp__notes__write -w kid")
    repo.commit({"providers.yaml": repo.show("providers.yaml", "kid")}, message="Squash")
    ok("revoke worker mcp__notes__write")
    ok("join kid --allow control")
    assert held(repo) == "read wipe"
    ok(ROLL_OUT)
    assert holdings(repo) == ["read wipe"] * 3


def test_a_reverted_join_can_be_made_again(repo, family, ok):
    ok("grant worker mcp__notes__write -w kid")
    repo.commit({"notes.md": "Tried.\n"}, "config/kid")
    for _ in range(2):
        ok("join kid --allow control")
        assert (held(repo), repo.show("notes.md")) == ("read wipe write", b"Tried.\n")
        assert not ok("join kid")["changed"]
        ok(UNDO)
        assert (held(repo), "notes.md" in repo.files()) == ("read wipe", False)


def test_a_join_can_be_made_again_until_the_child_inherits_the_undo(repo, family, ok):
    ok("grant worker mcp__notes__write -w kid")
    for step in ("join kid --allow control", ROLL_OUT, UNDO, "join kid --allow control"):
        ok(step)
    assert held(repo) == "read wipe write"


def test_a_join_past_the_limit_names_the_limit(repo, ok, refused):
    def providers(worker, reviewer):
        ones = ", ".join(["1"] * 19_981)
        roles = f"worker:\n    tools: [{worker}]\n  reviewer:\n    tools: [{reviewer}]"
        return {"providers.yaml": f"roles:\n  {roles}\n    x: [{ones}]\n"}

    repo.commit(providers("a", "a"))
    ok("fork default kid")
    repo.commit(providers("a, b, c, d", "a"))
    repo.commit(providers("a", "a, b, c, d"), "config/kid")
    assert "20,000" in refused("too-large", "join kid --allow control")["message"]


def test_a_rollout_groups_equal_results_and_ends_with_a_summary(repo, family, ok, cli):
    ok("fork default other")
    ok(f"revoke {WIPE} -w other")
    ok(f"revoke {WIPE}")
    assert cli(*ROLL_OUT.split()).out.splitlines() == [
        "2 workspaces inherited: kid, grandkid",
        "  worker: -mcp__notes__wipe",
        f"config/other: inherited from default ({repo.tip('other')[:7]})",
        "3 workspaces: 3 changed",
    ]
