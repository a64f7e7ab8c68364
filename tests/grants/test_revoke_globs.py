"""An incident is one command, and so is its undoing."""

import shlex

import pytest

from tests.lineage.families import granted, write

NAMES = ("default", "prod-a", "prod-b")
ALL, LESS = "bash, read_file, clients", "bash, clients"


@pytest.fixture
def fleet(repo, cli):
    for name in NAMES[1:]:
        assert cli("fork", "default", name).code == 0
    return repo


def grants(repo):
    return [(granted(repo, name), granted(repo, name, 1)) for name in NAMES]


def test_a_role_glob_makes_one_commit(repo, cli):
    ran = cli("revoke", "*", "read_file", "--json")
    assert [each["role"] for each in ran.json["grants"]] == ["worker", "reviewer"]
    assert (granted(repo), granted(repo, role=1), repo.count()) == (LESS, "", 2)


def test_the_printed_command_undoes_it_everywhere_and_keeps_later_work(fleet, cli):
    *lines, undo = cli("revoke", "*", "read_file", "-w", "*").out.splitlines()
    assert (lines[0], lines[-1]) == (
        "3 workspaces revoked: default, prod-a, prod-b",
        "3 workspaces: 3 changed",
    )
    assert grants(fleet) == [(LESS, "")] * 3
    cli("inherit", "default", "--recursive")
    cli("revoke", "worker", "bash", "-w", "prod-b")
    words = shlex.split(undo.removeprefix("to undo: yogcfg "))
    before = fleet.state()
    assert cli(*(word for word in words if word not in ("--allow", "control"))).code == 2
    assert (cli(*words, "--dry-run").code, fleet.state()) == (0, before)
    assert cli(*words).code == 0
    cli("inherit", "default", "--recursive")
    held = [(sorted(worker.split(", ")), reviewer) for worker, reviewer in grants(fleet)]
    everything = (["bash", "clients", "read_file"], "read_file")
    assert held == [everything, everything, (["clients", "read_file"], "read_file")]


def test_an_undo_gives_nothing_to_a_workspace_that_had_revoked_it_before(fleet, cli):
    cli("revoke", "reviewer", "read_file", "-w", "prod-a")
    rows = cli("revoke", "reviewer", "read_file", "-w", "*", "--json").json["workspaces"]
    assert [row["changed"] for row in rows] == [True, False, True]
    cli("inherit", "default", "--recursive")
    cli("revert", rows[0]["commit"], "-w", "*", "--allow", "control")
    cli("inherit", "default", "--recursive")
    assert [reviewer for _, reviewer in grants(fleet)] == ["read_file", "", "read_file"]


def test_a_refused_workspace_does_not_stop_the_others(fleet, cli):
    write(fleet, "prod-a", {"providers.yaml": "roles: ["})
    ran = cli("revoke", "worker", "read_file", "-w", "prod-*")
    assert (ran.code, ran.out.splitlines()[-2]) == (2, "2 workspaces: 1 changed, 1 refused")
    assert "config/prod-a" in ran.err
    assert (granted(fleet), granted(fleet, "prod-b")) == (ALL, LESS)


def test_a_typo_does_not_pass_for_success(fleet, cli):
    before = fleet.state()
    assert cli("revoke", "wroker", "bash", "-w", "*", "--json").error == "unknown-role"
    assert cli("revoke", "x*", "bash", "--json").error == "unknown-role"
    assert cli("revoke", "*", "bash", "-w", "x*", "--json").error == "unknown-workspace"
    (warning,) = cli("revoke", "*", "bsah", "-w", "*", "--json").json["warnings"]
    assert "no role that matches was granted bsah" in warning
    assert cli("revert", "prod-a", "-w", "*", "--json").error == "usage"
    assert fleet.state() == before
