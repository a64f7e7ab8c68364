import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def sources(isolated, repo):
    Path("a.py").write_text("first line of a\n")
    Path("b.py").write_text("b\n")


@pytest.fixture
def create(cli):
    def run(content, *options):
        text = content if isinstance(content, str) else json.dumps(content)
        return cli("handoff", "create", "--from", "-", "--json", *options, input=text)

    return run
