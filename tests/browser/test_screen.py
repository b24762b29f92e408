"""`Screen` against a real page: the button is found by its pixels, and the DOM says what was clicked."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.agents.factories import at
from tests.agents.factories import browser as call
from tests.making import marks_of
from workbench.agents.screen import Screen
from workbench.data.placing import place
from workbench.geometry.readings import RESIZED, toggles

VIEWPORT = (1600, 1000)
PAGE = """
<body style="margin:0" onclick="window.hit = event.target.id">
<div id="page" style="height:100vh"></div>
<button id="small" style="all:unset; position:fixed; left:1541px; top:953px; width:8px; height:8px;
  background:#f0f"></button>
"""


def magenta_centre(result):
    data = base64.b64decode(result["content"][0]["source"]["data"])
    red, green, _ = np.asarray(Image.open(io.BytesIO(data))).T
    xs, ys = np.nonzero((red > 200) & (green < 90))
    return round(xs.mean()), round(ys.mean())


@pytest.mark.parametrize(
    ("scale", "model"), [(1, "standard"), (1.5, "standard"), (2, "standard"), (2, "high")]
)
def test_a_click_through_screen_hits_a_small_button_and_the_wrong_readings_miss(browser, scale, model):
    viewport = dict(zip(("width", "height"), VIEWPORT, strict=True))
    with browser.new_context(viewport=viewport, device_scale_factor=scale) as context:
        page = context.new_page()
        page.set_content(PAGE)
        capture = Image.open(io.BytesIO(page.screenshot())).size
        screen = Screen(capture, page.evaluate("[innerWidth, innerHeight]"), model)

        def act(name, fields):
            if name == "screenshot":
                return page.screenshot()
            return page.mouse.click(fields["target"]["x"], fields["target"]["y"])

        x, y = magenta_centre(*screen.results([call("screenshot")[0]], act))
        screen.results([call("left_click", target=at(x, y))[0]], act)
        assert page.evaluate("hit") == "small"

        # Each mistake, as made by a loop that sends the raw capture.
        framing = screen.framing._replace(sent=screen.capture)
        right, missed = RESIZED.conversion(framing), set()
        for reading in toggles(framing):
            if not reading.conversion(framing).same_as(right):
                points = place(marks_of(points=[x, y]), reading, framing, mapped=False)
                page.evaluate("hit = null")
                page.mouse.click(*framing.convert(points, "screen").tolist()[0])
                if page.evaluate("hit") != "small":
                    missed.add(reading.id)
        assert missed >= {"padded", "unscaled", "long-edge", "approximate", "other-tier"}
        assert ("pixel-ratio" in missed) == (scale != 1)
