"""The workbench's side of each step. Only the first step times imports."""

import json
from itertools import islice
from pathlib import Path

TILES_ON_A_SCREEN = 8
"""Two rows of four, as in a window of 1280x1000."""


def importing():
    def work():
        import workbench as wb

        return wb.show, wb.load

    return work


def _batch(results):
    import workbench as wb

    return wb.load(results, Path(results).parent / "images")


def _first_item(results, kind):
    return next(item for item in _batch(results).items if item.image.startswith(kind))


def opening(results):
    import workbench.loading  # noqa: F401

    return lambda: _batch(results)


def _warm_up():
    """Load the libraries, as the peers' set-up does, on an image that no step uses."""
    import numpy as np

    import workbench as wb
    import workbench.widgets.gallery.widget

    result = wb.show(np.zeros((50, 50), np.uint8), {"a": [1, 1, 9, 9]})
    result._repr_mimebundle_()
    return result


def request_page(gallery, number=0):
    """Ask for a page as the browser does, and yield each answer."""
    listed = gallery.widget.on_page(gallery.query, number)
    yield listed
    yield from gallery.widget.on_tiles(gallery.query, [item["index"] for item in listed["items"]])


def _bytes_sent(answers):
    return sum(sum(map(len, answer.pop("buffers", ()))) + len(json.dumps(answer)) for answer in answers)


def screen(results):
    """From making the gallery until the tiles that fill a screen have been sent."""
    _warm_up()
    batch = _batch(results)
    return lambda: _bytes_sent(islice(request_page(batch.gallery("all")), 1 + TILES_ON_A_SCREEN))


def page(results):
    """The same for all tiles of the first page, and then its still picture for the saved notebook."""
    _warm_up()
    batch = _batch(results)

    def work():
        gallery = batch.gallery("all")
        return _bytes_sent([*request_page(gallery), gallery._repr_mimebundle_()])

    return work


def first_view(results):
    import workbench as wb

    _warm_up()
    item = _first_item(results, "4K")
    return lambda: wb.show(item.picture.source, item.marks, item.model)._repr_mimebundle_()


def figure(results):
    import io

    import workbench as wb

    _warm_up().figure().savefig(io.BytesIO())
    item = _first_item(results, "4K")
    return lambda: wb.show(item.picture.source, item.marks, item.model).figure().savefig(io.BytesIO())


def suspicion(results):
    _warm_up().suspicion()
    return _batch(results).suspicion


def decoding(results):
    """The floor for suspicion: every image decoded at full size by libvips, on all cores."""
    from workbench.io.images.pixels import decode
    from workbench.work import each

    _warm_up()
    pictures = [item.picture for item in _batch(results).items]
    return lambda: [pixels.shape for pixels in each(decode, pictures)]
