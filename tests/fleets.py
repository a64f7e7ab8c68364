"""The fleets that `status` and `report` are shown."""

from pathlib import Path

import yogcfg
from tests.repositories import PROVIDERS

HERE = {"project_id": "shop"}
IN_SHOP = ("--project-id", "shop")
STALE_GRANT = {"providers.yaml": PROVIDERS.format(worker="bash, multi_tool")}
WITHHELD = "zanzibar"


def small(repo):
    """Six workspaces, each but `default` with something of its own to show."""
    it = yogcfg.open(repo.path)
    Path("parser.py").write_text("old\n")
    it.claim_add("parser", "owner", "platform team", quotes=["CODEOWNERS names them"], **HERE)
    it.bank_approve(it.bank_list().terms[0].id)
    for name in ("nightly", "research", "review"):
        it.fork("default", name)
    for name in ("scout", "summariser"):
        it.fork("research", name)
    repo.commit(STALE_GRANT, "config/nightly")
    repo.commit(STALE_GRANT, "config/summariser")
    it.converge("summariser")
    it.revoke("worker", "bash", workspace="review")
    for port in ("5432", "6432"):
        it.claim_add("db", "port", port, workspace="research")
    ledger = {
        "task": "Speed up the parser",
        "findings": ["The lexer is not the cause", {"text": WITHHELD, "sources": ["parser.py"]}],
        "facts": [
            {"subject": "parser", "predicate": "cost", "value": WITHHELD, "sources": ["parser.py"]}
        ],
        "next_steps": ["Profile the resolver"],
        "refs": ["parser.py"],
    }
    it.handoff_create(ledger, agent="scout-1", workspace="scout", **HERE)
    Path("parser.py").write_text("new\n")
    return it


def large(repo, size=1000):
    """Branches made by git alone, of which only the last by name drifts."""
    names = [f"w{number:04}" for number in range(1, size)]
    moves = "".join(f"create refs/heads/config/{name} {{tip}}\n" for name in names)
    repo.git("update-ref", "--stdin", input=moves.format(tip=repo.tip()))
    repo.commit(STALE_GRANT, f"config/{names[-1]}")
    return names[-1]
