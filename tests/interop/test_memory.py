"""`grant --memory` on the real Claude Code, which is given no flag but `-p`."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.claude_projects import Project, hook, write
from tests.commands import YOGCFG
from tests.interop import claude
from tests.interop.model import Call

ASKED = "You are asked only once"
CODE = "def parse(path):\n    return open(path).read()\n\n\ndef limit():\n    return 10\n"
FINDINGS = [
    {"text": "parse reads the whole file", "sources": ["shop.py:1-2"]},
    {"text": "The limit is twenty", "sources": ["shop.py:6"]},
]
HANDOFF = Call("mcp__yogcfg__handoff_create", {"task": "Raise the limit", "findings": FINDINGS})


@pytest.fixture
def project(model, tmp_path, tmp_path_factory, monkeypatch, cli):
    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    made = Project(tmp_path, monkeypatch)
    claude.trust(made.path)
    made.servers()
    made.settings(permissions={"allow": ["Edit", "Write", "Bash(sed:*)"]})
    made.agent("coder", tools="Read, Edit, Write, Bash")
    write("shop.py", CODE)
    made.commit()
    made.adopt()
    assert cli("grant", "coder", "--memory").code == 0
    return made


def run(model, *steps, flags=(), prompt="go", options=()):
    model.play(*steps)
    command = [YOGCFG, "exec", "--role", "coder", *options, "--", "claude", "-p", prompt, *flags]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done


def heard(model):
    return json.dumps(model.requests[-1])


def writing(name="new.txt"):
    return Call("Write", {"file_path": str(Path(name).absolute()), "content": "x"})


def handoffs(project):
    return project.repo.git("log", "--format=%s", "config/default").count("handoff-create")


def test_a_run_leaves_a_handoff_and_the_next_is_briefed_without_what_has_changed(project, model):
    file = {"file_path": str(project.path / "shop.py")}
    edit = Call("Edit", {**file, "old_string": "10", "new_string": "20"})
    answer = "It is 20 now.\n\n" + "\n".join(f"- détail {n} \\ $x" for n in range(2000))
    done = run(model, Call("Read", file), edit, answer, HANDOFF, "I left a handoff.")
    assert (done.stdout, done.stderr) == (f"{answer}\n", "")
    assert heard(model).count(ASKED) == 1 and "How to cite" in heard(model)
    assert "Yogcfg-Role: coder" in project.repo.git("log", "-1", "config/default")

    write("shop.py", "import os\n" + CODE.replace("10", "30"))
    assert run(model, "Hello.").stdout == "Hello.\n"
    assert heard(model).count("parse reads the whole file (shop.py:2-3)") == 1
    assert "by coder" in heard(model) and "twenty" not in heard(model)
    assert len(model.requests) == 1


def test_an_agent_that_declines_is_not_asked_again_in_that_conversation(project, model):
    sed = Call("Bash", {"command": "sed -i s/10/20/ shop.py"})
    assert run(model, sed, "First.", "No.").stdout == "First.\n"
    assert run(model, writing(), "Second.", flags=["-c"]).stdout == "Second.\n"
    assert heard(model).count(ASKED) == 1 and len(model.requests) == 2


def test_only_a_handoff_that_was_stored_spares_the_question(project, model):
    run(model, writing(), HANDOFF)
    assert ASKED not in heard(model) and handoffs(project) == 1
    run(model, writing("other.txt"), Call(HANDOFF.tool, {"unknown": 1}), "Done.", HANDOFF)
    assert ASKED in heard(model) and handoffs(project) == 2


def test_it_is_briefed_once_and_again_after_a_compaction(project, model, cli):
    assert cli("hook", "install", "claude-code").code == 0
    assert cli("fork", "default", "team").code == 0
    assert cli("handoff", "create", "-w", "team", "--task", "Task of the team").code == 0
    own = ["--settings", json.dumps({"env": {"A": "1"}})]  # so our hooks come in a plugin
    run(model, flags=own, options=["-w", "team"])
    assert heard(model).count("Task of the team") == 1
    run(model, prompt="/compact", flags=[*own, "-c"], options=["-w", "team"])
    (transcript,) = claude.user_settings().parent.glob("projects/*/*.jsonl")
    assert "Task of the team" in transcript.read_text().rpartition('"compact_boundary"')[2]


def test_no_other_call_skips_its_prompt(project, model):
    fact = {"subject": "shop", "predicate": "owner", "value": "Ann"}
    calls = [Call("mcp__yogcfg__claim_add", fact), Call("Bash", {"command": "touch made"})]
    run(model, *calls, HANDOFF, flags=["--allowedTools", "Bash(ls:*)"])
    assert [each.get("is_error", False) for each in model.results] == [True, True, False]
    project.settings(permissions={"ask": [HANDOFF.tool]})
    run(model, HANDOFF)
    assert handoffs(project) == 1


def test_asking_costs_no_run_its_last_turns(project, model):
    done = run(model, writing(), "Done.", flags=["--max-turns", "4"])
    assert done.stdout == "Done.\n" and "no handoff was asked for" in done.stderr
    again = Call(HANDOFF.tool, {"unknown": 1})
    done = run(model, writing("b"), "Done.", again, HANDOFF, flags=["--max-turns", "5"])
    assert done.stdout == "Done.\n" and handoffs(project) == 1


def test_a_structured_answer_comes_after_the_handoff(project, model):
    answer = Call("StructuredOutput", {"limit": 20})
    done = run(
        model, writing(), answer, HANDOFF, answer, flags=["--json-schema", '{"type":"object"}']
    )
    assert json.loads(done.stdout) == {"limit": 20} and handoffs(project) == 1
    assert ASKED in json.dumps(model.results[1])


def test_an_answer_that_another_hook_had_corrected_is_the_one_printed(project, model):
    objects = "grep -q '\"stop_hook_active\":true' || { echo Say it in French >&2; exit 2; }"
    project.settings(".claude/settings.local.json", hooks=hook("", objects, "Stop"))
    assert run(model, writing(), "Done.", HANDOFF, "Fini.").stdout == "Fini.\n"


def test_in_a_work_tree_of_its_own_the_sources_are_that_trees(project, model, cli):
    assert cli("handoff", "create", "--finding", "It is ten", "--source", "shop.py:6").code == 0
    write("shop.py", "changed, and not committed\n")
    run(model, HANDOFF, flags=["--worktree", "own"])
    assert "It is ten" in heard(model) and handoffs(project) == 2
