"""Servers through `join`, `inherit`, `sync`, `revert`, `diff` and `log`."""

import pytest

from tests.lineage.families import lineage
from tests.scripted_server import ScriptedServer, tool
from tests.servers.commands.releases import ONE, READ, THREE, TWO, entry, held, version

UPDATE = "server update notes --allow control"
JOIN = "join kid --allow control"


@pytest.fixture
def kid(notes, ok):
    ok("fork default kid")
    return notes


def edit_servers(repo, workspace, old, new):
    text = repo.show("mcp-servers.yaml", workspace).decode()
    assert old in text
    repo.commit({"mcp-servers.yaml": text.replace(old, new)}, f"config/{workspace}")


def test_every_step_of_a_rollout_prints_the_command(repo, kid, ok, cli):
    ok("fork default other")
    ok(f"{UPDATE} -w kid", kid.two)
    steps = [
        "diff default kid",
        "join kid",
        JOIN,
        "log -n 1",
        "inherit other",
        "revert default",
        "revert default --allow control",
    ]
    for step in steps:
        ran = cli(*step.split())
        line = next(line for line in (ran.out + ran.err).splitlines() if "~ args:" in line)
        assert '/one"]' in line and '/two"]' in line, step
    assert (version(repo), version(repo, "other")) == (ONE, TWO)
    assert (held(repo), held(repo, workspace="other")) == ("read wipe", "read")
    assert len(kid.one.pids) == len(kid.two.pids) == 1


def test_a_sync_prints_a_changed_command(repo, notes, ok, cli, tmp_path):
    clone = repo.clone(tmp_path / "clone", "--bare")
    ok(UPDATE, notes.two)
    assert "~ args:" in cli("sync", "-C", clone.path).out
    assert version(clone) == TWO


def test_a_diff_tells_of_servers_once(kid, ok):
    ok(f"{UPDATE} -w kid --env A=1", kid.two)
    found = ok("diff default kid")
    (server,) = found["servers"]
    assert [field["field"] for field in server["fields"]] == ["args", "env.A"]
    assert [(each["tool"], each["change"]) for each in server["tools"]] == [
        ("erase", "added"),
        ("read", "modified"),
        ("wipe", "removed"),
    ]
    assert [file["path"] for file in found["files"]] == [lineage("kid")]


def test_a_broken_file_is_shown_as_broken_and_its_fixing_in_full(repo, notes, ok):
    good = repo.show("mcp-servers.yaml")
    repo.commit({"mcp-servers.yaml": "servers: ["})
    repo.commit({"mcp-servers.yaml": good})
    fixed, broken = ok("log -n 2")["entries"]
    assert [(each["server"], len(each["unreadable"])) for each in broken["servers"]] == [(None, 1)]
    assert [field["field"] for field in fixed["servers"][1]["fields"]] == ["command", "args"]


def test_the_log_of_a_tool_has_the_changes_to_its_pin(notes, ok):
    ok(UPDATE, notes.two)
    assert [each["operation"] for each in ok("log --tool mcp__*__erase")["entries"]] == [
        "server-update"
    ]
    assert len(ok("log --tool mcp__notes__read")["entries"]) == 4


@pytest.mark.parametrize("path", ["mcp-servers.yaml", "descriptions/servers/notes", "descriptions"])
@pytest.mark.parametrize(
    ("side", "expected", "tools"), [("--ours", THREE, "read wipe"), ("--theirs", TWO, "erase read")]
)
def test_a_conflict_is_settled_for_a_whole_version(
    repo, kid, ok, refused, side, expected, tools, path
):
    ok(f"{UPDATE} -w kid --rename wipe=erase", kid.two)
    ok(UPDATE, kid.three)
    assert "both sides changed the server notes" in refused("merge-conflict", JOIN)["message"]
    assert not any("no effect" in each for each in ok(f"{JOIN} {side} {path}")["warnings"])
    assert (version(repo), held(repo)) == (expected, tools)


def test_one_side_s_command_never_meets_the_other_s_pins(repo, kid, ok, refused):
    edit_servers(repo, "kid", "/one", "/two")
    kid.one.change(tools=[READ, tool("wipe"), tool("write"), tool("sing")])
    ok(UPDATE)
    refused("merge-conflict", JOIN)
    ok(f"{JOIN} --theirs mcp-servers.yaml")
    assert version(repo) == ("two", ONE[1])


def test_a_child_keeps_its_variables_and_comments_through_an_upgrade(repo, kid, ok):
    ok(f"{UPDATE} -w kid --env LEVEL=debug")
    edit_servers(repo, "kid", "  notes:\n", "  # ours\n  notes:\n")
    ok(f"{UPDATE} --env ZONE=utc", kid.two)
    ok("inherit kid")
    assert version(repo, "kid") == TWO
    assert entry(repo, "kid")["env"] == {"LEVEL": "debug", "ZONE": "utc"}
    assert b"# ours" in repo.show("mcp-servers.yaml", "kid")


@pytest.mark.parametrize("named_in", ["default", "kid"])
def test_a_merge_keeps_the_name_that_the_host_s_rules_use(repo, kid, ok, named_in):
    edit_servers(repo, named_in, "  notes:\n", "  notes:\n    host_name: notes!\n")
    for level in ("A", "B"):  # the second merge has the name in its base
        ok(f"{UPDATE} -w kid --env KID={level}")
        ok(f"{UPDATE} --env ALL={level}")
        ok("inherit kid")
        assert entry(repo, "kid")["host_name"] == "notes!"


def test_two_values_for_one_variable_conflict(kid, ok, refused):
    ok(f"{UPDATE} -w kid --env LEVEL=debug")
    ok(f"{UPDATE} --env LEVEL=info")
    refused("merge-conflict", "inherit kid")


def test_each_side_may_add_its_first_server(repo, notes, ok):
    ok("server remove notes")
    ok("fork default kid")
    ok("server add a", notes.two)
    ok("server add b -w kid", notes.three)
    ok(JOIN)
    assert (version(repo, server="a"), version(repo, server="b")) == (TWO, THREE)


@pytest.mark.parametrize(("step", "left"), [(UPDATE, "read"), ("server remove notes", "")])
def test_a_child_s_own_grant_goes_with_the_tool(repo, kid, ok, step, left):
    ok("grant -w kid reviewer mcp__notes__wipe")
    ok(step, kid.two if step == UPDATE else None)
    ok("inherit kid")
    assert held(repo, "reviewer", "kid") == left


def test_a_removal_conflicts_with_an_update(kid, ok, refused):
    ok(f"{UPDATE} -w kid", kid.two)
    ok("server remove notes")
    refused("merge-conflict", JOIN)


def test_a_broken_servers_file_does_not_spread(repo, kid, refused):
    edit_servers(repo, "default", "command:", "comand:")
    assert "comand" in refused("merge-conflict", "inherit kid")["message"]


def test_a_dry_run_foresees_the_rollout_two_levels_down(repo, kid, ok):
    ok("fork kid grandchild")
    ok(f"{UPDATE} -w kid --env A=1")
    ok(UPDATE, kid.two)
    foreseen = ok("inherit default --recursive --dry-run")["workspaces"]
    done = ok("inherit default --recursive")["workspaces"]
    assert [row["servers"] for row in foreseen] == [row["servers"] for row in done]
    assert version(repo, "grandchild") == TWO


def test_a_revert_needs_control_to_bring_a_server_back_and_not_to_remove_it(
    repo, notes, ok, refused
):
    added = ok("server add more", notes.two)["commit"]
    ok("grant worker mcp__more__read")
    ok(f"revert {added}")
    assert "more" in refused("control", "revert default")["message"]
    assert held(repo) == "read wipe"
    assert not any("more" in path for path in repo.files())


def test_an_older_update_cannot_be_reverted_under_a_newer_one(notes, ok, refused):
    first = ok(UPDATE, notes.two)["commit"]
    ok(UPDATE, notes.three)
    refused("revert-conflict", f"revert {first} --allow control")


def test_reverting_a_join_undoes_its_files_and_keeps_its_records(repo, kid, ok):
    ok(f"{UPDATE} -w kid", kid.two)
    ok("claim add -w kid notes release two")
    joined = ok(JOIN)["commit"]
    records = [path for path in repo.files() if path.startswith(".yogcfg/claims")]

    warnings = ok(f"revert {joined} --allow control")["warnings"]

    assert (version(repo), held(repo)) == (ONE, "read wipe")
    assert records and set(records) <= set(repo.files())
    assert any("records" in warning for warning in warnings)


def test_a_changed_tool_that_only_a_child_holds_is_flagged_there(repo, ok, tmp_path):
    server = ScriptedServer(tmp_path / "server", tools=[tool("wipe", "Old.")])
    ok("server add notes", server), ok("fork default kid")
    ok("grant -w kid worker mcp__notes__wipe")
    server.change(tools=[tool("wipe", "New.")])
    ok("server update")
    (warning,) = ok("inherit kid")["warnings"]
    assert "the pin of mcp__notes__wipe changed" in warning
    assert "New." in str(ok(warning.partition("yogcfg ")[2])["servers"])
