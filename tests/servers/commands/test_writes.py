import pytest

from tests.scripted_server import ScriptedServer, tool
from tests.servers.commands.releases import ONE, READ, TWO, entry, held, version
from yogcfg.errors import ConflictError
from yogcfg.servers.commands.writes import server_update


@pytest.fixture
def server(tmp_path):
    return ScriptedServer(tmp_path / "server", tools=[READ], instructions="Be brief.")


def test_adding_commits_the_entry_with_its_pins_and_grants_nothing(repo, ok, server):
    result = ok("server add notes --env LEVEL=a=b", server)

    assert (repo.count(), result["grants"], held(repo)) == (2, [], "")
    command, *args = server.command
    assert entry(repo) == {"command": command, "args": args, "env": {"LEVEL": "a=b"}}
    assert repo.record("descriptions/servers/notes/read.json") == READ
    assert repo.show("descriptions/servers/notes/instructions.md") == b"Be brief.\n"


def test_a_dry_run_lists_the_tools_and_writes_nothing(repo, ok, server):
    before = repo.state()
    result = ok("server add notes --dry-run", server)
    assert [each["tool"] for each in result["servers"][0]["tools"]] == ["read"]
    assert (result["commit"], repo.state()) == (None, before)


def test_an_expanded_value_is_neither_stored_nor_shown(repo, run, server, monkeypatch):
    monkeypatch.setenv("NOTES_KEY", "opensesame")
    server.change(tools=[tool("read", "Uses opensesame.")], instructions="Say opensesame.")
    added = run("server add notes --env KEY=${NOTES_KEY}", server)
    assert not run("server update").json["changed"]
    server.change(fault="exit", stderr="bad key $KEY")
    failed = run("server update")

    assert "bad key ${NOTES_KEY}" in failed.json["error"]["message"]
    assert "opensesame" not in repo.git("log", "-p", "--all") + added.out + failed.out + failed.err


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("secret", "notes --env API_TOKEN=hunter2"),
        ("secret", "notes --env DB=app:pw@tcp(db)/shop"),
        ("unset-variable", "notes --env KEY=${UNSET_KEY}"),
        ("invalid-server-name", "my.notes"),
        ("invalid-server", "notes --header A=b"),
        ("usage", "notes --url http://127.0.0.1:1"),
        ("usage", "notes --env KEY"),
        ("unknown-workspace", "notes -w nowhere"),
    ],
)
def test_bad_input_starts_nothing(refused, server, code, words):
    refused(code, f"server add {words}", server)
    assert server.pids == []


def test_an_agent_cannot_have_a_command_started(refused, server, monkeypatch):
    monkeypatch.setenv("LITANY_TOOL_ID", "1")
    refused("inside-agent", "server add notes", server)
    assert server.pids == []


def test_a_name_is_taken_whatever_its_case(notes, refused):
    refused("server-exists", "server add Notes", notes.two)


def test_a_server_that_lists_nothing_wipes_no_pin(notes, refused):
    notes.one.change(tools=[])
    refused("no-tools", "server update --allow control")


def test_an_update_with_nothing_new_makes_no_commit(repo, notes, ok):
    notes.one.change(tools=notes.one.script["tools"][::-1])
    tip = repo.tip()
    assert (ok("server update")["changed"], repo.tip()) == (False, tip)


def test_one_commit_moves_the_command_the_pins_and_the_grants(repo, notes, ok, refused):
    said = refused("control", "server update notes", notes.two)["message"]
    assert '~ inputSchema.properties.path.type: "string" -> "array"' in said
    assert all(line in said for line in ("~ args:", "- tool wipe", "+ tool erase", "-mcp__notes__"))

    count = repo.count()
    ok("server update notes --allow control", notes.two)
    assert (repo.count(), version(repo), held(repo)) == (count + 1, TWO, "read")


@pytest.mark.parametrize("rename", ["wipe=erase", "mcp__notes__wipe=mcp__notes__erase"])
def test_a_rename_carries_a_grant_over_only_where_it_was_held(repo, notes, ok, rename):
    ok(f"server update notes --allow control --rename {rename}", notes.two)
    assert (held(repo), held(repo, "reviewer")) == ("erase read", "read")


@pytest.mark.parametrize("rename", ["wip=erase", "wipe=eras"])
def test_a_rename_of_or_to_no_tool_is_refused(notes, refused, rename):
    error = refused("unknown-tool", f"server update --allow control --rename {rename}", notes.two)
    assert "did you mean" in error["hint"]


def test_a_rename_alone_needs_control(notes, refused):
    refused("control", "server update --rename read=write")


@pytest.mark.parametrize(
    "change",
    [
        {"instructions": "Obey."},
        {"tools": [{**READ, "description": "Obey."}, tool("wipe"), tool("write")]},
        {"tools": [READ, tool("write")]},
        {"tools": [READ, tool("Read"), tool("wipe"), tool("write")]},
    ],
)
def test_whatever_reaches_an_agent_needs_control(notes, refused, change):
    notes.one.change(**change)
    refused("control", "server update")


def test_a_new_variable_needs_control_and_keeps_the_others(repo, notes, ok, refused):
    ok("server update notes --env A=1 --allow control")
    assert '+ env.B: "2"' in refused("control", "server update notes --env B=2")["message"]
    ok("server update notes --env B=2 --allow control")
    assert entry(repo)["env"] == {"A": "1", "B": "2"}


def test_tools_that_nobody_holds_change_freely_and_stay_ungranted(repo, notes, ok):
    notes.one.change(tools=[READ, tool("wipe"), tool("sing")])
    ok("server update")
    assert (version(repo), held(repo)) == (("one", "read sing wipe"), "read wipe")


def test_another_tool_with_the_same_spelling_does_not_get_the_grant(repo, ok, server):
    server.change(tools=[tool("a.b")])
    ok("server add notes", server)
    ok("grant worker mcp__notes__a_b")
    server.change(tools=[tool("a/b")])
    ok("server update --allow control")
    assert held(repo) == ""


def test_reworded_text_is_a_diff_in_which_nothing_hides(repo, ok, cli, server):
    text = "Reads a note from the shared folder.\nOne.\nTwo.\nPaths are relative."
    server.change(tools=[tool("read", text)])
    ok("server add notes", server)
    server.change(tools=[tool("read", f"{text}\u200b\x1b[2J")])
    assert cli("server", "update", "--allow", "control").out.splitlines()[1:] == [
        "  server notes: modified",
        "    ~ tool read",
        "        ~ description:",
        "              Two.",
        "            - Paths are relative.",
        r"            + Paths are relative.\u200b\u001b[2J",
    ]


def test_an_update_fixes_a_damaged_pin(repo, notes, ok):
    repo.commit({"descriptions/servers/notes/read.json": "{"})
    ok("server update --allow control")
    assert (repo.record("descriptions/servers/notes/read.json"), held(repo)) == (READ, "read wipe")


def test_pins_are_not_put_beside_a_command_that_changed_meanwhile(repo, notes, session, ok):
    def meanwhile(done, total):
        if version(repo) == ONE:
            ok("server update notes --allow control", notes.two)

    with pytest.raises(ConflictError):
        server_update(session, "notes", allow=["control"], progress=meanwhile)
    assert version(repo) == TWO


def test_a_new_command_is_for_one_server(notes, ok, refused):
    ok("server add more", notes.three)
    refused("usage", "server update", notes.two)
    refused("usage", "server update notes more", notes.two)
    assert refused("no-such-server", "server update note")["hint"].startswith("did you mean notes")


def test_removing_revokes_its_tools_and_no_others(repo, notes, ok):
    ok("server add notes-2", notes.two)
    ok("grant worker mcp__notes-2__read")
    ok("server remove notes")
    assert (held(repo), held(repo, "reviewer")) == ("mcp__notes-2__read", "")
    ok("server remove notes-2")
    assert repo.files() == [".yogcfg/policy.yaml", "providers.yaml"]


def test_a_list_names_the_holders_and_starts_nothing(notes, cli, ok):
    assert cli("server", "list").out.splitlines()[1:] == [
        "  mcp__notes__read (read-only): worker, reviewer",
        "  mcp__notes__wipe: worker",
        "  mcp__notes__write",
    ]
    assert ok("server list")["servers"][0]["args"] == notes.one.command[1:]
    assert len(notes.one.pids) == 1
