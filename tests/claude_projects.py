"""A Claude Code project in the current folder, which is also the repository of its workspace."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from tests.commands import in_process
from tests.repositories import GitRepo, git
from tests.scripted_server import ScriptedServer

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"


def hook(matcher, command="exit 2", event="PreToolUse"):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def entry(server, **more):
    return {"command": server.command[0], "args": server.command[1:], **more}


def write(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(value if isinstance(value, str) else json.dumps(value))


class Started(NamedTuple):
    command: list
    env: dict
    said: str

    @property
    def tools(self):
        return self.env["YOGCFG_TOOLS"].split(",")

    @property
    def servers(self):
        return json.loads(self.flag("mcp-config"))["mcpServers"]

    @property
    def settings(self):
        given = self.flag("settings") or "{}"
        return json.loads(given if given[0] == "{" else Path(given).read_text())

    def gate(self, tool, subagent=None, **arguments):
        """Ask the gate as Claude Code does. Gives its refusal, or None."""
        (check,) = self.settings["hooks"]["PreToolUse"][-1]["hooks"]
        call = {"tool_name": tool, "tool_input": arguments, "cwd": os.getcwd()}
        call |= {"agent_id": "1", "agent_type": subagent} if subagent else {}
        done = subprocess.run(
            check["command"], shell=True, input=json.dumps(call), capture_output=True, text=True
        )
        assert (done.returncode, bool(done.stderr)) in ((0, False), (2, True)), done
        return done.stderr or None

    def flag(self, name):
        values = [w.partition("=")[2] for w in self.command if w.startswith(f"--{name}=")]
        return values[-1] if values else None


class Project:
    """It starts with one server, `notes`, which has the tools `read` and `write`."""

    def __init__(self, folder, monkeypatch):
        self.notes, self.path = ScriptedServer(folder / "notes"), folder / "shop"
        git(".", "init", "-q", "-b", "main", self.path)
        monkeypatch.chdir(self.path)
        self.repo = GitRepo(self.path)
        self.servers(notes=entry(self.notes))

    def servers(self, **entries):
        write(self.path / ".mcp.json", {"mcpServers": entries})

    def settings(self, path=SHARED, **values):
        write(self.path / path, values)

    def agent(self, name, text="Do the task.", **keys):
        rows = [f"{key}: {json.dumps(value)}" for key, value in keys.items()]
        rows = ["---", f"name: {name}", "description: Helps.", *rows, "---", text, ""]
        write(self.path / f".claude/agents/{name}.md", "\n".join(rows))

    def commit(self):
        self.repo.git("add", "-A")
        self.repo.git("commit", "-qm", "change the project")

    def follow(self, *options):
        return in_process("init", "--from", os.path.relpath(self.path), "--json", *options)

    def adopt(self):
        ran = self.follow("--allow", "control")
        assert ran.code == 0, ran
        return ran.json

    @property
    def roles(self):
        return YAML(typ="safe").load(self.repo.show("providers.yaml"))["roles"]

    def start(self, role, *words, options=()):
        ran = self.plan(role, *words, options=options)
        assert ran.code == 0, ran
        return Started(ran.json["command"], ran.json["env"], ran.err)

    def plan(self, role, *words, options=()):
        ours = ("exec", "--dry-run", "--json", "--role", role, *options)
        return in_process(*ours, "--", "claude", *words)
