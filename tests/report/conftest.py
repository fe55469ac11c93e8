"""A headless Chromium for the pages."""

import shutil

import needs
import pytest


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright runs, no other test can start an event loop."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    needs.require(path, "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Open a file, with Playwright's options for a page. A script error, a dialog or a request fails the test."""
    pages, problems = [], []

    def open_page(path, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
