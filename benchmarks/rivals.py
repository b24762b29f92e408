"""The same steps with the tools that users would pick instead, written with ordinary care."""

import io
import json
from functools import lru_cache
from pathlib import Path


def import_matplotlib():
    return lambda: [__import__(name) for name in ("matplotlib.pyplot", "ipywidgets", "PIL.Image")]


def import_supervision():
    return lambda: __import__("supervision")


@lru_cache
def _seen(width, height):
    """Claude's high-tier resize rule, which a user of any peer has to write."""
    for long in range(min(max(width, height), 2576), 0, -1):
        short = max(1, round(long / (max(width, height) / min(width, height))))
        if -(-long // 28) * -(-short // 28) <= 4784:
            return (long, short) if width >= height else (short, long)
    raise AssertionError


def _load(results):
    from PIL import Image

    items, folder = [], Path(results).parent / "images"
    with open(results) as file:
        for line in file:
            record = json.loads(line)
            with Image.open(path := folder / record["image"]) as image:
                items.append({"path": path, "size": image.size, "boxes": record["boxes"]})
    return items


def _scaled(item, size):
    """The item's boxes on a copy of its image of this size."""
    seen = _seen(*item["size"])
    return [
        [value * size[i % 2] / seen[i % 2] for i, value in enumerate(box["bbox"])] for box in item["boxes"]
    ]


def opening(results):
    from PIL import Image

    Image.init()
    return lambda: _load(results)


def _plot(item, inches, shrink, labels):
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle
    from PIL import Image

    figure = Figure(figsize=inches, dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    with Image.open(item["path"]) as image:
        if shrink:
            image.thumbnail(shrink)
        axes.imshow(image)
        for (x1, y1, x2, y2), box in zip(_scaled(item, image.size), item["boxes"], strict=True):
            axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color="red"))
            if labels:
                axes.text(x1, y1, box["label"], size=8, color="white", backgroundcolor="red")
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def _matplotlib(results):
    """The items, once matplotlib has drawn something else and so loaded its fonts."""
    from matplotlib.figure import Figure

    (figure := Figure()).text(0, 0, "warm")
    figure.savefig(io.BytesIO())
    return _load(results)


def _grid(pictures):
    import ipywidgets

    ipywidgets.GridBox([ipywidgets.Image(value=picture) for picture in pictures])
    return sum(map(len, pictures))


def page_matplotlib(results):
    items = _matplotlib(results)[:24]
    _grid([b""])
    return lambda: _grid([_plot(item, (5, 4.3), (500, 430), labels=False) for item in items])


def _supervision_page(results, tuned):
    from concurrent.futures import ThreadPoolExecutor

    import cv2
    import numpy as np
    import supervision as sv

    items, annotator = _load(results)[:24], sv.BoxAnnotator(color_lookup=sv.ColorLookup.INDEX, thickness=1)
    _grid([b""])

    def tile(item):
        image = cv2.imread(
            str(item["path"]), cv2.IMREAD_REDUCED_COLOR_8 if tuned and item["path"].suffix == ".jpg" else 1
        )
        image = sv.resize_image(image, (500, 430), keep_aspect_ratio=True)
        boxes = sv.Detections(np.array(_scaled(item, image.shape[1::-1])))
        return cv2.imencode(".jpg", annotator.annotate(image, boxes))[1].tobytes()

    return lambda: _grid(list((ThreadPoolExecutor().map if tuned else map)(tile, items)))


def page_supervision(results):
    return _supervision_page(results, tuned=False)


def page_supervision_tuned(results):
    """What an expert would add: a thread pool, and JPEGs decoded at an eighth of their size."""
    return _supervision_page(results, tuned=True)


def _view(results, shrink):
    item = next(item for item in _matplotlib(results) if item["path"].name.startswith("4K"))
    return lambda: _plot(item, (9, 5.06), shrink, labels=True)


def view_matplotlib(results):
    return _view(results, None)


def view_matplotlib_shrunk(results):
    return _view(results, (1350, 1350))
