"""The real git server goes from an old release to a new one, across a fleet, and back."""

import pytest
from ruamel.yaml import YAML

import yogcfg
from tests.interop import programs
from tests.repositories import GitRepo

PINS = "descriptions/servers/git/"
# Three teams with nine workspaces under each.
TEAMS = {f"team{team}": "default" for team in range(3)}
FLEET = TEAMS | {f"{team}-{number}": team for team in TEAMS for number in range(9)}


@pytest.fixture
def ok(cli):
    def run(*arguments):
        ran = cli(*arguments)
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    return run


def state(repo, workspace):
    """The command, the id of the pins' folder, and each role's tools, as git has them."""
    load = YAML(typ="safe").load
    roles = load(repo.show("providers.yaml", workspace))["roles"]
    return (
        load(repo.show("mcp-servers.yaml", workspace))["servers"]["git"]["command"],
        repo.git("rev-parse", f"config/{workspace}:{PINS}"),
        {
            name: {t.removeprefix("mcp__git__") for t in role["tools"]}
            for name, role in roles.items()
        },
    )


def test_an_upgrade_goes_to_a_canary_then_to_thirty_workspaces_and_back(
    tmp_path, monkeypatch, cli, ok
):
    old = str(programs.pip("mcp-server-git==2025.7.1", "mcp<2") / "mcp-server-git")
    new = str(programs.pip("mcp-server-git==2026.10.19") / "mcp-server-git")
    repo = GitRepo.create(tmp_path / "store")
    roles = "roles:\n  worker:\n    tools: []\n  reviewer:\n    tools: []\n"
    repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": roles})
    monkeypatch.setenv("YOGCFG_REPO", str(repo.path))
    ok("server", "add", "git", "--", old)
    ok("grant", "worker", "mcp__git__git_init", "mcp__git__git_log", "mcp__git__git_commit")
    ok("grant", "reviewer", "mcp__git__git_log")
    for name, parent in {**FLEET, "canary": "default"}.items():
        ok("fork", parent, name)
    ok("revoke", "-w", "team0-0", "worker", "mcp__git__git_commit")
    ok("grant", "-w", "team1-0", "reviewer", "mcp__git__git_init", "mcp__git__git_status")
    before = {name: state(repo, name) for name in ("default", "canary", *FLEET)}
    ok("drift", "--live")

    # Changing only the command leaves the old pins, and the live check says what that breaks.
    by_hand = repo.show("mcp-servers.yaml").replace(old.encode(), new.encode())
    unreviewed = repo.commit({"mcp-servers.yaml": by_hand}, "config/canary")
    checked = cli("drift", "--live", "canary")
    assert checked.code == 1 and "git_init is granted, but the server no longer" in checked.out
    ok("revert", "-w", "canary", unreviewed, "--allow", "control")

    refused = cli("server", "update", "git", "-w", "canary", "--", new)
    assert refused.code == 2 and "- tool git_init" in refused.err
    ok("server", "update", "git", "-w", "canary", "--allow", "control", "--", new)
    command, pins, grants = state(repo, "canary")
    assert (command, grants["worker"]) == (new, {"git_log", "git_commit"})
    assert f"{PINS}git_init.json" in set(repo.files()) - set(repo.files("canary"))
    assert repo.record(f"{PINS}git_log.json", "canary")["annotations"]["readOnlyHint"] is True
    assert all(state(repo, name) == before[name] for name in ("default", *FLEET))
    ok("drift", "--live")

    yogcfg.open(repo.path).claim_add("git server", "status", "works", workspace="canary")
    assert new in ok("join", "canary", "--allow", "control")
    joined = repo.tip()
    rollout = ok("inherit", "default", "--recursive")
    assert new in rollout and "31 workspaces: 31 changed" in rollout and len(FLEET) == 30
    for name, (_, _, had) in before.items():
        kept = {role: tools - {"git_init"} for role, tools in had.items()}
        assert state(repo, name) == (new, pins, kept), name
    ok("drift", "--live", "--strict")

    ok("revert", joined, "--allow", "control")
    ok("inherit", "default", "--recursive")
    # Even what one workspace had granted for itself returns, since only the upgrade took it.
    assert {name: state(repo, name) for name in before} == before
    assert any(path.startswith(".yogcfg/claims/") for path in repo.files())
    ok("drift", "--live", "--strict")
    repo.fsck()
