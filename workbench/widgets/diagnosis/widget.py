"""A diagnosis by itself: the banner above its evidence."""

from __future__ import annotations

import traitlets

from workbench.render.stills import captioned, to_jpeg
from workbench.widgets.base import Answer, Widget
from workbench.widgets.shared.decisions import Diagnosed, diagnosis_json


class DiagnosisWidget(Widget):
    script = "diagnosis/diagnosis.js"
    image = traitlets.Bytes().tag(sync=True)
    data = traitlets.Dict().tag(sync=True)

    def __init__(self, diagnosis: Diagnosed, figure: bytes) -> None:
        self._diagnosis = diagnosis
        super().__init__(image=figure, data=diagnosis_json(diagnosis))

    def follow(self) -> object:
        self.data = diagnosis_json(self._diagnosis)
        return self.data["applied"]

    def on_apply(self) -> Answer:
        self._diagnosis.apply()
        self.follow()
        return {}

    def on_undo(self) -> Answer:
        self._diagnosis.undo()
        self.follow()
        return {}

    def picture(self) -> bytes:
        diagnosis = self._diagnosis
        text = (
            f"Fix applied. What was found before it: {diagnosis.text}"
            if diagnosis.applied
            else diagnosis.text
        )
        return to_jpeg(captioned(self.image, f"{text}\n{diagnosis.change or ''}"))
