"""What litany requires of `workflow.yaml`. Format 2 added `land_response` and free event names."""

import re
from collections.abc import Collection, Iterator

from yogcfg import formats
from yogcfg.formats.nodes import Kind
from yogcfg.hosts.litany.shapes import Each, Fault, Fields, Number, OneOf, OrNull, Text

_COUNT, _SIZE = OrNull(Number()), Number(bits=64)
_TRIGGERS = ("every_n_commits", "every_t_seconds", "on_flush", "window_percent")
_COMPACTION = Fields(
    {"trigger": OneOf(_TRIGGERS)},
    dict.fromkeys(("n", "keep_recent", "keep_recent_tokens"), _COUNT)
    | {"extract_bytes": OrNull(_SIZE)},
)
_BUDGETS = dict.fromkeys(("max_total_tokens", "max_wall_seconds"), OrNull(_SIZE))
WORKFLOW = Fields(
    {"events": Each(Kind.MAPPING, Each(Kind.LIST, Text()))},
    {
        "compaction": OrNull(Fields({"intermediate": _COMPACTION})),
        "retry": Fields({"max_attempts": Number(), "backoff": OneOf(("exponential",))}),
        "budgets": Fields(optional=_BUDGETS | {"max_depth": _COUNT}),
        "tool_output": OrNull(Fields({"head_bytes": _SIZE, "tail_bytes": _SIZE}, closed=True)),
        "context_files": Each(Kind.LIST, Text()),
        "tool_control": OrNull(Fields({"command": Text(r"\s*\S.*", "a program")}, closed=True)),
    },
)

_EVENTS = {
    1: "user_message|worker_(return|flush)|verifier_(approve|reject)|(compactor|reviewer)_return"
    "|branch_stopped|(pre|post)_step|on_tool_return",
    2: "[a-z0-9_]+_[a-z0-9]+",
}
_WORD = "[A-Za-z0-9_.]+"
_DISPATCH = (
    rf"dispatch\(\s*(?P<role>{_WORD})"
    rf"(\s*,\s*(with\s*:\s*{_WORD}|mode\s*:\s*intermediate))*\s*\)"
)
_BARE = "deliver_result|land_compaction|compaction_merge|stage_proposal|mark_abandoned|notify_ui"
_OWN_FILES = r"(goal|soul|facts)\.md|name|summary|messages|skills|descriptions|steps|tools"
_FIRST_ACTIONS = rf"{_DISPATCH}|({_BARE})(\(\s*\))?|gate_return_on\(\s*{_WORD}\s*\)"
_ACTIONS = {
    1: _FIRST_ACTIONS,
    2: rf"{_FIRST_ACTIONS}|land_response\(\s*(?!({_OWN_FILES})\s*\)){_WORD}\s*\)",
}


def workflow_faults(
    workflow: formats.Document, roles: Collection[str], newest_format: int
) -> Iterator[Fault]:
    """What is wrong with a workflow that has the shape `WORKFLOW`."""
    for event, actions in (workflow.texts["events"] or {}).items():
        if not re.fullmatch(_EVENTS[newest_format], event):
            yield Fault(("events", event), "is no event that litany knows")
        for index, action in enumerate(actions or ()):
            keys = ("events", event, index)
            found = re.fullmatch(_ACTIONS[newest_format], (action or "").strip(), re.ASCII)
            if not found:
                yield Fault(keys, f"is no action that litany accepts: {action or 'it is empty'}")
            elif found["role"] and found["role"] not in roles:
                yield Fault(keys, f"dispatches {found['role']}, which is no role in providers.yaml")
    if workflow.value.get("compaction"):
        yield from _compaction_faults(workflow)


def _compaction_faults(workflow: formats.Document) -> Iterator[Fault]:
    keys = ("compaction", "intermediate")
    given = workflow.get(keys)
    trigger, n, kept = given["trigger"], given.get("n"), given.get("keep_recent")
    if trigger != "on_flush" and not n:
        yield Fault((*keys, "n"), f"must be above 0 for {trigger}")
    elif trigger == "window_percent" and n > 100:
        yield Fault((*keys, "n"), "is a percentage, and must be at most 100")
    elif trigger == "every_n_commits" and (kept or 0) >= n:
        yield Fault((*keys, "keep_recent"), "must be less than n")
    if kept is not None and given.get("keep_recent_tokens") is not None:
        yield Fault(keys, "may have keep_recent or keep_recent_tokens, but not both")
