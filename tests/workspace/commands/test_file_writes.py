import os
import re
import shlex
from pathlib import Path

import pytest

from tests.repositories import config
from yogcfg.errors import ConflictError
from yogcfg.workspace.commands.file_writes import file_edit

POLICY = ".yogcfg/policy.yaml"
SOURCED = {POLICY: "version: 1\ntools_from: [../catalog]\n", "catalog/deploy.json": "{}"}


@pytest.fixture
def put(cli):
    return lambda path, text, *more: cli("file", "put", "-", path, "--json", *more, input=text)


@pytest.fixture(autouse=True)
def drafts(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("drafts")
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def test_a_folder_lands_in_one_commit_with_modes_and_links(repo, cli, tmp_path):
    (tmp_path / "triage/bin").mkdir(parents=True)
    (tmp_path / "triage/bin/run").write_bytes(b"\0\xff\r\n")
    (tmp_path / "triage/bin/run").chmod(0o755)
    os.symlink("../store", "triage/link")

    assert cli("file", "put", "triage", "skills/triage").code == 0

    rows = repo.git("ls-tree", "-r", "--format=%(objectmode) %(path)", "config/default", "skills")
    assert rows.splitlines() == ["100755 skills/triage/bin/run", "120000 skills/triage/link"]
    assert (repo.show("skills/triage/bin/run"), repo.count()) == (b"\0\xff\r\n", 2)
    repo.fsck()


@pytest.mark.parametrize(
    ("path", "expected"),
    [([], "a.md"), (["b.md"], "b.md"), (["souls"], "souls/a.md"), (["new/"], "new/a.md")],
)
def test_a_file_goes_where_cp_would_put_it(repo, cli, tmp_path, path, expected):
    (tmp_path / "a.md").write_text("a")
    cli("file", "put", tmp_path / "a.md", *path)
    assert repo.show(expected) == b"a"


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("../x", "", "invalid-path"),
        ("/x", "", "invalid-path"),
        ("a/.Git/config", "", "invalid-path"),
        (".yogcfg/lineage.json", "{}", "protected-path"),
        (".YogCfg/policy.yaml", "version: 1", "protected-path"),
        (".yogcfg./claims/a", "", "protected-path"),
        (".yogcfg", "", "protected-path"),
        ("workflow.yaml", "a: [", "invalid-yaml"),
        ("skills/a.json", "{", "invalid-json"),
        ("providers.yaml", "roles: {worker: {tools: bash}}", "not-a-list"),
        ("providers.yaml", "roles: {worker: {tools: [deploy]}}", "undescribed-grant"),
        ("capability.yaml", "rules: [a]", "not-a-mapping"),
        ("descriptions/tools/new.json", '{"type": 3}', "invalid-schema"),
        (POLICY, "version: 1\nrole: {}", "invalid-policy"),
        (POLICY, "version: 1\ntools_from: [../absent]", "unreadable-source"),
        ("souls", "", "path-conflict"),
        ("big", b"x" * (16 * 2**20 + 1), "too-large"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_what_is_unusable_is_refused_and_nothing_is_written(repo, put, path, text, code):
    before = repo.state()
    assert (put(path, text).error, repo.state()) == (code, before)


def test_sources_that_cannot_be_stored_are_named(repo, cli, tmp_path):
    (tmp_path / "clone/.git").mkdir(parents=True)
    (tmp_path / "empty").mkdir()
    os.mkfifo("pipe")
    codes = [cli("file", "put", name, "--json").error for name in ("clone", "empty", "pipe", "no")]
    assert codes == ["invalid-path", "empty-folder", "not-a-file", "unreadable-file"]


def test_sound_yaml_that_we_cannot_read_is_stored_with_a_warning(repo, put):
    assert "unchecked" in put("skills/pods.yaml", "a: 1\na: 2\n").json["warnings"][0]


def test_only_the_engines_files_must_be_one_document(repo, put):
    assert put("skills/pods.yaml", "a: 1\n---\nb: 2\n").json["warnings"] == []
    assert put("workflow.yaml", "a: 1\n---\nb: 2\n").error == "multiple-documents"


def test_a_policy_outside_default_is_checked_and_only_proposed(repo, put):
    repo.branch("config/other")
    assert put(POLICY, "version: 1\nrole: {}", "-w", "other").error == "invalid-policy"
    assert "when it reaches default" in put(POLICY, "version: 1", "-w", "other").err
    assert put(POLICY, "version: 1").json["warnings"] == []


def test_a_change_to_a_source_may_not_break_the_policy(repo, cli, put):
    repo.commit(SOURCED)
    assert put("catalog/deploy.json", '{"tools": []}').error == "unreadable-source"
    assert cli("file", "rm", "-r", "catalog", "--json").error == "unreadable-source"
    assert cli("file", "rm", "-r", "catalog", POLICY).code == 0


def test_a_broken_policy_and_providers_are_fixed_in_either_order(repo, cli, put):
    broken = {POLICY: "version: [", "providers.yaml": "roles: ["}
    fixed = {POLICY: "version: 1", "providers.yaml": config("bash")["providers.yaml"]}
    for order in (list(fixed), list(fixed)[::-1]):
        repo.commit(broken)
        ran = {path: put(path, fixed[path]).json for path in order}
        assert ran["providers.yaml"]["grants"][0]["added"] == ["bash"]
        assert cli("drift").code == 0


def test_grants_and_new_drift_are_shown(repo, cli):
    text = config("bash, read_file, python")["providers.yaml"]
    ran = cli("file", "put", "-", "providers.yaml", input=text)
    assert "  worker: +python -clients\n" in ran.out
    assert "the next converge will grant clients to worker" in ran.err


def test_rm_refuses_what_must_stay(repo, cli):
    repo.commit({".yogcfg/claims/a.json": "{}"})
    refused = {
        ("souls",): "not-a-file",
        ("absent",): "unknown-path",
        ("-r", ".yogcfg"): "protected-path",
        ("descriptions/tools/bash.json",): "undescribed-grant",
    }
    assert {words: cli("file", "rm", *words, "--json").error for words in refused} == refused
    assert "reviewer: -read_file" in cli("file", "rm", "-r", "souls", "providers.yaml").out
    assert not {"providers.yaml", "souls/worker.md"} & set(repo.files())


def test_edit_uses_the_editor_that_git_would(repo, cli, monkeypatch, drafts):
    repo.commit({"run": ("100755", "one\n")})
    monkeypatch.setenv("EDITOR", "false")
    repo.git("config", "core.editor", "echo two >>")

    assert cli("file", "edit", "run").code == cli("file", "edit", "new file").code == 0

    assert (repo.show("run"), repo.show("new file")) == (b"one\ntwo\n", b"two\n")
    assert repo.git("ls-tree", "config/default", "run").startswith("100755")
    monkeypatch.setenv("GIT_EDITOR", "true")
    assert not cli("file", "edit", "untouched", "--json").json["changed"]
    assert not os.listdir(drafts)


@pytest.mark.parametrize(
    ("editor", "code"),
    [("echo 'a: [' >", "invalid-yaml"), ("""echo 'a: [' > "$1"; false""", "editor-failed")],
)
def test_refused_text_is_kept_and_the_hint_commits_it(repo, cli, monkeypatch, editor, code):
    monkeypatch.setenv("GIT_EDITOR", editor)
    ran = cli("file", "edit", "workflow.yaml", "--json")
    command = shlex.split(ran.json["error"]["hint"].partition("to commit it: yogcfg ")[2])
    draft = next(Path(word) for word in command if Path(word).is_file())
    assert (ran.error, draft.read_text()) == (code, "a: [\n")

    draft.write_text("a: []\n")
    cli(*command)
    assert repo.show("workflow.yaml") == b"a: []\n"


def test_only_a_concurrent_change_to_the_same_file_refuses_an_edit(repo, session):
    def racing(path):
        return lambda draft: (draft.write_text(f"beside {path}"), repo.commit({path: "theirs"}))

    file_edit(session, "facts.md", racing("other.md"))
    assert (repo.show("facts.md"), repo.show("other.md")) == (b"beside other.md", b"theirs")

    with pytest.raises(ConflictError, match="while you were editing") as caught:
        file_edit(session, "facts.md", racing("facts.md"))
    assert Path(re.search(r"kept in (\S+);", caught.value.hint)[1]).read_text() == "beside facts.md"
    assert repo.show("facts.md") == b"theirs"


def test_a_name_that_is_not_utf8_survives(repo, cli, tmp_path):
    (tmp_path / "caf\udce9").write_text("x")
    assert cli("file", "put", "caf\udce9", "--json").code == 0
    assert "caf\udce9" in repo.files()
    assert (
        cli("file", "ls", "--json").code == cli("diff", "default~", "default", "--diff").code == 0
    )
    cli("file", "export", "out")
    assert "caf\udce9" in os.listdir("out")


def test_a_policy_that_undoes_its_own_edits_is_refused(repo, put):
    rule = "{file: manifest.yaml, path: [limit], set: %d}"
    assert put(POLICY, f"version: 1\nrules: [{rule % 1}, {rule % 2}]").error == "policy-conflict"


def test_a_file_that_revokes_warns_of_an_agent_that_is_held(repo, put):
    repo.branch("agents/a1")
    repo.commit({"facts.md": "child\n"}, "config/child", parent=repo.tip())
    (warning,) = put("providers.yaml", config("clients")["providers.yaml"]).json["warnings"]
    assert "a1 is held" in warning
