"""Claude Code, installed from npm, with a dummy key and the mock model for its API."""

import json
import os
import platform
import sys
from pathlib import Path

from tests.interop import programs

VERSION, SDK_VERSION = "2.1.358", "0.3.358"


def install(model, folder, monkeypatch):
    """Put `claude` on the PATH."""
    modules = programs.npm(f"@anthropic-ai/claude-code@{VERSION}")
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    program = modules / f"@anthropic-ai/claude-code-{sys.platform}-{machine}/claude"
    (folder / "bin").mkdir()
    (folder / "bin/claude").symlink_to(program)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
    settings = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CONFIG_DIR": str(folder / "settings"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",  # a busy machine starts servers slowly
        "DISABLE_AUTOUPDATER": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def system_text(request):
    return json.dumps(request["system"])


def user_settings():
    return Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")


def trust(folder):
    """Answer for a folder as a person does at the first start."""
    answers = {"hasTrustDialogAccepted": True, "enableAllProjectMcpServers": True}
    user_settings().parent.mkdir(exist_ok=True)
    user_settings().with_name(".claude.json").write_text(
        json.dumps({"projects": {str(folder): answers}})
    )
