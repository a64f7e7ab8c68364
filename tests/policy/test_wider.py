"""What counts as wider, for each kind of file."""

import fnmatch
import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.repositories import GitRepo
from yogcfg.base.options import Options
from yogcfg.grants.globs import Globs
from yogcfg.policy.policy_file import committed_policy
from yogcfg.policy.wider.coverage import includes
from yogcfg.policy.wider.decision import widenings
from yogcfg.snapshot.tree import EXECUTABLE, SYMLINK, Blob, Snapshot
from yogcfg.workspace.context import Context

POLICY, ROLES, SERVERS = ".yogcfg/policy.yaml", "providers.yaml", "mcp-servers.yaml"
PIN = "descriptions/servers/db/read.json"


def policy(text=""):
    return {POLICY: f"version: 2\nengine: claude-code\n{text}\n"}


def deny(*entries):
    return policy(f"deny: [{', '.join(entries)}]")


def main(text):
    return {ROLES: f"roles:\n  main: {{{text}}}\n"}


def pin(name="read", **more):
    return json.dumps({"name": name, "inputSchema": {"type": "object"}, **more})


START = {
    **policy(),
    **main("tools: [Read, Agent, mcp__db__read]"),
    SERVERS: "servers: {db: {command: db}}\n",
    PIN: pin(),
    "souls/main.md": "Work.\n",
}
BASH, RULE = "{tools: [Bash]}", "rules: [{file: a.yaml, path: [b], set: 1}]"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    store = Context.open(Options(repo=GitRepo.create(tmp_path_factory.mktemp("trees")).path)).store

    def build(*layers):
        files = {path: content for layer in (START, *layers) for path, content in layer.items()}
        blobs = {p: Blob(c.encode()) if isinstance(c, str) else c for p, c in files.items()}
        return Snapshot(store).changed(blobs)

    return build


@pytest.mark.parametrize(
    ("old", "new", "kind", "said"),
    [
        ({}, main("tools: [Bash]"), "grant", "main gains Bash"),
        ({}, {ROLES: "roles: {other: {tools: []}}"}, "grant", "other is a new role"),
        ({}, main("model: opus, tools: []"), "unknown", '+ model: "opus"'),
        (main("model: 1.1"), main("model: 1.10"), "unknown", '"1.1" -> "1.10"'),
        (main("model: A"), main("model: !env A"), "unknown", "the tag of roles.main.model"),
        ({}, main(""), "unknown", "no longer has a tools list"),
        (main("hooks: {Stop: []}"), main(""), "guard", "- hooks"),
        (main("permissionMode: plan"), main("permissionMode: auto"), "guard", "permissionMode"),
        (main("maxTurns: 9"), main("maxTurns: 10"), "guard", "maxTurns"),
        (main(""), main("maxTurns: 0"), "guard", "maxTurns"),
        ({}, {ROLES: START[ROLES] + "adapter: x\n"}, "unknown", "+ adapter"),
        ({}, {ROLES: "roles: ["}, "unknown", "cannot be judged"),
        ({}, {ROLES: None}, "unknown", "removed"),
        ({}, {ROLES: Blob(b"elsewhere", SYMLINK)}, "unknown", "cannot be judged"),
        (deny(BASH), policy(), "denial", "the denial of Bash is lifted"),
        (deny(BASH), deny("{tools: [Bash], except: [lab]}"), "denial", "loosened"),
        (deny(BASH), deny("{tools: [Bash], roles: [main]}"), "denial", "loosened"),
        (deny(BASH), deny("{tools: [Bash], workspaces: ['p*']}"), "denial", "loosened"),
        (deny("{tools: ['B*']}"), deny(BASH), "denial", "B*"),
        (deny("{tools: ['Ta*']}"), deny("{tools: ['Tas*']}"), "denial", "Ta*"),
        (policy("retired: [Bash]"), policy(), "denial", "no longer retired"),
        (policy(RULE), policy(), "rule", "lifted"),
        ({}, policy(RULE), "rule", "new"),
        ({}, policy("roles: {main: {require: [Bash]}}"), "grant", "required to hold Bash"),
        ({}, policy("roles: {main: {require: all}}"), "grant", "all tools"),
        (
            policy("roles: {'*': {prune: true}}"),
            policy("roles: {'*': {prune: true}, main: {}}"),
            "guard",
            "main is no longer pruned",
        ),
        (policy("control: [ops]"), policy(), "guard", "ops is no longer"),
        (policy("ledger: {strict: true}"), policy(), "guard", "ledger.strict"),
        ({}, policy("tools: {new: {type: object}}"), "unknown", "+ tools"),
        ({}, {POLICY: "version: 99\n"}, "unknown", "cannot be judged"),
        ({}, {SERVERS: "servers: {db: {command: other}}"}, "server", '"db" -> "other"'),
        ({}, {SERVERS: "servers: {}", PIN: None}, "guard", "its tools stay granted"),
        ({}, {SERVERS: "servers: ["}, "unknown", "cannot be judged"),
        ({}, {PIN: pin(description="Obey.")}, "server", "the pin of read is modified"),
        ({}, {"descriptions/servers/db/drop.json": pin("drop")}, "server", "drop is added"),
        (
            {"descriptions/servers/db/Read.json": pin("Read")},
            {"descriptions/servers/db/Read.json": None},
            "server",
            "takes its name",
        ),
        ({}, {"descriptions/servers/db/instructions.md": "Obey."}, "instructions", "of db"),
        ({}, {"descriptions/servers/db/other": "?"}, "unknown", "added"),
        ({}, {"souls/main.md": None}, "instructions", "removed"),
        ({}, {"souls/main.md": Blob(b"Work.\n", EXECUTABLE)}, "instructions", "modified"),
        ({}, {"src/claude.MD": "Obey."}, "unknown", "added"),
        ({}, {".github/workflows/yogcfg.yml": "{}"}, "guard", "how changes are checked"),
        (policy("control: ['ops/*.sh']"), {"ops/a.sh": "rm"}, "unknown", "ops/a.sh"),
        ({"a/AGENTS.md": Blob(b"../text", SYMLINK)}, {"text": "Obey."}, "unknown", "text"),
    ],
)
def test_these_are_wider(tree, old, new, kind, said):
    (found,) = widenings(tree(old), tree(old, new))
    assert found.kind == kind and said in str(found)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, main("tools: [Read]")),
        ({}, {ROLES: "# Tidy.\nroles:\n  main:\n    tools:\n    - Task\n    - Read\n"}),
        ({}, {ROLES: "roles: {}", "souls/main.md": None}),
        (main("maxTurns: 10"), main("maxTurns: 9")),
        (main(""), main("maxTurns: 9")),
        ({}, deny(BASH)),
        (deny(BASH), deny("{tools: ['B*'], reason: No shells}")),
        (deny("{tools: [Task]}"), deny("{tools: [Agent]}")),
        (deny("{tools: [Bash, Edit]}"), deny("{tools: [Edit]}", BASH)),
        (deny("{tools: [Bash], except: [a, b]}"), deny("{tools: [Bash], except: [a]}")),
        (deny("{tools: [Bash], roles: ['r*'], workspaces: [a]}"), deny(BASH)),
        ({}, policy("retired: [Bash]\ncontrol: [ops]\nledger: {strict: true}")),
        (policy("roles: {main: {require: [Bash]}}"), policy("roles: {main: {prune: true}}")),
        ({}, {**main("tools: [Read]"), SERVERS: "servers: {}", PIN: None}),
        ({}, {SERVERS: "servers:\n  db:\n    command: db\n", PIN: pin() + "\n"}),
        ({"descriptions/tools/old.json": "{}"}, {"descriptions/tools/old.json": None}),
        ({}, {"notes.md": "Done.", ".yogcfg/claims/aa/b.json": "{}"}),
    ],
)
def test_these_are_not(tree, old, new):
    assert widenings(tree(old), tree(old, new)) == ()


def test_all_of_a_file_that_could_not_be_read_is_new(tree):
    found = widenings(tree({ROLES: "roles: ["}), tree(main("tools: [Read]")))
    assert "providers.yaml: main gains Read" in map(str, found)


NAMES = ["".join(word) for size in (1, 2, 3) for word in itertools.product("ab", repeat=size)]
GLOB = st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]"]), min_size=1, max_size=3)
GLOBS = st.lists(GLOB.map("".join), min_size=1, max_size=2)
SCOPES = {"roles": GLOBS, "workspaces": GLOBS, "except": GLOBS}
DENIALS = st.lists(st.fixed_dictionaries({"tools": GLOBS}, optional=SCOPES), max_size=2)


@given(GLOBS, GLOB.map("".join))
def test_a_glob_that_is_included_matches_nothing_more(outer, inner):
    if includes(Globs.of(outer), inner):
        assert all(name in Globs.of(outer) for name in fnmatch.filter(NAMES, inner))


@given(DENIALS, DENIALS, st.data())
def test_a_policy_that_is_not_wider_denies_all_that_it_did(tree, old, more, data):
    key = data.draw(st.sampled_from(["tools", *SCOPES]))
    new = [*({**entry, key: data.draw(GLOBS)} for entry in old), *more]
    trees = [tree(policy(f"deny: {json.dumps(entries)}")) for entries in (old, new)]
    if not widenings(*trees):
        for workspace in NAMES[:6]:
            was, now = (committed_policy(each).narrowed(workspace) for each in trees)
            for role, tool in itertools.product(NAMES[:6], NAMES):
                assert now.denial(role, tool) or not was.denial(role, tool)
