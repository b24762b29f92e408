"""Small inputs for tests."""

import io
import json

import numpy as np
from PIL import Image, ImageDraw

from workbench.data.item import Item
from workbench.data.marks import Mark, Marks
from workbench.io.images.opening import open_image
from workbench.io.replies.message import parse_reply

A4 = (1075, 1520)


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def blank(size=A4, colour="white"):
    return Image.new("RGB", size, colour)


def with_blocks(size, boxes, colour="black"):
    image = blank(size)
    for x1, y1, x2, y2 in boxes:
        ImageDraw.Draw(image).rectangle((x1, y1, x2 - 1, y2 - 1), colour)
    return image


def extent_of(mask):
    """The box around the true pixels of a 2-D mask, on pixel edges."""
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def message(text, model="claude-haiku-4-5", stop="end_turn"):
    return {
        "id": "msg_test",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": text}],
        "stop_reason": stop,
        "usage": {"input_tokens": 1800, "output_tokens": 50},
    }


def succeeded(custom_id, text="[[10, 20, 30, 40]]", **options):
    return {"custom_id": custom_id, "result": {"type": "succeeded", "message": message(text, **options)}}


def write_lines(path, values):
    lines = (value if isinstance(value, str) else json.dumps(value) for value in values)
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def small_batch(folder, count, label="total", box=(10, 20, 30, 40), size=(100, 80)):
    """`results.jsonl` and `images/` with `count` images of one box each. Returns both paths."""
    (images := folder / "images").mkdir(parents=True, exist_ok=True)
    data = encoded(blank(size))
    for number in range(count):
        (images / f"{number}.png").write_bytes(data)
    boxes = [{"label": label, "bbox": list(box)}]
    records = [{"image": f"{number}.png", "model": "standard", "boxes": boxes} for number in range(count)]
    return write_lines(folder / "results.jsonl", records), images


def marks_of(boxes=(), points=(), labels=None):
    rows = [*np.reshape(boxes, (-1, 4)).tolist(), *np.reshape(points, (-1, 2)).tolist()]
    return Marks(map(Mark, rows, labels or [""] * len(rows)))


def item_of(image, reply, **options):
    return Item.of(open_image(image), parse_reply(reply).marks, **options)


def whole_page(widget, query, number=0):
    """A gallery page with its `tiles` and their `buffers`, asked for as the browser does."""
    page = widget.on_page(query, number)
    parts = list(widget.on_tiles(query, [item["index"] for item in page["items"]]))
    buffers = [buffer for part in parts for buffer in part["buffers"]]
    return page | {"tiles": [part["tile"] for part in parts], "buffers": buffers}
