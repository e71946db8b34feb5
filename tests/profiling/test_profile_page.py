"""The profile's page in Chromium, driven through its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess

import pytest

from mxfront._profiling._attribution import attribute
from mxfront._profiling._findings import Findings
from mxfront._profiling._page import render

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium")

MARKUP = '"></script><script>marked = 1</script><img src=x onerror="marked = 2"> é\U0001f600'
SOURCE = f"def outer():\n    inner()\ndef inner():\n    return 1 < 2  # {MARKUP}\n"
FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1200,900"),
]


class Browser:
    def __init__(self, process):
        self.process, self.unread, self.session = process, b"", {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        self.ask("Page.enable")

    def until(self, is_wanted):
        while True:
            while b"\0" not in self.unread:
                assert select.select([self.process.stdout], [], [], 60)[0]
                received = os.read(self.process.stdout.fileno(), 1 << 16)
                assert received
                self.unread += received
            text, _, self.unread = self.unread.partition(b"\0")
            if is_wanted(message := json.loads(text)):
                return message

    def ask(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return self.until(lambda answer: "id" in answer)["result"]

    def open(self, file):
        self.ask("Page.navigate", url=file.as_uri())
        self.until(lambda message: message.get("method") == "Page.loadEventFired")

    def value(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer
        return answer["result"].get("value")

    def click(self, selector):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.ask("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def widths(self):
        return self.value(
            "Object.fromEntries([...flames.children].map(box => "
            "[box.textContent, Math.round(100 * box.offsetWidth / flames.offsetWidth)]))"
        )


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    # It reads descriptor 3 and writes 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS]
    command.append(f"--user-data-dir={tmp_path_factory.mktemp('browser')}")
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


@pytest.fixture
def page(browser, tmp_path):
    file = tmp_path / "<b>&job.py"
    file.write_text(SOURCE, "utf-8")
    symbols = [(str(file), "outer", 1), (str(file), "inner", 3), (MARKUP, MARKUP, 1)]
    steps = [(0, 1, 2, 1), (1, 2, 4, 3), (0, 3, 1, 6)]  # Parent, symbol, line and seconds.
    nodes = [(*step, 500, seconds * 10**9, 0, 0) for *step, seconds in steps]
    facts = {"seconds": 10, "lost": 0, "accelerators": {}, "sampler": "native", "processes": 1}
    findings = Findings(MARKUP, attribute({"symbols": symbols, "nodes": nodes, **facts}))
    (tmp_path / "page.html").write_text(render(findings), "utf-8")
    browser.open(tmp_path / "page.html")
    return browser


def test_a_click_zooms_in_and_the_button_zooms_out(page):
    whole = {"all": 100, MARKUP: 60, "outer": 40, "inner": 30}
    assert page.widths() == whole
    page.click("[title^=outer]")
    assert page.widths() == {"all": 100, MARKUP: 0, "outer": 100, "inner": 75}
    page.click("#reset")
    assert page.widths() == whole


@pytest.mark.parametrize(
    ("text", "names", "share"),
    [("INN", ["inner"], "30.0%"), ("job.py", ["outer", "inner"], "40.0%"), ("([", [], "0.0%")],
)
def test_a_search_marks_boxes_and_counts_their_time_once(page, text, names, share):
    page.click("#search")
    page.ask("Input.insertText", text=text)
    assert page.value("[...document.querySelectorAll('.match')].map(x => x.textContent)") == names
    assert page.value("found.textContent") == f"{share} of the time"


def test_a_box_leads_to_its_annotated_source(page):
    page.click("[title^=inner]")
    page.click("#source")
    cells = (
        "[...document.querySelector(':target').nextElementSibling.cells].map(x => x.textContent)"
    )
    assert page.value(cells) == ["30.0%", "", "4", SOURCE.splitlines()[3]]


def test_the_users_text_stays_text(page):
    assert page.value("document.title") == f"Profile of {MARKUP}"
    assert page.value("[typeof marked, document.scripts.length]") == ["undefined", 1]
    assert page.value("document.querySelectorAll('img, b').length") == 0
