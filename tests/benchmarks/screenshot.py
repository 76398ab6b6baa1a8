"""Redraw the picture of the editor, on the tutorial's study. Needs Chromium."""

import io

from PIL import Image

from tests.benchmarks.harness import ROOT
from tests.support.browser import chromium, running_editor


def redraw(options):
    folder = ROOT / "examples" / "smoking"
    arguments = folder / "first.dagitty", folder / "data.csv", "--estimate"
    with chromium() as browser, running_editor(*arguments) as (_, url):
        page = browser.new_page(viewport={"width": 1360, "height": 760}, device_scale_factor=1.25)
        page.goto(url)
        page.wait_for_selector("#report[aria-busy=false]")
        picture = Image.open(io.BytesIO(page.screenshot()))
    target = options.pictures() / "editor.png"
    picture.convert("RGB").save(target, optimize=True)
    return f"Saved {target}"


PARTS = {"editor": redraw}
