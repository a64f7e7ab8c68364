"""What the lineage tests do to workspaces, and read back, with git alone."""

import json
import re

from tests.repositories import PROVIDERS
from yogcfg.snapshot import layout, records

LINEAGE = ".yogcfg/lineage.json"  # the path that earlier releases share among all workspaces
lineage = layout.lineage_path
LEDGER = ".yogcfg/ledgers/aa/one.json"
CLAIM = ".yogcfg/claims/aa/one.json"


def write(repo, workspace, files):
    return repo.commit(files, f"config/{workspace}")


def grant(repo, workspace, tools):
    return write(repo, workspace, {"providers.yaml": PROVIDERS.format(worker=tools)})


def granted(repo, workspace="default", role=0):
    lists = re.findall(r"tools: \[(.*)\]", repo.show("providers.yaml", workspace).decode())
    return lists[role]


def clear(repo, workspace, *paths):
    changes = records.delete_with_tombstone(workspace, paths)
    write(repo, workspace, {path: blob and blob.data for path, blob in changes.items()})


def decision(owner):
    return f"{layout.owned_by(layout.DECISIONS, owner)}/one.json"


def record(workspace, parent, fork_commit, **more):
    fields = {"version": 1, "workspace": workspace, "parent": parent, "fork_commit": fork_commit}
    return {lineage(workspace): json.dumps(fields | more)}


def parents(repo, workspace="default"):
    return repo.git("log", "-1", "--format=%P", f"config/{workspace}").split()


def contains(repo, tip, commit):
    return repo.git("rev-list", "--count", commit, f"^{tip}") == "0"


def refs(repo):
    """The tip of every workspace, living or retired."""
    rows = repo.git(
        "for-each-ref",
        "--format=%(refname) %(objectname)",
        "refs/heads/config",
        "refs/yogcfg/retired",
    )
    return dict(row.split() for row in rows.splitlines())


def start_agent(repo, name, workspace="default"):
    repo.commit({"goal.md": name}, f"agents/{name}", parent=repo.tip(workspace))
