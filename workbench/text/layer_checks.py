"""Give one value its status from a text layer."""

from __future__ import annotations

from workbench.text.characters import UNREAD, essence, fold
from workbench.text.checks import Box, Check
from workbench.text.places import look_in, match_at, match_or_moved
from workbench.text.text_layer import TextLayer

_LEAST_REACH = 8
"""Lines this many pixels from a box are always considered."""


def check_layer(mark: str, value: str, box: Box, layer: TextLayer) -> Check:
    contents = look_in(box, value, layer.near(box, box[3] - box[1] + _LEAST_REACH))
    if shown := contents.place or contents.words:
        if layer.is_blank(shown.box):
            return Check.unreadable(mark, None, "the text layer has text there that the page does not show")
        if layer.is_overprinted(shown.box):
            return Check.unreadable(mark, None, "the text layer has one text on top of another there")
    if contents.place:
        return match_at(mark, contents.place)
    if contents.doubt:
        return Check.unreadable(mark, contents.text, contents.doubt)
    if contents.words and UNREAD in contents.text:
        return Check.unreadable(mark, contents.text, "the text layer is garbled there")
    if places := layer.index.places(value):
        return match_or_moved(mark, places, box, contents.text)
    if contents.words and essence(fold(contents.text)).text:
        return Check(mark, "differs", contents.text, None)
    if layer.is_blank(box):
        return Check.blank(mark)
    return Check.unreadable(mark, contents.text or None, "the text layer has no text there")
