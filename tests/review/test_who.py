import pytest

import yogcfg
from tests.repositories import PROVIDERS, GitRepo, config


@pytest.fixture
def by(cli, monkeypatch):
    """Run a command as someone, and return the commit that it made."""

    def run(author, *arguments):
        with monkeypatch.context() as patched:
            patched.setenv("GIT_AUTHOR_NAME", author)
            ran = cli(*arguments, "--json")
        assert ran.code == 0, ran
        return ran.json.get("commit")

    return run


def holders(cli, *arguments):
    found = cli("who", *arguments, "--json").json["holders"]
    return {(each["workspace"], each["role"], each["tool"]): each for each in found}


def test_a_grant_is_followed_back_through_a_join_and_an_inherit(repo, cli, by):
    by("Forker", "fork", "default", "canary")
    by("Forker", "fork", "default", "team")
    granted = by("Granter", "grant", "reviewer", "bash", "-w", "canary", "-m", "Needs to run tests")
    joined = by("Joiner", "join", "canary", "--allow", "control")
    by("Heir", "inherit", "team")
    inherited = repo.tip("team")
    by("Other", "grant", "reviewer", "python", "-w", "team")

    found = holders(cli, "bash", "--role", "rev*")

    assert {key[0]: each["arrived"]["commit"] for key, each in found.items()} == {
        "canary": granted,
        "default": joined,
        "team": inherited,
    }
    assert {each["granted"]["commit"] for each in found.values()} == {granted}
    team = found["team", "reviewer", "bash"]
    assert (team["granted"]["author"], team["arrived"]["author"]) == ("Granter", "Heir")
    assert "Needs to run tests" in team["granted"]["message"]
    *lines, total = cli("who", "bash", "--role", "rev*").out.splitlines()
    assert (len(lines), total) == (3, "3 roles in 3 workspaces")
    assert lines[2].startswith(f"config/team: reviewer holds bash  granted {granted[:7]} ")
    assert f"Z Granter; arrived {inherited[:7]} " in lines[2]


def test_a_fork_brings_what_its_parent_held(repo, cli, by):
    root = repo.tip()
    forked = by("Forker", "fork", "default", "team")
    repo.branch("config/plain")

    found = holders(cli, "bash")

    assert found["team", "worker", "bash"]["granted"]["commit"] == root
    assert found["team", "worker", "bash"]["arrived"]["commit"] == forked
    assert found["plain", "worker", "bash"]["arrived"]["commit"] == root


def test_a_tool_that_was_granted_again_dates_from_then(repo, cli, by):
    by("First", "revoke", "worker", "bash")
    again = by("Second", "grant", "worker", "bash")

    assert holders(cli, "bash")["default", "worker", "bash"]["granted"]["commit"] == again


def test_fixing_an_unreadable_file_is_not_taken_for_the_grant(repo, cli):
    root = repo.tip()
    repo.commit({"providers.yaml": "roles: ["})
    fixed = repo.commit({"providers.yaml": PROVIDERS.format(worker="bash, python")})

    found = holders(cli, "bash", "python")

    assert found["default", "worker", "bash"]["granted"]["commit"] == root
    assert found["default", "worker", "python"]["granted"]["commit"] == fixed


def test_a_grant_that_came_by_sync_arrived_with_its_own_commit(repo, cli, by, tmp_path):
    clone = repo.clone(tmp_path / "clone", "--bare")
    granted = by("Granter", "grant", "reviewer", "bash")
    by("Local", "grant", "worker", "python", "-C", clone.path)
    assert cli("sync", "-C", clone.path, "--allow", "control").code == 0

    found = holders(cli, "bash", "-C", clone.path)["default", "reviewer", "bash"]

    assert found["granted"]["commit"] == found["arrived"]["commit"] == granted


def test_a_name_matches_exactly_and_a_glob_widely(repo, cli):
    repo.commit({"providers.yaml": PROVIDERS.format(worker="deploy, deploy_preview")})

    assert [tool for *_, tool in holders(cli, "deploy")] == ["deploy"]
    assert [tool for *_, tool in holders(cli, "deploy*")] == ["deploy", "deploy_preview"]
    ran = cli("who", "depoly")
    assert (ran.code, ran.out) == (0, "no role holds it\n")
    assert "did you mean deploy" in ran.err


def test_an_unreadable_workspace_makes_the_list_incomplete(repo, cli):
    repo.commit({"providers.yaml": "roles: ["}, "config/broken", parent=repo.tip())

    ran = cli("who", "bash", "--json")

    assert ran.code == 2
    assert [each["workspace"] for each in ran.json["holders"]] == ["default"]
    assert [each["workspace"] for each in ran.json["unread"]] == ["broken"]


def test_a_shallow_clone_blames_nobody_for_what_it_cannot_see(repo, cli, by, tmp_path):
    by("Other", "grant", "reviewer", "python")
    granted = by("Granter", "grant", "worker", "python")
    clone = repo.clone(tmp_path / "clone", "--depth=2", "--no-single-branch")

    ran = cli("who", "bash", "python", "--role", "worker", "-C", clone.path, "--json")

    assert [each["granted"] and each["granted"]["commit"] for each in ran.json["holders"]] == [
        None,
        granted,
    ]
    assert "fetch --unshallow" in ran.err


def test_a_fleet_is_searched_past_a_broken_repository(tmp_path):
    GitRepo.create(tmp_path / "fleet/sound").commit(config())
    (tmp_path / "fleet/broken/repo.git").mkdir(parents=True)

    found = yogcfg.open_fleet(tmp_path / "fleet").who("bash")

    assert [each.repository for each in found.holders] == [str(tmp_path / "fleet/sound")]
    assert [each.repository for each in found.unread] == [str(tmp_path / "fleet/broken")]


def test_a_pinned_tool_that_nobody_holds_is_not_taken_for_a_misspelling(repo, cli):
    pin = '{"name": "drop", "inputSchema": {"type": "object"}}'
    servers = {"mcp-servers.yaml": "servers: {db: {command: a}}\n"}
    repo.commit({**servers, **config("mcp__db__read"), "descriptions/servers/db/drop.json": pin})

    assert cli("who", "mcp__db__drop", "--json").json["warnings"] == []
    assert "did you mean mcp__db__drop" in cli("who", "mcp__db__dorp").err


def test_the_answer_grows_in_line_with_the_tools_that_one_commit_granted(repo, cli):
    sizes = []
    for prefix, count in (("a", 100), ("b", 400)):
        tools = ", ".join(f"{prefix}_list_project_items_{n:04}" for n in range(count))
        repo.commit(config(tools), message=f"Grant many\n\n{tools}")
        ran = cli("who", f"{prefix}_*", "--json")
        assert len(ran.json["holders"]) == count
        assert ran.json["holders"][0]["granted"]["message"].endswith(" more characters)")
        sizes.append(len(ran.out))

    assert sizes[1] < sizes[0] * 4.1


@pytest.fixture
def on(cli, monkeypatch):
    """Run a command at noon on a day of January 2040."""

    def run(day, *arguments):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2040-01-{day:02}T12:00:00+0000")
        assert cli(*arguments).code == 0

    return run


def held_on(cli, time, *options):
    return [key[0] for key in holders(cli, "bash", "--role", "reviewer", "--at", time, *options)]


def test_at_answers_for_an_earlier_time(repo, cli, on):
    on(2, "grant", "reviewer", "bash")
    on(4, "fork", "default", "team")
    on(4, "fork", "default", "gone")
    on(6, "revoke", "reviewer", "bash")
    on(8, "inherit", "team")
    on(8, "retire", "gone")

    assert [held_on(cli, f"2040-01-0{day}") for day in (1, 3, 5, 7, 9)] == [
        [],
        ["default"],
        ["default", "team"],
        ["team"],
        [],
    ]
    assert held_on(cli, "2040-01-02 12:00Z") == ["default"]
    assert held_on(cli, "2040-01-02T12:00+01:00") == held_on(cli, "1999-01-01") == []
    asked = ("who", "bash", "--role", "reviewer", "--at")
    assert "may have had it then: gone" in cli(*asked, "2040-01-05").err
    assert cli(*asked, "2040-01-03").err == ""
    assert cli(*asked, "last week", "--json").error == "usage"


def test_at_counts_what_either_machine_held_before_they_synced(repo, cli, on, tmp_path):
    there = ("-C", repo.clone(tmp_path / "clone", "--bare").path)
    on(2, "grant", "reviewer", "bash")
    on(3, "grant", "worker", "python", *there)
    on(4, "revoke", "reviewer", "bash")
    on(6, "sync", "--allow", "control", *there)

    assert held_on(cli, "2040-01-04", *there) == ["default"]
    assert held_on(cli, "2040-01-05", *there) == []


def test_at_does_not_guess_past_the_start_of_a_shallow_clone(repo, cli, on, tmp_path):
    on(2, "grant", "reviewer", "bash")
    on(4, "revoke", "reviewer", "bash")
    clone = repo.clone(tmp_path / "clone", "--depth=1", "--no-single-branch")

    ran = cli("who", "bash", "--at", "2040-01-03", "-C", clone.path, "--json")

    assert (ran.code, ran.json["unread"][0]["error"]["code"]) == (2, "shallow-clone")


def test_a_time_beyond_the_calendar_is_bad_usage(repo, cli):
    assert cli("who", "bash", "--at", "9999-12-31T23:59-10:00", "--json").error == "usage"
