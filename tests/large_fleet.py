"""A fleet of 150 workspaces and 40 tools, with one of everything that the report has to show."""

import json
from pathlib import Path

import yogcfg
from tests.repositories import GitRepo
from tests.scripted_server import tool

TEAMS = ("billing", "checkout", "identity", "search", "shipping", "support")
LONG = "checkout-payments-reconciliation-europe-canary-"  # 48 characters with a digit
BUILT_IN = [
    "Agent",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "Read",
    "Skill",
    "WebFetch",
    "WebSearch",
    "Write",
]
THINGS = ("branch", "issue", "issue_comment", "pull_request", "pull_request_review_comment", "tag")
SERVERS = {
    "github": [f"{verb}_{thing}" for verb in ("create", "get", "list") for thing in THINGS],
    "warehouse": [
        f"{verb}_{thing}"
        for verb in ("get", "write")
        for thing in ("dashboard", "materialized_view_definition", "query", "schema", "table")
    ],
}
PINNED = [f"mcp__{server}__{name}" for server, names in SERVERS.items() for name in names]
TOOLS = [*BUILT_IN, "deploy", "deploy_preview", *PINNED]
READERS = ["Read", "Grep", *(name for name in PINNED if "__get_" in name)]
USUAL = [*BUILT_IN[1:], *(name for name in PINNED if "__write_" not in name)]
POLICY = {
    "version": 2,
    "engine": "claude-code",
    "tools": {"deploy": {"type": "object"}, "deploy_preview": {"type": "object"}},
    "roles": {"*": {"prune": True}},
    "deny": [
        {
            "tools": ["Bash", "mcp__*__write_*"],
            "roles": ["reviewer"],
            "except": ["shipping"],
            "reason": "Reviewers only read",
        }
    ],
}
WITHHELD = "zanzibar"


def providers(main=(), reviewer=(), model="sonnet"):
    """The usual grants, and these besides."""
    return (
        f"roles:\n  main:\n    model: {model}\n    tools:\n"
        + "".join(f"      - {name}\n" for name in (*USUAL, *main))
        + f"  reviewer:\n    tools: [{', '.join((*READERS, *reviewer))}]\n"
    )


def pins(server, names):
    return {
        f"descriptions/servers/{server}/{name}.json": json.dumps(
            tool(name, read_only=name.startswith(("get", "list")), id={"type": "string"})
        )
        for name in names
    }


def root_files():
    servers = {name: {"command": "uvx", "args": [f"mcp-server-{name}@2.1"]} for name in SERVERS}
    servers["github"]["env"] = {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}
    files = {
        ".yogcfg/policy.yaml": json.dumps(POLICY),
        "providers.yaml": providers(),
        "mcp-servers.yaml": json.dumps({"servers": servers}),
    }
    for server, names in SERVERS.items():
        files |= pins(server, names)
    return files


def build(folder):
    """The repository, and the options that name its project."""
    repo, project = GitRepo.create(folder / "agents"), Path(folder / "shop")
    project.mkdir()
    repo.commit(root_files())
    it, here = yogcfg.open(repo.path), {"project": project, "project_id": "shop"}
    _fork_and_drift(repo, it)
    _remember(it, project, here)
    return repo, here


def _fork_and_drift(repo, it):
    def configure(name, text):
        repo.commit({"providers.yaml": text}, f"config/{name}")

    extras = {
        "billing": providers(["deploy"]),
        "checkout": providers(["deploy_preview"]),
        "identity": providers(["Task"], ["deploy"]),
        "shipping": providers(["Agent"], ["Bash"]),
    }
    for team in TEAMS:
        it.fork("default", team)
        if team in extras:
            configure(team, extras[team])
        for number in range(22):
            # Each fifth is a child of the team, and the next ones go deeper.
            parent = f"{team}-{number - (1, 1, 2, 4)[number % 5 - 1]:02}" if number % 5 else team
            it.fork(parent, f"{team}-{number:02}")
    for number in range(7):
        it.fork("checkout", f"{LONG}{number}")
    for name in ("hotfix", "legacy", "sandbox"):
        repo.branch(f"config/{name}")

    drifting = [f"{team}-{number:02}" for team in TEAMS[:5] for number in range(1, 22, 2)]
    for name in drifting:  # 55, each with a diff of its own
        main = ["deploy"] if name.startswith("billing") else []
        configure(name, providers([*main, "MultiEdit"]).replace("MultiEdit", f"MultiEdit # {name}"))
    configure(f"{LONG}3", providers(reviewer=["mcp__warehouse__write_table"]))
    configure("support-08", providers(["Raed"]))
    configure("support-14", providers(["LS"]))
    it.converge("support-14")
    for name in ("legacy", "support-19"):
        configure(name, "roles: [\n")
    reworded = tool("get_issue", "Reads an issue and its labels.", read_only=True)
    repo.commit(
        {"descriptions/servers/github/get_issue.json": json.dumps(reworded)}, "config/search"
    )


def _remember(it, project, here):
    (project / "parser.py").write_text("old\n")
    bound = {"text": WITHHELD, "sources": ["parser.py"]}
    stale = {"task": "Speed up the parser", "findings": ["The lexer is not the cause", bound]}
    it.handoff_create(stale, agent="scout", workspace="support-02", **here)
    (project / "parser.py").write_text("new\n")

    fact = {"subject": "cache", "predicate": "size", "value": "64 MB"}
    it.handoff_create({"task": "Size the cache", "facts": [fact]}, workspace="support-10", **here)
    it.fork("support-10", "support-10-copy")
    claim = it.claim_list(workspace="support-10", **here).claims[0]
    it.claim_revise(claim.id, "256 MB", workspace="support-10", **here)

    for number in range(110):  # all newer than the stale one
        it.handoff_create(task=f"Chore {number}", workspace=f"search-{number % 22:02}", **here)

    it.claim_add("db", "port", "5432", workspace="support-05", **here)
    id = it.claim_add("db", "port", "6000", workspace="support-05", **here).id
    for port in range(6001, 6026):
        id = it.claim_revise(id, str(port), workspace="support-05", **here).id
