from itertools import pairwise

from tests.lineage.families import contains, lineage, record, write


def import_forks(repo, pairs):
    """Fork each child from its parent, with git."""
    tips = {"default": repo.tip()}
    for parent, children in pairs:
        stream = ""
        for child in children:
            text = record(child, parent, tips[parent])[lineage(child)]
            stream += (
                f"commit refs/heads/config/{child}\ncommitter O <o@example.com> 1 +0000\ndata 0\n"
                f"from {tips[parent]}\nM 100644 inline {lineage(child)}\ndata {len(text)}\n{text}\n"
            )
        repo.git("fast-import", "--quiet", input=stream)
        tips[children[0]] = repo.tip(children[0])


def test_the_tree_agrees_with_git(kid, ok, cli):
    ok("fork", "kid", "leaf")
    ok("fork", "default", "other")
    write(kid, "leaf", {"a": "1"})
    write(kid, "default", {"b": "1"})
    ok("join", "leaf")
    ok("inherit", "other")
    kid.branch("config/plain")

    rows = ok("lineage", "show")["workspaces"]

    logged = kid.git("log", "--graph", "--branches=config/*", "--format=%H %D").splitlines()
    for row in rows:
        assert any(row["tip"] in line and f"config/{row['name']}" in line for line in logged)
        if row["parent"]:
            sides = [f"config/{row[key]}" for key in ("name", "parent")]
            counts = kid.git("rev-list", "--left-right", "--count", "...".join(sides)).split()
            assert [row["ahead"], row["behind"]] == list(map(int, counts))
            for side in sides:
                kid.git("merge-base", "--is-ancestor", row["fork_commit"], side)
    short = {row["name"]: row["tip"][:7] for row in rows}
    assert cli("lineage", "show").out.splitlines() == [
        f"default {short['default']}",
        f"├─ kid {short['kid']}  4 ahead, 1 behind",
        f"│  └─ leaf {short['leaf']}  0 ahead, 1 behind",
        f"└─ other {short['other']}  2 ahead, 0 behind",
        f"plain {short['plain']}  unregistered: it has no lineage record",
    ]
    assert [row["name"] for row in ok("lineage", "show", "kid")["workspaces"]] == ["kid", "leaf"]
    kid.fsck()


def test_a_name_stays_text_in_mermaid(repo, ok, cli):
    ok("fork", "default", 'a"<b>#')
    assert cli("lineage", "show", "--format", "mermaid").out.splitlines() == [
        "flowchart TD",
        '  w0["default"]',
        '  w1["a#34;#60;b#62;#35;"]',
        '  w0 -->|"1 ahead, 0 behind"| w1',
    ]


def test_a_cycle_is_a_traversal_limit(kid, refused):
    write(kid, "default", record("default", "kid", kid.tip()))
    refused("traversal-limit", "lineage", "ancestors", "kid")
    refused("traversal-limit", "lineage", "show")
    refused("traversal-limit", "lineage", "show", "kid")


def test_a_shallow_clone_says_that_it_cannot_prove_ancestry(kid, ok, cli, tmp_path):
    write(kid, "kid", {"a": "1"})
    write(kid, "default", {"b": "1"})
    clone = kid.clone(tmp_path / "shallow", "--bare", "--depth=1", "--no-single-branch")
    for command in (["lineage", "ancestors"], ["join"], ["inherit"]):
        assert cli(*command, "kid", "-C", clone.path, "--json").error == "shallow-clone"
    assert ok("lineage", "show", "-C", clone.path)["workspaces"][1]["registration"] == "unproven"


def test_a_chain_200_deep_works(repo, ok, refused):
    names = ["default", *(f"w{n}" for n in range(199))]
    import_forks(repo, [(parent, [child]) for parent, child in pairwise(names)])
    ok("fork", "w198", "last")
    write(repo, "last", {"a": "1"})

    assert [each["name"] for each in ok("lineage", "ancestors", "last")["ancestors"]] == names[::-1]
    assert len(ok("lineage", "ancestors", "last", "--max", 200)["ancestors"]) == 200
    refused("traversal-limit", "lineage", "ancestors", "last", "--max", 199)
    assert ok("lineage", "show")["workspaces"][-1]["depth"] == 200
    assert ok("join", "last")["workspace"] == "w198"
    change = write(repo, "default", {"b": "1"})
    ok("inherit", "default", "--recursive")
    assert contains(repo, "config/last", change)
    assert repo.record(lineage("last"), "last")["parent"] == "w198"


def test_a_parent_with_1000_children_works(repo, ok):
    import_forks(repo, [("default", [f"c{n}" for n in range(999)])])
    ok("fork", "default", "last")
    ok("join", "c7")
    ok("inherit", "c8")
    rows = ok("lineage", "show")["workspaces"]
    assert sum(row["parent"] == "default" for row in rows) == 1000
    assert {(row["ahead"], row["behind"]) for row in rows[1:]} == {(1, 2), (0, 1), (2, 0)}
    ok("retire", "c9")
    repo.fsck()
