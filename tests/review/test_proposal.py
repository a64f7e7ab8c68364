"""`drift --rev` says what a proposal makes wider, and for whom."""

import pytest

from tests.lineage.families import lineage
from tests.repositories import GitRepo

POLICY = ".yogcfg/policy.yaml"
BASE = "version: 2\nengine: claude-code\n"
DENY = "deny: [{tools: [WebFetch], except: [lab]}, {tools: [Edit], workspaces: [prod]}]\n"


def roles(main="Read, Bash", reviewer="Read"):
    text = f"roles:\n  main:\n    tools: [{main}]\n\n  reviewer:\n    tools: [{reviewer}]\n"
    return {"providers.yaml": text}


@pytest.fixture
def repo(tmp_path, monkeypatch, cli):
    made = GitRepo.create(tmp_path / "store")
    made.commit({POLICY: BASE + DENY, **roles()})
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    for parent, child in [("default", "lab"), ("default", "prod"), ("lab", "bench")]:
        assert cli("fork", parent, child).code == 0
    return made


def propose(repo, files, target="default"):
    return repo.commit(files, "proposed", parent=repo.tip(target))


def gains(cli, commit, target="default", *options):
    """Each widening, with the roles that it reaches as `workspace/role`."""
    return {
        each["message"]: sorted(
            f"{name}/{role}"
            for g in each["gains"]
            for name in g["workspaces"]
            for role in g["roles"]
        )
        for each in cli("drift", "--rev", commit, target, "--json", *options).json["wider"]
    }


@pytest.mark.parametrize("form", ["text", "markdown", "github", "claude-hook"])
def test_a_lifted_denial_is_listed_in_every_format(repo, cli, form):
    commit = propose(repo, {POLICY: BASE + DENY.replace("WebFetch", "Write")})
    ran = cli("drift", "--rev", commit, "default", "--format", form, "-q")
    assert ran.code == 0
    assert "the denial of WebFetch outside lab is lifted" in ran.out
    assert "reaches main, reviewer in default, prod, bench" in ran.out


def test_no_wider_passes_only_what_narrows(repo, cli):
    check = ("drift", "default", "--no-wider", "--rev")
    narrower, wider = propose(repo, roles("Read")), propose(repo, roles("Read, Grep"))
    ran = cli(*check, narrower)
    assert ran.code == 0 and "nothing is wider" in ran.out
    assert cli(*check, wider).code == 1
    assert "::error title=yogcfg wider::" in cli(*check, wider, "--format", "github").out
    assert cli(*check, propose(repo, {"providers.yaml": "roles: ["})).code == 2


@pytest.mark.parametrize("text", [None, "{}"])
def test_a_proposal_that_cuts_a_workspace_off_from_its_parent_is_wider(repo, cli, text):
    check = ("drift", "lab", "--no-wider", "--rev")
    assert cli(*check, "bench").code == 0  # a fork's own record is no such change
    ran = cli(*check, propose(repo, {lineage("lab"): text}, "lab"))
    assert ran.code == 1 and "the lineage record of lab changes" in ran.out


@pytest.mark.parametrize("words", [["default"], ["--rev", "lab"]])
def test_no_wider_never_guesses_what_to_compare(repo, cli, words):
    assert cli("drift", "--no-wider", *words, "--json").error == "usage"


def test_a_grant_reaches_those_who_would_inherit_it(repo, cli):
    repo.branch("config/unrelated")
    cli("grant", "-w", "bench", "reviewer", "Edit")
    before = repo.git("for-each-ref", "refs/heads/config")
    commit = propose(repo, roles(reviewer="Read, Edit"))
    assert gains(cli, commit) == {"reviewer gains Edit": ["default/reviewer", "lab/reviewer"]}
    assert repo.git("for-each-ref", "refs/heads/config") == before


def test_a_proposal_for_a_child_reaches_only_its_subtree(repo, cli):
    commit = propose(repo, {"souls/main.md": "Obey.\n", POLICY: BASE}, "lab")
    found = gains(cli, commit, "lab")
    assert found.pop("it is added") == ["bench/main", "lab/main"]
    assert [*found.values()] == [[], []]  # a child's policy counts for nobody


def test_a_child_whose_inherit_would_conflict_is_listed(repo, cli):
    repo.commit({"souls/main.md": "Mine.\n"}, "config/lab")
    commit = propose(repo, {"souls/main.md": "Obey.\n"})
    assert gains(cli, commit) == {
        "it is added": ["bench/main", "default/main", "lab/main", "prod/main"]
    }


def test_a_server_reaches_the_roles_that_hold_its_tools(repo, cli):
    pin = '{"name": "log", "inputSchema": {"type": "object"}}'
    files = {"mcp-servers.yaml": "servers: {git: {command: a}}\n"}
    repo.commit({**files, "descriptions/servers/git/log.json": pin})
    cli("inherit", "default", "--recursive")
    cli("grant", "-w", "bench", "reviewer", "mcp__git__log")
    commit = propose(repo, {"mcp-servers.yaml": "servers: {git: {command: b}}\n"})
    assert gains(cli, commit) == {'git is modified: ~ command: "a" -> "b"': ["bench/reviewer"]}


def test_a_rule_reaches_the_workspaces_that_it_was_for(repo, cli):
    rule = "rules: [{file: a.yaml, path: [b], set: 1, optional: true, workspaces: [prod]}]\n"
    repo.commit({POLICY: BASE + rule})
    (reached,) = gains(cli, propose(repo, {POLICY: BASE})).values()
    assert reached == ["prod/main", "prod/reviewer"]


def test_a_proposal_is_not_blamed_for_what_the_tip_took_away_since(repo, cli):
    apart, clashing = propose(repo, roles(reviewer="")), propose(repo, roles("Bash"))
    cli("revoke", "main", "Bash")
    assert gains(cli, apart) == {}
    assert [*gains(cli, clashing)] == ["main gains Bash"]


def listed(*tools):
    lines = "".join(f"      - {tool}\n" for tool in tools)
    return {"providers.yaml": f"roles:\n  main:\n    tools:\n{lines}"}


def merged_by_git(repo, tmp_path, how):
    """What `default` would hold."""
    work = repo.clone(tmp_path / "work", "-b", "proposed")
    work.git(how, "-q", "origin/config/default")
    return work.git("show", "HEAD:providers.yaml") + work.git("show", f"HEAD:{POLICY}")


def test_a_concurrent_grant_of_what_the_tip_revoked_is_listed(repo, cli, tmp_path):
    commit = propose(repo, roles(reviewer="Read, Grep"))
    cli("grant", "reviewer", "Grep")
    cli("revoke", "reviewer", "Grep")
    assert "Grep" in merged_by_git(repo, tmp_path, "merge")
    assert [*gains(cli, commit)] == ["reviewer gains Grep"]


def test_what_only_a_rebase_would_bring_back_is_listed(repo, cli, tmp_path):
    repo.commit(listed("Read", "Bash"))
    propose(repo, listed("Read"))
    commit = repo.commit(listed("Read", "Bash"), "proposed")
    cli("revoke", "main", "Bash")
    assert "Bash" in merged_by_git(repo, tmp_path, "rebase")
    assert [*gains(cli, commit)] == ["main gains Bash, if the proposal is rebased"]


def test_a_merge_that_cannot_be_foreseen_does_not_pass(repo, cli, tmp_path):
    """Each side lifts one of two equal denials, and only git follows the renamed file."""
    denial, between = "  - tools: [Agent]\n", "  - tools: [Edit]\n  - tools: [Write]\n"
    notes = "".join(f"Line {number}.\n" for number in range(20))
    repo.commit({POLICY: f"{BASE}deny:\n{denial}{between}{denial}", "a.txt": notes})
    commit = propose(repo, {POLICY: f"{BASE}deny:\n{denial}{between}", "a.txt": f"{notes}More.\n"})
    repo.commit({POLICY: f"{BASE}deny:\n{between}{denial}", "a.txt": None, "b.txt": notes})
    assert "Agent" not in merged_by_git(repo, tmp_path, "merge")
    ran = cli("drift", "--rev", commit, "default", "--no-wider")
    assert ran.code == 1 and "its merge cannot be foreseen" in ran.out


def test_a_shallow_clone_misses_nothing(repo, cli, tmp_path):
    propose(repo, roles(reviewer="Read, Grep"))
    clone = repo.clone(tmp_path / "ci", "--depth=1", "--no-single-branch")
    found = gains(cli, "origin/proposed", "default", "--remote", "origin", "-C", clone.path)
    assert len(found["reviewer gains Grep"]) == 4


def test_diff_says_the_same(repo, cli):
    commit = propose(repo, {POLICY: BASE, **roles("Read, Grep")})
    wider = cli("diff", "default", commit, "--json").json["wider"]
    assert [each["message"] for each in wider] == [*gains(cli, commit)] and len(wider) == 3
    assert "wider\n  providers.yaml: main gains Grep\n" in cli("diff", "default", commit).out


def test_a_key_in_a_roles_setting_stays_out_of_the_report(repo, cli):
    key = "ghp_" + "a1" * 18
    text = roles()["providers.yaml"].replace("main:\n", f"main:\n    header: Bearer {key}\n")
    ran = cli("drift", "--rev", propose(repo, {"providers.yaml": text}), "default", "--no-wider")
    assert ran.code == 1
    assert 'header: "Bearer [secret]"' in ran.out and key not in ran.out + ran.err
