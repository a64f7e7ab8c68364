"""The README's transcript, with the real git server and the real Claude Code."""

import json
import os
from pathlib import Path

from tests.interop import claude, programs
from tests.repositories import git
from tests.test_docs import ROOT, examples, run_as_shown

REVIEWER = """\
---
name: reviewer
description: Reviews changes
tools: Read, Grep, MultiEdit, mcp__git__git_log, mcp__git__git_diff
---
Look for off-by-one errors.
"""


def test_the_transcript_runs_as_shown(model, tmp_path, tmp_path_factory, monkeypatch):
    def install(*requirements):
        folder = tmp_path_factory.mktemp("server")
        (folder / "mcp-server-git").symlink_to(programs.pip(*requirements) / "mcp-server-git")
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    git(tmp_path, "init", "-q", "-b", "main")
    Path(".claude/agents").mkdir(parents=True)
    Path(".claude/agents/reviewer.md").write_text(REVIEWER)
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"git": {"command": "mcp-server-git"}}}))
    steps = list(examples(ROOT / "README.md"))
    upgrade = next(at for at, (command, _) in enumerate(steps) if "--live" in command)

    install("mcp-server-git==2025.7.1", "mcp<2")
    run_as_shown(steps[:upgrade])
    assert set(model.offered) == {"Read", "Grep", "mcp__git__git_log", "mcp__git__git_diff"}
    install("mcp-server-git==2026.10.19")
    run_as_shown(steps[upgrade:])
