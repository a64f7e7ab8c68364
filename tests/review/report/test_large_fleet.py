"""The report of 150 workspaces, on a desktop and a phone, against what the commands print."""

import functools
from types import SimpleNamespace

import pytest

from tests import large_fleet
from tests.commands import in_process
from tests.large_fleet import LONG, TOOLS, WITHHELD
from tests.review.report.reading import (
    holders,
    is_in_sight,
    item,
    matching,
    opened,
    row,
    settled,
    top,
    tree,
    type_in,
)

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 700}}
UNREADABLE = {"legacy", "support-19"}


@functools.cache
def built(folder):
    folder.mkdir()
    repo, here = large_fleet.build(folder)
    project = ("--project", here["project"], "--project-id", here["project_id"])
    ask = functools.cache(lambda *words: in_process(*words, "-C", repo.path, "--json").json)
    ask("report", "-o", folder / "page.html", *project)
    return SimpleNamespace(repo=repo, page=folder / "page.html", project=project, ask=ask)


@pytest.fixture
def fleet(tmp_path_factory):
    """Built once, within the first test's isolation. No test changes it."""
    return built(tmp_path_factory.getbasetemp() / "large-fleet")


@pytest.fixture(params=SCREENS)
def show(request, visit):
    return functools.partial(visit, viewport=SCREENS[request.param])


@pytest.fixture
def page(fleet, show):
    return show(fleet.page)


def who(fleet, *words):
    return {(h["workspace"], h["role"], h["tool"]) for h in fleet.ask("who", *words)["holders"]}


def parents(fleet):
    return {node["name"]: node["parent"] for node in fleet.ask("lineage", "show")["workspaces"]}


def having(fleet, *concerns):
    rows = fleet.ask("status", *fleet.project)["workspaces"]
    return [
        each["name"] for each in rows if set(concerns or each["concerns"]) & {*each["concerns"]}
    ]


def test_a_tool_lists_exactly_its_holders_and_those_that_cannot_be_read(fleet, page):
    expected = who(fleet, "deploy")
    assert len({name for name, _, _ in expected}) == 35 and who(fleet, "deploy_preview")
    type_in(page, "deploy")
    assert holders(page) == expected
    assert page.locator("#grants .part > details:visible").count() == 1
    assert {each["workspace"] for each in fleet.ask("who", "deploy")["unread"]} == UNREADABLE
    assert set(page.locator("#unknown a:visible").all_inner_texts()) == UNREADABLE
    assert set(matching(page)) == {name for name, _, _ in expected} | UNREADABLE
    assert "35 workspaces, and perhaps 2 unreadable" in page.inner_text("#reading")


def test_every_tool_agrees_with_who(fleet, page):
    assert len(TOOLS) == 40
    assert set(TOOLS) <= set(page.locator("#grants summary > b").all_inner_texts())
    page.locator("#grants .part > details").evaluate_all(
        "all => all.forEach(each => each.open = true)"
    )
    assert holders(settled(page)) == who(fleet, "*")
    asked = {
        "Task": ["Task"],  # an alias of Agent
        "mcp__*__write_*": ["mcp__*__write_*"],
        "Bash role:reviewer": ["Bash", "--role", "reviewer"],
        "deploy deploy_preview": ["deploy", "deploy_preview"],
    }
    for typed, words in asked.items():
        assert holders(type_in(page, typed)) == who(fleet, *words) != set(), typed
    assert holders(type_in(page, "workspace:identity")) == {
        each for each in who(fleet, "*") if each[0] == "identity"
    }


def test_a_row_tells_its_tools_by_how_they_differ_from_the_usual(fleet, page):
    roles = opened(row(page, "billing")).locator(".tools")
    assert roles.first.inner_text() == "The usual 32 tools, with deploy"
    roles.first.get_by_role("link").click()
    usual = settled(page).inner_text(":target .tools").split(", ")
    granted = {tool for name, role, tool in who(fleet, "*") if (name, role) == ("billing", "main")}
    assert {*usual, "deploy"} == granted


def test_every_drifting_row_opens_on_the_reasons_and_diff_of_drift(fleet, page):
    drifting = [each for each in fleet.ask("drift", "--diff")["workspaces"] if each["findings"]]
    assert len({each["diff"] for each in drifting}) > 50
    assert opened(row(page, "search-21")).locator("del").is_visible()
    page.locator("#workspaces .part > details").evaluate_all(
        "all => all.forEach(e => e.open = true)"
    )
    shown = (
        settled(page)
        .locator("#workspaces .part > details")
        .evaluate_all("""rows => Object.fromEntries(
      rows.map(row => [row.querySelector("b").innerText, ["ul.body li", "pre"].map(
        part => [...row.querySelectorAll(part)].map(each => each.textContent))]))""")
    )
    assert {name for name, (reasons, _) in shown.items() if reasons} == {
        d["name"] for d in drifting
    }
    for each in drifting:
        reasons, patches = shown[each["name"]]
        assert len(reasons) == len(each["findings"])
        assert all(any(found["message"] in text for text in reasons) for found in each["findings"])
        assert "".join(patches) == (each["diff"] or "")


def test_the_tree_is_that_of_lineage_show(fleet, page):
    assert list(tree(page).items()) == list(parents(fleet).items()) and len(tree(page)) == 150
    assert row(page, "hotfix").locator("summary .tag").all_inner_texts() == ["unregistered"]
    node = next(n for n in fleet.ask("lineage", "show")["workspaces"] if n["name"] == "billing-01")
    text = opened(row(page, "billing-01")).inner_text()
    assert f"billing-00, {node['ahead']} ahead, {node['behind']} behind" in text


def test_a_workspace_is_found_with_its_parent_and_children(page):
    type_in(page, "identity-06")
    assert matching(page) == ["identity-06"]
    assert tree(page) == {
        "default": None,
        "identity": "default",
        "identity-05": "identity",
        "identity-06": "identity-05",
        "identity-07": "identity-06",
        "identity-08": "identity-06",
    }


def test_what_needs_attention_keeps_the_true_tree(fleet, page):
    page.check("#urgent")
    assert matching(page) == having(fleet)
    assert tree(page).items() < parents(fleet).items()
    assert "billing-00" in tree(page) and "billing-00" not in matching(page)


def test_a_revised_fact_is_overruled_where_resume_says_so(fleet, page):
    for name, overruled in (("support-10", [0]), ("support-10-copy", [])):
        facts = fleet.ask("resume", "-w", name, *fleet.project)["ledger"]["facts"]
        assert [n for n, fact in enumerate(facts) if fact["trust"] == "overruled"] == overruled
        fact = opened(row(page, name)).locator("li", has_text="cache size: 64 MB")
        assert fact.locator(".tag").all_inner_texts() == ["overruled"] * len(overruled)


def test_a_stale_handoff_names_its_file_however_many_are_newer(fleet, page):
    ledger = fleet.ask("resume", "-w", "support-02", *fleet.project)["ledger"]
    sound, stale = ledger["findings"]
    text = opened(row(page, "support-02")).inner_text()
    assert ledger["id"][:12] in text and sound["text"] in text
    assert "withheld: {path} {state}".format(**stale["sources"][0]) in text
    assert WITHHELD not in fleet.page.read_text()
    assert type_in(page, "stale").locator("#handoffs .part > details:visible").count() == 1


def test_both_sides_of_a_contradiction_outlast_revisions_of_one(page):
    claims = opened(type_in(page, "contradictions").locator("#claims .part > details:visible"))
    live = claims.locator("li", has=page.locator(".contradicted")).locator(".text")
    assert live.all_inner_texts() == ["5432", "6025"]
    assert "Left out for room: 5 replaced claims" in claims.inner_text()


def test_outside_the_project_it_says_that_handoffs_were_not_checked(fleet, show, cli):
    ran = cli("report", "search-00", "-o", "page.html", "-C", fleet.repo.path)
    page = show("page.html")
    assert "were not checked" in ran.err and is_in_sight(page.get_by_text("were not checked"))
    assert "not checked" in page.title() and page.locator(".clean").count() == 0
    cli("report", "search-00", "-o", "page.html", "-C", fleet.repo.path, *fleet.project)
    assert show("page.html").inner_text(".totals") == "nothing needs attention"


def test_each_total_of_the_header_can_be_clicked_or_typed(fleet, page):
    words = {"stale": "stale", "drifting": "drift", "contradictions": "contradiction"}
    words |= {"unreadable": "error", "problems": "problem", "terms to review": "awaiting"}
    for word, concern in words.items():
        total, expected = page.locator(".totals a", has_text=word), having(fleet, concern)
        total.click()
        assert matching(page) == expected and total.inner_text().startswith(f"{len(expected)} ")
        for typed in (total.inner_text(), word):
            assert matching(type_in(page, typed)) == expected, typed
        type_in(page, "")


def test_the_title_is_not_clean_over_a_contradiction(fleet, show, cli):
    ran = cli("report", "support-05", "-o", "page.html", "-C", fleet.repo.path, *fleet.project)
    title = show("page.html").title()
    assert title.startswith("agents: 1 workspace, 1 with contradictions")
    assert "clean" not in title + ran.out


def test_the_page_stays_put_while_the_filter_is_typed_and_reloaded(page):
    read = row(page, "shipping-05")
    read.evaluate("row => row.scrollIntoView()")
    scrolled, before = page.evaluate("scrollY"), top(read)
    page.keyboard.press("/")
    assert page.evaluate("scrollY") == scrolled > 2000
    for key in "shipping":
        page.keyboard.press(key)
        assert top(read) == pytest.approx(before, abs=12), key
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    shown = matching(page)
    page.reload()
    assert page.input_value("#words") == "shipping" and page.is_checked("#urgent")
    assert matching(page) == shown and 0 < len(shown) < 23


def test_a_filter_that_hides_what_was_read_stays_in_its_section(page):
    item(page, "grants", "mcp__github__get_tag").evaluate("tool => tool.scrollIntoView()")
    page.keyboard.press("/")
    page.keyboard.type("deploy")
    assert is_in_sight(settled(page).locator("#grants-title"))
    assert is_in_sight(item(page, "grants", "deploy").locator("> summary"))


def test_nothing_scrolls_sideways_and_long_names_are_whole(page):
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    width, height = page.viewport_size.values()
    overflowing = (
        settled(page)
        .locator("main :is(summary > b, dt, dd, pre, a)")
        .evaluate_all(
            """all => all.filter(each => each.scrollWidth > each.clientWidth + 1
          || each.getBoundingClientRect().right > innerWidth).map(each => each.outerHTML)"""
        )
    )
    assert overflowing == [] and page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".bar").bounding_box()["height"] < height / 6
    long = row(page, f"{LONG}3").locator("> summary")
    long.evaluate("summary => summary.parentElement.scrollIntoView()")
    assert len(long.locator("b").inner_text()) == 48
    assert is_in_sight(long.locator("b")) and is_in_sight(long.locator(".drifting"))


def test_it_names_its_repository_policy_servers_pins_and_denials(fleet, page):
    header = page.inner_text("header")
    assert str(fleet.repo.path) in header and fleet.ask("drift")["policy"] in header
    listed = fleet.ask("server", "list")["servers"][1]
    server = opened(item(page, "servers", listed["name"]))
    assert " ".join([listed["command"], *listed["args"]]) in server.inner_text()
    assert server.locator(".pinned dt a").all_inner_texts() == [t["grant"] for t in listed["tools"]]

    pins = item(type_in(page, "mcp__github__get_issue"), "grants", "mcp__github__get_issue")
    assert pins.locator(".pin summary").all_inner_texts() == [
        "Pinned read-only in 149 workspaces: Does get_issue.",
        "Pinned read-only in search: Reads an issue and its labels.",
    ]
    denial = opened(
        type_in(page, "mcp__warehouse__write_table").locator("#denials .part > details")
    )
    assert "for reviewer, except in shipping" in denial.inner_text()
    findings = {each["name"]: each["findings"] for each in fleet.ask("drift")["workspaces"]}
    denied = {name for name, found in findings.items() if "Reviewers only read" in str(found)}
    assert set(denial.locator("dt:text('Still granted') + dd a").all_inner_texts()) == denied


def test_a_link_opens_its_item_even_where_the_filter_hides_it(fleet, show):
    page = show(fleet.page, "?q=deploy_preview#w-support-08")
    assert is_in_sight(row(page, "support-08").locator("> summary"))
    assert tree(page)["support-08"] == "support-06"
    row(page, "support-08").get_by_role("link", name="1 reason").click()
    assert is_in_sight(settled(page).locator(":target > summary"))
    assert "Raed" in page.inner_text(":target .body")
    page.go_back()
    assert is_in_sight(row(settled(page), "support-08").locator("> summary"))


def test_every_link_leads_to_one_item(fleet, visit):
    page = visit(fleet.page, java_script_enabled=False)
    ids = page.locator("[id]").evaluate_all("all => all.map(each => each.id)")
    links = page.locator("a").evaluate_all("all => all.map(each => each.hash.slice(1))")
    assert len(ids) == len(set(ids)) and set(links) <= set(ids)
    assert page.locator(".part > details:not([id])").count() == 0


def test_without_javascript_rows_diffs_and_holders_are_reached_by_links(fleet, show):
    page = show(fleet.page, java_script_enabled=False)
    assert page.is_hidden("#words") and tree(page) == parents(fleet)
    item(page, "grants", "deploy").locator("> summary").click()
    main = {each for each in holders(page) if each[1] == "main"}
    assert main == who(fleet, "deploy", "--role", "main")
    item(page, "grants", "deploy").get_by_role("link", name="billing-21").click()
    row(page, "billing-21").get_by_role("link", name="providers.yaml").click()
    assert "MultiEdit # billing-21" in page.inner_text(":target del")
    assert is_in_sight(page.locator(":target del"))

    item(page, "grants", "Write").locator("> summary").click()
    item(page, "grants", "Write").get_by_role("link", name="the same").click()
    assert page.inner_text(":target").startswith("every workspace but")
    others = set(page.locator(":target a:visible").all_inner_texts())
    assert parents(fleet).keys() - others == {name for name, _, _ in who(fleet, "Write")}
