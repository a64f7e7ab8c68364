"""Locks, with a stand-in for uvx that runs a scripted release. tests/interop has the real one."""

import contextlib
import os
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from tests.claude_projects import write
from tests.commands import YOGCFG
from tests.mcp_client import Client
from tests.repositories import GitRepo
from tests.servers.commands.releases import Releases, entry
from yogcfg.servers.connection.locking import locked
from yogcfg.servers.entries import Command, Server


@pytest.fixture
def uvx(repo, tmp_path, monkeypatch):
    """The folder's file `latest` has the newest version, and `started` each command line."""
    releases, folder = Releases(tmp_path), tmp_path / "bin"
    folder.mkdir()
    (folder / "latest").write_text("1.0")
    (folder / "uvx").write_text(
        f"""#!/bin/sh
        cd {shlex.quote(str(folder))}
        case "$*" in *--show-settings*) exit;; *importlib*) exec cat latest;; esac
        echo "$*" > started
        case "$*" in *notes@2.0*) exec {shlex.join(releases.two.command)};; esac
        exec {shlex.join(releases.one.command)}
        """
    )
    (folder / "uvx").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder


@pytest.fixture
def add(uvx, cli):
    return lambda *words: cli("server", "add", "notes", "--json", *words, "--", "uvx", "notes")


def proxied(uvx):
    with contextlib.closing(Client([YOGCFG, "proxy", "notes", "--role", "worker"])) as client:
        client.greet()
        assert client.names() == ["read"]
    return (uvx / "started").read_text().split()[1:]


def test_an_update_moves_the_lock_and_a_revert_brings_the_old_code_back(
    add, uvx, repo, ok, refused
):
    add("--as-of", "2025-07-15")
    ok("grant worker mcp__notes__read")
    (uvx / "latest").write_text("2.0")
    assert proxied(uvx) == (old := ["--exclude-newer=2025-07-15T00:00:00Z", "notes@1.0"])
    shown = refused("control", "server update")["message"]
    assert 'lock.version: "1.0" -> "2.0"' in shown and "- tool wipe" in shown
    ok("server update --allow control")
    assert proxied(uvx)[1] == "notes@2.0" and entry(repo)["args"] == ["notes"]
    ok("revert default --allow control")
    assert proxied(uvx) == old


def test_with_no_new_version_only_a_date_moves_the_lock(add, repo, ok, cli):
    add("--as-of", "2025-07-15T09:30+02:00")
    assert not ok("server update")["changed"]
    assert cli("server", "update", "notes", "--json", "--", "uvx", "notes").json["changed"] is False
    assert entry(repo)["lock"]["as_of"] == "2025-07-15T07:30:00Z"
    ok("server update --as-of 14d --allow control")
    age = datetime.now(UTC) - datetime.fromisoformat(entry(repo)["lock"]["as_of"])
    assert timedelta(days=14) <= age < timedelta(days=14, minutes=5)


def test_a_child_with_its_own_variable_inherits_the_new_lock(add, repo, ok):
    add("--as-of", "2025-07-15")
    ok("fork default kid")
    ok("server update -w kid --env LEVEL=debug --allow control")
    ok("server update --as-of 2025-08-01 --allow control")
    ok("inherit default --recursive")
    assert entry(repo, "kid") == entry(repo) | {"env": {"LEVEL": "debug"}}


def test_an_entry_without_a_lock_is_marked_until_an_update_locks_it(uvx, repo, ok, cli):
    repo.commit({"mcp-servers.yaml": "servers:\n  notes: {command: uvx, args: [notes]}  # ours\n"})
    assert "(not locked)" in cli("server", "list").out
    ok("server update --allow control")
    assert "(locked to 1.0 as of " in cli("server", "list").out
    edited = repo.show("mcp-servers.yaml").replace(b"[notes]", b"[notes@2.0]")
    assert b"# ours" in edited
    repo.commit({"mcp-servers.yaml": edited})
    assert ok("server list")["servers"][0]["lock"] is None


def test_a_failure_to_resolve_warns_but_never_loses_a_lock_or_a_date(add, uvx, ok, refused):
    (uvx / "latest").unlink()
    assert add("--as-of", "14d").error == "lock-failed"
    assert "notes is not locked: uvx says: cat:" in add().json["warnings"][0]
    (uvx / "latest").write_text("1.0")
    ok("server update --allow control")
    (uvx / "latest").unlink()
    refused("lock-failed", "server update --allow control")


@pytest.mark.parametrize("date", ["", "14", "soon", "2025-13-01", "9999-01-01", "999999w"])
def test_a_bad_date_is_refused_before_anything_starts(add, uvx, date):
    assert add("--as-of", date).error == "usage" and not (uvx / "started").exists()


def test_a_date_is_refused_where_it_would_have_no_effect(notes, refused):
    refused("usage", "server update --as-of 14d")


@pytest.mark.parametrize(
    ("path", "text"),
    [("node_modules/.bin/tsx", ""), ("package.json", '{"devDependencies": {"tsx": "^4"}}')],
)
def test_a_program_of_the_project_is_not_swapped_for_a_package(tmp_path, path, text):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(text)
    (tmp_path / "src").mkdir()
    server, said = Server("own", Command("/absent/npx", ("tsx", "server.ts"))), []
    assert locked(server, tmp_path / "src", warn=said.append) == server
    assert "installed here" in said[0]


def test_a_lock_is_resolved_with_the_variables_of_the_adopted_project(uvx, tmp_path, cli):
    (tmp_path / "project/.claude").mkdir(parents=True)
    (tmp_path / "project/.claude/settings.json").write_text('{"env": {"LEVEL": "debug"}}')
    (tmp_path / "project/.mcp.json").write_text('{"mcpServers": {}}')
    assert cli("init", "adopted", "--from", "project", "--allow", "control").code == 0
    command = ["uvx", "notes", "${CLAUDE_PROJECT_DIR}", "${LEVEL}"]
    added = cli("server", "add", "notes", "-C", "adopted", "--", *command)
    assert 'lock.version: "1.0"' in added.out, added


@pytest.mark.parametrize(
    "more",
    [
        {"env": {"API_KEY": "hunter22x"}},
        {"args": ["notes", "${CLAUDE_PROJECT_DIR}"]},
        {"args": ["notes", "${LEVEL}"]},
    ],
    ids=str,
)
def test_a_server_that_needs_the_projects_variables_is_adopted_and_locked(uvx, cli, more):
    write("project/.claude/settings.json", {"env": {"LEVEL": "debug"}})
    server = {"command": "uvx", "args": ["notes"], **more}
    write("project/.mcp.json", {"mcpServers": {"notes": server}})
    ran = cli("init", "adopted", "--from", "project", "--allow", "control", "--json")
    assert (ran.code, ran.json["left_out"]) == (0, []), ran
    adopted = GitRepo("adopted", "adopted/repo.git")
    assert entry(adopted)["lock"]["version"] == "1.0"
    assert b"mcp__notes__read" in adopted.show("providers.yaml")
    assert "hunter22x" not in adopted.git("log", "-p", "--all")
