"""A Claude Code workspace with one scripted server, and a `claude` that says how it was started."""

import json
import os
import sys

from tests.commands import in_process
from tests.repositories import GitRepo
from tests.scripted_server import ScriptedServer

POLICY = "version: 2\nengine: claude-code\nroles: {'*': {prune: true}}\n"
ROLES = """\
roles:
  main:
    tools: [Read, Bash]
  reviewer:
    model: haiku
    tools: [Read, Grep]
"""
_ECHO = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


def hosted(folder, monkeypatch):
    """The repository and its server `notes`, of which `reviewer` holds `read`."""
    files = {"providers.yaml": ROLES, "souls/reviewer.md": "Only read.\n"}
    repo = GitRepo.holding(folder / "store", {".yogcfg/policy.yaml": POLICY, **files})
    server = ScriptedServer(folder / "notes")
    monkeypatch.setenv("YOGCFG_REPO", str(repo.path))
    assert in_process("server", "add", "notes", "--", *server.command).code == 0
    assert in_process("grant", "reviewer", "mcp__notes__read").code == 0
    return repo, server


def echoing_claude(folder, monkeypatch):
    (folder / "bin").mkdir()
    (folder / "bin/claude").write_text(f"#!{sys.executable} -IS\n{_ECHO}\n")
    (folder / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)


def echoed(ran):
    """The arguments and the variables that the echoing `claude` got."""
    assert ran.code == 0, ran
    return json.loads(ran.stdout)
