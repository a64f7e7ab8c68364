import hashlib
import os
import shlex
from pathlib import Path

import jsonschema
import pytest
import rfc8785

from tests.faults.processes import at_once
from tests.memory.handoffs.samples import HANDOFF, TOKEN, ids
from tests.repositories import git
from yogcfg.formats.validation import published_schema
from yogcfg.memory.handoffs.record import Handoff
from yogcfg_cli.schemas import output_schema


def test_a_ledger_and_its_claims_land_in_one_commit_without_drift(repo, cli, create):
    id = create(HANDOFF).json["id"]
    record = repo.record(next(path for path in repo.files() if id in path))
    assert published_schema("ledger-record") == output_schema(Handoff)
    jsonschema.validate(record, published_schema("ledger-record"))
    assert hashlib.sha256(rfc8785.dumps(record)).hexdigest() == id
    assert (repo.count(), record["task"], record["mark"]) == (2, "2024", "partly-bound")
    assert record["tool_calls"]["by_mode"] == {"full": 1}
    assert cli("ask", "parser", "version", "--json").json["answer"] == "1.10"
    assert cli("drift").code == 0
    repo.fsck()


@pytest.mark.parametrize("keys", [1, 16])
def test_sixteen_processes_store_one_ledger_for_each_key(repo, cli, keys):
    runs = at_once(["handoff", "create", "--task=t", "--request-id", n % keys] for n in range(16))
    assert {ran.code for ran in runs} == {0}
    assert (len(ids(cli)), repo.count()) == (keys, keys + 1)


def test_a_key_replays_only_the_same_request(create):
    first = create(HANDOFF, "--request-id", "k").json
    Path("a.py").unlink()
    again = create(HANDOFF, "--request-id", "k").json
    assert (again["id"], again["replayed"], again["commit"]) == (first["id"], True, None)
    assert create({"task": "other"}, "--request-id", "k").error == "request-conflict"
    assert create({}, "--request-id", "").error == "invalid-request-id"


def test_a_dropped_item_binds_nothing(create):
    bound = [{"text": str(n), "sources": ["a.py"]} for n in range(20)]
    made = create({"findings": [{"text": "old", "sources": ["gone"]}, *bound]}).json
    assert (made["dropped"], made["mark"]) == ({"findings": 1}, "all-bound")


def test_only_files_inside_the_project_are_sources(create):
    Path("inner").mkdir()
    Path("inner/link").symlink_to("../a.py")
    for path in ("link", "../a.py", ".", "a\0b"):
        assert create({"refs": [path]}, "--project", "inner").error == "invalid-source"
    assert create({"refs": ["gone"]}).error == "source-missing"


@pytest.mark.parametrize(
    ("content", "field"),
    [({"findings": ["x", TOKEN]}, "findings[1]"), ({"refs": ["env"]}, "refs[0]"), ({TOKEN: 1}, "")],
    ids=["text", "excerpt", "key"],
)
def test_a_refused_secret_is_nowhere(repo, create, content, field):
    Path("env").write_text(f"TOKEN={TOKEN}\n")
    before = repo.state()
    ran = create(content)
    assert ran.error == "secret" and field in ran.err and TOKEN not in ran.out + ran.err
    assert repo.state() == before and not (Path.home() / ".local").exists()


def test_a_refused_handoff_is_saved_with_its_digests(repo, cli, create):
    repo.commit({"facts.md": "x"}, "proposal/p", parent=repo.tip())
    assert "not saved" in create({"task": TOKEN}, "--allow", "secret").err
    command = shlex.split(create(HANDOFF).json["error"]["hint"].partition("run: ")[2])
    Path("a.py").write_text("edited\n")
    assert cli(*command[1:], "--allow", "stale-proposals").code == 0
    # Four cite a.py, and one finding repeats one of those.
    assert cli("handoff", "show", "--json").json["withheld"] == 5


def test_a_project_is_its_root_commit_and_a_shallow_clone_asks(tmp_path, create):
    git(tmp_path, "init", "-q", "app")
    for name in "ab":
        git("app", "commit", "-q", "--allow-empty", "-m", name)
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{tmp_path}/app", "shallow")
    assert create({}, "--project", "app").json["project"] == git("app", "rev-parse", "HEAD~")
    assert create({}, "--project", "shallow").error == "project-id-needed"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "the file is empty"),
        ("task: t\nfindngs: [x]\n", "did you mean findings?"),
        ("findings:\n  - Fix: this\n", "a colon or a comma in quotes"),
        ("workflow: {started_ns: 1769850000000000000}", "the field workflow cannot be stored"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(repo, create, text, said):
    ran = create(text)
    assert (ran.error, repo.count()) == ("invalid-handoff", 1) and said in ran.err


def test_more_than_64_sources_are_refused(create):
    names = [f"{n}.py" for n in range(65)]
    for name in names:
        Path(name).touch()
    assert create({"findings": [{"text": "t", "sources": names[:64]}]}).code == 0
    assert create({"findings": [{"text": "t", "sources": names}]}).error == "too-large"


def test_more_than_16_mib_of_sources_are_refused(create):
    for name in ("a.py", "b.py"):
        os.truncate(name, 8 << 20)
    assert create({"refs": ["a.py", "b.py"]}).code == 0
    os.truncate("b.py", (8 << 20) + 1)
    assert create({"refs": ["a.py", "b.py"]}).error == "too-large"


def test_each_cap_keeps_its_end_and_reports_the_rest(cli, create):
    texts = [str(n) for n in range(51)]
    facts = [{"subject": "s", "predicate": text, "value": "v"} for text in texts]
    refs = [{"path": "a.py", "text": text} for text in texts]
    notes = dict.fromkeys(("decisions", "findings", "next_steps"), texts)
    dropped = create({**notes, "facts": facts, "refs": refs}).json["dropped"]
    assert dropped == {"decisions": 41, "findings": 31, "next_steps": 31, "facts": 1, "refs": 31}
    shown = cli("handoff", "show", "--json").json
    assert [shown[name][0]["text"] for name in (*notes, "refs")] == ["41", "31", "0", "0"]


def test_a_blank_task_is_no_task(create):
    assert create({"task": " \n", "refs": ["a.py"]}).json["mark"] == "all-bound"


def test_a_flag_that_is_not_utf8_is_refused_as_such(cli):
    assert cli("handoff", "create", "--task", "caf\udce9", "--json").error == "not-utf8"


def test_the_command_to_retry_keeps_what_was_allowed(repo, cli, create):
    repo.commit({"facts.md": "x"}, "proposal/p", parent=repo.tip())
    hint = create({"refs": ["new.py"]}, "--allow", "stale-proposals").json["error"]["hint"]
    Path("new.py").touch()
    assert cli(*shlex.split(hint.partition("run: ")[2])[1:]).code == 0


def test_two_folders_of_one_repository_are_two_projects(tmp_path, create, cli):
    git(tmp_path, "init", "-q", "app")
    git("app", "commit", "-q", "--allow-empty", "-m", "root")
    for name in ("web", "api"):
        Path("app", name).mkdir()
    made = create({"task": "Web only"}, "--project", "app/web").json
    assert made["project"] == git("app", "rev-parse", "HEAD") + ":web"
    assert cli("resume", "--project", "app/api", "--json").json["ledger"] is None
