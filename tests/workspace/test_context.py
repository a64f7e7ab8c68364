import inspect
import pydoc

import pytest

import yogcfg
from tests.repositories import config
from yogcfg.policy import policy_file
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Writer

POLICY = ".yogcfg/policy.yaml"


def test_help_shows_the_shared_options_as_keywords():
    parameters = inspect.signature(yogcfg.Repository.revoke).parameters
    shared = {name: parameters[name].default for name in ("workspace", "dry_run", "allow")}
    assert shared == {"workspace": "default", "dry_run": False, "allow": ()}
    text = pydoc.render_doc(yogcfg.Repository.revoke, renderer=pydoc.plaintext)
    assert "dry_run: bool = False" in text and "**" not in text


@pytest.mark.parametrize("keyword", ["dryrun", "project"])
def test_a_keyword_that_an_operation_does_not_take_is_refused(repo, keyword):
    before = repo.tip()
    with pytest.raises(TypeError, match=keyword):
        yogcfg.open(repo.path).revoke("worker", "bash", **{keyword: True})
    assert repo.tip() == before


def test_the_options_of_one_call_do_not_reach_the_next(repo):
    repo.branch("config/canary")
    opened = yogcfg.open(repo.path)
    assert opened.revoke("worker", "bash", workspace="canary", dry_run=True).commit is None
    assert opened.revoke("worker", "bash").commit == repo.tip()


@pytest.mark.parametrize("workspace", ["default", "canary"])
def test_a_grant_reads_the_policy_once(repo, monkeypatch, workspace):
    repo.commit({POLICY: "version: 2\n"})
    repo.branch("config/canary")
    loads, load = [], policy_file._load
    monkeypatch.setattr(policy_file, "_load", lambda *a, **k: loads.append(a) or load(*a, **k))

    granted = yogcfg.open(repo.path).grant(
        "worker", "zebra", schema={"type": "object"}, workspace=workspace
    )

    assert granted.commit and len(loads) == 1


def test_a_lost_race_is_judged_by_the_policy_as_it_is_then(repo, session):
    repo.commit({**config(), POLICY: "version: 2\n"})
    repo.branch("config/canary")
    seen = []

    def planner(snapshot):
        seen.append(len(policy_in_force(session, "canary", snapshot).denials))
        if len(seen) == 1:
            repo.commit({POLICY: "version: 2\ndeny: [{tools: [zebra]}]\n"})
            repo.commit({"theirs": "1"}, "config/canary")
        return Plan("test", "ours", {"ours": Blob(b"1")}), None

    Writer(session).transact("canary", planner)

    assert seen == [0, 1]
