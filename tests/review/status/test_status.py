import shlex
from pathlib import Path

from rich.cells import cell_len

from tests import fleets
from tests.fleets import IN_SHOP
from tests.lineage.families import start_agent
from tests.repositories import GitRepo, config


def rows(cli, *options):
    return {row["name"]: row for row in cli("status", "--json", *options).json["workspaces"]}


def test_each_workspace_follows_its_parent_with_its_own_concerns(repo, cli):
    fleets.small(repo)
    before, found = repo.state(), rows(cli, *IN_SHOP)
    assert [(name, row["depth"], row["concerns"]) for name, row in found.items()] == [
        ("default", 0, []),
        ("nightly", 1, ["drift"]),
        ("research", 1, ["contradiction", "awaiting"]),
        ("scout", 2, ["stale", "awaiting"]),
        ("summariser", 2, []),
        ("review", 1, []),
    ]
    assert (found["scout"]["ahead"], found["scout"]["behind"]) == (2, 2)
    assert (found["scout"]["handoff"]["agent"], found["scout"]["handoff"]["stale"]) == (
        "scout-1",
        3,
    )
    assert repo.state() == before


def test_the_counts_are_those_of_the_commands_that_list_them(repo, cli):
    it = fleets.small(repo)
    for name, row in rows(cli, *IN_SHOP).items():
        assert row["awaiting"] == len(it.bank_review(workspace=name, **fleets.HERE).terms)
        assert row["drift"] == it.drift(name).status


def test_the_suggested_commands_run_and_converge_ends_the_drift(repo, cli):
    fleets.small(repo)
    steps = cli("status", "--json", *IN_SHOP).json["next_steps"]
    assert [step["concern"] for step in steps] == ["drift", "contradiction", "stale"]
    for step in steps:
        assert cli(*shlex.split(step["command"])[1:]).code == 0
    assert cli("status", "--json").json["status"] == "clean"


def test_a_held_agent_is_counted(repo, cli):
    start_agent(repo, "a1")
    cli("fork", "default", "kid", "--allow", "hold")
    assert [agent["name"] for agent in rows(cli)["default"]["held_agents"]] == ["agents/a1"]


def test_the_staleness_of_another_projects_ledger_is_unknown(repo, cli):
    fleets.small(repo)
    handoff = rows(cli, "--project-id", "other")["scout"]["handoff"]
    assert (handoff["project"], handoff["task"], handoff["stale"]) == ("shop", None, None)


def test_the_table_fits_80_columns_and_cuts_no_name(repo, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    fleets.small(repo)
    names = ["日本語の作業場", "a-very-long-name-" * 3 + "x"]
    for name in names:
        cli("fork", "scout", name)
    ran = cli("status", *IN_SHOP)
    assert ran.code == 0 and all(name in ran.out for name in names)
    assert max(map(cell_len, ran.out.splitlines())) <= 80


def test_of_a_thousand_workspaces_the_urgent_come_first(repo, cli):
    drifting = fleets.large(repo)
    lines = cli("status").out.splitlines()
    assert lines[1].split()[:2] == [drifting, "drift"] and len(lines) < 40
    assert "1,000 workspaces: 1 drifting" in lines and f"yogcfg converge {drifting}" in lines[-1]
    assert len(cli("status", "--all").out.splitlines()) > 1000


def test_a_workspace_that_cannot_be_read_hides_no_other_and_exits_2(repo, cli):
    repo.commit({"providers.yaml": "roles: ["}, "config/bad", parent=repo.tip())
    (repo.git_dir / "refs/heads/config/torn").write_text("junk\n")
    found = rows(cli)
    assert cli("status").code == 2
    assert {name: found[name]["drift"] for name in ("default", "bad", "torn")} == {
        "default": "clean",
        "bad": "error",
        "torn": "error",
    }


def test_a_fleet_has_a_row_for_each_workspace_and_for_a_broken_repository(
    tmp_path, cli, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "80")
    GitRepo.create(tmp_path / "fleet/a").commit(config())
    GitRepo.create(tmp_path / "fleet/b").commit(config("multi_tool"))
    GitRepo.create(tmp_path / "fleet/c")
    ran = cli("status", "--under", "fleet", "--json")
    assert [(row["name"], row["drift"]) for row in ran.json["workspaces"]] == [
        ("default", "clean"),
        ("default", "drift"),
        (None, "error"),
    ]
    assert ran.code == 2 and "b: default" in cli("status", "--under", "fleet").out


def test_a_ledger_that_strictness_withholds_counts_as_stale_whole(repo, cli):
    Path("a.py").write_text("one\n")
    cli("handoff", "create", "--ref", "a.py", "--finding", "Unbound")
    repo.commit({".yogcfg/policy.yaml": "version: 1\nledger: {strict: true}\n"})
    Path("a.py").write_text("two\n")
    assert rows(cli)["default"]["handoff"]["stale"] == 2


def test_a_suggested_command_names_even_the_default_workspace(repo, cli):
    cli("claim", "add", "parser", "owner", "web")
    (step,) = cli("status", "--json").json["next_steps"]
    assert step["command"] == "yogcfg bank review -w default"
