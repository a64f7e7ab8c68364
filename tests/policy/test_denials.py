import pytest

from tests.policy.checking import POLICY, codes, grants, row
from tests.repositories import GitRepo

ROLES = "roles:\n  main:\n    tools: [Read, Bash]\n  reviewer:\n    tools: [Read, Bash]\n"
BASE = "version: 2\nengine: claude-code\n"
DENY = "deny: [{tools: [Bash], roles: [rev*], except: [release-*], reason: Reviewers only read}]\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = GitRepo.holding(tmp_path / "store", {POLICY: BASE, "providers.yaml": ROLES})
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


def test_converge_removes_a_denied_grant_and_gives_the_reason(repo, cli):
    repo.commit({POLICY: BASE + DENY})
    assert codes() == ["drift", "deny"]
    assert cli("converge").code == 0
    assert grants(repo) == {"main": ["Read", "Bash"], "reviewer": ["Read"]}
    assert "Reviewers only read" in repo.git("log", "-1", "--format=%b", "config/default")


@pytest.mark.parametrize(
    ("scope", "drifting"),
    [
        ("except: [b]", ["a", "c", "default"]),
        ("workspaces: [config/b]", ["b"]),
        ("workspaces: ['?'], except: [a]", ["b", "c"]),
    ],
)
@pytest.mark.parametrize(
    "entry",
    [
        "deny: [{tools: [Bash], %s}]",
        "rules: [{file: providers.yaml, path: [roles, main, model], set: haiku, %s}]",
    ],
)
def test_workspaces_with_one_tree_are_judged_by_their_names(repo, cli, entry, scope, drifting):
    repo.commit({POLICY: f"{BASE}{entry % scope}\n"})
    for name in "abc":
        repo.branch(f"config/{name}")
    tip, rows = repo.tip(), cli("drift", "--json").json["workspaces"]
    assert sorted(each["name"] for each in rows if each["status"] == "drift") == drifting
    assert cli("converge").code == 0
    assert [name for name in (*"abc", "default") if repo.tip(name) != tip] == drifting


@pytest.mark.parametrize("tool", ["Bash", "B*"])
def test_grant_refuses_a_denied_tool(repo, cli, tool):
    repo.commit({POLICY: BASE + DENY})
    cli("converge")
    ran = cli("grant", "reviewer", tool)
    assert ran.code == 2 and "Reviewers only read" in ran.err
    assert grants(repo)["reviewer"] == ["Read"]


def test_an_alias_is_denied_as_its_target(repo, cli):
    repo.commit({POLICY: BASE + "deny: [{tools: [Task]}]\n"})
    assert cli("grant", "main", "Agent").code == 2
    repo.commit({POLICY: BASE + "deny: [{tools: [Agent]}]\n"})
    repo.commit({"providers.yaml": ROLES.replace("Bash", "Task")})
    assert codes() == ["drift", "deny", "deny"]


def test_require_all_skips_a_denied_tool(repo, cli):
    repo.commit({POLICY: BASE + DENY + "roles: {'*': {require: all}}\n"})
    assert (cli("converge").code, cli("drift").code) == (0, 0)
    assert set(grants(repo)["main"]) - set(grants(repo)["reviewer"]) == {"Bash"}


def test_no_revert_or_merge_brings_a_denied_tool_back(repo, cli):
    repo.commit({POLICY: BASE + DENY})
    cli("converge")
    cli("revert", repo.tip(), "--allow", "control")
    assert grants(repo)["reviewer"] == ["Read"]

    cli("fork", "default", "release-1")
    cli("fork", "release-1", "helper")
    assert cli("grant", "-w", "release-1", "reviewer", "Bash", "Grep").code == 0
    assert cli("inherit", "helper", "--allow", "control").code == 0
    assert cli("join", "release-1", "--allow", "control").code == 0
    for name in ("helper", "default"):
        assert grants(repo, name)["reviewer"] == ["Read", "Grep"]


def test_a_file_that_grants_a_denied_tool_is_refused(repo, cli):
    repo.commit({POLICY: BASE + DENY})
    cli("converge")
    assert cli("file", "put", "-", "providers.yaml", "--allow", "control", input=ROLES).code == 2


@pytest.mark.parametrize(
    ("entry", "guess"),
    [
        ("{tools: [Bsh]}", "Bash"),
        ("{tools: [ba*]}", "Bash"),
        ("{tools: [Bash], roles: [reviwer]}", "reviewer"),
        ("{tools: [Bash], workspaces: [defualt]}", "default"),
        ("{tools: [Bash], workspaces: [Def*]}", "default"),
        ("{tools: [Write], except: [Default]}", "default"),
    ],
)
def test_a_misspelt_denial_gets_a_note(repo, entry, guess):
    repo.commit({POLICY: f"{BASE}deny: [{entry}]\n"})
    (note,) = row()["notes"]
    assert guess in note


@pytest.mark.parametrize(
    "entry", ["{roles: [a]}", "{tools: []}", "{tools: [a], workspaces: []}", "{tools: ['Bash(*)']}"]
)
def test_a_denial_that_could_deny_nothing_is_refused(repo, cli, entry):
    repo.commit({POLICY: f"{BASE}deny: [{entry}]\n"})
    assert cli("drift", "--json").error == "invalid-policy"


def test_who_names_the_one_exception_among_thirty_and_who_first_granted(repo, cli, monkeypatch):
    for name in ("release-1", *(f"team-{number}" for number in range(28))):
        cli("fork", "default", name)
    with monkeypatch.context() as as_another:
        as_another.setenv("GIT_AUTHOR_NAME", "First Granter")
        assert cli("grant", "reviewer", "WebFetch", "-m", "To read tickets").code == 0
    assert cli("inherit", "default", "--recursive", "--allow", "control").code == 0
    assert len(cli("who", "WebFetch", "--json").json["holders"]) == 30

    repo.commit({POLICY: BASE + DENY.replace("Bash", "Web*")})
    assert (cli("converge").code, cli("drift").code) == (0, 0)

    (holder,) = cli("who", "WebFetch", "--json").json["holders"]
    assert (holder["workspace"], holder["role"]) == ("release-1", "reviewer")
    assert "First Granter" in str(holder["granted"]) and "To read tickets" in str(holder["granted"])
    assert "First Granter" not in str(holder["arrived"])


def test_a_workspace_that_exists_is_no_misspelling_of_another(repo):
    repo.commit({POLICY: BASE + "deny: [{tools: [Bash], workspaces: [team-1]}]\n"})
    repo.branch("config/team-1"), repo.branch("config/team-2")
    assert row("team-2")["notes"] == []


def test_a_denial_may_spell_a_tool_as_its_server_does(repo):
    policy = "version: 2\ndeny: [{tools: ['mcp__db__run.[pq]*']}]\n"
    repo.commit({POLICY: policy, "providers.yaml": ROLES.replace("Bash", "mcp__db__run_query")})
    assert codes().count("deny") == 2


def test_an_exception_survives_merges_both_ways(repo, cli):
    cli("fork", "default", "release-1"), cli("fork", "default", "locked")
    repo.commit({POLICY: BASE + DENY.replace("}]", "}, {tools: [Read], workspaces: [locked]}]")})
    cli("converge")
    assert "reviewer keeps Bash" in cli("inherit", "default", "--recursive").err
    assert cli("join", "locked", "--allow", "control").code == 0
    assert grants(repo, "release-1")["reviewer"] == ["Read", "Bash"]
    assert grants(repo) == {"main": ["Read", "Bash"], "reviewer": ["Read"]}
    assert grants(repo, "locked") == {"main": ["Bash"], "reviewer": []}

    cli("revoke", "main", "Bash"), cli("inherit", "release-1")
    assert grants(repo, "release-1") == {"main": ["Read"], "reviewer": ["Read", "Bash"]}


@pytest.mark.parametrize(("revoker", "respeller"), [("kid", "default"), ("default", "kid")])
def test_writing_a_tool_as_its_alias_undoes_no_revocation(repo, cli, revoker, respeller):
    first = repo.commit({"providers.yaml": ROLES.replace("Bash", "Task")})
    cli("fork", "default", "kid")
    cli("revoke", "reviewer", "Agent", "-w", revoker)
    cli("file", "put", "-", "providers.yaml", "-w", respeller, input=ROLES.replace("Bash", "Agent"))
    assert cli("inherit", "kid").code == 0
    assert grants(repo, "kid") == {"main": ["Read", "Agent"], "reviewer": ["Read"]}
    holders = cli("who", "Agent", "--json").json["holders"]
    assert {holder["granted"]["commit"] for holder in holders} == {first}


def test_a_permission_rule_is_not_taken_for_a_glob(repo, cli):
    assert cli("grant", "main", "Bash(git log:*)").code == 0
    assert grants(repo)["main"] == ["Read", "Bash(git log:*)"]


def test_an_agent_file_without_a_list_has_every_tool(repo):
    rule = "rules: [{file: a.md, path: [tools], remove: [Bash], optional: true}]\n"
    repo.commit({POLICY: BASE + rule, "a.md": "---\nname: a\n---\n"})
    assert codes()[1:] == ["missing-list"]


def test_a_file_in_place_of_our_folder_does_not_drop_the_policy(repo, cli):
    repo.commit({POLICY: None})
    repo.commit({".yogcfg": "../elsewhere"})
    assert cli("drift", "--json").error == "not-a-folder"


@pytest.mark.parametrize(
    "rule", ["a.md, path: [tools], add: [Read]", "a.md, path: [skills], remove: [Bash]"]
)
def test_only_a_rule_that_takes_tools_away_needs_an_agents_list(repo, cli, rule):
    policy = BASE + f"rules: [{{file: {rule}}}]\n"
    repo.commit({POLICY: policy, "a.md": "---\nname: a\nskills: [Bash]\n---\n"})
    assert (cli("converge").code, codes()) == (0, ["clean"])


@pytest.mark.parametrize(
    ("role", "scope", "notes"),
    [("main", "", ["no-effect"]), ("main", ", except: [other]", []), ("'*'", "", [])],
)
def test_requiring_what_is_denied_everywhere_gets_a_note(repo, role, scope, notes):
    denial = f"deny: [{{tools: [Write], reason: Only read{scope}}}]\n"
    repo.commit({POLICY: BASE + denial + f"roles: {{{role}: {{require: [Write]}}}}\n"})
    assert codes() == ["clean", *notes]


def test_a_rules_finding_points_at_its_line_in_a_fork_too(repo, cli):
    rule = "rules: [{file: a.yaml, path: [list], remove: [x]}]\n"
    repo.commit({POLICY: BASE + rule, "a.yaml": "name: a\nlist: [x]\n"})
    cli("fork", "default", "kid")
    assert [finding["line"] for finding in row("kid")["findings"]] == [2]


def test_a_denied_tool_that_a_role_holds_does_not_block_other_grants(repo, cli):
    repo.commit({POLICY: BASE + DENY})
    assert cli("grant", "main", "Write").code == 0


def test_without_a_gate_only_the_loss_of_a_built_in_tool_needs_a_restart(repo, cli):
    roles = ROLES.replace("Bash", "Bash, mcp__git__log")
    repo.commit({POLICY: "version: 2\n", "providers.yaml": roles})
    ran = cli("revoke", "main", "Bash", "mcp__git__log", "--json")
    assert ran.json["warnings"] == ["an agent that is running keeps Bash until it is restarted"]
