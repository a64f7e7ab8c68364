"""A limit is part of the grant: in edits, reviews, merges and adoption."""

import random

import pytest

from tests.agents.limits.conftest import TOOLS
from tests.repositories import PROVIDERS, config
from yogcfg.calls.permit import RefusedCallError, check_call
from yogcfg.hosts.claude_code.host import ClaudeCode

LOG, TEST, GIT = "Bash(git log:*)", "Bash(npm test)", "Bash(git:*)"


def shell(project, workspace="default"):
    rows = project.repo.show("providers.yaml", workspace).decode().split("\n")
    return {row.removeprefix("      - ") for row in rows if "Bash" in row}


def test_a_limit_takes_the_tools_place_and_a_revocation_takes_all(grant, limited, cli):
    grant("Bash")
    assert cli("revoke", "a", LOG, "--json").error == "wider-grant"
    assert f"+{LOG} +{TEST} -Bash" in grant(LOG, TEST).out
    assert f"-      - Bash\n+      - {LOG}\n" in limited.repo.git("show", "config/default")
    assert [h["tool"] for h in cli("who", "Bash", "--json").json["holders"]] == [LOG, TEST]
    assert [h["tool"] for h in cli("who", GIT, "--json").json["holders"]] == [LOG]
    assert LOG in cli("log").out and cli("drift", "--strict").code == 0
    cli("revoke", "a", TEST)
    assert shell(limited) == {LOG}
    grant(TEST)
    cli("revoke", "a", "Ba*")
    assert shell(limited) == set()


def test_a_denial_of_the_tool_covers_its_limited_grants(grant, deny, limited, cli):
    grant(LOG)
    deny("Bash")
    assert cli("grant", "a", TEST, "--json").error == "denied-tool"
    assert (cli("drift").code, cli("converge").code, shell(limited)) == (1, 0, set())


@pytest.mark.parametrize(
    ("old", "new", "is_wider"),
    [
        ("Write", "Write(./src/**)", False),
        (GIT, "Bash(git log *)", False),
        (LOG, GIT, True),
        (LOG, "Bash", True),
        (LOG, TEST, True),
        ("Write(./src/**)", "Write(./src/*/a.py)", False),
        ("Write(./src/*)", "Write(./src/**)", True),
        ("mcp__notes__read(--max head=9)", "mcp__notes__read(--max head=2 --where path=a)", False),
        ("mcp__notes__read(--max head=9)", "mcp__notes__read(--max head=9 --max head=)", True),
    ],
)
def test_a_looser_grant_and_a_tighter_denial_are_wider(limited, deny, cli, old, new, is_wider):
    def wider(commit, before, after):
        base = commit(before)
        proposal = commit(after)
        limited.repo.git("update-ref", "refs/heads/config/default", base)
        code = cli("drift", "--rev", proposal, "--no-wider", "default").code
        assert bool(code) == bool(cli("diff", base, proposal, "--json").json["wider"])
        return bool(code)

    def holding(rule):
        return limited.repo.commit({"providers.yaml": f"roles:\n  a:\n    tools: ['{rule}']\n"})

    assert wider(holding, old, new) == is_wider
    holding("TodoWrite")
    assert wider(deny, new, old) == is_wider


# What both had, what the parent and the child then do, and what the child has after an inherit.
MERGES = [
    (["Bash"], [f"+{LOG}"], [], {LOG}),
    (["Bash"], ["-Bash"], [f"+{LOG}"], set()),
    (["Bash"], [f"+{LOG}"], ["-Bash"], set()),
    (["Bash"], [f"+{GIT}"], [f"+{LOG}"], {LOG}),
    (["Bash"], [f"+{LOG}"], [f"+{TEST}"], set()),
    (["Bash"], ["-Bash", "+Bash"], [f"+{LOG}"], {LOG}),
    ([LOG], ["-Bash"], [f"+{TEST}"], set()),
    ([LOG], [f"+{TEST}"], ["-Bash"], set()),
    ([LOG], ["+Bash"], [], {"Bash"}),
    ([LOG, "Bash(ls)"], ["-Bash(ls)"], [f"+{TEST}"], {LOG, TEST}),
    ([LOG, TEST], [f"+{GIT}"], [f"-{LOG}"], {TEST}),
]


@pytest.mark.parametrize(("base", "parent", "child", "merged"), MERGES)
def test_a_merge_gives_back_no_call_that_either_side_took(
    grant, limited, cli, base, parent, child, merged
):
    grant(*base)
    cli("fork", "default", "kid")
    for workspace, steps in (("default", parent), ("kid", child)):
        for step in steps:
            command = "grant" if step[0] == "+" else "revoke"
            assert cli(command, "a", step[1:], "-w", workspace).code == 0
    for tool in ("Read", "Grep"):  # the second merge has a base that has forgotten the first
        grant(tool)
        assert cli("inherit", "kid").code == 0
        assert shell(limited, "kid") == merged


def test_a_childs_limit_outlasts_a_later_grant_above_and_a_join_carries_it(grant, limited, cli):
    grant("Bash")
    cli("fork", "default", "kid")
    grant(LOG, "-w", "kid")
    assert (cli("join", "kid").code, shell(limited)) == (0, {LOG})
    cli("inherit", "kid")
    grant("Bash")
    assert (cli("inherit", "kid").code, shell(limited, "kid")) == (0, {LOG})


def test_litany_cannot_enforce_a_limit_and_so_does_not_start(repo, cli):
    assert cli("grant", "worker", "bash(ls)", "--json").error == "unenforceable-limit"
    repo.commit(config(**{"providers.yaml": PROVIDERS.format(worker="clients, bash(ls)")}))
    found = cli("converge", "--json").json["workspaces"][0]["findings"]
    assert [each["code"] for each in found] == ["unenforceable-limit"]
    assert cli("exec", "--dry-run", "--role", "worker", "true").code == 1


def test_a_denial_that_sees_less_behind_a_variable_is_wider(deny, cli):
    before, after = deny("Bash(git push -f:*)"), deny("Bash(git * -f*)")  # `git push $flag` runs
    assert cli("diff", before, after, "--json").json["wider"]


def test_a_tool_is_not_revoked_while_the_policy_requires_some_of_its_calls(grant, limited, cli):
    grant("Bash")
    required = f"version: 2\nengine: claude-code\nroles:\n  a:\n    require: ['{LOG}']\n"
    limited.repo.commit({".yogcfg/policy.yaml": required})
    assert cli("revoke", "a", "Bash", "--json").error == "would-be-undone"
    assert cli("grant", "a", TEST, "--json").error == "would-be-undone"
    grant(TEST, LOG)
    assert cli("drift").code == 0


def test_adoption_carries_limits_over_and_follows_them(project, cli):
    project.agent("a", tools="Read, Bash")
    project.adopt()
    project.agent("a", tools=f"Read, {GIT}")
    project.settings(permissions={"deny": ["Bash(git push:*)"]})
    assert project.start("a").tools == ["Read"]
    assert (project.follow().code, shell(project) - {"Bash"}) == (0, {GIT})
    started = project.start("a")
    assert started.gate("Bash", command="git log") is None
    assert "deny it" in started.gate("Bash", command="git push")
    project.settings()
    assert project.follow().error == "control"
    assert cli("drift", "--project", ".").code == 1


def test_a_denial_that_would_stop_more_than_in_claude_code_stays_its_own(project):
    token = "ghp_" + "aB3dE6gH9jK2" * 3
    left = [
        "Read(../**)",
        "Edit(/tmp/**)",
        "Read(.env.*)",
        "Read(!.env.example)",
        f"Bash({token}|a)",
    ]
    project.settings(permissions={"deny": [*left, "Read(*.pem)", "Edit(./gen/**)"]})
    said = project.adopt()["left_out"]
    assert len(said) == len(left) and token not in "".join(said)
    gate = project.start("main").gate
    assert gate("Read", file_path=".env.example") is gate("Write", file_path="a") is None
    assert gate("Read", file_path="a.pem") and gate("Write", file_path="src/gen/a")


PIECES = {
    "where": ["a", "b", "*", "**", " ", ","],
    "path": ["a", "b", "/", "/", "*", "**"],
    "domain": ["a.", "b.", "*."],
    "Bash": ["a", "b", " ", " ", "*", " *", "'a b'"],
}


@pytest.mark.parametrize("kind", [*PIECES, "max"])
def test_what_is_called_narrower_allows_no_call_that_the_other_refuses(kind, tmp_path):
    chance, host = random.Random(kind), ClaudeCode()
    name = "Bash" if kind == "Bash" else "mcp__s__t"
    fields = ["command"] if kind == "Bash" else ["x", "y"]

    def text(pieces):
        made = "".join(chance.choices(pieces, k=chance.randint(0, 4)))
        return f"{made}org" if kind == "domain" else made

    def pattern():
        return chance.choice(["", 1, 2, 2.5, 3]) if kind == "max" else text(PIECES[kind])

    def a_grant():
        options = (f"--{kind} '{chance.choice(fields)}={pattern()}'" for _ in range(3))
        scope = " ".join(next(options) for _ in range(chance.randint(1, 3)))
        return f"{name}({pattern() if kind == 'Bash' else scope})"

    def value():
        if kind == "max":
            return chance.choice([None, "", 0, 1, 2, 2.7, 3, 4])
        made = text([each for each in PIECES[kind] if "*" not in each])
        return f"https://{made}" if kind == "domain" else made

    def allowed(limits):
        rules = {"grants": {"": limits}, "denials": {}, "fields": dict.fromkeys(fields, TOOLS[0])}
        permit = {name: {**rules, "is_pinned": True, "bases": []}}
        for number, call in enumerate(calls):
            try:
                check_call(permit, "a", name, call, str(tmp_path))
                yield number
            except RefusedCallError:
                pass

    calls, grants = [{field: value() for field in fields} for _ in range(150)], {}
    while len(grants) < 70:
        try:
            grants[each] = {*allowed(host.limits(each := a_grant()))}
        except ValueError:
            continue
    narrower = apart = 0
    for one, mine in grants.items():
        for other, theirs in grants.items():
            if one != other and host.covered(one, [other]):
                assert mine <= theirs, (one, other)
                narrower += bool(mine)
            if not host.overlap(one, other):
                assert not mine & theirs, (one, other)
                apart += 1
    assert narrower > 20 and (apart > 20 or kind == "max")


@pytest.mark.parametrize(("tool", "is_wider"), [("Agent(scout)", True), ("Read", False)])
def test_to_remove_a_role_frees_the_subagent_of_its_name(grant, limited, cli, tool, is_wider):
    grant(tool)
    roles = limited.repo.show("providers.yaml")
    grant("Read", role="scout")
    commit = limited.repo.commit({"providers.yaml": roles})
    assert bool(cli("diff", f"{commit}~", commit, "--json").json["wider"]) == is_wider
