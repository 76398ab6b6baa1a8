"""Redraw the README's picture of the HTML report: python -m tests.benchmarks.report_screenshot"""

import io
from pathlib import Path

from PIL import Image

import dagcheck
from tests.support.browser import chromium

ROOT = Path(__file__).parents[2]
STUDY = ROOT / "examples" / "hospital"


def main():
    report = dagcheck.check(
        STUDY / "flawed.dagitty", STUDY / "data.csv", cluster="hospital", weights="survey_weight"
    )
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 680}, device_scale_factor=1.5)
        page.set_content(report.to_html())
        clip = {"x": 0, "y": 0, "width": 1200, "height": page.locator("#remarks").bounding_box()["y"]}
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
    target = ROOT / "docs" / "img" / "report.png"
    target.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)


if __name__ == "__main__":
    main()
