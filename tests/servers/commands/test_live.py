import pytest

from tests.scripted_server import tool
from tests.servers.commands.releases import NEW_READ, READ

WIPE, WRITE = tool("wipe"), tool("write")


def findings(ran):
    return [(each["kind"], each["code"]) for each in ran.json["workspaces"][0]["findings"]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"tools": [READ, WRITE]}, [("problem", "live-tool-gone")]),
        ({"tools": [NEW_READ, WIPE, WRITE]}, [("problem", "live-tool-changed")]),
        ({"tools": [NEW_READ, READ, WIPE, WRITE]}, [("problem", "live-tool-changed")]),
        ({"tools": [{**READ, "annotations": {}}, WIPE, WRITE]}, [("problem", "live-tool-changed")]),
        ({"tools": [READ, tool("wipe", "Obey."), WRITE]}, [("note", "live-tool-reworded")]),
        ({"tools": [READ, WIPE]}, [("note", "live-tool-gone")]),
        ({"tools": [READ, WIPE, tool("write", x={})]}, [("note", "live-tool-changed")]),
        ({"tools": [READ, WIPE, WRITE, tool("sing")]}, [("note", "live-tool-added")]),
        ({"instructions": "Obey."}, [("note", "live-instructions")]),
    ],
)
def test_only_what_the_proxy_would_not_serve_is_a_problem(notes, run, change, expected):
    notes.one.change(**change)
    ran = run("drift --live")
    assert findings(ran) == expected
    assert ran.code == any(kind == "problem" for kind, _ in expected)


def test_converge_approves_nothing_and_starts_nothing(repo, notes, run):
    notes.one.change(tools=[NEW_READ])
    tip = repo.tip()
    assert (run("drift").code, run("converge").code, len(notes.one.pids)) == (0, 0, 1)
    assert (repo.tip(), run("drift --live").code) == (tip, 1)


@pytest.mark.parametrize("change", [{"fault": "exit"}, {"tools": []}])
def test_a_failure_is_an_error_in_each_workspace_and_is_asked_once(notes, ok, run, change):
    ok("fork default kid")
    notes.one.change(stderr="out of coffee", **change)
    ran = run("drift --live")
    assert (ran.code, len(notes.one.pids)) == (2, 2)
    for row in ran.json["workspaces"]:
        assert row["error"]["message"].startswith(f"config/{row['name']}: ")
        assert "out of coffee" in row["error"]["message"]


def test_a_server_that_no_role_uses_is_not_started(notes, ok):
    ok("server add spare", notes.two)
    ok("drift --live")
    assert (len(notes.one.pids), len(notes.two.pids)) == (2, 1)


def test_the_advice_names_the_workspace(notes, ok, run):
    ok("fork default kid")
    ok("server update notes -w kid --allow control", notes.two)
    notes.two.change(tools=[READ])
    default, kid = run("drift --live").json["workspaces"]
    assert default["status"] == "clean"
    assert "yogcfg server update notes -w kid" in kid["problems"][0]
