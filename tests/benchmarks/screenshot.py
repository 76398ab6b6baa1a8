"""Redraw the README's picture of the HTML report. Needs Chromium."""

import io

from PIL import Image

import dagcheck
from tests.benchmarks.harness import ROOT
from tests.support.browser import chromium

STUDY = ROOT / "examples" / "hospital"


def redraw(options):
    report = dagcheck.check(
        STUDY / "flawed.dagitty", STUDY / "data.csv", cluster="hospital", weights="survey_weight"
    )
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 680}, device_scale_factor=1.5)
        page.set_content(report.to_html())
        clip = {"x": 0, "y": 0, "width": 1200, "height": page.locator("#remarks").bounding_box()["y"]}
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
    target = options.pictures() / "report.png"
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)
    return f"Saved {target}"


PARTS = {"report": redraw}
