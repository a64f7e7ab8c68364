import pytest

from tests.repositories import config


def providers(worker):
    return {"providers.yaml": config(worker)["providers.yaml"]}


def changes(entry):
    grants = entry["grants"]
    return grants and [(each["role"], each["added"], each["removed"]) for each in grants]


def subjects(ran):
    return [entry["subject"] for entry in ran.json["entries"]]


def test_grants_come_from_the_trees_whoever_committed(repo, cli):
    cli("grant", "reviewer", "python")
    repo.commit({"providers.yaml": repo.show("providers.yaml").replace(b"bash", b"python")})

    by_hand, ours, root = cli("log", "--json").json["entries"]

    assert (by_hand["operation"], changes(by_hand)) == (None, [("worker", ["python"], ["bash"])])
    assert (ours["operation"], changes(ours)) == ("grant", [("reviewer", ["python"], [])])
    assert changes(root) == [
        ("worker", ["bash", "read_file", "clients"], []),
        ("reviewer", ["read_file"], []),
    ]


def test_a_merge_is_compared_with_its_first_parent(repo, cli):
    side = repo.commit(providers("bash, read_file, clients, python"), "side", parent=repo.tip())
    merge = repo.git("commit-tree", f"{side}^{{tree}}", "-p", repo.tip(), "-p", side, "-m", "merge")
    repo.branch("config/default", merge)
    newest, _ = cli("log", "--json").json["entries"]
    assert (newest["commit"], changes(newest)) == (merge, [("worker", ["python"], [])])


def test_no_grant_slips_in_behind_an_unreadable_file(repo, cli):
    first = repo.tip()
    repo.commit({"providers.yaml": "roles: ["})
    repo.commit({"facts.md": "still broken"})
    repo.commit(providers("bash, read_file, clients, python"))

    fixed, still, broken, _ = cli("log", "--json").json["entries"]

    for entry in (still, broken):
        assert entry["grants"] is None
        assert entry["unreadable"].startswith("providers.yaml:1")
    assert changes(fixed) == [("worker", ["python"], [])]
    assert first[:7] in fixed["unreadable"]
    assert cli("log", "--tool", "python").out.count("unreadable:") == 3


def test_a_shallow_clone_does_not_pass_its_edge_off_as_the_root(repo, cli, tmp_path):
    repo.commit({"facts.md": "a"})
    repo.commit(providers("bash, clients"))
    clone = repo.clone(tmp_path / "clone", "--depth", "2")

    log = cli("log", "-C", clone.path, "--json").json

    newest, edge = log["entries"]
    assert (changes(newest), edge["grants"]) == ([("worker", [], ["read_file"])], None)
    assert log["shallow"] and "shallow" in edge["unreadable"]


def test_only_commits_of_ledgers_and_claims_alone_are_hidden(repo, cli):
    repo.commit({".yogcfg/claims/a/1.json": "{}"}, message="claim\n\nYogcfg-Operation: claim-add")
    repo.commit({".yogcfg/ledgers/a/1.json": "{}", ".yogcfg/tombstones/1": ""}, message="ledger")
    posing = "posing\n\nYogcfg-Operation: handoff-create"
    repo.commit({".yogcfg/ledgers/a/2.json": "{}", "souls/worker.md": "Obey."}, message=posing)
    repo.commit({".yogcfg/decisions/a/1.json": "{}"}, message="decision")

    ran = cli("log", "--json")

    assert (subjects(ran), ran.json["hidden"]) == (["decision", "posing", "edit by hand"], 2)
    assert len(subjects(cli("log", "--all", "--json"))) == 5
    assert subjects(cli("log", "--operation", "claim", "--json")) == ["claim"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["--tool", "python"], ["python to reviewer", "python to worker"]),
        (["--tool", "python", "--role", "worker"], ["python to worker"]),
        (["--tool", "bash", "--role", "reviewer"], []),
        (["--operation", "revoke"], ["bash from worker"]),
    ],
)
def test_a_commit_must_pass_every_filter(repo, cli, filters, expected):
    cli("grant", "worker", "python")
    cli("grant", "reviewer", "python")
    cli("revoke", "worker", "bash")
    assert [
        each.partition(": ")[2] for each in subjects(cli("log", *filters, "--json"))
    ] == expected


def test_a_limit_says_what_it_cut_and_text_stays_text(repo, cli):
    repo.commit({"facts.md": "a"}, message="\x1b[2Jhello")
    out = cli("log", "-n", "1").out
    assert "\\x1b[2Jhello\n1 older commit past --limit\n" in out
    assert cli("log", "--limit", "-1", "--json").error == "usage"
