import pytest

from tests.policy.checking import POLICY, codes, row

MIRROR = "version: 2\nrules:\n- {file: skills, mirror: true}\n"


@pytest.fixture
def kid(repo):
    repo.commit({POLICY: MIRROR, "skills/a.md": "a\n", "skills/run": ("100755", "run\n")})
    repo.branch("config/kid")


def test_a_mirror_restores_replaces_and_deletes(repo, cli, kid):
    repo.commit({"skills/a.md": None, "skills/run": "run\n", "skills/x/y": "y\n"}, "config/kid")
    assert [c["path"] for c in row("kid")["changes"]] == ["skills/a.md", "skills/run", "skills/x/y"]
    assert "skills/x/y: delete it" in cli("converge").out
    assert repo.git("diff", "config/default", "config/kid") == ""


def test_a_change_on_default_is_drift_elsewhere_even_with_a_cached_verdict(repo, cli, kid):
    assert cli("drift", "kid").code == 0
    repo.commit({"skills/a.md": "newer\n"})
    assert (cli("drift", "default").code, cli("drift", "kid").code) == (0, 1)


def test_a_path_that_default_lacks_is_a_problem_and_deletes_nothing(repo, cli, kid):
    repo.commit({"skills/a.md": None, "skills/run": None})
    assert codes("kid") == ["drift", "missing-file"]
    assert cli("converge").code == 1 and "skills/a.md" in repo.files("kid")


def test_one_converge_is_enough_where_a_rule_edits_a_mirrored_file(repo, cli, kid):
    rule = "- {file: skills/s.json, path: [on], set: true}\n"
    repo.commit({POLICY: MIRROR + rule, "skills/s.json": "{}\n"})
    assert (cli("converge").code, cli("drift").code) == (0, 0)
    assert repo.record("skills/s.json", "kid") == {"on": True}


@pytest.mark.parametrize(
    "path",
    [
        ".",
        "''",
        ".yogcfg/x",
        "providers.yaml",
        "mcp-servers.yaml",
        "descriptions",
        "Descriptions/a",
    ],
)
def test_what_each_workspace_has_of_its_own_cannot_be_mirrored(repo, cli, path):
    repo.commit({POLICY: MIRROR.replace("skills", path)})
    assert cli("drift", "--json").error == "invalid-policy"


EDITS = [
    ("a.jsonc", "path: [b], set: 2", '{\n  // c\n  "b": 1,\n}\n', '{\n  // c\n  "b": 2,\n}\n'),
    ("a.json", "path: [b], add: [y]", '{"b": ["x"] /* c */}', '{"b": ["x", "y"] /* c */}'),
    (
        "a.md",
        "path: [tools], add: [Glob], remove: [Bash]",
        "---\ndescription: Use when: x\ntools: Read, Bash, Grep\n---\ntools: Bash\n",
        "---\ndescription: Use when: x\ntools: Read, Grep, Glob\n---\ntools: Bash\n",
    ),
    (
        "a.toml",
        "path: [s, b], set: x",
        "[s] # c\r\na = 1\r\n\r\n[t]\r\n[s.u]\r\n",
        '[s] # c\r\na = 1\r\nb = "x"\r\n\r\n[t]\r\n[s.u]\r\n',
    ),
    (
        "a.toml",
        "path: [s, {name: b}, on], set: false",
        "[[s]]\nname = 'a'\non = true\n[[s]]\nname = 'b'\non = true\n",
        "[[s]]\nname = 'a'\non = true\n[[s]]\nname = 'b'\non = false\n",
    ),
    ("a.yaml", "path: [b], set: 2", "a: 1\n---\nb: 1\n", "a: 1\n---\nb: 2\n"),
    ("a.yaml", "path: [b], set: 2, document: 1", "b: 1\n---\nb: 1\n", "b: 1\n---\nb: 2\n"),
    (
        "a.yaml",
        "path: [env, {name: LEVEL}, value], set: warn",
        "env:\n- {name: A, value: x}\n- {name: LEVEL, value: x}\n",
        "env:\n- {name: A, value: x}\n- {name: LEVEL, value: warn}\n",
    ),
    ("a.yaml", "path: [mode], set: 0644", "mode: 0600\n", "mode: 0644\n"),
]


@pytest.mark.parametrize(("path", "rule", "before", "after"), EDITS)
def test_a_rule_changes_only_its_own_bytes(repo, cli, path, rule, before, after):
    repo.commit({POLICY: f"version: 2\nrules: [{{file: {path}, {rule}}}]\n", path: before})
    assert (cli("converge").code, cli("drift").code) == (0, 0)
    assert repo.show(path).decode() == after


@pytest.mark.parametrize(
    ("path", "rule", "text", "said"),
    [
        ("a.yaml", "path: [b], set: 2", "b: 1\n---\nb: 1\n", "document: 0"),
        ("a.yaml", "path: [c], set: 2", "a: 1\n---\nb: 1\n", "document"),
        ("a.yaml", "path: [e, {n: a}, v], set: 2", "e: [{n: a}, {n: a}]\n", "several items"),
        ("a.yaml", "path: [e, {n: b}, v], set: 2", "e: [{n: a}]\n", "n=b"),
        ("a.yaml", "path: [b], delete: true", "a: 1\n---\nb:\xa01\n", "a.yaml:2: a rule needs"),
        ("a.md", "path: [tools], delete: true", "tools: Bash\n", "no front matter"),
        ("a.toml", "path: [a], delete: true", "a: 1\n", "TOML"),
        ("a.toml", "path: [a], set: null", "a = 1\n", "TOML"),
        ("a.ini", "path: [a], delete: true", "b: 1\n", "a.ini"),
    ],
)
def test_what_is_in_doubt_is_never_clean_or_edited(repo, cli, path, rule, text, said):
    tip = repo.commit({POLICY: f"version: 2\nrules: [{{file: {path}, {rule}}}]\n", path: text})
    ran = cli("converge")
    assert (ran.code, repo.tip()) == (2, tip) and said in ran.out + ran.err
