"""The page in Firefox, through Marionette, the WebDriver protocol that Firefox itself speaks."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack

import needs
import planted_summary
import pytest

from clausewise import read
from clausewise.report.summary_page import summary_page

pytestmark = pytest.mark.slow

ENTER, ESCAPE, LEFT, RIGHT = "\ue006", "\ue00c", "\ue012", "\ue014"
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
"""Any free port, and no way for Firefox's own services to call home."""
READY = '#card[aria-busy="false"]'


class Firefox:
    """A message is its length, a colon, and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", timeouts={"implicit": 60_000})

    def _receive(self):
        return json.loads(self._stream.read(int(b"".join(iter(lambda: self._stream.read(1) or b":", b":")))))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def find(self, selector):
        """Waits until it is there."""
        return self.call("FindElement", using="css selector", value=selector)

    def ask(self, selector, expression):
        return self.call("ExecuteScript", script=f"return arguments[0].{expression}", args=[self.find(selector)])

    def press(self, keys):
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def click(self, selector, times=1):
        steps = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") * times]
        move = {"type": "pointerMove", "origin": self.find(selector), "x": 0, "y": 0}
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": [move, *steps]}])

    def answer(self, keys):
        """Gives the row that got these keys, once another is shown."""
        row = int(self.ask(READY, "dataset.row"))
        self.press(keys)
        self.find(f'{READY}:not([data-row="{row}"])')
        return row


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    needs.require(path, "firefox-esr")
    profile = tmp_path / "profile"
    profile.mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in PREFERENCES.items()))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with ExitStack() as stack:
        child = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(child.terminate)
        port = next(int(found[1]) for line in child.stdout if (found := re.search(r"Listening on port (\d+)", line)))
        link = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=180))
        yield Firefox(stack.enter_context(link.makefile("rwb")))


def test_from_the_launcher_to_labels_marks_and_every_view(serve, firefox):
    served = serve(classes=None)
    served.session.announce(served.link)
    firefox.call("Navigate", url=(served.folder / "open.html").as_uri())
    firefox.find('[aria-label="New classes"]:focus')
    assert firefox.call("GetCurrentURL") == f"{served.url}/"
    firefox.press(f"bad, good, other, more{ENTER}")

    first, skipped = firefox.answer("2"), firefox.answer(RIGHT)
    assert (served.names(first), served.get("state")["skipped"]) == (["good"], 1)
    firefox.answer(LEFT)
    assert (firefox.answer(f"ba{ENTER}"), served.names(skipped)) == (skipped, ["bad"])

    firefox.press(f"?{ESCAPE}")
    firefox.find("#card:focus")
    clause = firefox.ask("#text .clause", "textContent")
    firefox.click("#text .clause")
    firefox.find("#text mark")
    firefox.answer("1")
    data = read(served.exported())
    marks = zip(data.texts, data.spans("rationales"), strict=True)
    assert [text[slice(*span)] for text, spans in marks for span in spans or ()] == [clause]

    signs = {
        "browse": ".opening",
        "history": ".entry",
        "progress": "#shares",
        "results": ".card h3",
        "classes": ".class",
    }
    for view, sign in signs.items():
        firefox.click(f'header a[href="#{view}"]')
        firefox.find(f'body:has(a[href="#{view}"][aria-current]) {sign}')
    firefox.click('.class[aria-label="other"] button[type="button"]', times=2)
    firefox.find('ul:has(.class):not(:has([aria-label="other"]))')
    assert served.counts() == {"bad": 2, "good": 1, "more": 0}


def test_a_summarys_number_opens_its_rows_and_escape_comes_back(firefox, tmp_path):
    (tmp_path / "page.html").write_text(summary_page(planted_summary.summary()), encoding="utf-8")
    firefox.call("Navigate", url=(tmp_path / "page.html").as_uri())
    firefox.click("#findings a[href^='#rows']")
    assert firefox.ask("#rows[open] mark", "textContent") == planted_summary.COLD
    firefox.press(ESCAPE)
    firefox.find("#findings a:focus")
    assert firefox.ask("#rows", "open") is False
