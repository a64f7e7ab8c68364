from pathlib import Path

from tests.memory.handoffs.samples import HANDOFF
from tests.repositories import config
from yogcfg.memory.commands.resume import resume


def test_resume_fits_any_budget_and_tells_of_grants(repo, session, cli, create):
    assert "No handoff" in cli("resume", "--format", "claude-hook").out
    create(
        {
            "task": "t" * 900,
            "findings": [f"{n} " + "fff " * 25 for n in range(20)],
            "agent": "a" * 200,
        }
    )
    repo.commit(config("bash, clients, python"))
    assert "worker: +python -read_file" in cli("resume").out
    for budget in range(100, 3000, 7):
        result = resume(session, budget=budget, about="fff" if budget % 2 else None)
        assert len(result.briefing) <= budget and result.cut and "[cut: " in result.briefing


def test_resume_serves_an_inherited_ledger_and_the_approved_terms(cli, create):
    id = create(HANDOFF).json["id"]
    (term,) = cli("bank", "export").json["terms"]
    assert cli("bank", "approve", term["id"]).code == 0
    cli("fork", "default", "child")
    resumed = cli("resume", "-w", "child", "--json").json
    assert (resumed["ledger"]["id"], resumed["inherited"]) == (id, True)
    assert "Approved by the operator:\n- parser version: 1.10\n" in resumed["briefing"]
    Path("a.py").write_text("edited\n")
    assert cli("resume", "-w", "child", "--json").json["canon"] == []


def test_the_task_is_shortened_sooner_than_left_out(cli, create):
    create({"task": "t" * 300, "next_steps": ["n"]})
    out = cli("resume", "--budget", 130).out
    assert "Task:\n- tttt" in out and "Next steps" not in out


def test_a_long_line_takes_the_room_that_is_left(cli, create):
    create({"task": "t" * 3000})
    assert 950 < len(cli("resume", "--budget", 1000).out) <= 1000


def test_the_hook_tells_a_withheld_ledger_from_a_failure(cli, create):
    create(HANDOFF)
    Path("a.py").write_text("edited\n")
    ran = cli("resume", "--strict", "--format", "claude-hook")
    context = ran.json["hookSpecificOutput"]["additionalContext"]
    assert ran.code == 0 and "a.py: source-changed" in context
    assert "failed" not in context and "only in b" not in context


def test_a_fact_whose_claim_was_revised_is_marked(create, cli):
    create({"facts": [{"subject": s, "predicate": "owner", "value": "web"} for s in "ab"]})
    (claim,) = cli("claim", "list", "b", "--json").json["claims"]
    cli("claim", "revise", claim["id"], "api")
    result = cli("resume", "--json").json
    assert [fact["trust"] for fact in result["ledger"]["facts"]] == ["current", "overruled"]
    assert (
        "- [no source] a owner: web\n- [overruled] [no source] b owner: web\n" in result["briefing"]
    )


def test_canon_from_another_project_is_marked_unverified(cli):
    term = cli("claim", "add", "a", "owner", "web", "--source", "a.py", "--json").json["term"]
    cli("bank", "approve", term)
    assert "- a owner: web" in cli("resume").out
    assert "- [unverified] a owner: web" in cli("resume", "--project-id", "other").out
