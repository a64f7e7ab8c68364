import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium))
        launched.close()


@pytest.fixture
def visit(browser):
    """Open a page. It must log no error, and request nothing but itself."""
    pages, faults = [], []

    def opened(path, after="", **options):
        url, page = Path(path).absolute().as_uri(), browser.new_page(**options)
        pages.append(page)
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url + after)
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []
