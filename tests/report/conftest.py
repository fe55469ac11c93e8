"""A browser tab for the pages."""

import pytest


@pytest.fixture(scope="module")
def tab(browser):
    """One tab, used again and again because a new one is slow to open, and the list of what went wrong in it."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    return page, problems


@pytest.fixture
def visit(tab):
    """Open a file. A script error, a dialog or a request for anything else fails the test."""
    page, problems = tab
    problems.clear()

    def open_page(path, viewport=None, color_scheme="light"):
        page.set_viewport_size(viewport or {"width": 1000, "height": 700})
        page.emulate_media(color_scheme=color_scheme)
        page.goto(path.as_uri())
        return page

    yield open_page
    assert problems == []
