"""Policy version 3 and the record of an adoption open whole. The fixture is never regenerated."""

import hashlib

from tests.claude_projects import Project, hook
from tests.repositories import FIXTURES

STREAM = FIXTURES / "stored-adopted.fi"


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "ea2a4c44a18d1e7e"


def test_the_role_keeps_its_guards_and_follows_its_project(tmp_path, monkeypatch, cli):
    project = Project(tmp_path, monkeypatch)
    project.repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    servers = {"notes (local)": "notes-server", "absent": "absent-server"}
    project.servers(**{name: {"command": command} for name, command in servers.items()})
    project.settings(permissions={"deny": ["WebFetch"]})
    guards = {"permissionMode": "plan", "maxTurns": 9, "hooks": hook("Bash", "./only-log.sh")}
    project.agent("auditor", "Audit.", tools="Read, Bash, mcp__notes__local___read", **guards)
    assert cli("drift", "--project", ".").code == 0
    started = project.start("auditor")
    assert (started.flag("max-turns"), list(started.servers)) == ("9", ["notes (local)"])
    assert "./only-log.sh" in started.flag("settings")
    project.agent("auditor", "Audit.", tools="Read", **guards)
    assert project.start("auditor").tools == ["Read"]
