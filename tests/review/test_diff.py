import json

import pytest

from tests.repositories import config
from tests.scripted_server import tool

BASH = "descriptions/tools/bash.json"


def compared(repo, cli, files, *options):
    repo.commit(files, "config/other", parent=repo.tip())
    return cli("diff", "default", "other", "--json", *options).json


def fields(file):
    return [tuple(field.values()) for field in file["fields"]]


def test_grants_schemas_and_files_are_compared_by_meaning(repo, cli):
    repo.commit({BASH: json.dumps({"required": ["a", "b"], "properties": {"a": {"maximum": 1}}})})
    schema = {"properties": {"a": {"maximum": 9}, "c": {"default": None}}, "required": ["b", "a"]}
    providers = config("clients, python, read_file")["providers.yaml"].replace("small", "tiny")
    found = compared(
        repo,
        cli,
        {
            BASH: json.dumps(schema),
            "providers.yaml": providers,
            "souls/reviewer.md": None,
            "souls/worker.md": ("100755", "Work.\n"),
            ".yogcfg/claims/a/1.json": "{}",
        },
    )

    assert found["grants"] == [{"role": "worker", "added": ["python"], "removed": ["bash"]}]
    assert fields(found["schemas"][0]) == [
        ("properties.a.maximum", "1", "9"),
        ("properties.c", None, '{"default": null}'),
    ]
    assert [(file["path"], file["change"], file["new_kind"]) for file in found["files"]] == [
        ("providers.yaml", "modified", "file"),
        ("souls/reviewer.md", "removed", None),
        ("souls/worker.md", "modified", "executable"),
    ]
    assert fields(found["files"][0]) == [("roles.reviewer.model", '"small"', '"tiny"')]
    assert found["records"] == [
        {"folder": ".yogcfg/claims", "added": 1, "removed": 0, "modified": 0}
    ]


def test_order_and_comments_are_only_reformatting(repo, cli):
    providers = "# note\n" + config("clients, bash, read_file")["providers.yaml"]
    found = compared(repo, cli, {"providers.yaml": providers, BASH: '{ "type":"object" }'})
    assert found["grants"] == []
    assert [file["change"] for file in found["schemas"] + found["files"]] == ["reformatted"] * 2
    assert cli("diff", "other~1", repo.tip()).out == "no differences\n"


def test_a_name_that_looks_like_a_number_is_compared_as_written(repo, cli):
    repo.commit({"workflow.yaml": "model: 1.1\n"})
    (file,) = compared(repo, cli, {"workflow.yaml": "model: 1.10\n"})["files"]
    assert fields(file) == [("model", '"1.1"', '"1.10"')]


def test_unreadable_grants_are_not_equal_grants(repo, cli):
    found = compared(repo, cli, {"providers.yaml": "roles: [", BASH: "{"})
    assert found["grants"] is None
    assert found["unreadable"][0].startswith(repo.tip("other")[:7])
    assert [file["change"] for file in found["schemas"] + found["files"]] == ["modified"] * 2


def test_git_applies_the_patch_whatever_the_names(repo, cli, tmp_path):
    found = compared(repo, cli, {'a\n+b "c".md': "x\n", "é f.md": "y"}, "--diff")
    clone = repo.clone(tmp_path / "clone")
    clone.git("apply", "--index", input=found["diff"])
    assert clone.git("write-tree") == repo.git("rev-parse", "config/other^{tree}")


def test_an_unknown_side_is_an_error(repo, cli):
    assert cli("diff", "default", "defualt", "--json").error == "unknown-revision"


@pytest.mark.parametrize(
    "saved",
    [
        lambda tools: {"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}},
        lambda tools: {"tools": tools},
        lambda tools: tools,
    ],
)
def test_saved_tool_lists_are_compared_tool_by_tool(repo, cli, saved):
    same = [tool(f"same_{number}", "A long text. " * 40) for number in range(40)]
    old = [*same, tool("gone"), tool("read", path={"type": "string"})]
    new = [tool("read", path={"type": "array"}), tool("fresh"), *reversed(same)]
    repo.commit({"tools.json": json.dumps(saved(old))})

    (file,) = compared(repo, cli, {"tools.json": json.dumps(saved(new))})["files"]

    assert (file["change"], file["fields"]) == ("modified", [])
    assert [(each["tool"], each["change"]) for each in file["tools"]] == [
        ("fresh", "added"),
        ("gone", "removed"),
        ("read", "modified"),
    ]
    assert cli("diff", "default", "other").out.splitlines()[2:] == [
        "    + tool fresh",
        "    - tool gone",
        "    ~ tool read",
        '        ~ inputSchema.properties.path.type: "string" -> "array"',
    ]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ({"tools": [tool("a")]}, {"tools": [tool("a")], "nextCursor": ""}, ["nextCursor"]),
        ({"tools": [tool("a")]}, {"tools": [tool("a", "Another."), tool("a")]}, ["tools"]),
        ([{"name": "a"}, {"name": "b"}], [{"name": "b"}, {"name": "a"}], ["[0].name", "[1].name"]),
    ],
)
def test_what_is_no_change_of_a_tool_is_still_shown(repo, cli, old, new, changed):
    repo.commit({"tools.json": json.dumps(old)})

    (file,) = compared(repo, cli, {"tools.json": json.dumps(new)})["files"]

    assert ([field["field"] for field in file["fields"]], file["tools"]) == (changed, [])
