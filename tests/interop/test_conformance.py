"""The client scenarios of the official MCP conformance suite. docs/logins.md gives the outcome."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interop import programs
from tests.repositories import GitRepo

ROOT = Path(__file__).parents[2]
PASSING = [
    "initialize",
    "tools_call",
    "elicitation-sep1034-client-defaults",
    "sse-retry",
    "auth/metadata-default",
    "auth/metadata-var1",
    "auth/metadata-var2",
    "auth/metadata-var3",
    "auth/basic-cimd",
    "auth/scope-from-www-authenticate",
    "auth/scope-from-scopes-supported",
    "auth/scope-omitted-when-undefined",
    "auth/scope-step-up",
    "auth/scope-retry-limit",
    "auth/token-endpoint-auth-basic",
    "auth/token-endpoint-auth-post",
    "auth/token-endpoint-auth-none",
    "auth/pre-registration",
    "auth/2025-03-26-oauth-endpoint-fallback",
    "auth/resource-mismatch",
    "auth/offline-access-scope",
    "auth/offline-access-not-supported",
]
FAILING = [
    "auth/2025-03-26-oauth-metadata-backcompat",
    "auth/client-credentials-jwt",
    "auth/client-credentials-basic",
    "auth/cross-app-access-complete-flow",
]
# Here the client has to give up, so the suite takes any failure. We take only the right one.
REFUSALS = {"auth/scope-retry-limit": "OAuth login", "auth/resource-mismatch": "resource"}


@pytest.fixture
def suite(confined):
    node = programs.conda("nodejs", "26") / "node"
    package = "@modelcontextprotocol/conformance"
    script = programs.npm(f"{package}@0.1.16") / package / "dist/index.js"
    return lambda *words: subprocess.run([node, script, *words], capture_output=True, text=True)


@pytest.mark.parametrize("scenario", PASSING + FAILING)
def test_a_scenario_ends_as_the_manual_says(suite, scenario, tmp_path, monkeypatch):
    repo = GitRepo.create(tmp_path / "store")
    roles = "roles:\n  worker:\n    tools: []\n"
    repo.commit({".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": roles})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    client = shlex.join([sys.executable, "-m", "tests.interop.conformance_client"])
    options = ["--scenario", scenario, "--timeout", "300000", "--output-dir", tmp_path / "results"]
    ran = suite("client", "--command", client, *options)

    [results] = (tmp_path / "results").rglob("checks.json")
    statuses = {check["status"] for check in json.loads(results.read_text())} - {"INFO"}
    said = results.with_name("stderr.txt").read_text()
    has_passed = ran.returncode == 0 and statuses == {"SUCCESS"}
    assert has_passed == (scenario in PASSING), ran.stdout + ran.stderr
    if scenario in REFUSALS:
        assert REFUSALS[scenario] in said.splitlines()[-1]


def test_every_scenario_is_run_and_the_manual_names_each_that_fails(suite):
    listed = re.findall(r"^  - (\S+)", suite("list", "--client").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(PASSING + FAILING)
    manual = (ROOT / "docs/logins.md").read_text()
    assert f"{len(PASSING)} of its {len(listed)} client scenarios" in " ".join(manual.split())
    assert [name for name in FAILING if f"`{name}`" not in manual] == []
