"""Real hosts load what `server config --host` prints, with nothing changed in it."""

import contextlib
import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import yogcfg
from tests.interop import claude, programs
from tests.interop.dialects import ChatModel, GeminiModel, ResponsesModel
from tests.interop.model import Call
from tests.repositories import GitRepo
from tests.scripted_server import ScriptedServer

TOKEN = 'made-up "value" with \\ and spaces'
ARGUMENTS = {"path": "the-answered-call"}


class Project:
    """A role that holds `read` and not `write`, of a server that starts only with its variables."""

    def __init__(self, folder, cli):
        self.folder, self._cli = folder, cli
        self.server = ScriptedServer(folder / "notes")
        self.repo = GitRepo.create(folder / "store")
        self.repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": "roles: {}\n"})
        (folder / "expected").write_text(f"{TOKEN}/fallback")
        check = 'test "$A/$B" = "$(cat "$0")" && exec "$@"'
        command = ["sh", "-c", check, str(folder / "expected"), *self.server.command]
        self._opened = yogcfg.open(self.repo.path)
        env = {"A": "${NOTES_TOKEN}", "B": "${NOTES_LEVEL:-fallback}"}
        self._opened.server_add("notes", command, env=env)
        self._opened.grant("reader", "mcp__notes__read")

    def config(self, host):
        ran = self._cli("server", "config", "--role=reader", "--host", host, "-C", self.repo.path)
        assert ran.code == 0 and "made-up" not in ran.out, ran
        return ran.out

    def after_revoking(self, call):
        def step():
            self._opened.revoke("reader", "mcp__notes__read")
            return call

        return step

    def run(self, *command, **variables):
        (work := self.folder / "work").mkdir(exist_ok=True)
        env = {**os.environ, **variables, "PWD": str(work)}
        subprocess.run(
            command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=True, timeout=180
        )

    def check(self, offered, results, prefix):
        answered, refused = map(json.dumps, results)
        assert [name for name in offered if name.startswith(prefix)] == [f"{prefix}read"]
        assert "called read" in answered or ARGUMENTS["path"] in answered
        assert "not granted to reader" in refused or "unavailable tool" in refused
        assert self.server.calls == ["read"]


@pytest.fixture
def project(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("NOTES_TOKEN", TOKEN)
    return Project(tmp_path, cli)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_codex(project):
    codex = programs.npm("@openai/codex@0.177.3") / "@openai/codex/bin/codex.js"
    search = {"type": "tool_search_call", "execution": "client", "arguments": {"query": "notes"}}
    call = {"type": "function_call", "namespace": "mcp__notes", "name": "read"}
    call["arguments"] = json.dumps(ARGUMENTS)
    write(Path.home() / ".codex/config.toml", project.config("codex"))
    with contextlib.closing(ResponsesModel()) as model:
        model.play(search, call, project.after_revoking(call))
        settings = [
            'model_provider="mock"',
            f'model_providers.mock={{name="mock",base_url="{model.url}/v1",wire_api="responses"}}',
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
        ]
        options = ["--skip-git-repo-check", "--ephemeral", "-m", "gpt-5.5"]
        project.run("node", codex, "exec", *(f"-c{each}" for each in settings), *options, "ping")
    found, *results = (i for i in model.requests[-1]["input"] if i["type"].endswith("_output"))
    offered = [f"{each['name']}.{t['name']}" for each in found["tools"] for t in each["tools"]]
    project.check(offered, results, "mcp__notes.")


def test_gemini_cli(project):
    gemini = programs.npm("@google/gemini-cli@0.72.0") / ".bin/gemini"
    settings = json.loads(project.config("gemini"))
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    settings["privacy"] = {"usageStatisticsEnabled": False}
    write(Path.home() / ".gemini/settings.json", json.dumps(settings))
    call = Call("mcp_notes_read", ARGUMENTS)
    with contextlib.closing(GeminiModel()) as model:
        model.play(call, project.after_revoking(call))
        project.run(
            *(gemini, "--yolo", "--model=gemini-2.5-pro", "-p", "ping"),
            GEMINI_API_KEY="none",
            GOOGLE_GEMINI_BASE_URL=model.url,
            GEMINI_CLI_TRUST_WORKSPACE="true",
        )
    project.check(model.offered, model.results, "mcp_notes_")


def test_opencode(project):
    chip = "x64" if platform.machine() == "x86_64" else "arm64"
    opencode = programs.npm("opencode-ai@1.19.5") / f"opencode-{sys.platform}-{chip}/bin/opencode"
    write(project.folder / "work/opencode.json", project.config("opencode"))
    call = Call("notes_read", ARGUMENTS)
    with contextlib.closing(ChatModel()) as model:
        model.play(call, project.after_revoking(call))
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}}
        provider["options"] = {"baseURL": f"{model.url}/v1", "apiKey": "none"}
        project.run(
            *(opencode, "run", "--model=mock/scripted", "ping"),
            OPENCODE_CONFIG_CONTENT=json.dumps({"provider": {"mock": provider}}),
            OPENCODE_DISABLE_AUTOUPDATE="1",
            OPENCODE_DISABLE_MODELS_FETCH="1",
        )
    project.check(model.offered, model.results, "notes_")


def test_claude_code(project, model, tmp_path_factory, monkeypatch):
    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    write(project.folder / "work/.mcp.json", project.config("claude-code"))
    call = Call("mcp__notes__read", ARGUMENTS)
    model.play(call, project.after_revoking(call))
    project.run("claude", "-p", "ping", "--allowedTools", "mcp__notes")
    project.check(model.offered, model.results, "mcp__notes__")
