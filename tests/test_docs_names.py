"""What the manual names exists: its commands, flags, JSON fields and Python names."""

import builtins
import inspect
import json
import re

import pytest
import typer

import yogcfg
from tests.test_docs import PAGES, ROOT
from yogcfg.hosts.registry import HOSTS
from yogcfg.hosts.server_formats import FORMATS
from yogcfg_cli.app import root_command

SCHEMAS = ROOT / "templates/yogcfg_templates/schemas"
# What the manual names that is not ours to check.
OTHERS = {
    *(
        "--agents",
        "--append-system-prompt",
        "--bare",
        *("--allowedTools", "--continue", "--json-schema", "--max-budget-usd", "--max-turns"),
        "--no-session-persistence",
        "--settings",
        "--brief",
        "--chrome",
        "--ide",
    ),  # claude
    *("--input-format", "--mcp-config", "--model", "--safe-mode", "--tools"),
    *("--no-verify", "--quick", "env_vars", "method"),  # git, the benchmarks, Codex, JSON-RPC
    *("depends_on", "line_length", "subject_kind"),  # predicates, and a column to import
}


def walk(command, words=()):
    context = typer.Context(command, help_option_names=["--help"])
    options = command.get_params(context)
    yield words, {flag for each in options for flag in (*each.opts, *each.secondary_opts)}
    for name in getattr(command, "commands", ()):
        yield from walk(command.get_command(context, name), (*words, name))


FLAGS = dict(walk(root_command()))  # by the words of each command
GROUPS = {words[:-1] for words in FLAGS if words}


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def spans(page):
    found = re.findall(r"`([^`]+)`", prose(page))
    return [" ".join(span.replace(r"\|", "|").split()) for span in found]


def command_lines(page):
    """Each that starts with `yogcfg`, in prose or in a block, and each span that implies it."""
    blocks = "".join(re.findall(r"^```.*?^```", page.read_text(), re.M | re.S))
    found = re.findall(r"(?:^|\$ |[;|&] )yogcfg (.*)", blocks, re.M)
    for span in spans(page):
        if span.startswith("yogcfg ") or (span.split()[0],) in FLAGS:
            found.append(span.removeprefix("yogcfg "))
    return [re.split(r" (?:--|[|;&#]+|2?>\S*)(?: |$)|;", line)[0] for line in found]


def faults(line):
    """What a line names that does not exist. `a|b` is either, and capitals stand for anything."""
    words, commands = re.sub(r"""'[^']*'|"[^"]*"|[][]""", "", line).split(), [()]
    while words and commands[0] in GROUPS and re.fullmatch(r"[a-z][a-z|-]*", words[0]):
        commands = [(*commands[0], each) for each in words.pop(0).split("|")]
        if unknown := [" ".join(each) for each in commands if each not in FLAGS]:
            return unknown
    known = {flag for each in FLAGS for flag in FLAGS[each] if each[: len(commands[0])] in commands}
    named = (re.match(r"--?[a-zA-Z][\w-]*", word) for word in words)
    return [f"{' '.join(commands[0])} {flag[0]}" for flag in named if flag and flag[0] not in known]


def test_a_wrong_command_or_flag_is_found():
    assert faults("file put a -w b --dry-run") == faults("hook print|install") == []
    assert faults("file set a") == ["file set"]
    assert faults("drift [--role=x]") == ["drift --role"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_exist_and_take_its_flags(page):
    assert [fault for line in command_lines(page) for fault in faults(line)] == []


def test_the_commands_page_lists_every_command():
    listed = set()
    for span in spans(ROOT / "docs/commands.md"):
        group, _, rest = span.partition(" ")
        listed |= {(group,), *((group, each) for each in rest.split("|"))}
    assert FLAGS.keys() - listed == {()}


def test_the_python_page_names_what_is_exported():
    page = ROOT / "docs/python.md"
    classes = {re.sub(r"tuple\[|, \.\.\.\]", "", span) for span in spans(page)}
    classes = {name for name in classes if re.fullmatch(r"(?:[A-Z][a-z]+)+", name)}
    functions = re.findall(r"^\| `(\w+)\(", page.read_text().partition("## Methods")[0], re.M)
    assert {*classes, *functions} - {*dir(builtins)} | {"open"} == {*yogcfg.__all__}


def names_in(schema):
    """The fields of a JSON Schema, and the words that are their values."""
    if isinstance(schema, dict):
        yield from (*schema.get("properties", ()), *schema.get("enum", ()))
        schema = [*schema.values()]
    for part in schema if isinstance(schema, list) else ():
        yield from names_in(part)


@pytest.fixture(scope="module")
def names():
    known = {*OTHERS, *(word for words in FLAGS for word in words), *FORMATS}
    for file in SCHEMAS.glob("*.json"):
        known.update(names_in(json.loads(file.read_text())))
    for name, method in inspect.getmembers(yogcfg.Repository, inspect.isfunction):
        known.update([name], inspect.signature(method).parameters)
    for host in (kind() for kind in HOSTS.values()):
        known.update(host.tools, host.retired, host.injected, [host.program])
    return known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_fields_of_a_page_exist(page, names):
    """A field is told by its underscore, or by a sentence that speaks of JSON."""
    fields = {span for span in spans(page) if re.fullmatch("[a-z]+(?:_[a-z]+)+", span)}
    for sentence in re.split(r"(?<=\.)\s|\n[|\n]", prose(page)):
        if "json" in sentence.lower():
            fields.update(re.findall("`([a-z]+)`", sentence))
    assert fields - names == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_flag_that_stands_alone_is_some_commands(page):
    alone = {flag[0] for span in spans(page) if (flag := re.match(r"--[a-z][\w-]*", span))}
    assert alone.difference(OTHERS, *FLAGS.values()) == set()
