import subprocess
import sys

import pytest
import typer

from tests.knowledge import add, ran
from yogcfg_cli.app import _in_typers_terms, command_module, root_command
from yogcfg_cli.commands import drift, exec, proxy
from yogcfg_cli.commands.resume import command
from yogcfg_cli.overview import COMMANDS
from yogcfg_cli.plain_call import plain_options


def read_by_typer(words, command=command):
    seen = {}

    def record(**options):
        seen.update(options)

    record.__wrapped__ = command
    app = typer.Typer(add_completion=False)
    app.command(context_settings=getattr(command, "settings", None))(_in_typers_terms(record))
    app(words, standalone_mode=False)
    seen.pop("ctx", None)
    return seen


@pytest.mark.parametrize(
    "line",
    [
        "",
        "--format claude-hook -w scout -C ./a//b --budget 0300",
        "--format=text --workspace=a=b --repo=. --check --strict --json",
        "--about --json --agent a --agent b --project .. --project-id 1 --policy yog",
    ],
)
def test_a_plain_line_is_read_as_typer_reads_it(line, monkeypatch):
    assert plain_options(command, line.split()) == read_by_typer(line.split())
    for name in ("REPO", "WORKSPACE", "POLICY", "PROJECT_ID"):
        monkeypatch.setenv(f"YOGCFG_{name}", name.lower())
    assert plain_options(command, line.split()) == read_by_typer(line.split())


@pytest.mark.parametrize(
    "line", ["--help", "extra", "-wscout", "--budget x", "--format X", "--json=1", "-C", "--repo="]
)
def test_any_other_line_is_left_to_typer(line):
    assert plain_options(command, line.split()) is None


@pytest.mark.parametrize("line", ["", "a -q b* --diff --rev x --format github --no-cache -C . c"])
def test_a_plain_drift_is_read_as_typer_reads_it(line):
    assert plain_options(drift.command, line.split()) == read_by_typer(line.split(), drift.command)


@pytest.mark.parametrize("words", [["--under"], ["--exclude="], ["--", "a"], ["-"], [""]])
def test_any_other_drift_is_left_to_typer(words):
    assert plain_options(drift.command, words) is None


@pytest.mark.parametrize(
    "line", ["true", "--role r -w a -- claude -w b --help", "--strict sh -- --json", "-- -- a"]
)
def test_a_plain_exec_is_read_as_typer_reads_it(line):
    assert plain_options(exec.command, line.split()) == read_by_typer(line.split(), exec.command)


@pytest.mark.parametrize("line", ["", "--role r", "--role r --", "--help true", "--allow x a"])
def test_any_other_exec_is_left_to_typer(line):
    assert plain_options(exec.command, line.split()) is None


@pytest.mark.parametrize("line", ["git --role r", "--role=r -w a -C b --policy c git"])
def test_a_plain_proxy_is_read_as_typer_reads_it(line):
    assert plain_options(proxy.command, line.split()) == read_by_typer(line.split(), proxy.command)


@pytest.mark.parametrize("line", ["git", "--role r", "git other --role r", "git --role"])
def test_any_other_proxy_is_left_to_typer(line):
    assert plain_options(proxy.command, line.split()) is None


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_of_every_command_is_read_as_typer_reads_it(name):
    defined, built = command_module(name).command, root_command().commands[name]
    functions = [each.callback for each in getattr(defined, "registered_commands", [])]
    commands = getattr(built, "commands", {name: built}).values()
    compared = 0
    for function, each in zip(functions or [defined], commands, strict=True):
        needed = ["1" for p in each.params if p.param_type_name == "argument" and p.required]
        needed += [
            w for p in each.params if p.required and p.opts[0][0] == "-" for w in (p.opts[0], "1")
        ]
        lines = [needed, [*needed, "2"], [*needed, "2", "3"]]
        for flag in (flag for p in each.params for flag in p.opts if flag[0] == "-"):
            lines += [
                [flag, *needed],
                [flag, "hold", flag, "secret", *needed],
                [f"{flag}=7", *needed],
            ]
        for words in (words for words in lines if plain_options(function, words) is not None):
            assert plain_options(function, words) == read_by_typer(words, function), words
            compared += 1
    assert compared or name == "hook"


def test_the_proxy_reads_its_line_before_typer_and_git_load():
    program = "import sys, yogcfg_cli.commands.proxy; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "yogcfg_cli.plain_call" in loaded and not {"typer", "pygit2"} & set(loaded)


def loaded_by(*words):
    line = [sys.executable, "-X", "importtime", "-m", "yogcfg_cli", *words]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return done, {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}


def test_an_ordinary_drift_loads_no_slow_library(repo):
    _, loaded = loaded_by("drift", "--no-cache")
    assert "pygit2" in loaded and not loaded & {"pydantic", "ruamel.yaml", "jsonschema", "rich"}


def test_an_ordinary_resume_loads_no_slow_library(repo, tmp_path):
    repo.commit({".yogcfg/policy.yaml": "version: 1\n"})
    (tmp_path / "a.py").write_text("a\n")
    ran("handoff", "create", "--finding", "f", "--source", "a.py")
    add("a", "depends_on", "b"), add("a", "depends_on", "c")
    (tmp_path / "a.py").write_text("changed\n")
    done, loaded = loaded_by("resume")
    assert "a depends_on: c" in done.stdout and "pygit2" in loaded
    assert not loaded & {"pydantic", "ruamel.yaml", "jsonschema", "rich", "yogcfg.policy.policy"}
