"""Small repositories' reports as headless Chromium shows them."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest

import yogcfg
from tests import fleets, large_fleet
from tests.fleets import HERE
from tests.lineage.families import start_agent
from tests.repositories import PROVIDERS, GitRepo, config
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
from tests.scripted_server import tool


@pytest.fixture
def show(visit):
    def shown(repository, *names, **options):
        repository.report("page.html", names, **HERE)
        return visit("page.html", **options)

    return shown


def markup(field):
    """It would close any attribute or element that it is in, and load an image."""
    return f"\"'></title></pre></svg><img src=x.png onerror=alert(1)>{{{{7*7}}}}&amp;[{field}]"


def name(field):
    """The same, in what a ref or a file may be called."""
    return f"\"'><img>&amp;{field}"


def test_markup_in_every_field_stays_text(repo, show, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", '&amp;"author')
    it, child, source = yogcfg.open(repo.path), name("workspace"), name("source")
    Path(source).write_text(markup("excerpt"))
    role = f"  {json.dumps(markup('role'))}:\n    tools: [{json.dumps(name('tool'))}]\n"
    for field in ("converged", "pending"):
        it.converge()
        grant = PROVIDERS.format(worker="multi_tool").replace("]", f"] # {markup(field)}", 1)
        repo.commit({"providers.yaml": grant + role})
    start_agent(repo, name("held"))
    it.fork("default", child, allow=["hold"])
    ledger = {
        **{field: markup(field) for field in ("task", "agent")},
        **{field: [markup(field)] for field in ("decisions", "findings", "next_steps")},
        "facts": [{field: markup(f"fact {field}") for field in ("subject", "predicate", "value")}],
        "refs": [source],
    }
    it.handoff_create(ledger, workspace=child, **HERE)
    it.claim_add(
        *map(markup, ("subject", "predicate", "value")),
        quotes=[markup("quote")],
        aliases=[markup("alias")],
        kind=markup("kind"),
        agent=markup("claimant"),
        sources=[source],
        workspace=child,
        **HERE,
    )
    it.handoff_create(task="Elsewhere", workspace=child, project_id=markup("project"))

    page = show(it, bypass_csp=True)

    text = page.locator("main").text_content()
    fields = "role converged pending task agent decisions findings next_steps excerpt project"
    fields += " subject predicate value quote alias kind claimant"
    expected = [*map(markup, [*fields.split(), "fact subject", "fact predicate", "fact value"])]
    expected += [*map(name, ("workspace", "source", "tool", "held")), '&amp;"author']
    assert [each for each in expected if each not in text] == []
    assert page.locator("img, [onerror]").count() == 0 and page.locator("script").count() == 1
    row(page, "default").locator("summary").click()
    row(page, "default").get_by_role("link", name=child).click()
    row(page, child).get_by_role("link", name="Its handoffs").click()
    assert matching(page) == [child] and page.locator("img").count() == 0


def test_markup_in_servers_pins_and_denials_stays_text(repo, show):
    server = {"command": markup("command"), "env": {"LEVEL": markup("env")}}
    denial = {"tools": ["mcp__*"], "except": [name("except")], "reason": markup("reason")}
    pin = tool("read", markup("description") + "\u200b", path={"title": "</pre><img>"})
    files = {
        ".yogcfg/policy.yaml": json.dumps({"version": 2, "deny": [denial]}),
        "mcp-servers.yaml": json.dumps({"servers": {"notes": server}}),
        "descriptions/servers/notes/read.json": json.dumps(pin),
        "descriptions/servers/notes/instructions.md": markup("instructions"),
    }
    repo.commit(files)
    page = show(yogcfg.open(repo.path), bypass_csp=True)
    text = page.locator("main").text_content()
    expected = [*map(markup, ("env", "reason", "instructions")), name("except"), "</pre><img>"]
    expected += [
        markup("description") + r"\u200b",
        "<img src=x.png onerror=alert(1)>{{7*7}}&amp;[comm",
    ]
    assert [each for each in expected if each not in text] == []
    assert page.locator("img").count() == 0


def test_it_is_filtered_and_opened_by_keyboard(repo, show):
    page = show(fleets.small(repo))
    assert len(matching(page)) == 6
    page.keyboard.press("/")
    page.keyboard.type("SUMMAR")
    assert matching(page) == ["summariser"]
    assert page.locator("#handoffs .part > details:visible").count() == 0
    page.locator("#converged summary").focus()
    page.keyboard.press("Enter")
    assert "multi_tool" in page.locator("#converged pre:visible").first.inner_text()
    page.fill("#words", "")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert matching(page) == ["nightly", "research", "scout"]
    page.keyboard.press("Tab")
    assert page.locator(":focus b").inner_text() == "default"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme(repo, show, scheme):
    page = show(fleets.small(repo), color_scheme=scheme)
    colour = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    assert (int(re.search(r"\d+", colour)[0]) < 128) == (scheme == "dark")


def test_a_workspace_whose_parent_was_not_selected_adopts_no_other(repo, show):
    page = show(fleets.small(repo), "default", "scout", "review")
    assert tree(page) == {"default": None, "review": "default", "scout": None}
    assert "forked from research" in row(page, "scout").locator("summary").inner_text()


def test_a_row_too_deep_to_indent_names_its_parent(repo, show):
    it, names = yogcfg.open(repo.path), ["default", *(f"level-{n}" for n in range(1, 11))]
    for parent, child in pairwise(names):
        it.fork(parent, child)
    page = show(it, viewport={"width": 360, "height": 700})
    assert tree(page)["level-8"] == "level-7"
    assert "forked from level-9" in row(page, "level-10").locator("summary").inner_text()


def test_a_prefix_or_quotes_settle_a_word_with_two_meanings(repo, show):
    it = yogcfg.open(repo.path)
    for each in ("Clients", "bash", "stale"):
        it.fork("default", each)
    it.revoke("worker", "bash", workspace="bash")
    page = show(it)
    found = {
        "bash": ["default", "Clients", "stale"],
        "Clients": ["Clients"],  # and not the tool in lower case
        "st*": ["stale"],
        '"bash"': ["default", "Clients", "bash", "stale"],  # in a name, or in a role's tools
        "workspace:bash": ["bash"],
        "stale": [],
        '"stale"': ["stale"],
        "lient": ["Clients"],
        "tool:bas": [],
        "tool:(": [],
        "role:nobody": [],
        "role:work*": ["default", "Clients", "bash", "stale"],
    }
    assert {typed: matching(type_in(page, typed)) for typed in found} == found


def test_repositories_with_the_same_workspace_names_are_told_apart(tmp_path, cli, visit):
    GitRepo.create(tmp_path / "fleet/a").commit(config())
    GitRepo.create(tmp_path / "fleet/b").commit(config("read_file, clients"))
    GitRepo.create(tmp_path / "fleet/c")
    cli("report", "-o", "page.html", "--under", "fleet")
    page = type_in(visit("page.html"), "bash")
    assert holders(page) == {("a: default", "worker", "bash")}
    assert page.locator("#unknown a").all_inner_texts() == ["c"]
    item(page, "grants", "bash").get_by_role("link", name="a: default").click()
    assert page.locator(":target b").inner_text() == "a: default"


def test_a_role_without_room_still_opens_on_its_tools(repo, show, monkeypatch):
    monkeypatch.setattr("yogcfg.review.report.access._GRANT_CHARACTERS", 0)
    repo.commit(large_fleet.root_files())
    it = yogcfg.open(repo.path)
    it.fork("default", "scout")
    repo.commit({"providers.yaml": large_fleet.providers(["Task"])}, "config/scout")
    page = show(it)
    assert "Glob, Grep" not in Path("page.html").read_text()
    lists = opened(row(page, "scout")).locator(".tools").all_inner_texts()
    granted = [[*large_fleet.USUAL, "Task"], large_fleet.READERS]
    assert lists == [", ".join(sorted(tools)) for tools in granted]


@pytest.mark.parametrize("width", [360, 1280])
def test_a_list_too_long_to_draw_at_once_is_linked_into_and_filtered_in_place(
    repo, cli, visit, width
):
    last = fleets.large(repo, 400)
    cli("report", "-o", "page.html")
    page = settled(visit("page.html", "#w-w0275", viewport={"width": width, "height": 700}))
    read = row(page, "w0275")
    assert is_in_sight(read.locator("> summary"))
    before = top(read)
    page.keyboard.press("/")
    for key in [*"w027", *["Backspace"] * 4]:
        page.keyboard.press(key)
        assert top(row(settled(page), "w0275")) == pytest.approx(before, abs=12), key
    page.keyboard.type("drifting")
    assert matching(settled(page)) == [last]
    assert is_in_sight(row(page, last).locator("> summary"))
