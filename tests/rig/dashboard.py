"""A running `somtum serve`, and the system's Chromium to look at it with."""

import http.client
import re
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from urllib.parse import urlencode

from rig import programs
from rig.machine import CLOSED_URL, SOMTUM


class Dashboard:
    def __init__(self, machine, command=("serve", "--no-open"), env=None):
        self.process = subprocess.Popen(
            [SOMTUM, *command],
            cwd=machine.project,
            env=machine.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        printed = ""
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)/\?token=(\S+)", printed)):
            line = self.process.stdout.readline()
            assert line, printed
            printed += line
        self.port, self.token = int(found[1]), found[2]

    def path(self, path, **query):
        return f"{path}?{urlencode({'token': self.token} | query)}"

    def url(self, path="/", **query):
        return f"http://127.0.0.1:{self.port}{self.path(path, **query)}"

    def fetch(self, path, form=None, headers=None):
        """The response, with its body as `text`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def stop(self):
        """As with Ctrl-C. Returns what else it printed."""
        if self.process.stdout.closed:
            return ""
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=60)[0]


def cells(page, table):
    rows = page.locator(f"{table} tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))")


def press(page, name, within=None):
    """A button that leads to another page."""
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def follow_advice(machine, shown):
    """Paste a page's command into a shell in the project, and say yes to its question."""
    command = shown.inner_text()
    machine.run("sh", "-c", command + " -y" * (" backfill" in command))


def hold_still(page):
    """As a tab in the background, which is out of date when somebody comes back to it."""
    page.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
    return page


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    program = programs.system_program("chromium")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            env={"HOME": home, "PATH": programs.OUTER_ENVIRON["PATH"]},
            args=["--disable-background-networking", f"--proxy-server={CLOSED_URL}"],
        )
        yield browser
        browser.close()
