import pytest

from tests.repositories import config

DEPLOY = "descriptions/tools/deploy.json"
LINES = "one\n\ntwo\n\nthree\n"


def test_a_grant_is_undone_on_a_line_that_has_changed_since(repo, cli):
    cli("grant", "worker", "deploy", "--schema", "-", input='{"type": "object"}')
    granted = repo.tip()
    cli("grant", "worker", "python")
    cli("revoke", "worker", "bash")
    before = repo.state()

    refused = cli("revert", "default", "--json")
    assert (refused.error, repo.state()) == ("control", before)
    assert "  | providers.yaml: worker gains bash\n" in refused.err

    assert cli("revert", granted[:7], "--json").json["reverted"] == granted
    expected = config("read_file, clients, python")["providers.yaml"]
    assert repo.show("providers.yaml") == expected.encode()
    assert DEPLOY not in repo.files()
    assert f"Yogcfg-Reverts: {granted}" in repo.git("log", "-1", "--format=%(trailers)")
    assert not cli("revert", granted, "--json").json["changed"]


def test_undoing_the_tip_restores_its_parent_byte_for_byte(repo, cli):
    tree = repo.git("rev-parse", "config/default^{tree}")
    files = {"souls/worker.md": ("100755", b"\0"), "souls/reviewer.md": None, "a": ("120000", "b")}
    repo.commit(config("clients") | files)
    assert "worker: +bash +read_file" in cli("revert", "default", "--allow", "control").out
    assert repo.git("rev-parse", "config/default^{tree}") == tree


@pytest.mark.parametrize("later", [["reviewer", "deploy"], ["worker", "deploy", "--schema", "-"]])
def test_a_description_that_is_granted_or_edited_since_stays(repo, cli, later):
    cli("grant", "worker", "deploy", "--schema", "-", input='{"type": "object"}')
    cli("grant", *later, input='{"type": "object", "title": "Deploy"}')
    ran = cli("revert", "default~1", "--allow", "control")
    assert "worker: -deploy" in ran.out and f"{DEPLOY} stays" in ran.err
    assert DEPLOY in repo.files()


def test_text_merges_by_lines_and_a_conflict_writes_nothing(repo, cli):
    repo.commit({"facts.md": LINES})
    first = repo.commit({"facts.md": LINES.replace("one", "1")})
    second = repo.commit({"facts.md": "1\n\ntwo\n\n3\n"})
    repo.commit({"facts.md": "1\n\ntwo\n\nIII\n"})

    assert cli("revert", first).code == 0
    assert repo.show("facts.md") == b"one\n\ntwo\n\nIII\n"
    before = repo.state()
    ran = cli("revert", second, "--json")
    assert (ran.error, repo.state()) == ("revert-conflict", before)
    assert "facts.md" in ran.err


def test_a_commit_that_broke_the_grants_is_undone_with_all_of_them_shown(repo, cli):
    repo.commit({"providers.yaml": "roles: ["})
    said = cli("revert", "default").err
    assert all(f"worker gains {tool}" in said for tool in ("bash", "read_file", "clients"))
    assert cli("revert", "default", "--allow", "control").code == cli("drift").code == 0


def test_undoing_a_denial_needs_control(repo, cli):
    repo.commit({".yogcfg/policy.yaml": "version: 2\n"})
    repo.commit({".yogcfg/policy.yaml": "version: 2\ndeny: [{tools: [python]}]\n"})
    ran = cli("revert", "default", "--json")
    assert ran.error == "control" and "the denial of python is lifted" in ran.err


def test_undoing_a_convergence_warns_that_it_will_be_redone(repo, cli):
    repo.commit(config("bash"))
    cli("converge")
    ran = cli("revert", "default", "--allow", "control")
    assert "the next converge will grant clients" in ran.err


def test_a_merge_is_undone_against_its_first_parent(repo, cli):
    side = repo.commit({"facts.md": "a"}, "side", parent=repo.tip())
    merge = repo.git("commit-tree", f"{side}^{{tree}}", "-p", repo.tip(), "-p", side, "-m", "merge")
    repo.branch("config/default", merge)
    assert "is a merge" in cli("revert", merge).err
    assert "facts.md" not in repo.files()


@pytest.mark.parametrize(
    ("path", "said"), [(".yogcfg/claims/a.json", "immutable"), (".yogcfg/lineage.json", "lineage")]
)
def test_records_are_not_undone(repo, cli, path, said):
    tip = repo.commit({path: "{}", "facts.md": "a"})
    ran = cli("revert", tip, "--json")
    assert (ran.error, repo.tip()) == ("irreversible", tip)
    assert said in ran.err


def test_a_root_a_foreign_commit_and_a_shallow_edge_are_refused(repo, cli, tmp_path):
    assert cli("revert", "default", "--json").error == "irreversible"
    repo.commit({"facts.md": "a"}, "config/other", parent=repo.tip())
    ran = cli("revert", "other", "--json")
    assert ran.error == "not-in-workspace" and "-w other" in ran.err
    repo.commit({"facts.md": "b"})
    clone = repo.clone(tmp_path / "clone", "--bare", "--depth", "1")
    assert cli("revert", "default", "-C", clone.path, "--json").error == "shallow-clone"
