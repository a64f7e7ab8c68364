"""The README's five minutes, with the real Claude Code."""

import json

from tests.interop import claude
from tests.interop.model import Call
from tests.test_docs import ROOT, examples, run_as_shown


def test_the_transcript_runs_as_shown(model, tmp_path_factory, monkeypatch):
    claude.install(model, tmp_path_factory.mktemp("claude"), monkeypatch)
    model.play(*(Call("Bash", {"command": line}) for line in ("git status", "git push")))
    run_as_shown(list(examples(ROOT / "README.md")))
    status, push = map(json.dumps, model.results)
    assert set(model.offered) == {"Read", "Bash"}
    assert "No commits yet" in status and "Allowed: Bash(git status:*)" in push
