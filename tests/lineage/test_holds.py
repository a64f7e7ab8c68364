import pytest

from tests.lineage.families import CLAIM, grant, start_agent, write

HOLD = ("--allow", "hold")


def held(ok):
    rows = ok("lineage", "show")["workspaces"]
    return {agent["name"]: row["name"] for row in rows for agent in row["held_agents"]}


def test_a_fork_refuses_to_hold_the_parents_agents(repo, ok, refused):
    start_agent(repo, "a1")
    assert "agents/a1" in refused("hold", "fork", "default", "kid")["message"]

    warnings = ok("fork", "default", "kid", *HOLD)["warnings"]

    assert "agents/a1" in warnings[0] and "before its next commit" in warnings[1]
    assert held(ok) == {"agents/a1": "default"}
    ok("fork", "default", "other")  # it is held already


def test_a_join_holds_the_childs_agents_unless_the_child_goes(kid, ok, refused):
    start_agent(kid, "a1", "kid")
    assert "hold agents/a1" in refused("hold", "join", "kid")["message"]
    assert "grants of an ancestor" in ok("retire", "kid", "--dry-run")["warnings"][0]
    ok("join", "kid", "--retire")
    assert held(ok) == {}


def test_a_retirement_refuses_to_strand_an_agent(repo, ok, refused):
    repo.commit({"a": "1"}, "config/island")
    start_agent(repo, "a1", "island")
    assert "strand agents/a1" in refused("hold", "retire", "island")["message"]
    assert "strand agents/a1" in ok("retire", "island", *HOLD)["warnings"][0]


def test_an_inherit_holds_the_parents_agents(kid, ok, refused):
    write(kid, "default", {"a": "1"})
    start_agent(kid, "a1")
    refused("hold", "inherit", "kid")
    ok("inherit", "kid", *HOLD)
    assert held(ok) == {"agents/a1": "default"}


def test_two_branches_on_one_commit_hold_nobody(repo, ok):
    start_agent(repo, "a1")
    repo.branch("config/twin")
    assert held(ok) == {}


def test_a_revocation_that_misses_a_held_agent_is_a_problem(repo, ok, cli):
    start_agent(repo, "a1")
    ok("fork", "default", "kid", *HOLD)
    grant(repo, "kid", "clients")
    assert cli("drift").code == 0
    revoked = cli("revoke", "worker", "bash")
    assert revoked.code == 1 and "agents/a1 is held" in revoked.out + revoked.err

    for command in ("drift", "converge"):
        ran = cli(command, "--json")
        ((problem,), ()) = (row["problems"] for row in ran.json["workspaces"])
        assert ran.code == 1 and "agents/a1 is held" in problem and "bash to worker" in problem

    ok("join", "kid", "--retire", "--allow", "control")
    assert cli("drift").code == 0


def test_converge_reports_a_pruned_tool_that_a_held_agent_keeps(repo, ok, cli):
    grant(repo, "default", "clients, multi_tool")
    start_agent(repo, "a1")
    ok("fork", "default", "kid", *HOLD)
    ran = cli("converge", "default")
    assert ran.code == 1 and "still grants multi_tool" in ran.out


@pytest.mark.parametrize(
    "command",
    [
        "fork default new --at default~1",
        "join kid",
        "inherit kid",
        "retire kid",
        "sync",
        "join kid --records-only --retire",
        "lineage adopt plain --parent default",
    ],
)
def test_an_agent_may_only_fork_at_a_tip_and_join_records(kid, ok, refused, monkeypatch, command):
    kid.branch("config/plain")
    write(kid, "default", {"a": "1"})
    write(kid, "kid", {CLAIM: "1"})
    monkeypatch.setenv("LITANY_TOOL_ID", "call")
    refused("inside-agent", *command.split())
    ok("join", "kid", "--records-only")
    ok("fork", "default", "new", "--at", "default")
    ok("fork", "kid", "leaf")


def test_a_fork_warns_of_later_agents_only_where_litany_runs(repo, ok, tmp_path, monkeypatch):
    def warns():
        return bool(ok("fork", "default", "kid", "--dry-run")["warnings"])

    monkeypatch.setattr("shutil.which", lambda name: None)
    assert not warns()
    (tmp_path / "home").mkdir()
    (tmp_path / "home/workspaces").symlink_to(tmp_path)
    with monkeypatch.context() as installed:
        installed.setenv("LITANY_HOME", str(tmp_path / "home"))
        assert warns()
    monkeypatch.setattr("shutil.which", lambda name: name == "litany")
    assert warns()
    repo.commit({".yogcfg/policy.yaml": "version: 1\n"})
    assert not warns()
