"""What the replay shows of one step, finished: its two screenshots, its marks and its details."""

from __future__ import annotations

from contextlib import suppress

from workbench.agents.changes import ScreenChange, screen_change
from workbench.agents.landings import explain
from workbench.agents.run import Run
from workbench.agents.steps import Step
from workbench.data.marks import Mark, Marks
from workbench.data.picture import Picture
from workbench.errors import ImageError
from workbench.io.transcripts.form import Image
from workbench.render.labels import short
from workbench.render.scene import Layer, Scene
from workbench.render.stills import Thumbnail, captioned, contact_sheet, still, to_jpeg
from workbench.widgets.replay.drawing import Json, StepDrawing

_MOST_TEXT = 4000
_CHANGES = {
    "none": "The screen did not change after this click.",
    "slight": "Only a few pixels changed after this click, and none of them near it.",
}


class StepViews:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._keys: dict[Image, int] = {}
        self._images: list[Image] = []
        self._changes: dict[int, ScreenChange | None] = {}
        drawn = (step for step in run.steps if step.screenshot and step.screenshot.size and step.aim.places)
        self.first = next((step.index for step in drawn), 0)
        """The step to open on."""

    def picture(self, key: int) -> Picture:
        """The screenshot that a pane of `to_json` names."""
        return self._images[key].picture()

    def unchanged_note(self, step: Step) -> str | None:
        """What to say of a click after which the screen stayed as it was."""
        if step.index not in self._changes:
            self._changes[step.index] = screen_change(self.run, step)
        return _CHANGES.get(self._changes[step.index] or "")

    def to_json(self, index: int) -> Json:
        """`notices` come first in the details, and then `entries`, each a term and its text."""
        step = self.run.steps[index]
        panes = [self._before(step), self._after(step)]
        view: Json = {
            "index": index,
            "title": f"{short(step.action)} {step.summary}",
            "surface": step.surface.family + (f", tab {short(step.surface.tab)}" if step.surface.tab else ""),
            "notices": self._notices(step),
            "entries": _entries(step),
            "isClick": step.is_click,
            "panes": panes,
            "layers": [],
            "note": _unplaced(step),
        }
        if "size" in panes[0]:
            view |= StepDrawing(self.run, step, panes[0]["size"]).to_json()
            view["marksNext"] = step.kind != "zoom" and "size" in panes[1] and panes[1]["frame"] == step.frame
        return view

    def still(self, index: int, reading: str | None) -> bytes:
        """A JPEG of one step, with a mistaken reading beside the right one if that is on show."""
        image, caption = contact_sheet([Thumbnail(None, "No screenshot")], columns=1), "No steps"
        if self.run.steps:
            step = self.run.steps[index]
            caption = f"Step {index}: {step.action} {step.summary}"
            if reason := self.run.why_unchecked(step):
                caption += f"\nNot checked: {reason}."
            with suppress(ImageError):
                if step.screenshot:
                    image = still(self._scene(step, step.screenshot.picture(), reading), (720, 480))
        return to_jpeg(captioned(image, caption))

    def _scene(self, step: Step, picture: Picture, reading: str | None) -> Scene:
        drawing = StepDrawing(self.run, step, picture.size).to_json()
        offered = drawing.get("layers", [])
        shown = [layer for layer in offered[1:] if layer["key"] == reading] + offered[:1]
        if "landing" in drawing:
            shown.append(drawing["landing"])
        return Scene(picture, tuple(map(_still_layer, shown)))

    def _notices(self, step: Step) -> list[Json]:
        notices = []
        if reason := self.run.why_unchecked(step):
            notices.append({"tone": "undecided", "title": "not checked", "text": f"{_sentence(reason)}."})
        if landing := self.run.landings.get(step.index):
            tone = "error" if landing.missed else "aligned"
            notices.append({"tone": tone, "title": "landed", "text": repr(explain([landing]))})
        if note := self.unchanged_note(step):
            notices.append({"tone": "undecided", "title": "no change", "text": note})
        return notices

    def _before(self, step: Step) -> Json:
        source = (
            "attached by the user" if step.screenshot_step is None else f"from step {step.screenshot_step}"
        )
        pane = self._pane("Claude saw", step.screenshot, source)
        geometry = self.run.geometry(step)
        if geometry and "size" in pane and geometry.seen != step.frame:
            pane["sent"] += f", seen at {geometry.seen}"
        return pane

    def _after(self, step: Step) -> Json:
        title = "Zoomed image" if step.kind == "zoom" else "Next screenshot"
        source = "from this step" if step.following_step == step.index else f"from step {step.following_step}"
        return self._pane(title, step.following, source)

    def _pane(self, title: str, image: Image | None, source: str) -> Json:
        if image is None:
            return {"title": title, "problem": "No screenshot"}
        pane: Json = {"title": title, "source": source}
        try:
            size = image.picture().size
        except ImageError as error:
            return pane | {"problem": f"Not shown: {error}"}
        if image not in self._keys:
            self._keys[image] = len(self._images)
            self._images.append(image)
        sent = str(image.size or size)
        if image.frame not in (None, image.size):
            sent += f", frame {image.frame}"
        return pane | {"key": self._keys[image], "size": size, "frame": image.frame, "sent": sent}


def _still_layer(layer: Json) -> Layer:
    marks = Marks(map(Mark, layer["marks"], layer["labels"]))
    return Layer(layer["key"], layer["title"], layer["role"], marks, labelled=True)


def _entries(step: Step) -> list[Json]:
    outcome = {"failed": "failed", "skipped": "not carried out", "unanswered": "none"}.get(step.outcome)
    result = step.result or ("An image." if step.returned or step.zoomed else "")
    entries: list[Json] = [
        {"term": "Result", "text": result[:_MOST_TEXT], "flag": outcome},
        {"term": "Input", "text": step.arguments[:_MOST_TEXT], "code": True},
        {"term": "Claude", "text": step.words[:_MOST_TEXT]},
    ]
    if outcome is None:  # A long result would push the rest out of sight.
        entries.reverse()
    return [entry for entry in entries if entry["text"] or entry.get("flag")]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _unplaced(step: Step) -> str:
    if step.ref:
        stood = f"stood for {step.element}" if step.element else "is not described in the transcript"
        return f"{step.ref} {stood}. A ref has no geometry, so nothing is drawn."
    if step.position or step.region:
        return "There is no screenshot in its frame to draw this on."
    return "This action has no position."
