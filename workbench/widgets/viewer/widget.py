"""The viewer widget for one result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import traitlets

from workbench.data.marks import Marks
from workbench.geometry.readings import Reading
from workbench.geometry.spaces import Rect
from workbench.render.item_layers import ItemLayers
from workbench.review.review import Review
from workbench.review.summary import decisions
from workbench.widgets.base import Answer, Widget
from workbench.widgets.shared.decisions import Deciding, Diagnosed, fix_json
from workbench.widgets.shared.inspection import browser_image, inspection


class Viewer(Deciding, Widget):
    script = "viewer/viewer.js"
    image = traitlets.Bytes().tag(sync=True)
    data = traitlets.Dict().tag(sync=True)
    slow = ("diagnose",)

    def __init__(
        self,
        review: Review,
        index: int,
        truth: Marks | None,
        reading: Reading | None,
        diagnose: Callable[[], Diagnosed],
    ) -> None:
        """`reading` is the one to open on, if not that in force."""
        self._review, self._index, self._truth, self._reading = review, index, truth, reading
        self._diagnose = diagnose
        self._state = self._present_state()
        super().__init__(image=browser_image(review.items[index].drawable()[0]), data=self._data())

    def follow(self) -> object:
        with self._review.lock:
            if (state := self._present_state()) != self._state:
                self._state, self.data = state, self._data()
        return self._state, self.showing

    def on_apply(self) -> Answer:
        super().on_apply()
        self.follow()
        return {}

    def on_undo_fix(self, sequence: int, saved: bool) -> Answer:
        super().on_undo_fix(sequence, saved)
        self.follow()
        return {}

    def on_edit(self, action: str, arguments: dict[str, Any]) -> Answer:
        self._edit(self._index, action, arguments)
        self.follow()
        return {"data": self.data}

    def picture(self) -> bytes:
        from workbench.render.stills import captioned, still, to_jpeg

        self._review.refresh()
        layers = ItemLayers(self._review.items[self._index], self._truth, self._reading)
        keys = self.showing.get("readings") or [layers.option(self._reading).key]
        options = [option for key in keys for option in layers.options if option.key == key] or [layers.right]
        scene = layers.scene(*options)
        if not self.showing.get("labels", True):
            scene = replace(scene, layers=tuple(replace(layer, labelled=False) for layer in scene.layers))
        window = self.showing.get("window")
        image = still(scene, window=window and Rect.round_out(window, layers.picture.size))
        lines = [layers.note(options[-1]), *decisions(self._review, [self._index])]
        if problem := layers.item.problem:
            lines = [f"Unusable: {problem.message}", "Only the marks that are sound are drawn."]
        return to_jpeg(captioned(image, "\n".join(lines)))

    def _present_state(self) -> object:
        review = self._review
        fix = fix_json(review, [self._index])
        item = review.items[self._index]
        return (
            item.reading,
            item.snaps,
            item.edits,
            len(review.edits_in_force(self._index)),
            review.values(self._index),
            fix,
        )

    def _data(self) -> dict[str, Any]:
        data = inspection(self._review, self._index, self._truth, self._reading)
        return data | {"fix": fix_json(self._review, [self._index])}
