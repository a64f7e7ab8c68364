"""Real npx and uvx servers are added at an old date, upgraded, and brought back.

Which code ran is read from the files of the process behind the proxy, never from the lock.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.interop import programs
from tests.mcp_client import Client
from tests.repositories import GitRepo

FILES = "@modelcontextprotocol/server-filesystem"


@pytest.fixture
def ok(tmp_path, monkeypatch, cli):
    (tools := tmp_path / "bin").mkdir()
    for name in ("uv", "uvx"):
        (tools / name).symlink_to(programs.pip("uv==0.13.15") / name)
    node = Path(shutil.which("node")).resolve().parent  # npx lies beside it
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}:{node}")
    repo = GitRepo.create(tmp_path / "store")
    repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": "roles: {}\n"})
    monkeypatch.setenv("YOGCFG_REPO", str(repo.path))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        ran = cli(*arguments)
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    with programs.registries():
        yield run


def running(program, tool):
    """The folder of the program that a new proxy starts, once it serves `tool`."""
    with contextlib.closing(Client([YOGCFG, "proxy", "it", "--role", "user"])) as client:
        client.greet()
        assert client.names() == [tool]
        processes = subprocess.check_output(["ps", "-Awwo", "args="], text=True)
        client.hang_up()
    [folder] = set(re.findall(rf"({re.escape(str(Path.home()))}/\S+)/{program}\b", processes))
    return Path(folder)


def git_server():
    installed = running("bin/mcp-server-git", "git_log").glob("lib/*/site-packages/*.dist-info")
    versions = dict(each.stem.split("-") for each in installed)
    return versions["mcp_server_git"], versions["mcp"]


def file_server():
    modules = running(r"\.bin/mcp-server-filesystem", "list_directory")
    files = (modules / name / "package.json" for name in (FILES, "@modelcontextprotocol/sdk"))
    return tuple(json.loads(file.read_text())["version"] for file in files)


def upgrade_and_undo(ok, ran, old, new):
    before = ran()
    assert before[0] == old
    said = ok("server", "update", "--as-of", "2026-11-01", "--allow", "control")
    assert f'lock.version: "{old}" -> "{new}"' in said and "~ tool " in said
    after = ran()
    assert after[0] == new and after[1] != before[1]
    ok("revert", "default", "--allow", "control")
    assert ran() == before
    ok("drift", "--live", "--strict")
    return before


def test_a_uvx_server(ok):
    ok("server", "add", "it", "--as-of", "2025-07-15", "--", "uvx", "mcp-server-git")
    ok("grant", "user", "mcp__it__git_log")
    assert upgrade_and_undo(ok, git_server, "2025.7.1", "2026.10.19") == ("2025.7.1", "1.11.0")


def test_an_npx_server(ok):
    ok("server", "add", "it", "--as-of", "2025-07-15", "--", "npx", "-y", FILES, ".")
    ok("grant", "user", "mcp__it__list_directory")
    upgrade_and_undo(ok, file_server, "2025.7.1", "2026.8.31")


def test_npx_does_not_reuse_the_dependencies_of_another_date(ok):
    command = ["npx", "-y", "-p", f"{FILES}@2025.7.1", "mcp-server-filesystem", "."]
    ok("server", "add", "it", "--as-of", "2025-09-01", "--", *command)
    ok("grant", "user", "mcp__it__list_directory")
    later = file_server()
    ok("server", "update", "--as-of", "2025-07-15", "--allow", "control")
    assert (later, file_server()) == (("2025.7.1", "1.17.4"), ("2025.7.1", "1.15.1"))


def test_a_date_limit_in_the_runners_own_settings_holds(ok, monkeypatch):
    Path("uv.toml").write_text('exclude-newer = "2025-07-15T00:00:00Z"\n')
    monkeypatch.setenv("UV_CONFIG_FILE", os.path.abspath("uv.toml"))
    (Path.home() / ".npmrc").write_text("before=2025-07-15\n")
    ok("server", "add", "git", "--", "uvx", "--from", "mcp-server-git", "mcp-server-git")
    ok("server", "add", "files", "--", "npx", "-y", f"{FILES}@latest", ".")
    locks = [each.lock for each in yogcfg.open("store").server_list().servers]
    assert [(each.version, each.as_of) for each in locks] == [
        ("2025.7.1", "2025-07-15T00:00:00Z")
    ] * 2


def test_adoption_locks_too(ok, monkeypatch):
    monkeypatch.delenv("YOGCFG_REPO")
    (Path.home() / ".npmrc").write_text("before=2025-07-15\n")
    servers = {"files": {"command": "npx", "args": ["-y", FILES, "."]}}
    Path("project").mkdir()
    Path("project/.mcp.json").write_text(json.dumps({"mcpServers": servers}))
    ok("init", "adopted", "--from", "project", "--allow", "control")
    [server] = yogcfg.open("adopted").server_list().servers
    assert (server.lock.version, server.lock.as_of) == ("2025.7.1", "2025-07-15T00:00:00Z")
