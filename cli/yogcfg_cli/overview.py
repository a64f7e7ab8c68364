"""Every command, by the job that it does. `yogcfg --help` prints this, and loads none of them."""

JOBS = {
    "Adopt a project, and start its agents": {
        "demo": "Take a tour: real commands on a sample project.",
        "init": "Adopt a Claude Code project, follow it, or start from scratch.",
        "exec": "Start an agent with just its role's tools.",
        "server": "Add, upgrade and sign in to MCP servers, and pin their tools.",
    },
    "Limit what a role may call": {
        "grant": "Let a role call tools, or just some calls of them.",
        "revoke": "Take tools away, also from an agent that is running.",
        "file": "Read and change a workspace's files, such as the policy.",
    },
    "See what is granted and used": {
        "who": "List who holds a tool, and the commit that granted it.",
        "calls": "List the calls that agents made, and tighten roles by them.",
        "status": "Show how every workspace stands, and what to run next.",
        "report": "Write one HTML page on all of it.",
    },
    "Review a change": {
        "drift": "Check workspaces, a proposal or the project, and write nothing.",
        "converge": "Fix the drift, with one commit for each workspace.",
        "diff": "Compare two workspaces or commits, and say what gets wider.",
        "log": "List commits, with the grants and servers that each changed.",
        "revert": "Undo one commit with a new one.",
        "hook": "Run the check in CI, or before a start, a commit or a push.",
    },
    "Run many workspaces": {
        "fork": "Create a workspace as the child of another.",
        "inherit": "Merge a workspace's parent into it.",
        "join": "Merge a child into its parent.",
        "sync": "Fetch, merge and push every workspace.",
        "lineage": "See where workspaces came from, or record it.",
        "retire": "Remove a workspace, and keep its history.",
    },
    "Remember between sessions": {
        "handoff": "Leave notes for the next agent, tied to the code that they cite.",
        "resume": "Brief the next agent, without what has gone stale.",
        "claim": "Store facts, with their evidence.",
        "ask": "Answer a question from the claims.",
        "search": "Find claims and handoffs by their words.",
        "bank": "Review, approve and export what agents have claimed.",
        "explain": "Show how ask decides a question.",
        "timeline": "List every value that a fact has had.",
        "blast": "Show what a change to a subject, tool or file would affect.",
    },
    "Plumbing": {
        "proxy": "Run between an agent and an MCP server.",
        "mcp": "Serve status, drift and memory to an agent, over MCP.",
        "doctor": "Verify every record, and find what would stop a write.",
        "schema": "Print the JSON Schema of the policy, a record or a --json output.",
    },
}
COMMANDS = [name for commands in JOBS.values() for name in commands]
HELP = ["-h", "--help"]

_HEAD = """\
Usage: yogcfg COMMAND [OPTIONS]

Start AI agents from a Git commit that says what each may call.
"""
_FOOT = """
Options:
  --version             Show the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Show it, to copy or change.
  -h, --help            Show this, or a command's options.

Exit codes: 0 clean or done, 1 drift or a failed check, 2 could not check or refused.

Example: yogcfg exec --role reviewer -- claude
"""


def overview() -> str:
    lines = []
    for job, commands in JOBS.items():
        lines += ["", f"{job}:", *(f"  {name:<10}{does}" for name, does in commands.items())]
    return _HEAD + "\n".join(lines) + "\n" + _FOOT
