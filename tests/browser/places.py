"""Where things are drawn. A redraw replaces a stage's elements, so each is found and measured in one call."""

_TWO_FRAMES = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_BOXES = """(root, selectors) => selectors
    .flatMap(selector => [...root.querySelectorAll(selector)])
    .map(element => element.getBoundingClientRect())
    .map(({ left, top, right, bottom }) => [left, top, right, bottom])"""


def wait_for_layout(page):
    """A stage learns its size in the frame after a change, and only then redraws its marks."""
    page.evaluate(_TWO_FRAMES)


def screen_boxes(root, *selectors):
    """The geometry in the window, without the stroke, of all that each selector finds."""
    for selector in selectors:
        root.locator(selector).first.wait_for(state="attached")
    wait_for_layout(root.page)
    return root.evaluate(_BOXES, selectors)


def screen_box(root, selector):
    (box,) = screen_boxes(root, selector)
    return box


def on_image(root, selector, size=(1075, 1520), stage=".cw-main"):
    """Where an element lies relative to the displayed image, in the image's pixels."""
    image, box = screen_boxes(root, f"{stage} image", f"{stage} {selector}")
    return [
        (value - image[i % 2]) / (image[i % 2 + 2] - image[i % 2]) * size[i % 2]
        for i, value in enumerate(box)
    ]


def on_screen(root, x, y):
    """Where a place in the A4 image is in the window."""
    root.locator(".cw-main").scroll_into_view_if_needed()
    left, top, right, _ = screen_box(root, ".cw-main image")
    return left + x * (right - left) / 1075, top + y * (right - left) / 1075
