"""The report as headless Chromium shows it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import yogcfg
from tests import fleets
from tests.fleets import HERE
from tests.lineage.families import start_agent
from tests.repositories import PROVIDERS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture
def show():
    """Open a repository's report. It must log no error, and request nothing but itself."""
    requests, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def opened(repository, **options):
            repository.report("page.html", **HERE)
            page = browser.new_page(**options)
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: errors.append(message.text))
            page.on("pageerror", errors.append)
            page.goto(Path("page.html").absolute().as_uri())
            return page

        yield opened
        browser.close()
    assert set(requests) == {Path("page.html").absolute().as_uri()} and errors == []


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
    assert page.locator("#status [data-name]").last.get_attribute("data-name") == child


def shown(page):
    return page.locator("#status [data-name]:visible").evaluate_all(
        "rows => rows.map(row => row.dataset.name)"
    )


def test_it_is_filtered_and_opened_by_keyboard(repo, show):
    page = show(fleets.small(repo))
    assert len(shown(page)) == 6
    page.keyboard.press("/")
    page.keyboard.type("SUMMAR")
    assert shown(page) == ["summariser"]
    assert page.locator("#handoffs details:visible").count() == 0
    page.locator("#converged summary").focus()
    page.keyboard.press("Enter")
    assert "multi_tool" in page.locator("#converged pre:visible").inner_text()
    page.fill("#words", "")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert shown(page) == ["nightly", "research", "scout"]


def test_it_is_whole_without_javascript(repo, show):
    page = show(fleets.small(repo), java_script_enabled=False)
    assert page.locator("section:visible").count() == 8 and page.locator("#words").is_hidden()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme_and_fits_a_phone(repo, show, scheme):
    page = show(fleets.small(repo), color_scheme=scheme, viewport={"width": 360, "height": 700})
    colour = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    assert (int(re.search(r"\d+", colour)[0]) < 128) == (scheme == "dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_thousand_workspaces_show_the_urgent_first(repo, show):
    drifting = fleets.large(repo)
    page = show(yogcfg.open(repo.path))
    assert shown(page)[0] == drifting and len(shown(page)) == 1000
    assert page.locator("#lineage g").count() < 10
    page.fill("#words", "w050")
    assert len(shown(page)) == 10
