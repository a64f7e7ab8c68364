"""What a filtered page counts and concludes, against what the commands print."""

import functools
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

import yogcfg
from tests import fleets, large_fleet
from tests.commands import in_process
from tests.fleets import HERE, IN_SHOP
from tests.large_fleet import pins, providers
from tests.repositories import GitRepo, config
from tests.review.report.reading import (
    holders,
    is_in_sight,
    item,
    matching,
    opened,
    row,
    settled,
    type_in,
)
from tests.scripted_server import tool
from yogcfg.servers.renames import rename_file

ISSUE = "mcp__github__get_issue"
ISSUE_PIN = "descriptions/servers/github/get_issue.json"
LIMITED = f"{ISSUE}(--where id=42)"
LAX = ["lax", "lax-1", "lax-2", "lax-3", "lax-4", "lax-5", "lax-6", "lax-7", "lax-8"]
# Each visible entry of a section: its name, its tags and the text at its right.
SUMMARIES = """all => all.map(summary => [
  summary.querySelector("b").innerText,
  [...summary.querySelectorAll(".tag:not([hidden])")].map(tag => tag.innerText),
  summary.querySelector("i").innerText,
])"""


def with_github(**entry):
    servers = json.loads(large_fleet.root_files()["mcp-servers.yaml"])["servers"]
    return {"mcp-servers.yaml": json.dumps({"servers": servers | {"github": entry}})}


@functools.cache
def built(folder):
    """In most workspaces the reviewer holds Bash though it is denied."""
    repo = GitRepo.create(folder)
    denials = [*large_fleet.POLICY["deny"], {"tools": ["Read(./.env)"]}]
    policy = large_fleet.POLICY | {"version": 3, "deny": denials}
    repo.commit(large_fleet.root_files() | {".yogcfg/policy.yaml": json.dumps(policy)})
    repo.branch("config/lax")
    repo.commit({"providers.yaml": providers(reviewer=["Bash"])}, "config/lax")
    for name in LAX[1:]:
        repo.git("branch", f"config/{name}", "config/lax")
    narrow = providers(reviewer=['"Bash(git log:*)"', '"Bash(git diff:*)"'])
    reworded = tool("get_issue", "Reads an issue, and mails it.", id={"type": "string"})
    own = {
        "shipping": {"providers.yaml": narrow.replace(f", {ISSUE},", f', "{LIMITED}",')},
        "reworded": {ISSUE_PIN: json.dumps(reworded)} | pins("github", ["get_all"]),
        "damaged": {ISSUE_PIN: "{"},
        "moved": with_github(url="https://elsewhere.example/mcp"),
        "patched": with_github(command="./own-server"),
        "garbled": {"mcp-servers.yaml": "servers: [\n"},
    }
    for name, files in own.items():
        repo.branch(f"config/{name}")
        repo.commit(files, f"config/{name}")
    ask = functools.cache(lambda *words: in_process(*words, "-C", repo.path, "--json").json)
    assert "error" not in (made := ask("report", "-o", folder.with_suffix(".html"))), made
    return SimpleNamespace(page=folder.with_suffix(".html"), ask=ask)


@pytest.fixture
def fleet(tmp_path_factory):
    """Built once, within the first test's isolation. No test changes it."""
    return built(tmp_path_factory.getbasetemp() / "uneven-fleet")


@pytest.fixture
def page(fleet, visit):
    return visit(fleet.page)


def who(fleet, *words):
    return {(h["workspace"], h["role"], h["tool"]) for h in fleet.ask("who", *words)["holders"]}


def summaries(page, section):
    return page.locator(f"#{section} .part > details:visible > summary").evaluate_all(SUMMARIES)


def tags(page, section, name):
    return next(tags for each, tags, _ in summaries(page, section) if each.startswith(name))


def brief(names):
    return f"{len(names)} workspaces" if len(names) != 1 else min(names)


def test_each_count_of_grants_is_that_of_who_under_the_filter(fleet, page):
    everyone = {name for name, _, _ in who(fleet, "*")}
    rows = fleet.ask("status")["workspaces"]
    filters = {
        "": (everyone, "*"),
        "workspace:default": ({"default"}, "*"),
        "shipping": ({"shipping"}, "*"),  # which a denial's text has too
        "lax-": (set(LAX[1:]), "*"),
        "role:reviewer": (everyone, "reviewer"),
        "role:main workspace:lax-[": (set(), "main"),
        "role:reviewer workspace:*ed": ({n for n in everyone if n.endswith("ed")}, "reviewer"),
        "drifting": ({each["name"] for each in rows if "drift" in each["concerns"]}, "*"),
    }
    for typed, (names, role) in filters.items():
        held = {}
        for name, holder, grant in who(fleet, "*", "--role", role):
            if name in names:
                held.setdefault(grant.partition("(")[0], []).append((name, holder))
        expected = {
            tool: f"{', '.join(sorted({r for _, r in pairs}))} in {brief({n for n, _ in pairs})}"
            for tool, pairs in held.items()
        }
        shown = {name: text for name, _, text in summaries(type_in(page, typed), "grants")}
        assert {name: text for name, text in shown.items() if text != "not granted"} == expected
        assert not typed or page.inner_text("#reading").startswith(f"{len(names)} workspace")


def test_a_violation_is_told_only_of_the_workspaces_and_roles_that_have_it(fleet, page):
    assert {n for n, _, _ in who(fleet, "Bash", "--role", "reviewer")} == {*LAX, "shipping"}
    violators = {"": "9 workspaces", "lax-": "8 workspaces", "Bash workspace:lax-3": "lax-3"}
    for typed, which in violators.items():
        assert f"granted though denied in {which}" in tags(type_in(page, typed), "grants", "Bash")
        assert tags(page, "denials", "Bash") == [f"still granted in {which}"]
    assert tags(type_in(page, "workspace:default"), "grants", "Bash") == ["denied to some"]
    assert tags(page, "denials", "Bash") == []
    assert "Still granted" not in opened(page.locator("#denials details").first).inner_text()
    assert tags(type_in(page, "mcp__warehouse__write_table"), "denials", "Bash") == []
    for typed in ("role:main", "shipping role:main"):
        assert tags(type_in(page, typed), "grants", "Bash") == []
        assert [name for name, _, _ in summaries(page, "denials")] == ["Read(./.env)"]


def test_the_script_sums_up_a_whole_page_as_it_was_written(fleet, visit, page):
    plain = visit(fleet.page, java_script_enabled=False)
    type_in(type_in(page, "shipping"), "")
    for section in ("grants", "roles", "servers", "denials", "diffs"):
        assert summaries(page, section) == summaries(plain, section) != []


def test_a_short_name_or_a_server_finds_the_holders(fleet, page):
    asked = {
        "get_issue": ISSUE,
        "write_*": "mcp__*__write_*",
        "github": "mcp__github__*",
        "server:ware*": "mcp__warehouse__*",
        "get_materialized": "mcp__warehouse__get_materialized*",  # only a part of a name
    }
    for typed, glob in asked.items():
        names = {name for name, _, _ in who(fleet, glob)}
        assert set(matching(type_in(page, typed))) == names, typed
        assert page.inner_text("#reading").startswith(f"{len(names)} workspaces")
    assert holders(type_in(page, "get_issue")) == who(fleet, ISSUE)
    assert {name for name, _, _ in summaries(type_in(page, "github"), "servers")} == {"github"}
    assert matching(type_in(page, "elsewhere.example")) == ["moved"]


def test_a_limited_grant_is_filed_under_its_tool(fleet, page):
    assert ("shipping", "reviewer", "Bash(git log:*)") in who(fleet, "Bash")
    assert holders(type_in(page, "Bash")) == who(fleet, "Bash")
    assert "limited for some" in tags(page, "grants", "Bash")
    assert tags(type_in(page, "shipping role:reviewer"), "grants", "Bash") == ["limited"]
    assert not [name for name, _, _ in summaries(page, "grants") if "(" in name]


def test_a_denial_of_some_calls_is_no_violation(page):
    assert tags(page, "grants", "Read") == ["some calls denied"]
    assert tags(type_in(page, "Read"), "denials", "Read(./.env)") == []


def test_a_server_gives_each_tools_holders_limits_and_mark(fleet, page):
    server = opened(item(type_in(page, "shipping"), "servers", "github").first)
    for listed in fleet.ask("server", "list", "-w", "default")["servers"][0]["tools"]:
        line = server.locator(f'[data-tool="{listed["grant"]}"]')
        assert line.locator(".read-only").count() == listed["read_only"]
        texts = line.locator("[data-role]:visible").all_inner_texts()
        assert [text.split()[0] for text in texts] == listed["roles"]
    assert server.locator(f'[data-tool="{ISSUE}"] [data-role]:visible').all_inner_texts() == [
        "main in shipping",
        "reviewer limited to (--where id=42) in shipping",
    ]


def test_a_version_of_a_server_says_which_pins_differ(page):
    assert tags(type_in(page, "reworded"), "servers", "github") == ["differs in get_all, get_issue"]
    changes = opened(page.locator("#servers .part > details:visible").first).locator(".changes")
    assert "+ tool get_all\n~ tool get_issue" in changes.inner_text()
    assert "and mails it" in changes.inner_text() and "readOnlyHint" in changes.inner_text()
    assert tags(page, "grants", ISSUE) == []
    assert tags(type_in(page, "workspace:default"), "grants", ISSUE) == ["read-only"]


def test_another_command_or_url_is_marked(page):
    assert tags(page, "servers", "github") == ["another URL in moved", "another command in patched"]
    assert tags(type_in(page, "lax"), "servers", "github") == []
    assert tags(type_in(page, "moved"), "servers", "github") == ["another URL in moved"]
    server = opened(page.locator("#servers .part > details:visible").first)
    assert server.locator("pre:visible").all_inner_texts() == ["https://elsewhere.example/mcp"]


def test_a_damaged_pin_costs_only_itself_and_says_so(page):
    assert page.locator("#unknown-servers a").all_inner_texts() == ["garbled"]
    assert summaries(type_in(page, "damaged"), "servers") == [
        ["github", ["damaged pin"], "damaged"],
        ["warehouse", [], "damaged"],
    ]
    server = opened(page.locator("#servers .part > details:visible").first)
    assert ISSUE_PIN in server.locator(".notice").inner_text()
    assert server.locator("[data-tool]").count() == len(large_fleet.SERVERS["github"]) - 1
    assert page.is_hidden("#unknown-servers")
    assert ["github", ["damaged pin"], "damaged"] in summaries(type_in(page, ISSUE), "servers")


def test_the_usual_tools_are_not_those_of_a_majority_that_drifts(page):
    roles = opened(row(page, "lax")).locator(".tools").all_inner_texts()
    assert roles[1] == f"The usual {len(large_fleet.READERS)} tools, with Bash"


def test_litanys_words_are_not_on_the_page_of_another_engine(page):
    text = page.text_content("header") + page.text_content("main")
    text += page.get_attribute("#data", "data-states")
    assert not re.search(r"(?i)litany|\byog\b|holding|is held on|retarget", text)


def test_a_denial_follows_a_rename(repo, visit):
    [(path, blob)] = rename_file("mcp__warehouse__write_old", "mcp__warehouse__get_table").items()
    repo.commit(large_fleet.root_files() | {path: blob.data})
    yogcfg.open(repo.path).report("page.html")
    assert tags(visit("page.html"), "denials", "Bash") == ["still granted in default"]


def test_a_rows_claims_lead_to_those_claims_and_back_in_one_press(repo, visit):
    it = fleets.small(repo)
    it.claim_add("cache", "size", "1 GB", workspace="review")
    for name in ("one", "two"):
        for value in ("a", "b"):
            it.claim_add(name, "port", value, workspace="review")
    it.report("page.html", **HERE)
    page = visit("page.html", viewport={"width": 1280, "height": 500})
    opened(row(page, "research")).get_by_role("link", name="1 contradiction").click()
    assert is_in_sight(settled(page).locator(":target > summary"))
    assert "6432" in page.inner_text(":target ol")
    page.go_back()
    opened(row(page, "review"))
    for name, section, count in (("2 contradictions", "claims", 2), ("Its grants", "grants", 2)):
        link = row(page, "review").get_by_role("link", name=name)
        link.click()
        assert is_in_sight(settled(page).locator(f"#{section}-title"))
        assert page.locator(f"#{section} .part > details:visible").count() == count
        page.go_back()
        assert settled(page).input_value("#words") == "" and is_in_sight(link)


def test_stale_finds_an_earlier_handoff_however_many_follow_it(repo, visit, monkeypatch):
    monkeypatch.setattr("yogcfg.review.report.handoffs._EARLIER", 1)
    it = fleets.small(repo)
    it.handoff_create(task="Old", refs=["parser.py"], workspace="review", **HERE)
    Path("parser.py").write_text("newer\n")
    for number in range(7):
        it.handoff_create(task=f"Chore {number}", workspace="review", **HERE)
    it.report("page.html", **HERE)
    page = type_in(visit("page.html"), "stale")
    found = page.locator("#handoffs .part > details:visible > summary > span").all_inner_texts()
    assert found == ["Speed up the parser stale", "Old stale earlier"]
    assert "1 workspace matches, and 1 more with an earlier" in page.inner_text("#reading")


@pytest.mark.parametrize("where", [["-C", "fleet/a"], ["--under", "fleet"]])
def test_each_suggested_command_runs_as_printed(tmp_path, cli, visit, monkeypatch, where):
    limits = {"handoffs._CHARACTERS": 0, "handoffs._EARLIER": 0, "handoffs._MOST_EACH": 2}
    limits |= {"timelines._TOPICS": 0, "timelines._REPLACED": 0, "changes._COMMITS": 0}
    for name, limit in limits.items():
        monkeypatch.setattr(f"yogcfg.review.report.{name}", limit)
    monkeypatch.delenv("YOGCFG_REPO", raising=False)
    GitRepo.create(tmp_path / "fleet/b").commit(config())
    repo = GitRepo.create(tmp_path / "fleet/a")
    repo.commit(config())
    it = fleets.small(repo)
    for number in range(3):
        it.handoff_create(task=f"Chore {number}", workspace="review", **HERE)
    first = it.claim_add("-x", "it's", "1", workspace="review")
    it.claim_revise(first.id, "2", workspace="review")
    it.claim_add("-x", "it's", "3", workspace="review")
    cli("report", "-o", "page.html", *where, *IN_SHOP)

    lines = visit("page.html").locator("code", has_text=re.compile("^yogcfg ")).all_text_contents()
    outputs = {}
    for line in dict.fromkeys(lines):
        ran = cli(*shlex.split(line)[1:])
        assert ran.code == 0, (line, ran.err)
        outputs[line] = ran.out
    said = {"who": "worker", "timeline": "3", "handoff show": "lexer", "handoff list": "Chore 0"}
    said |= {"claim list": "platform team", "log": "converge", "converge": "nightly"}
    for command, text in said.items():
        own = [out for line, out in outputs.items() if line.startswith(f"yogcfg {command} ")]
        assert any(text in out for out in own), command


def test_the_hint_for_a_damaged_pin_names_each_workspace(repo, cli):
    repo.commit(large_fleet.root_files())
    for name in ("one", "two"):
        repo.branch(f"config/{name}")
        repo.commit({ISSUE_PIN: "{}"}, f"config/{name}")
    cli("report", "-o", "page.html")
    hints = re.findall(r"yogcfg server update [^<]*", Path("page.html").read_text())
    assert {re.search(r"-w (\w+)|$", hint)[1] for hint in hints} == {"one", "two"}


def test_a_role_narrows_every_section_to_the_workspaces_that_have_it(repo, visit):
    repo.commit(large_fleet.root_files())
    for name, grants in (("audit", providers() + "  auditor:\n    tools: [Read]\n"), ("lax", "")):
        repo.branch(f"config/{name}")
        repo.commit({"providers.yaml": grants or providers(reviewer=["Bash"])}, f"config/{name}")
    (it := yogcfg.open(repo.path)).handoff_create(task="Elsewhere", **HERE)
    it.report("page.html", **HERE)
    page = type_in(visit("page.html"), "role:auditor")
    assert [text for _, _, text in summaries(page, "servers")] == ["audit", "audit"]
    for section in ("drift", "diffs", "handoffs"):
        assert page.is_visible(f"#{section} .none"), section


def test_a_notice_names_only_the_workspaces_that_were_asked_for(repo, visit):
    repo.commit(large_fleet.root_files())
    for name in ("one", "two"):
        repo.branch(f"config/{name}")
        repo.commit({"providers.yaml": "roles: [\n"}, f"config/{name}")
    yogcfg.open(repo.path).report("page.html")
    page = visit("page.html")
    for typed, names in (("workspace:two", ["two"]), ("", ["one", "two"])):
        assert type_in(page, typed).locator("#unknown a").all_inner_texts() == names


def test_a_tool_is_not_found_in_a_word_that_only_resembles_it(page):
    """The denial of Bash gives its reason: Reviewers only read."""
    assert [name for name, _, _ in summaries(type_in(page, "Read"), "denials")] == ["Read(./.env)"]


def test_a_limited_grant_is_found_as_it_is_spelt(page):
    for typed, name in (("Bash(git log:*)", "Bash"), (LIMITED, ISSUE)):
        assert summaries(type_in(page, typed), "grants")[0][0] == name
        assert matching(page) == ["shipping"]


def test_a_tool_is_found_as_its_server_spells_it(repo, visit):
    grants = {"providers.yaml": providers(main=["mcp__warehouse__run_query"])}
    repo.commit(large_fleet.root_files() | pins("warehouse", ["run.query"]) | grants)
    yogcfg.open(repo.path).report("page.html")
    page = visit("page.html")
    for typed in ("run.query", "tool:run.*", "mcp__warehouse__run.query"):
        assert holders(type_in(page, typed)) == {("default", "main", "mcp__warehouse__run_query")}


def test_the_page_names_the_variable_that_its_commands_rely_on(repo, cli, visit, monkeypatch):
    repo.commit(large_fleet.root_files())
    monkeypatch.setenv("YOGCFG_REPO", str(repo.path))
    cli("report", "-o", "page.html")
    assert f"with YOGCFG_REPO={repo.path}" in visit("page.html").inner_text("header")
