"""The call log on the real Claude Code: a role is tightened by what it did, as the manual says."""

import json
import subprocess
from pathlib import Path

from tests.interop.model import Call
from tests.interop.test_limits import bash, files, made, project, run, writing

__all__ = ["files", "project"]

READ = "mcp__fs__read_text_file"


def add_to_policy(project, text):
    policy = project.repo.show(".yogcfg/policy.yaml").decode()
    project.repo.commit({".yogcfg/policy.yaml": policy + text})


def test_a_role_is_tightened_by_the_printed_commands(project, files, model, cli):
    project.agent("scout", tools=f"{READ}, Read, Bash")
    project.adopt()
    add_to_policy(project, "calls: {arguments: true}\n")
    task = {"description": "d", "prompt": "go", "subagent_type": "scout"}
    source = str(project.path / "src/a.txt")

    def work(name):
        scouting = [Call("Agent", {**task, "run_in_background": False})]
        scouting += [Call(READ, {"path": source}), None]
        reading = [Call("Read", {"file_path": source}), Call("Grep", {"pattern": "plain"})]
        making = [bash(f"git status -s && touch made-{name}"), writing(f"src/made-{name}")]
        return [*making, *reading, *scouting]

    run(model, "main", *work("a"))
    first = cli("calls", "--json").json
    assert [(each["tool"], each["subagent"], each["outcome"]) for each in first["calls"]] == [
        *((tool, None, None) for tool in ("Bash", "Write", "Read", "Grep", "Agent")),
        (READ, "scout", "ok"),
    ]
    assert first["sessions"] == 1
    assert {each["commit"] for each in first["calls"]} == {project.repo.tip()}

    for judge in ("--unused", "--suggest"):
        subprocess.run(["sh", "-e"], input=cli("calls", judge).out, text=True, check=True)
    assert project.roles["scout"]["tools"] == [f"{READ}(--path path=./src/**)"]
    assert {"Bash(git status:*)", "Write(./src/**)"} < set(project.roles["main"]["tools"])
    assert len(project.roles["main"]["tools"]) == 7
    assert cli("calls", "--against", "default").code == 0

    run(model, "main", *work("b"), bash("mkdir made-c"), writing("made-d"))
    assert made() == {"made-a", "made-b", "src/made-a", "src/made-b"}
    second = cli("calls", "--json").json
    assert [each["allowed"] for each in second["calls"]] == [True] * 12 + [False] * 2
    assert second["sessions"] == 2 and cli("calls", "--against", "default").code == 0


def test_claude_code_refuses_a_denied_read_before_the_log_sees_it(project, model, cli):
    project.adopt()
    add_to_policy(project, "deny:\n  - tools: ['Read(./.env)', 'Bash(rm:*)']\n")
    run(model, "main", Call("Read", {"file_path": ".env"}), bash("rm private"))
    result = cli("calls", "--json").json
    assert [(each["tool"], each["allowed"]) for each in result["calls"]] == [("Bash", False)]
    assert "denied" in json.dumps(model.results[0])
    assert "private" not in Path(result["files"][0]).read_text()
