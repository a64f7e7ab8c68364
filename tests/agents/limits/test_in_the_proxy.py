"""Limits on the arguments of a server's tools."""

import os

import pytest

from tests.agents.limits.conftest import TEXT, TOOLS
from tests.scripted_server import tool

READ, MANY, SEND = (f"mcp__notes__{name}" for name in ("read", "many", "send"))


def passing(proxied, name, field, values, **others):
    return [v for v in values if isinstance(proxied(name, **{field: v}, **others), dict)]


def test_a_path_must_lie_inside_however_it_is_read(grant, proxied):
    assert "stay free: head" in grant(READ, "--path", "path=./src/**").err
    here = os.getcwd()
    inside = ["src", "src/a.py", "./src/new/b.py", f"{here}/src/a.py", "vault/../src/a.py"]
    outside = [".env", "src/../.env", "src2/a", "src/link", "src/door/key", "src/door/../.env"]
    outside += ["src/shortcut/../../.env", "src/cafe\u0301", "~/src/a", "src/link ", "src/a\0"]
    outside += ["", 5, None, {"a": "src"}, [], ["src", ".env"]]
    assert passing(proxied, "read", "path", inside + outside) == inside
    assert proxied("read", path="src/a.py", head=1) == {"path": f"{here}/src/a.py", "head": 1}


def test_a_refusal_names_what_is_allowed_and_quotes_no_argument(grant, proxied, limited):
    grant(READ, "--path", "path=./src/**")
    for arguments in ({"path": "private"}, {}, {"path": "src", "private": 1}):
        said = proxied("read", **arguments)
        assert f"Allowed: {READ}(--path path=./src/**)" in said and "private" not in said
    params = {"name": "read", "arguments": {"path": "src"}, "Arguments": {"path": ".env"}}
    assert "error" in proxied.client.ask("tools/call", **params)
    assert limited.notes.calls == []


def test_repeats_are_alternatives_and_all_fields_must_hold(grant, proxied):
    grant(SEND, "--where=to=*@example.com", "--where=to=boss **", "--where=cc=")
    good = ["a@example.com", "boss a, b", ["a@example.com", "b@example.com"]]
    bad = [f"a@example.org{joint}b@example.com" for joint in ", ;\n\t"]
    bad += ["a@example.com.org", "a@example.com\n", "boss a\nb", "boss a\u2028b", 1, True]
    assert passing(proxied, "send", "to", good + bad) == good
    assert passing(proxied, "send", "cc", ["", None, "x"], to="boss ") == ["", None]


def test_a_number_a_switch_and_a_second_grant(grant, proxied):
    grant(READ, "--max", "head=10")
    assert passing(proxied, "read", "head", [10, 0.5, 10.5, 10**400, "1", True, None]) == [10, 0.5]
    grant(READ, "--path", "path=./src/**")
    assert passing(proxied, "read", "path", ["src", ".env"], head=99) == ["src"]
    grant(SEND, "--where", "draft=true")
    assert passing(proxied, "send", "draft", [True, False, 1, None]) == [True]


def test_a_url_must_be_of_the_host_for_every_parser(grant, proxied):
    grant(SEND, "--domain", "url=Example.com", "--domain", "url=*.example.org")
    good = ["https://example.com", "HTTP://EXAMPLE.COM.:8080/a@b?c#d", "https://a.b.example.org/"]
    bad = ["https://example.org", "https://a.example.com", "https://example.com.example.net"]
    bad += [f"https://example.com{odd}@example.net" for odd in ("", "\\", ":1", "%2f", " ")]
    bad += ["https://example.net#@example.com", "example.com", "file://example.com/etc/passwd"]
    bad += ["https://examp\nle.com", "https://\uff45xample.com", "https:/example.com"]
    assert passing(proxied, "send", "url", good + bad) == good


def test_one_denial_keeps_a_file_from_every_tool_of_a_server(grant, deny, proxied, cli):
    grant("mcp__notes__*")
    deny("mcp__notes__*(--path path=./.env --path path=./vault/key)")
    assert cli("drift", "--strict").code == 0
    # The server was given the folder `vault`, and may read `key` from there.
    denied = [".env", "src/link", "src/../.ENV", f"file://{os.getcwd()}/.env", "key", 7]
    assert passing(proxied, "read", "path", ["src/a.py", ".envy", *denied]) == ["src/a.py", ".envy"]
    assert proxied("read", path="src/a.py") == {"path": "src/a.py"} and proxied("read") == {}
    assert "not here" in proxied("many", paths=["src/a.py", ".env"])
    assert "not here" in proxied("read", path="src", PATH=".env")
    assert proxied("send", to="x" * 5000) == {"to": "x" * 5000}


def test_an_upgrade_that_renames_a_limited_field_withholds_the_tool(grant, proxied, limited, cli):
    grant(READ, "--path", "path=./src/**")
    limited.notes.change(tools=[tool("read", file=TEXT), *TOOLS[1:]])
    assert "its pin has no argument path" in cli("server", "update", "--allow", "control").err
    assert proxied.client.names() == [] and "no argument path" in proxied("read", file="src")
    assert "no argument path" in limited.start("a").said
    assert cli("drift", "--strict").code == 1


def test_limits_follow_a_renamed_tool(grant, limited, cli):
    grant(READ, "--max", "head=1")
    limited.notes.change(tools=[{**TOOLS[0], "name": "open"}])
    assert cli("server", "update", "--rename", "read=open", "--allow", "control").code == 0
    assert limited.roles["a"]["tools"] == ["TodoWrite", "mcp__notes__open(--max head=1)"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([READ, "--path", "paht=./src"], "unknown-field"),
        ([READ, "--max", "path=5"], "unknown-field"),
        ([READ, "--max", "head=many"], "invalid-limit"),
        ([READ, "--path", "path=./a/../b"], "invalid-limit"),
        ([READ, "--where", "path"], "invalid-limit"),
        ([SEND, "--domain", "url=https://example.com"], "invalid-limit"),
        ([f"{READ}(./src/**)"], "invalid-limit"),
        (["Read", "--path", "file_path=./src"], "usage"),
        (["Bash", "Bash(ls)"], "usage"),
        (["WebSearch(x)"], "invalid-limit"),
        (["WebFetch(example.com)"], "invalid-limit"),
        (["Bash(git log"], "invalid-limit"),
    ],
)
def test_a_limit_that_could_not_hold_is_refused(limited, cli, words, code):
    assert cli("grant", "a", *words, "--json").error == code


def test_a_glob_passes_over_the_tools_that_lack_the_field(grant, limited):
    assert f"{MANY}(--path 'path=./my files/**') is left out" in (
        grant("mcp__notes__*", "--path", "path=my files/").err
    )
    assert limited.roles["a"]["tools"][1:] == [f"{READ}(--path 'path=./my files/**')"]
