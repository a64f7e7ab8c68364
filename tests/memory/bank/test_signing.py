import jsonschema

from tests.knowledge import add, ids, ran, revise, says, withdraw
from yogcfg.formats.validation import published_schema
from yogcfg.memory.claims.index import term_id
from yogcfg.memory.commands.resume import resume

OWNER = term_id("parser", "owner", 0, 0)
NEEDS = term_id("parser", "depends_on", 0, 0)


def bank(*options):
    return [(term["dst"], term["status"]) for term in ran("bank", "list", *options)["terms"]]


def review():
    """For each term that awaits, the values that were approved and those that are stated."""
    terms = ran("bank", "review")["terms"]
    return [[[c["value"] for c in term[side]] for side in ("approved", "claims")] for term in terms]


def test_two_children_disagree_and_the_operator_settles_it(repo, cli, session):
    sides = []
    for child in ("left", "right"):
        ran("fork", "default", child)
        sides.append(add("parser", "owner", f"{child} team", "--quote", child, "-w", child))
    ran("join", "left"), ran("join", "right")

    answer = ran("ask", "parser", "owner")
    assert (answer["status"], answer["reason"]) == ("abstained", "contradicted")
    assert ids(answer["claims"]) == sides
    assert [each["quote"] for each in answer["evidence"]] == ["left", "right"]
    assert bank() == [("", "auto")]
    assert cli("bank", "approve", OWNER, "--json").error == "claim-needed"

    assert ran("bank", "approve", OWNER[:6], "--claim", sides[0][:8])["set_aside"] == sides[1:]

    assert says("parser", "owner") == says("parser", "owner", "--approved") == "left team"
    export = cli("bank", "export").json
    assert (export["total"], export["signed"], export["terms"][0]["dst"]) == (1, 1, "left team")
    (canon,) = resume(session, workspace="default").canon
    assert (canon.subject, canon.predicate, canon.value) == ("parser", "owner", "left team")
    assert "left team" in cli("resume").out
    (path,) = (path for path in repo.files() if path.startswith(".yogcfg/decisions/"))
    jsonschema.validate(repo.record(path), published_schema("decision-record"))
    assert not ran("bank", "approve", OWNER)["changed"]
    repo.fsck()


def test_a_revised_value_needs_approval_and_the_old_approval_does_not_outlive_it(repo):
    first = add("parser", "owner", "a", "--status", "draft")
    assert (bank(), says("parser", "owner", "--approved")) == ([("a", "draft")], "unapproved")
    ran("bank", "approve", OWNER)
    assert (bank("--status", "approved"), review()) == ([("a", "approved")], [])

    revise(first, "b")
    assert (bank(), review()) == ([("b", "auto")], [[["a"], ["b"]]])
    assert (says("parser", "owner"), says("parser", "owner", "--approved")) == ("b", "unapproved")
    ran("bank", "approve", OWNER)
    add("parser", "owner", "a")
    assert (bank(), review()) == ([("a", "auto")], [[["b"], ["a"]]])


def test_a_contradicted_approval_comes_up_again(repo, session):
    add("parser", "owner", "a")
    ran("bank", "approve", OWNER)
    add("parser", "owner", "b")
    assert (bank(), review()) == ([("", "auto")], [[["a"], ["b"]]])
    answer = ran("ask", "parser", "owner", "--approved")
    assert (answer["reason"], [c["value"] for c in answer["claims"]]) == ("contradicted", ["a"])
    assert resume(session, workspace="default").canon == ()
    for value in "aba":
        ran("bank", "approve", OWNER, "--value", value)
        assert (bank(), says("parser", "owner")) == ([(value, "approved")], value)


def test_a_withdrawn_approval_comes_up_until_the_withdrawal_is_accepted(repo):
    first, _ = add("parser", "owner", "a"), add("parser", "owner", "b")
    ran("bank", "approve", OWNER, "--claim", first)
    withdraw(first)
    assert (bank(), review()) == ([("", "auto")], [[["a"], [""]]])
    assert ran("bank", "approve", OWNER)["value"] == ""
    assert (review(), says("parser", "owner")) == ([], "retracted")
    add("parser", "owner", "a")
    assert bank() == [("a", "auto")]


def test_a_declined_value_stays_out_when_it_is_stated_again(repo):
    first = add("parser", "owner", "a")
    ran("bank", "decline", OWNER)
    assert (bank(), review(), says("parser", "owner")) == ([], [], "retracted")
    withdraw(first)
    assert "declined" in ran("claim", "add", "parser", "owner", "a")["warnings"][0]
    assert (bank(), says("parser", "owner")) == ([], "retracted")
    add("parser", "owner", "b")
    assert (bank(), says("parser", "owner")) == ([("b", "auto")], "b")
    ran("bank", "approve", OWNER, "--value", "a")
    assert says("parser", "owner") == "a"


def test_several_values_are_approved_one_by_one(repo, cli):
    first, _ = add("parser", "depends_on", "a"), add("parser", "depends_on", "b")
    assert cli("bank", "approve", NEEDS, "--json").error == "claim-needed"
    ran("bank", "approve", NEEDS, "--claim", first)
    assert (bank(), says("parser", "depends_on", "--approved")) == ([("a, b", "auto")], "a")
    ran("bank", "approve", NEEDS)
    assert bank() == [("a, b", "approved")]
    withdraw(first)
    assert review() == [[["a", "b"], [""]]]
    ran("bank", "approve", NEEDS)
    assert bank() == [("b", "approved")]


def test_approving_sets_aside_a_rival_in_an_overlapping_window_only(repo):
    for value, since, until in (("a", 5, 0), ("b", 3, 6), ("c", 1, 2)):
        written = ran("claim", "add", "king", "name", value, "--since", since, "--until", until)
    ran("bank", "approve", term_id("king", "name", 5, 0))
    assert (written["state"], bank()) == ("current", [("c", "auto"), ("a", "approved")])


def test_a_decision_counts_where_it_was_made_and_below(repo):
    add("parser", "owner", "a"), add("parser", "owner", "b"), add("parser", "depends_on", "x")
    ran("fork", "default", "child"), ran("fork", "default", "sibling")
    ran("bank", "approve", OWNER, "--value", "a", "-w", "child")
    ran("bank", "decline", NEEDS, "-w", "child")
    ran("fork", "child", "grandchild"), ran("join", "child"), ran("inherit", "sibling")
    for name in ("child", "grandchild"):
        assert bank("-w", name) == [("a", "approved")]
    for name in ("default", "sibling"):
        assert bank("-w", name) == [("x", "auto"), ("", "auto")]

    ran("bank", "approve", OWNER, "--value", "b"), ran("inherit", "child")
    assert says("parser", "owner", "-w", "child") == "contradicted"


def test_a_decision_copied_into_another_workspaces_folder_is_refused(repo, cli):
    add("parser", "owner", "a"), ran("fork", "default", "child")
    for name in ("default", "child"):
        ran("bank", "approve", OWNER, "-w", name)
    own, other = (
        next(path for path in repo.files(name) if "/decisions/" in path)
        for name in ("default", "child")
    )
    moved = f"{own.rpartition('/')[0]}/{other.rpartition('/')[2]}"
    repo.commit({own: None, moved: repo.show(other, "child")})
    assert cli("bank", "list", "--json").error == "damaged-record"


def test_an_unapproved_alias_leads_to_no_canon(repo):
    add("parser", "owner", "a", "--alias", "pp")
    ran("bank", "approve", OWNER)
    add("parser", "size", "big", "--alias", "payroll")
    answers = [says(name, "owner", "--approved") for name in ("pp", "payroll")]
    assert answers == ["a", "out_of_scope"]


def test_a_decision_is_refused_for_a_value_that_the_term_lacks(repo, cli):
    first, other = add("parser", "owner", "a"), add("lexer", "owner", "a")
    revise(first, "b")
    for choice in (["--claim", first], ["--claim", other], ["--value", "a"]):
        assert cli("bank", "approve", OWNER, *choice, "--json").error == "unknown-claim"
    assert cli("bank", "approve", "0" * 16, "--json").error == "unknown-term"


def test_several_terms_are_approved_in_one_commit_or_none_is(repo, cli):
    terms = [ran("claim", "add", subject, "owner", "x")["term"] for subject in "abc"]
    add("c", "owner", "y")
    before = repo.count()
    assert cli("bank", "approve", *terms, "--json").error == "claim-needed"
    assert [each["subject"] for each in ran("bank", "approve", *terms[:2])["decided"]] == ["a", "b"]
    assert repo.count() == before + 1


def test_approving_all_leaves_out_what_is_contested_stale_or_unseen(repo, tmp_path):
    (tmp_path / "f").write_text("1\n")
    add("stale", "owner", "x", "--source", "f")
    (tmp_path / "f").write_text("2\n")
    add("unseen", "owner", "x", "--source", "f", "--project-id", "other")
    add("contested", "owner", "x"), add("contested", "owner", "y")
    add("fresh", "owner", "x", "--source", "f"), add("plain", "owner", "x")
    approved = ran("bank", "approve", "--all")
    assert [each["subject"] for each in approved["decided"]] == ["fresh", "plain"]
    assert approved["warnings"][0].startswith("3 terms still await")
    assert not ran("bank", "approve", "--all")["changed"]
