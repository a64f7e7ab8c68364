import os
import pty
import subprocess

import pytest
from typer.core import TyperGroup

from tests.commands import YOGCFG, finish, spawn
from tests.repositories import config
from yogcfg.formats.validation import published_schema
from yogcfg_cli.app import root_command
from yogcfg_cli.schemas import output_schema, output_types


def leaves(group, words=()):
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from leaves(command, (*words, name))
        else:
            yield (*words, name), command


def test_every_command_has_an_example_takes_a_repository_and_publishes_its_json(cli):
    for words, command in leaves(root_command()):
        options = {option for parameter in command.params for option in parameter.opts}
        assert "Example: " in cli(*words, "--help").out, words
        assert "-C" in options, words
        assert "--json" not in options or "-".join(words) in output_types(), words


def test_the_published_schemas_are_those_of_the_results():
    for name, result in output_types().items():
        assert published_schema(name) == output_schema(result), f"{name}: run make schemas"


@pytest.mark.parametrize("arguments", [["drift", "--nonsense"], ["dirft"], ["drift", "--rev"]])
def test_bad_usage_exits_2_with_json_when_asked(repo, cli, arguments):
    assert cli(arguments[0], "--json", *arguments[1:]).error == "usage"


def test_a_bug_exits_2_and_not_1(repo, monkeypatch, capsys):
    from yogcfg_cli.boundary import run

    monkeypatch.delenv("YOGCFG_TRACEBACK")
    monkeypatch.setattr("yogcfg_cli.commands.drift.drift", lambda *_, **__: 1 / 0)
    assert run(["drift"]) == 2
    said = capsys.readouterr().err
    assert "ZeroDivisionError" in said
    assert "Traceback" not in said


def test_quiet_is_silent_only_when_clean(repo, cli):
    assert cli("drift", "-q").stdout == b""
    repo.commit(config("multi_tool"))
    assert "multi_tool" in cli("drift", "-q").out


@pytest.mark.parametrize(("worker", "code"), [("clients", 0), ("multi_tool", 1)])
def test_a_closed_pipe_leaves_the_verdict_in_the_exit_code(repo, worker, code):
    repo.commit(config(worker))
    reader, writer = os.pipe()
    os.close(reader)
    runs = [finish(spawn("drift", stdout=writer)) for _ in range(2)]
    os.close(writer)
    assert [(ran.code, ran.err) for ran in runs] == [(code, "")] * 2


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    finish(spawn(*arguments, stdout=theirs, env={**os.environ, "TERM": "xterm", **env}))
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return shown


def test_colour_needs_a_terminal_and_a_repositorys_text_stays_text(repo, cli, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    repo.commit(config(r'clients, "\e[2J[red]\nerror: forged"'))
    assert "\x1b" not in cli("drift", "--diff").out
    assert b"\x1b" not in on_a_terminal("drift", NO_COLOR="1")
    coloured = on_a_terminal("drift")
    assert b"\x1b[33m" in coloured
    assert rb"\x1b[2J[red]\nerror: forged" in coloured


def test_the_shell_completes_commands_and_workspaces(repo):
    def completed(line):
        env = {"_YOGCFG_COMPLETE": "complete_bash", "COMP_WORDS": line}
        env["COMP_CWORD"] = str(line.count(" "))
        return subprocess.run([YOGCFG], env=os.environ | env, capture_output=True).stdout.split()

    assert completed("yogcfg conv") == [b"converge"]
    assert completed("yogcfg drift def") == [b"default"]


def test_version(cli):
    from importlib.metadata import version

    assert cli("--version").out == f"yogcfg {version('yogcfg')}\n"


@pytest.mark.parametrize("option", ["-C", "--policy", "--remote", "--rev", "--under"])
def test_an_unset_variable_in_an_option_is_never_clean(repo, cli, monkeypatch, option):
    monkeypatch.chdir(repo.path)
    error = cli("drift", "--json", option, "").json["error"]
    assert error["code"] == "usage" and option in error["message"]


@pytest.mark.parametrize("command", ["converge", "grant", "status", "nonsense"])
def test_only_a_command_that_has_the_claude_hook_format_exits_0_with_it(repo, cli, command):
    assert cli(command, "--format", "claude-hook").code == 2


def test_litanys_options_are_shown_unless_the_engine_is_another(repo, cli):
    assert "--installed" in cli("drift", "--help").out
    repo.commit({".yogcfg/policy.yaml": "version: 2\nengine: claude-code\n"})
    assert "--installed" not in cli("drift", "--help").out
    assert cli("status").out.split()[:4] == ["WORKSPACE", "DRIFT", "PARENT", "HANDOFF"]


def test_the_hints_lead_from_an_empty_repository_to_an_adopted_project(cli, tmp_path):
    project = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", project], check=True)
    here = ("-C", str(project))
    assert "yogcfg init --from ." in cli("status", "--json", *here).json["error"]["hint"]

    assert cli("init", *here).code == 0  # the wrong turn: a workspace for another engine
    hint = cli("init", "--from", str(project), "--json", *here).json["error"]["hint"]
    subprocess.run(hint.partition("delete it: ")[2], shell=True, check=True)
    assert cli("init", "--from", str(project), *here).code == 0
