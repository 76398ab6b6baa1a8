"""Headless Chromium, for the page's tests and its screenshot."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield browser
        browser.close()


def outside_the_window(page, selector):
    """The texts of visible elements that the reader would have to scroll sideways to see."""
    return page.eval_on_selector_all(
        selector,
        """all => all.filter(each => {
            const limit = Math.min(innerWidth, each.closest('.wide, main').getBoundingClientRect().right);
            return each.checkVisibility() && each.getBoundingClientRect().right > limit + 1;
        }).map(each => each.textContent)""",
    )


@contextmanager
def running_editor(*arguments, program=(sys.executable, "-m", "dagcheck")):
    """The command's process and the address that it prints. It opens no browser of its own."""
    command = [*program, *map(str, arguments), "--edit"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"BROWSER": "true"}, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()
