"""Apply a policy's rules: mirrors first, then edits in their order."""

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.formats import MISSING, Document
from yogcfg.grants.changes import grant_changes
from yogcfg.grants.providers import read_document
from yogcfg.policy.converging.draft import Draft, Verb
from yogcfg.policy.policy import Policy
from yogcfg.policy.rules import EditRule, IfMissing, ListRule, MirrorRule, Rule
from yogcfg.policy.toolbox import Ban, Toolbox
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Snapshot


def apply_rules(draft: Draft, policy: Policy) -> None:
    rules = policy.rules
    if mirrors := [rule for rule in rules if isinstance(rule, MirrorRule)]:
        original = draft.committed if policy.is_default else _original(policy)
        for mirror in mirrors:
            _mirror(draft, mirror, original)
    for rule in rules:
        if isinstance(rule, EditRule):
            _edit(draft, policy, rule)


def _original(policy: Policy) -> Snapshot:
    """`default` as its own rules will leave it, so that one converge of the fleet is enough."""
    default, draft = policy.narrowed(layout.DEFAULT), Draft(policy.default())
    try:
        for rule in default.rules:
            if isinstance(rule, EditRule) and layout.is_under(rule.file, *policy.mirrored):
                _edit(draft, default, rule)
        for path in policy.mirrored:
            draft.current.reach(path)
    except YogcfgError as error:
        raise error.within(layout.DEFAULT) from None
    return draft.current


def _mirror(draft: Draft, rule: MirrorRule, original: Snapshot) -> None:
    entry = original.reach(rule.file)
    if entry is None:
        _missing(draft, rule, "missing-file", "default lacks it, so it cannot be mirrored")
        return
    if entry.is_link:
        cause = f"is a {entry.kind}, and a mirror of it would not cover the files behind it"
        hint = "mirror the path that it leads to"
        raise InvalidInputError("not-a-file", cause, hint, path=rule.file).within(layout.DEFAULT)
    draft.current.reach(rule.file)
    unwritten = original.unwritten()
    for path, old, new in list(draft.current.diff(original, rule.file)):
        if new is None:
            message = "delete it: default has no such file"
        elif old is None:
            message = "copy it from default: it is missing"
        else:
            message = "copy it from default: it differs"
        draft.change(Verb.MIRROR, rule.file, message, path, None)
        if new and new.id in unwritten:
            draft.write({path: Blob(original.data(new), new.mode)})
        else:
            draft.write({path: new})


def _edit(draft: Draft, policy: Policy, rule: EditRule) -> None:
    before = read_document(draft.current, rule.file)
    if before is None:
        message = f"the file is missing, so the rule for {rule.place} is skipped"
        _missing(draft, rule, "missing-file", message)
        return
    keys = before.locate(rule.steps, rule.document)
    if _inherits_every_tool(rule, before):
        message = "it has no tools list, so the agent gets every tool; list those that it needs"
        draft.problem("missing-list", message, rule.file)
        return
    is_skipped = rule.lacks_target(before, keys)
    data = before.data if is_skipped else rule.apply(before, keys)
    if data == before.data and not is_skipped:
        return
    # A mirror may have replaced the file, and then the committed one has no line to point at.
    is_mirrored = not policy.is_default and layout.is_under(rule.file, *policy.mirrored)
    committed = None if is_mirrored else read_document(draft.committed, rule.file)
    line = committed.line(keys) if committed else None
    if is_skipped:
        message = f"there is no list at {rule.place}, so its rule is skipped"
        _missing(draft, rule, "missing-list", message, line)
        return
    edited = draft.current.changed({rule.file: Blob(data)})
    after = read_document(edited, rule.file) or before
    message, changes = rule.describe(keys, before, after), grant_changes(draft.current, edited)
    added = [(change.role, tool) for change in changes for tool in change.added]
    if added and (obstacle := _obstacle(Toolbox(policy, edited), added)):
        code, why = obstacle
        draft.problem(code, f"the rule for {rule.place} would grant {why}", rule.file, line)
        return
    draft.write({rule.file: Blob(data)})
    draft.change(Verb.EDIT, rule.file, message, rule.file, line)
    for change in changes:
        for tool in (*change.added, *change.removed):
            draft.regranted[change.role, tool] = f"a rule would {message}"


def _inherits_every_tool(rule: EditRule, agent: Document) -> bool:
    """A host's agent file is the one place where a list that is absent is not empty."""
    is_agent = rule.steps == ("tools",) and rule.file.endswith(".md")
    takes_away = isinstance(rule, ListRule) and not rule.add
    return is_agent and takes_away and agent.get(["tools"]) in (None, MISSING)


def _obstacle(tools: Toolbox, added: list[tuple[str, str]]) -> tuple[str, str] | None:
    """The code and the reason, if one of these grants could not be committed."""
    for role, tool in added:
        ban = tools.banned(role, tool)
        if ban and ban.ban is not Ban.RETIRED:
            return ban.ban.value, f"{tool}, but {ban.why}"
        if fault := tools.fault(tool):
            return "unusable-tool", f"{tool}, but {fault}"
        if not tools.can_describe(tool):
            return "no-schema", f"{tool}, which has no schema"
    return None


def _missing(draft: Draft, rule: Rule, code: str, message: str, line: int | None = None) -> None:
    if rule.if_missing is IfMissing.NOTE:
        draft.note("rule-skipped", message, rule.file, line)
    elif rule.if_missing is IfMissing.PROBLEM:
        message += "; if that is fine, give the rule `optional: true`"
        draft.problem(code, message, rule.file, line)
