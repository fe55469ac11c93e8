"""What a person does in the page."""

from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def row_of(page):
    """The row that is shown, once the page takes an answer for it."""
    return int(page.locator('#card[aria-busy="false"]').get_attribute("data-row"))


@contextmanager
def moving_on(page):
    """Gives the row that is shown, and then waits for another."""
    row = row_of(page)
    yield row
    expect(page.locator(f'#card[data-row="{row}"]')).to_have_count(0)


def press(page, *keys):
    with moving_on(page) as row:
        for key in keys:
            page.keyboard.press(key)
    return row


def press_as_it_arrives(page, held, selector, text, key):
    """Answers the requests that a route has `held`, and presses the key in the instant that `text` is shown."""
    page.evaluate(
        """([selector, text, key]) => new MutationObserver((_, observer) => {
            if (!document.querySelector(selector)?.textContent.includes(text)) return;
            observer.disconnect();
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        }).observe(document.body, { subtree: true, childList: true, characterData: true })""",
        [selector, text, key],
    )
    while not held:
        page.wait_for_timeout(10)
    held[0]()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def view(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def run_job(page, served, name):
    with page.expect_response("**/api/start"):
        button(page, name).click()
    served.session.jobs.wait()


def expect_message(page, role, text):
    """A page can have several places for a status or an alert, above all while one view gives way to the next."""
    expect(page.get_by_role(role).filter(has_text=text)).to_be_visible()
