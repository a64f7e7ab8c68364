"""Where things lie in a repository and in a workspace's tree. All of it is stored format."""

import hashlib

DEFAULT = "default"
BRANCHES = "refs/heads/config/"
RETIRED = "refs/yogcfg/retired/"
AGENTS = "refs/heads/agents/"
PROPOSALS = "refs/heads/proposal/"

PROVIDERS = "providers.yaml"
CAPABILITY = "capability.yaml"
SERVERS = "mcp-servers.yaml"
DESCRIPTIONS = "descriptions/tools"
PINS = "descriptions/servers"
RENAMES = "descriptions/renames"
SOULS = "souls"

OURS = ".yogcfg"
POLICY = ".yogcfg/policy.yaml"
ADOPTED = ".yogcfg/adopted.json"
LINEAGES = ".yogcfg/lineage"
SHARED_LINEAGE = ".yogcfg/lineage.json"  # where releases before 0.3 kept every workspace's record
LEDGERS = ".yogcfg/ledgers"
CLAIMS = ".yogcfg/claims"
DECISIONS = ".yogcfg/decisions"
TOMBSTONES = ".yogcfg/tombstones"

# Records are immutable files, so these folders merge by union.
RECORDS = (LEDGERS, CLAIMS, DECISIONS, TOMBSTONES)

# What agent hosts load from a project: in any of its folders, and on some systems in any case.
HOST_FILES = (
    ".claude",
    ".codex",
    ".gemini",
    ".mcp.json",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
)

# What decides an agent's powers under any policy. A policy adds its sources and its rules' files.
CONTROL = (
    PROVIDERS,
    CAPABILITY,
    SERVERS,
    POLICY,
    ADOPTED,
    SOULS,
    "workflow.yaml",
    "manifest.yaml",
    "descriptions",
    "skills",
    "instructions",
    *HOST_FILES,
)


def is_under(path: str, *folders: str) -> bool:
    """Whether `path` is one of `folders`, or lies in one. The empty folder is the root."""
    return any(not folder or path == folder or path.startswith(folder + "/") for folder in folders)


def description_path(tool: str) -> str:
    return f"{DESCRIPTIONS}/{tool}.json"


def key(*parts: str) -> str:
    """A file name that stands for `parts`: the SHA-256 of each as `<bytes>:<text>`, in hex."""
    encoded = (part.encode(errors="surrogatepass") for part in parts)
    return hashlib.sha256(b"".join(b"%d:%s" % (len(part), part) for part in encoded)).hexdigest()


def owned_by(folder: str, workspace: str) -> str:
    """Where in DECISIONS or TOMBSTONES the records that speak for one workspace lie."""
    name = key(workspace)
    return f"{folder}/{name[:2]}/{name[2:32]}"


def lineage_path(workspace: str) -> str:
    return owned_by(LINEAGES, workspace) + ".json"
