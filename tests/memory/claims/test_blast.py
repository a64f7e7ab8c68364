import json

import pytest

from tests.knowledge import add, ran, revise, withdraw
from tests.repositories import config
from yogcfg.memory.commands.blast import blast
from yogcfg.memory.commands.claim_import import claim_import


def paths(*arguments):
    return ["".join(each["path"]) for each in ran("blast", *arguments)["affected"]]


def test_each_entity_comes_once_with_its_shortest_path_even_in_a_cycle(repo):
    for subject, value in ("ba", "cb", "dc", "db", "ad"):
        add(subject, "depends_on", value, "--kind", "service" if subject == "d" else "package")
    assert paths("a") == ["ab", "abc", "abd"]
    assert ran("blast", "A", "--kind", "service")["affected"] == [
        {"name": "d", "kind": "service", "path": ["a", "b", "d"]}
    ]
    assert paths("a", "--depth", 1) == ["ab"]
    assert [ran("blast", "a", "--depth", n)["truncated"] for n in (1, 2)] == [True, False]
    assert not ran("blast", "z")["known"]


def test_only_live_edges_are_followed(repo):
    revise(add("b", "depends_on", "a"), "z")
    withdraw(add("c", "depends_on", "a"))
    ran("bank", "decline", ran("claim", "add", "d", "depends_on", "a")["term"])
    add("e", "depends_on", "a", "--until", 4)
    assert (paths("a"), paths("a", "--at", 4), paths("z")) == ([], ["ae"], ["zb"])


def test_an_edge_to_an_alias_is_an_edge_to_its_entity(repo):
    add("b", "depends_on", "x"), add("a", "status", "live", "--alias", "x")
    assert paths("a") == paths("x") == ["ab"]


def test_the_predicate_may_be_in_any_case(repo):
    add("b", "Depends_On", "a"), add("b", "Depends_On", "z")
    assert (paths("a"), ran("ask", "b", "depends_on")["answer"]) == (["ab"], "a, z")


def test_no_depth_is_too_great(session):
    edges = [{"subject": n + 1, "predicate": "depends_on", "value": n} for n in range(1200)]
    claim_import(session, json.dumps(edges))
    assert max(len(each.path) for each in blast(session, "0").affected) == 1201


def test_a_tool_touches_the_workspaces_and_roles_that_grant_it(repo, cli):
    repo.commit(config("bash"), "config/review", parent=repo.tip())
    assert [each["path"][1:] for each in ran("blast", "--tool", "read_file")["affected"]] == [
        *(["default"], ["default", "worker"], ["default", "reviewer"]),
        *(["review"], ["review", "reviewer"]),
    ]
    repo.commit({"providers.yaml": "roles: ["}, "config/review")
    assert cli("blast", "--tool", "bash").err.startswith("error: config/review: providers.yaml")


@pytest.mark.parametrize("arguments", [[], ["a", "--tool", "bash"], ["a", "--depth", "-1"]])
def test_a_blast_has_one_target(repo, cli, arguments):
    assert cli("blast", *arguments, "--json").error == "usage"


def test_a_value_in_another_case_leads_to_the_subject(repo):
    add("c", "depends_on", "B"), add("b", "depends_on", "a"), add("b", "owner", "ann")
    assert (paths("a"), paths("B")) == (["ab", "abc"], ["bc"])
    assert ran("ask", "c", "owner", "--via", "depends_on")["answer"] == "ann"
