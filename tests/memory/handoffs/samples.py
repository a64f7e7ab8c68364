"""What the tests of ledgers hand off, and how they read it back."""

TOKEN = "gh" + "p_" + "a1B2" * 9
STRICT = {".yogcfg/policy.yaml": "version: 1\nledger: {strict: true}\n"}
HANDOFF = """\
task: 2024
findings:
  - {text: reads it whole, sources: [a.py]}
  - reads it whole
  - {text: only in a, sources: a.py}
  - {text: only in b, sources: [b.py]}
facts:
  - {subject: parser, predicate: version, value: 1.10, sources: [a.py]}
refs: [a.py]
tool_calls: [{tool: read_file, mode: full}, bash]
context: {window: 1000, tokens_used: 20}
"""
LEAN = {
    "schema_version": 1,
    "created_at": "2026-01-31T10:00:00.123456789+01:00",
    "content_md5": "abc",
    "agent_id": "builder",
    "session": {"id": "s", "task": "adopted", "findings": ["a hunch"]},
    "knowledge": {"facts": [{"category": "c", "key": "k", "value": "v", "confidence": 0.5}]},
    "curated_refs": [{"path": "/elsewhere/a.py", "content": "excerpt"}],
}


def ids(cli, *options):
    return [row["id"] for row in cli("handoff", "list", "--json", *options).json["ledgers"]]
