import json

import jsonschema
import pytest

from tests.faults.processes import at_once
from tests.lineage.families import lineage, parents, record, write
from tests.repositories import config
from yogcfg.formats.validation import published_schema
from yogcfg.lineage.ancestry import ancestor_names, believed_parent


def test_a_fork_is_one_commit_on_the_fork_point(repo, ok):
    point = repo.tip()
    result = ok("fork", "config/default", "config/kid", "--request-id", "job")

    assert (parents(repo, "kid"), repo.tip(), result["commit"]) == ([point], point, repo.tip("kid"))
    assert repo.git("diff", "--name-only", point, "config/kid") == lineage("kid")
    stored = repo.record(lineage("kid"), "kid")
    assert stored == {
        "version": 1,
        "workspace": "kid",
        "parent": "default",
        "fork_commit": point,
        "request_id": "job",
    }
    jsonschema.validate(stored, published_schema("lineage-record"))
    repo.fsck()


def test_a_retry_returns_the_same_child_after_both_have_moved(repo, ok, refused):
    point = repo.tip()
    write(repo, "default", {"a": "1"})
    request = ("fork", "default", "kid", "--at", "default~1", "--request-id", "job")
    ok(*request)
    write(repo, "default", {"a": "2"})
    write(repo, "kid", {"b": "1"})
    ok("fork", "default", "other")
    before = repo.state()

    again = ok(*request)

    assert (again["replayed"], again["fork_commit"], repo.state()) == (True, point, before)
    refused("lineage-conflict", "fork", "default", "kid")
    refused("lineage-conflict", *request[:-1], "another")
    refused("lineage-conflict", "fork", "other", *request[2:])
    refused("lineage-conflict", "fork", "default", "kid", "--at", "default", "--request-id", "job")


@pytest.mark.parametrize(
    "name",
    ["", "a/b", "a..b", "a b", ".a", "a.lock", "a\n", "a\u202e", "e\u0301", "x" * 201, "a@{"],
)
def test_a_bad_name_is_refused(refused, name):
    refused("invalid-name", "fork", "default", name)


@pytest.mark.parametrize("name", ["DEFAULT", "Team", "team", "gone", "Gone"])
def test_a_name_too_like_another_is_refused(repo, ok, refused, name):
    repo.branch("config/team/a")
    ok("fork", "team/a", "gone")
    ok("retire", "gone")
    refused("lineage-conflict", "fork", "default", name)


def test_the_fork_point_must_be_the_parents(kid, refused):
    refused("invalid-fork-point", "fork", "default", "new", "--at", "kid")
    refused("invalid-request-id", "fork", "default", "new", "--request-id", "k" * 129)


def test_a_dry_run_forks_nothing(repo, ok):
    before = repo.state()
    assert ok("fork", "default", "kid", "--dry-run")["changed"]
    assert repo.state() == before


@pytest.mark.parametrize(
    "edit",
    [{"parent": "default"}, {"parent": "leaf"}, {"workspace": "kid"}, {"version": 2}, {"x": 1}],
)
def test_an_edited_record_gives_no_authority(kid, ok, refused, session, edit):
    ok("fork", "kid", "leaf")
    ok("join", "kid")
    write(kid, "leaf", {lineage("leaf"): json.dumps(kid.record(lineage("leaf"), "leaf") | edit)})

    refused("unauthorized-join", "join", "leaf")
    refused("no-parent", "inherit", "leaf")
    assert ancestor_names(session, "leaf") == []


def test_a_record_rewritten_to_look_like_a_fork_gives_no_authority(kid, ok, refused):
    ok("fork", "kid", "leaf")
    ok("join", "leaf")
    ok("join", "kid")
    write(kid, "leaf", record("leaf", "default", kid.tip("leaf")))
    refused("unauthorized-join", "join", "leaf", "--into", "default")


def test_a_parent_that_lacks_the_fork_point_is_not_believed(kid, refused):
    point = kid.commit({"a": "1"}, "config/loose", parent=kid.tip())
    write(kid, "loose", record("loose", "kid", point))
    assert "does not share" in refused("unauthorized-join", "join", "loose")["message"]


def test_belief_names_the_commit_that_wrote_the_record(kid, ok, session):
    forked = kid.tip("kid")
    write(kid, "kid", {"a": "1"})
    write(kid, "default", {"b": "1"})
    ok("inherit", "kid")
    assert believed_parent(session, "kid").commit == forked
    assert ancestor_names(session, "kid", session.store.snapshot(forked)) == ["default"]
    assert believed_parent(session, "default") is None


def test_a_branch_made_with_git_is_a_root_until_it_is_adopted(kid, ok, refused):
    point = kid.tip("kid")
    kid.commit({"a": "1"}, "config/plain", parent=point)
    assert "lineage adopt plain" in refused("unauthorized-join", "join", "plain")["hint"]

    assert ok("lineage", "adopt", "plain", "--parent", "kid")["fork_commit"] == point

    jsonschema.validate(kid.record(lineage("plain"), "plain"), published_schema("lineage-record"))
    assert not ok("lineage", "adopt", "plain", "--parent", "kid")["changed"]
    refused("lineage-conflict", "lineage", "adopt", "plain", "--parent", "default")
    assert ok("join", "plain")["workspace"] == "kid"


def test_adopting_fixes_an_edited_record(kid, ok):
    write(kid, "kid", record(**kid.record(lineage("kid"), "kid"), note="edited"))
    ok("lineage", "adopt", "kid", "--parent", "default")
    assert ok("join", "kid")["changed"]


def test_adoption_verifies(repo, ok, refused):
    repo.commit(config(other="1"), "config/stranger")
    repo.branch("config/plain")
    ok("fork", "plain", "leaf")
    refused("unrelated-histories", "lineage", "adopt", "stranger", "--parent", "default")
    refused("traversal-limit", "lineage", "adopt", "plain", "--parent", "leaf")
    refused("traversal-limit", "lineage", "adopt", "plain", "--parent", "plain")
    refused("lineage-conflict", "lineage", "adopt", "default", "--parent", "plain")


def test_sixteen_processes_forking_one_name_give_one_child(repo):
    runs = at_once(
        ["fork", "default", "kid", "--request-id", f"key{n % 2}", "--json"] for n in range(16)
    )

    won = int(repo.record(lineage("kid"), "kid")["request_id"][-1])
    assert sorted(ran.json["replayed"] for ran in runs[won::2]) == [False] + [True] * 7
    assert {ran.error for ran in runs[1 - won :: 2]} == {"lineage-conflict"}
    assert repo.count("kid") == 2
    repo.fsck()


def test_a_fork_starts_without_what_is_denied_to_it(repo, cli, ok):
    denial = "{tools: [bash], workspaces: ['prod-*'], reason: No shells}"
    repo.commit({".yogcfg/policy.yaml": f"version: 2\ndeny: [{denial}]\n"})
    before = repo.tip()
    warning = ok("fork", "default", "prod-1")["warnings"][0]
    assert warning == "config/prod-1: worker starts without bash, which is denied: No shells"
    assert b"tools: [read_file, clients]" in repo.show("providers.yaml", "prod-1")
    assert repo.git("rev-parse", "config/prod-1~") == before
    assert ok("fork", "default", "test-1")["warnings"] == []
    assert cli("drift").code == 0
    ok("join", "prod-1")
    assert b"tools: [bash, read_file, clients]" in repo.show("providers.yaml")
