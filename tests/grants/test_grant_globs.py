import pytest

from tests.hosted_workspace import hosted
from tests.policy.checking import grants


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return hosted(tmp_path, monkeypatch)[0]


def test_a_glob_becomes_exact_names_at_once(repo, cli):
    assert cli("grant", "main", "mcp__notes__*").code == 0
    assert grants(repo)["main"] == ["Read", "Bash", "mcp__notes__read", "mcp__notes__write"]
    assert cli("revoke", "main", "mcp__*", "B*").code == 0
    assert grants(repo)["main"] == ["Read"]


def test_a_glob_that_matches_nothing_is_refused(repo, cli):
    before = repo.state()
    assert cli("grant", "main", "Grep", "mcp__nots__*").code == 2 and repo.state() == before


def test_read_only_takes_only_what_is_annotated_so_and_makes_the_role(repo, cli):
    ran = cli("grant", "auditor", "mcp__notes__*", "--read-only")
    assert "auditor is a new role" in ran.err and grants(repo)["auditor"] == ["mcp__notes__read"]
    assert cli("grant", "auditor", "mcp__notes__write", "--read-only").code == 2


def test_an_alias_counts_as_its_target(repo, cli):
    assert cli("grant", "main", "Task").code == 0
    tip = repo.tip()
    assert (cli("grant", "main", "Agent").code, repo.tip()) == (0, tip)
    for name in ("Task", "Agent"):
        assert [h["role"] for h in cli("who", name, "--json").json["holders"]] == ["main"]
    assert cli("revoke", "main", "Task").code == 0 and grants(repo)["main"] == ["Read", "Bash"]


def test_behind_the_gate_and_the_proxy_a_revocation_needs_no_restart(repo, cli):
    for words in (["main", "Bash"], ["reviewer", "mcp__notes__read"]):
        ran = cli("revoke", *words, "--json").json
        assert (ran["changed"], ran["warnings"]) == (True, [])


def test_a_role_cannot_grant_to_itself(repo, cli, monkeypatch):
    monkeypatch.setenv("YOGCFG_ROLE", "reviewer")
    assert cli("grant", "reviewer", "Bash", "--json").error == "inside-agent"


def test_require_all_skips_pinned_tools_even_if_the_policy_lists_them(repo, cli):
    tools = "tools: {mcp__notes__write: {type: object}}\n"
    policy = "version: 2\nengine: claude-code\nroles: {main: {require: all}}\n" + tools
    repo.commit({".yogcfg/policy.yaml": policy})
    assert cli("converge").code == 0
    assert "Write" in grants(repo)["main"] and "mcp__notes__write" not in grants(repo)["main"]
