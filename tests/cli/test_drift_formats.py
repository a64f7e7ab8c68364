import json

import pytest
from markdown_it import MarkdownIt

from tests.repositories import GitRepo, config
from yogcfg.grants.findings import problem
from yogcfg.policy.commands.drift import report_of
from yogcfg.policy.results import WorkspaceDrift
from yogcfg_cli.render import drift_formats

HOSTILE = "x\n::error::a ##[error]b %0A <img src=x> ``` [c](d) @team `"
HOSTILE_FILES = config("multi_tool") | {
    "providers.yaml": "roles:\n"
    "  # ##[error]c ``` <b>\n"
    "  worker: {provider: a, model: b, tools: [multi_tool]}\n"
    f"  {json.dumps(HOSTILE)}: {{tools: [absent]}}\n"
}


@pytest.fixture
def step_summary(tmp_path, monkeypatch):
    path = tmp_path / "summary.md"
    path.write_text("earlier\n\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    return path


def test_github_gets_the_file_and_line_and_a_summary(repo, cli, step_summary):
    repo.commit(config("clients, multi_tool"))
    ran = cli("drift", "--format", "github")
    assert ran.code == 1
    assert ran.out.startswith("::error file=providers.yaml,line=5,title=yogcfg ")
    assert "::config/default: providers.yaml:5: prune multi_tool from worker" in ran.out
    assert step_summary.read_text() == f"earlier\n\n{cli('drift', '--format', 'markdown').out}\n"


def test_a_note_is_an_error_only_when_strict(repo, cli):
    repo.commit(config('"bash", "clients"'))
    assert cli("drift", "--format", "github").out.startswith("::notice ")
    assert cli("drift", "--format", "github", "--strict").out.startswith("::error ")


@pytest.mark.parametrize("form", ["github", "markdown"])
def test_no_text_of_a_repositorys_becomes_a_workflow_command(repo, cli, form):
    repo.commit(HOSTILE_FILES)
    ran = cli("drift", "--format", form, "--diff")
    assert "error]b" in ran.out and "error]c" in ran.out and "##[" not in ran.out
    ours = ("::error file=", "::notice file=") if form == "github" else ()
    log = ran.out.replace("%0A", "\n") if form == "github" else ran.out
    for line in log.splitlines():
        assert line.startswith(ours) or not line.lstrip().startswith("::")


def test_no_text_of_a_repositorys_becomes_markdown(repo, cli):
    repo.commit(HOSTILE_FILES, "config/<b>_x_</b>", parent=repo.tip())
    blocks = MarkdownIt().parse(cli("drift", "--format", "markdown", "--diff").out)
    tokens = [token for block in blocks for token in block.children or [block]]
    code = "".join(token.content for token in tokens if token.type in ("code_inline", "fence"))
    rest = "".join(token.content for token in tokens if token.type not in ("code_inline", "fence"))
    assert "<img src=x> ``` [c](d) @team `" in code and "config/<b>_x_</b>" in code
    assert not set(rest) & set("<@`[")


def test_a_summary_past_githubs_limit_says_what_it_left_out(step_summary):
    findings = [problem("undescribed", f"tool_{number:0500}") for number in range(2_000)]
    report = report_of([WorkspaceDrift.of("default", "agents", None, "yog", findings)])
    drift_formats.github(report, "yogcfg converge", strict=False)
    assert step_summary.stat().st_size < drift_formats.MAX_SUMMARY_BYTES + 200
    assert "more lines. The step's log has them." in step_summary.read_text()


@pytest.mark.parametrize("form", ["github", "markdown", "claude-hook"])
def test_a_broken_repository_in_a_fleet_is_named(cli, tmp_path, form):
    GitRepo.create(tmp_path / "fleet/sound").commit(config("multi_tool"))
    (tmp_path / "fleet/broken/repo.git").mkdir(parents=True)
    ran = cli("drift", "--under", "fleet", "--format", form)
    assert "fleet/broken" in ran.out and "fleet/sound: config/default" in ran.out


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({}, "matches its policy"),
        (config(", ".join(f"tool_{number:030}" for number in range(300))), "has drifted"),
        ({"providers.yaml": "roles: [\n"}, "could not be checked"),
    ],
)
def test_claude_code_gets_the_verdict_as_one_object_within_its_limit(repo, cli, files, verdict):
    repo.commit(files)
    ran = cli("drift", "--format", "claude-hook")
    context = ran.json["hookSpecificOutput"]["additionalContext"]
    assert ran.code == 0 and len(context) < 10_000
    assert verdict in ran.json["systemMessage"] and verdict in context.split("\n")[0]


@pytest.mark.parametrize("count", [10, 11])
def test_github_is_given_no_more_annotations_than_it_shows(repo, cli, count):
    drifting = repo.commit(config("clients, multi_tool"), "config/w0", parent=repo.tip())
    for number in range(1, count - 1):
        repo.branch(f"config/w{number}", drifting)
    repo.commit({"providers.yaml": "roles: ["}, "config/zz", parent=repo.tip())
    out = cli("drift", "--format", "github").out
    annotations = [line for line in out.splitlines() if line.startswith("::error")]
    assert len(annotations) == 10 and "config/zz" in annotations[0]
    assert ("2 more errors" in annotations[-1]) == (count == 11)
    assert out.count("prune multi_tool") == count - 1


@pytest.mark.parametrize("form", ["github", "markdown"])
def test_a_clean_proposal_shows_what_it_would_let_in(repo, cli, step_summary, form):
    files = config("bash, read_file, clients, python") | {
        "mcp-servers.yaml": f"servers: {{git: {{command: uvx, args: [{json.dumps(HOSTILE)}]}}}}\n",
        "descriptions/servers/git/log.json": '{"name": "log", "inputSchema": {"type": "object"}}',
    }
    commit = repo.commit(files, "widen", parent=repo.tip())

    ran = cli("drift", "--rev", commit, "default", "--format", form)

    assert ran.code == 0 and "##[" not in ran.out and "\n::error" not in ran.out
    for text in (ran.out, step_summary.read_text() if form == "github" else ran.out):
        assert "worker: +python" in text and '+ command: "uvx"' in text and "+ tool log" in text
    assert "<img" not in MarkdownIt().render(text)
    assert "There are no grants" in cli("drift", "--rev", "default", "--format", "markdown").out
    assert "differ" not in cli("drift", "--format", form).out
