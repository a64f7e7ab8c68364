import ast
import re
import shlex
from pathlib import Path

import pytest
import typer

import yogcfg
from tests.repositories import GitRepo, config
from yogcfg.base.suggestions import addressing, suggest
from yogcfg_cli.app import root_command
from yogcfg_cli.overview import COMMANDS
from yogcfg_cli.schemas import shared_options

ROOT = Path(__file__).parents[2]
SOURCES = {
    path: ast.parse(path.read_text())
    for folder in ("gitops", "cli")
    for path in (ROOT / folder).rglob("*.py")
}


def test_following_a_hint_acts_on_the_same_repository_and_workspace(cli, tmp_path):
    other = GitRepo.create(tmp_path / "an other")
    other.commit(config())
    other.branch("config/canary")
    default = other.git("rev-parse", "config/default")
    (tmp_path / "schema.json").write_text('{"type": "object"}')

    refused = cli("grant", "worker", "zebra", "-w", "canary", "-C", str(other.path), "--json")
    words = shlex.split(refused.json["error"]["hint"].partition("yogcfg ")[2])
    followed = cli(*(str(tmp_path / "schema.json") if each == "FILE" else each for each in words))

    assert followed.code == 0
    assert "zebra" in other.git("show", "config/canary:providers.yaml")
    assert other.git("rev-parse", "config/default") == default


def test_a_method_gives_the_hint_that_its_command_gives(tmp_path):
    repo = GitRepo.create(tmp_path / "repo")
    repo.commit(config())
    repo.branch("config/canary")

    with pytest.raises(yogcfg.NotFoundError) as raised:
        yogcfg.open(repo.path).file_cat("zzzz", workspace="canary")

    assert raised.value.hint.startswith(f"yogcfg file ls -w canary -C {repo.path} ")


def test_default_is_named_when_the_environment_names_another(monkeypatch):
    with addressing(workspace="default"):
        assert suggest("log") == "yogcfg log"
        monkeypatch.setenv("YOGCFG_WORKSPACE", "canary")
        assert suggest("log") == "yogcfg log -w default"


def test_the_table_that_hints_read_is_what_make_schemas_writes():
    assert (ROOT / "templates/yogcfg_templates/commands.json").read_text() == shared_options()


def suggested_commands():
    calls = (node for tree in SOURCES.values() for node in ast.walk(tree))
    return sorted(
        {
            call.args[0].value
            for call in calls
            if isinstance(call, ast.Call)
            and getattr(call.func, "id", None) == "suggest"
            and isinstance(call.args[0], ast.Constant)
        }
    )


@pytest.mark.parametrize("name", suggested_commands())
def test_a_suggestion_repeats_exactly_the_options_that_its_command_takes(name):
    command = root_command()
    for word in name.split():
        command = command.get_command(typer.Context(command), word)
    taken = {flag for option in command.params for flag in option.opts}

    with addressing(repo="r", workspace="w", policy="p", project="d", project_id="i"):
        repeated = {word for word in shlex.split(suggest(name)) if word.startswith("-")}

    wanted = taken & {"-C", "-w", "--policy", "--project", "--project-id"}
    with_another_meaning = {"init": {"--policy"}, "drift": {"--project"}}
    assert repeated == wanted - with_another_meaning.get(name, set())


def test_no_message_of_the_library_spells_a_command_by_hand():
    spelt = re.compile(rf"(?<![#`] )(?<![`])(?<!begin )(?<!end )yogcfg ({'|'.join(COMMANDS)})\b")
    found = [
        f"{path.name}:{node.lineno}"
        for path, tree in SOURCES.items()
        if path.is_relative_to(ROOT / "gitops")
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and spelt.search(str(node.value))
    ]
    assert found == []
