import json

from tests.memory.handoffs.samples import HANDOFF, LEAN, STRICT, ids


def test_work_goes_up_only_from_a_direct_child(cli, create):
    cli("fork", "default", "child")
    cli("fork", "child", "grandchild")
    id = create(HANDOFF, "-w", "grandchild").json["id"]
    pull = ("handoff", "pull", id, "--from", "grandchild", "--json")
    assert cli(*pull).error == "unauthorized-pull"
    assert cli(*pull, "-w", "child").json["changed"]
    assert cli("ask", "parser", "version", "-w", "child", "--json").json["answer"] == "1.10"


def test_a_cleared_ledger_stays_out_here_and_stays_elsewhere(cli, create):
    old = create({"task": "old"}, "--request-id", "k").json["id"]
    cli("fork", "default", "child")
    kept = create({"task": "kept"}).json["id"]
    assert "history retains" in cli("handoff", "clear", "--keep", 1).out
    new = create({"task": "new"}, "-w", "child").json["id"]
    assert (cli("join", "child").code, cli("inherit", "child").code) == (0, 0)
    assert (ids(cli), ids(cli, "-w", "child")) == ([new, kept], [new, kept, old])
    resumed = cli("resume", "--json").json
    assert (resumed["ledger"]["id"], resumed["newer"]) == (kept, new)
    assert create({"task": "other"}, "--request-id", "k").code == 0


def test_two_clones_may_use_one_key(repo, cli, create, tmp_path):
    clone = repo.clone(tmp_path / "clone.git", "--bare")
    here = create({"task": "here"}, "--request-id", "k").json["id"]
    there = create({"task": "there"}, "--request-id", "k", "-C", clone.path).json["id"]
    assert cli("sync", "-C", clone.path).code == 0
    assert ids(cli) == [there, here]
    assert create({"task": "there"}, "--request-id", "k").json["id"] == there


def test_a_pulled_unchecked_ledger_adds_claims_unless_the_policy_is_strict(repo, cli):
    cli("fork", "default", "lax")
    cli("fork", "default", "strict")
    cli("handoff", "import", "-", input=json.dumps(LEAN))
    for name, answer in (("lax", "v"), ("strict", None)):
        if name == "strict":
            repo.commit(STRICT)
        pulled = cli("handoff", "pull", "latest", "--from", "default", "-w", name)
        assert (pulled.code, "adds no claims" in pulled.err) == (0, answer is None)
        assert cli("ask", "c", "k", "-w", name, "--json").json["answer"] == answer


def test_a_ledger_is_served_only_where_it_is_held_and_goes_sideways(cli, create):
    cli("fork", "default", "left")
    cli("fork", "default", "right")
    id = create({"refs": ["a.py"]}, "-w", "left").json["id"]
    assert cli("handoff", "show", id, "-w", "right", "--json").error == "unknown-ledger"
    pull = ("handoff", "pull", id[:8], "--from", "left", "-w", "right", "--json")
    assert [cli(*pull).json["changed"] for _ in range(2)] == [True, False]
    assert (
        cli("handoff", "show", id, "-w", "right", "--json").json["refs"][0]["standing"] == "fresh"
    )


def test_clear_leaves_other_projects_and_takes_any_count(cli, create):
    create({"task": "ours"})
    theirs = create({"task": "theirs"}, "--project-id", "other").json["id"]
    assert cli("handoff", "clear", "--keep", 10**30, "--json").json["cleared"] == 0
    assert cli("handoff", "clear", "--json").json["cleared"] == 1
    assert ids(cli, "--all-projects", "--limit", 10**30) == [theirs]


def test_a_sync_does_not_bring_a_cleared_ledger_back(repo, cli, create, tmp_path):
    create({"task": "old"})
    clone = repo.clone(tmp_path / "clone.git", "--bare")
    new = create({"task": "new"}, "-C", clone.path).json["id"]
    cli("handoff", "clear")
    assert cli("sync", "-C", clone.path).code == 0
    assert ids(cli) == ids(cli, "-C", clone.path) == [new]
