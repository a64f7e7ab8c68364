import subprocess
import sys

import pytest
import typer

from tests.knowledge import add, ran
from yogcfg_cli.commands import drift
from yogcfg_cli.commands.resume import command
from yogcfg_cli.plain_call import plain_options


def read_by_typer(words, command=command):
    seen = {}

    def record(**options):
        seen.update(options)

    record.__wrapped__, record.__annotations__ = command, command.__annotations__
    app = typer.Typer(add_completion=False)
    app.command()(record)
    app(words, standalone_mode=False)
    seen.pop("context", None)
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


@pytest.mark.parametrize("words", [["--under", "a"], ["--exclude=a"], ["--", "a"], ["-"], [""]])
def test_any_other_drift_is_left_to_typer(words):
    assert plain_options(drift.command, words) is None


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
    assert not loaded & {"pydantic", "ruamel.yaml", "jsonschema", "rich", "yogcfg.grants.policy"}
