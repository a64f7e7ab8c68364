import json
import subprocess
from pathlib import Path

import pytest

from tests.repositories import GitRepo, config

FILE = Path(".claude/settings.local.json")
THEIRS = {"matcher": "startup", "hooks": [{"type": "command", "command": "yogcfg drift"}]}
FULL = {"model": "büro", "hooks": {"Stop": [], "SessionStart": [THEIRS]}, "n": 1.10}


def save(data):
    FILE.parent.mkdir(exist_ok=True)
    FILE.write_bytes(data.encode())


def commands():
    groups = json.loads(FILE.read_bytes())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def session_start(command):
    done = subprocess.run(["sh", "-c", command], capture_output=True, input=b"{}", check=True)
    output = json.loads(done.stdout)
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "{}\n",
        '{"hooks": {}}',
        '{\n  "hooks": {\n    "SessionStart": []\n  }\n}\n',
        '{\n  "permissions": {"allow": ["Bash(ls:*)"]}\n}\n',
        json.dumps(FULL, separators=(",", ":")),
        json.dumps(FULL, indent="\t", ensure_ascii=False),
        "\ufeff" + json.dumps(FULL, indent=4).replace("\n", "\r\n") + "\r\n",
    ],
)
def test_install_adds_once_and_uninstall_restores_every_byte(repo, cli, text):
    save(text)
    assert cli("hook", "install", "claude-code", "--json").json["changed"]
    assert not cli("hook", "install", "claude-code", "--json").json["changed"]
    assert [command.split()[1] for command in commands()[-2:]] == ["drift", "resume"]
    assert len(commands()) == 2 + ("startup" in text)
    cli("hook", "uninstall", "claude-code")
    assert FILE.read_bytes() == text.encode()


def test_a_file_of_our_making_goes_unless_the_user_has_added_to_it(repo, cli):
    cli("hook", "install", "claude-code", "--dry-run")
    assert not FILE.exists()
    cli("hook", "install", "claude-code")
    cli("hook", "uninstall", "claude-code")
    assert not FILE.exists()

    cli("hook", "install", "claude-code")
    save(json.dumps(json.loads(FILE.read_text()) | {"model": "large"}))
    cli("hook", "uninstall", "claude-code")
    assert FILE.read_text() == '{"model": "large"}'


def test_an_update_keeps_what_the_user_added_to_our_group(repo, cli):
    cli("hook", "install", "claude-code")
    settings = json.loads(FILE.read_text())
    hooks = settings["hooks"]["SessionStart"][0]["hooks"]
    hooks[0]["timeout"] = 5
    hooks.append(THEIRS["hooks"][0])
    save(json.dumps(settings))

    cli("hook", "install", "claude-code", "--policy", "litany")

    assert ["--policy litany" in command for command in commands()] == [True, True, False]
    assert '"timeout": 5' in FILE.read_text()
    cli("hook", "uninstall", "claude-code")
    assert commands() == ["yogcfg drift"]


def test_a_linked_private_file_stays_linked_and_private(repo, cli, tmp_path):
    real, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    real.write_text("{}")
    real.chmod(0o600)
    link.symlink_to(real)
    cli("hook", "install", "claude-code", "--file", link)
    assert link.is_symlink() and "SessionStart" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"a": 1,}', "invalid-json"),
        ("[]", "invalid-settings"),
        ('{"hooks": {"SessionStart": {}}}', "invalid-settings"),
    ],
)
def test_settings_that_are_not_understood_are_left_alone(repo, cli, text, code):
    save(text)
    assert cli("hook", "install", "claude-code", "--json").error == code
    assert FILE.read_text() == text


def test_the_session_is_told_of_drift_and_of_a_check_that_could_not_run(cli, tmp_path):
    repo = GitRepo.create(tmp_path / """it's "a" $dir""")
    repo.commit(config())
    repo.commit(config("multi_tool"), "config/review", parent=repo.tip())
    install = ("hook", "install", "claude-code", "-C", repo.path, "-w", "review")
    cli(*install)
    assert "prune multi_tool from worker" in session_start(commands()[0])
    assert "yogcfg failed" not in session_start(commands()[1])

    cli(*install, "--program", tmp_path / "gone")
    assert "was not checked" in session_start(commands()[0])


def test_the_briefing_is_of_the_workspace_that_exec_started_unless_one_was_chosen(
    repo, cli, monkeypatch
):
    for name in ("team", "chosen"):
        cli("fork", "default", name), cli("handoff", "create", "-w", name, "--task", f"Of {name}")
    cli("hook", "install", "claude-code")
    follows = commands()[1]
    cli("hook", "install", "claude-code", "-w", "chosen")
    assert "No handoff" in session_start(follows)
    monkeypatch.setenv("YOGCFG_WORKSPACE", "team")
    assert "Of team" in session_start(follows)
    assert "Of chosen" in session_start(commands()[1])
