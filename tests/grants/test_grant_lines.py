"""New files list one tool a line, and other files keep their style."""

import pytest

from tests.repositories import GitRepo

ANY_ROLE = {".yogcfg/policy.yaml": "version: 2\nengine: claude-code\n"}


@pytest.mark.parametrize(
    ("policy", "role", "tool"), [("claude-code", "reviewer", "Grep"), ("litany", "worker", "bash")]
)
def test_in_a_new_repository_a_change_of_one_tool_is_one_line(cli, policy, role, tool):
    assert cli("init", "--policy", policy).code == 0
    repo = GitRepo("repo.git")
    for verb, lines in (("revoke", "0\t1"), ("grant", "1\t0")):
        assert cli(verb, role, tool).code == 0
        assert repo.git("show", "--numstat", "--format=") == f"{lines}\tproviders.yaml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, "roles:\n  b:\n    tools:\n      - Read\n      - Grep\n"),
        ("roles:\n  a:\n    tools: [Bash]\n", "  b:\n    tools: [Read, Grep]\n"),
        ("roles:\n  a:\n    tools:\n    - Bash\n", "  b:\n    tools:\n    - Read\n    - Grep\n"),
        (
            "\ufeffroles:\r\n  a:\r\n    tools:\r\n      - Bash\r\n  b:\r\n    tools: [] # é\r\n",
            "  b:\r\n    tools: # é\r\n      - Read\r\n      - Grep\r\n",
        ),
        (
            "roles:\n  a:\n    tools:\n    - Bash\n  b: {tools: []}\n",
            "  b: {tools: [Read, Grep]}\n",
        ),
    ],
)
def test_a_roles_first_tools_are_written_as_the_other_lists_are(repo, cli, before, after):
    repo.commit({**ANY_ROLE, "providers.yaml": before})
    assert cli("grant", "b", "Read", "Grep").code == 0
    assert repo.show("providers.yaml").decode() == (before or "").partition("  b:")[0] + after


def test_the_grant_that_yog_reads_stays_on_one_line(repo, cli):
    text = repo.show("providers.yaml").decode().replace(" [read_file]", "\n      - read_file")
    repo.commit({"providers.yaml": text.replace("bash, read_file, clients", "")})
    assert cli("grant", "worker", "clients").code == 0
    assert b"    tools: [clients]\n" in repo.show("providers.yaml")
