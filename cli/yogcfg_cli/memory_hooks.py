"""Keep a role's memory from Claude Code's hooks: brief it, and ask it once for a handoff.

It runs after every call, so it imports little until it has to. What a conversation has done is in
its journal. The question is entered there before it is put, so no failure can make it loop.
"""

import json
import os
import sys
import time

from yogcfg_cli import notices
from yogcfg_cli.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Event = dict[str, Any]

_OURS = "mcp__yogcfg__"
_HANDOFF = f"{_OURS}handoff_create"
_EDITS = ("Edit", "Write", "NotebookEdit")
_MUCH = 5  # calls that are real work, even if no file changed
_TURNS = 3  # that a handoff may take: the call, a second try, and the last word
_PATIENCE = 2  # seconds
_ASK = f"""\
Before you stop, call {_HANDOFF} for the next agent: the task, what you decided and found, and \
the next steps. Give each finding the lines that show it, as sources of the form PATH:START-END. \
Leave out what the briefing already told you. You are asked only once, so leave another by \
yourself after any further work."""


def main() -> None:
    session, run, event = sys.argv[1], json.loads(sys.argv[-1]), json.loads(sys.stdin.buffer.read())
    name, journal = event["hook_event_name"], Journal(event["session_id"])
    try:
        if name == "SessionStart":
            said = _start(session, event, journal, briefs=run["briefs"])
        elif name == "PostToolUse":
            said = _note_call(event, journal)
        elif event.get("agent_id"):
            said = {}
        elif name == "PostToolBatch":
            journal.add("batch", event.get("prompt_id"))
            said = {}
        elif name == "MessageDisplay":
            said = _kept_answer(event, journal)
        else:
            said = _ask(session, event, journal, run)
    except OSError as error:
        notices.tell(f"the agent may not be asked for a handoff: {error!r}")
        return
    if said:
        sys.stdout.write(json.dumps({"hookSpecificOutput": {"hookEventName": name, **said}}))


def _start(session: str, event: "Event", journal: Journal, *, briefs: bool) -> "Event":
    """The server keeps the project that it started in, wherever the agent has gone since."""
    from yogcfg.store.projects import project_root

    is_new = event["source"] in ("startup", "resume")
    folder = event["cwd"] if is_new else os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"]
    if event["source"] == "compact":
        folder = next((each[1] for each in reversed(journal.values("start"))), folder)
    if briefs and _may_call(session, f"{_OURS}resume"):
        _brief(session, folder)
    if event["source"] != "compact":
        journal.open([time.time(), str(project_root(folder))])
    return {}


def _brief(session: str, folder: str) -> None:
    from yogcfg.base.options import Options
    from yogcfg.base.text import one_line
    from yogcfg.memory.commands.resume import resume
    from yogcfg.workspace.context import Context
    from yogcfg_cli.boundary import failure_of
    from yogcfg_cli.render import claude_hook

    repo, workspace, role, policy, *_ = json.loads(session)
    options = Options(repo=repo, workspace=f"config/{workspace}", policy=policy)
    try:
        os.chdir(folder)
        context = Context.open(options._replace(project_id=os.environ.get("YOGCFG_PROJECT_ID")))
        output = claude_hook.briefing_output(resume(context))
    except Exception as error:
        failure = failure_of(error)
        output = claude_hook.failure_output(failure)
        why = "; ".join(filter(None, (failure.message, failure.hint)))
        notices.tell(one_line(f"{role} was not briefed: {why}"))
    sys.stdout.write(output)


def _note_call(event: "Event", journal: Journal) -> "Event":
    """Claude Code reports only the calls that succeeded."""
    tool, given = event["tool_name"], event["tool_input"]
    line = str(given.get("command")) if tool == "Bash" else ""
    if tool == _HANDOFF or "yogcfg handoff create" in line:
        if not (given.get("dry_run") or "--dry-run" in line or "--help" in line):
            journal.add("handoff", time.time())
    elif not tool.startswith(_OURS) and tool != "ToolSearch":
        journal.add("call", tool)
    return {}


def _ask(session: str, event: "Event", journal: Journal, run: "Event") -> "Event":
    """A structured answer ends the run whatever a Stop hook says, so that call is put off."""
    is_stop, prompt = event["hook_event_name"] == "Stop", event.get("prompt_id")
    is_waiting = any(
        task.get("type") in ("subagent", "workflow") for task in event.get("background_tasks", ())
    )
    journal.add("stop", prompt)
    if journal.values("asked") or is_waiting or event.get("permission_mode") == "plan":
        return {}
    if not (_has_worked(journal) and _may_call(session, _HANDOFF)):
        return {}
    turns = run["turns"]
    used = [*journal.values("batch"), *journal.values("stop")].count(prompt)
    if turns and turns - used < _TURNS:
        notices.tell(f"no handoff was asked for, since too few of the {turns} turns were left")
        return {}
    answer = event.get("last_assistant_message")
    journal.add("asked", [prompt, answer, _size(event.get("transcript_path"))])
    if is_stop:
        then = "Then give your whole answer again." if run["repeats"] else "Your answer is kept."
        return {"additionalContext": f"{_ASK} {then}"}
    why = f"{_ASK} Then make this call again, as it was."
    return {"permissionDecision": "deny", "permissionDecisionReason": why}


def _kept_answer(event: "Event", journal: Journal) -> "Event":
    """`-p` prints the last message, so the answer is shown in place of what follows the question.

    It is no longer the answer once the agent has done more, or another hook has objected to it.
    """
    for prompt, answer, offset in journal.values("asked"):
        went_on = journal.values("call", since="asked") or journal.values("stop", since="asked")
        is_last = answer and prompt == event.get("prompt_id") and not went_on
        if is_last and not _was_objected_to(event.get("transcript_path"), offset):
            return {"displayContent": answer if event["final"] else ""}
    return {}


def _was_objected_to(transcript: str | None, offset: int) -> bool:
    """Claude Code writes its transcript a moment late, and sums up the Stop hooks last."""
    written, deadline = b"", time.monotonic() + _PATIENCE
    while transcript and os.path.exists(transcript) and time.monotonic() < deadline:
        with open(transcript, "rb") as file:
            file.seek(offset)
            written = file.read()
        if b'"stop_hook_summary"' in written.partition(_ASK[:40].encode())[2]:
            break
        time.sleep(0.02)
    return b'"content":"Stop hook feedback:' in written


def _size(path: str | None) -> int:
    return os.path.getsize(path) if path and os.path.exists(path) else 0


def _has_worked(journal: Journal) -> bool:
    """Since its last handoff. Only the files show whether a shell or a server edited."""
    calls = journal.values("call", since="handoff")
    if len(calls) >= _MUCH or any(tool in _EDITS for tool in calls):
        return True
    starts = journal.values("start")
    if not (starts and any(tool == "Bash" or tool.startswith("mcp__") for tool in calls)):
        return False

    from yogcfg.store.projects import has_changed_since

    started, folder = starts[-1]
    return has_changed_since(folder, max([started, *journal.values("handoff")]))


def _may_call(session: str, tool: str) -> bool:
    """Whether the role has it still. A workspace that cannot be read is for the call to report."""
    from yogcfg.errors import YogcfgError
    from yogcfg_cli.gate import has_tool

    try:
        return has_tool(session, tool)
    except YogcfgError:
        return tool != _HANDOFF
