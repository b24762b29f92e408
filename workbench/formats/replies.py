"""Read a reply: an SDK `Message`, its dict, its text, or boxes that are already parsed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from workbench.errors import ReplyError
from workbench.formats.prose import marks_in_text
from workbench.formats.shapes import NoCoordinates, check_count, marks_in
from workbench.geometry.coordinates import Boxes, Points
from workbench.geometry.facts import facts
from workbench.geometry.marks import Marks
from workbench.geometry.models import model_or
from workbench.geometry.spaces import LARGEST_NUMBER

_STOPPED = {
    "refusal": "Claude refused the request",
    "max_tokens": "the reply was cut off by max_tokens; raise it and ask again",
    "model_context_window_exceeded": "the reply was cut off by the context window",
    "schema_enforcement_failed": "the API could not hold the reply to the schema; ask again",
    "pause_turn": "the turn was paused before Claude had finished",
}
_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking")
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")

_SANE = msgspec.Meta(ge=-int(LARGEST_NUMBER), le=int(LARGEST_NUMBER))
Number = Annotated[int, _SANE] | Annotated[float, _SANE]


class ListedBox(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    bbox: tuple[Number, Number, Number, Number]
    label: str = ""
    flags: tuple[str, ...] = ()


class _SpelledBox(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    x1: Number
    y1: Number
    x2: Number
    y2: Number
    label: str = ""

    @property
    def bbox(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2


class _ListedAnswer(msgspec.Struct, forbid_unknown_fields=True):
    boxes: list[ListedBox]


class _SpelledAnswer(msgspec.Struct, forbid_unknown_fields=True):
    boxes: list[_SpelledBox]


# The commonest shapes decode straight into structs, many times faster than the general search.
_SPELLED = msgspec.json.Decoder(_SpelledAnswer | list[_SpelledBox])
_LISTED = msgspec.json.Decoder(_ListedAnswer | list[ListedBox])


class Reply(NamedTuple):
    marks: Marks
    model: str | None = None
    input_tokens: int | None = None

    def model_or(self, fallback: str | None) -> str | None:
        return model_or(self.model, fallback)


def parse_reply(reply: Any) -> Reply:
    """The reply's numbers as given. An unreadable reply is an error, never "no boxes"."""
    if isinstance(reply, str | bytes):
        return _text(reply if isinstance(reply, str) else reply.decode("utf-8-sig", errors="replace"))
    if isinstance(reply, Marks):
        return Reply(reply)
    if isinstance(reply, Boxes):
        return Reply(Marks.of(boxes=reply, labels=reply.labels))
    if isinstance(reply, Points):
        return Reply(Marks.of(points=reply, labels=reply.labels))
    reply = as_plain(reply)
    if isinstance(reply, list | tuple):
        reply = [as_plain(entry) for entry in reply]
        if reply and all(map(_is_block, reply)):
            return Reply(_content(reply))
    elif _is_block(reply):
        return Reply(_content([reply]))
    elif _is_message(reply):
        return _message(reply)
    return Reply(marks_in(reply))


def as_plain(value: Any) -> Any:
    """An SDK or pydantic object as a dict; anything else as it is."""
    return value.model_dump(warnings=False) if hasattr(value, "model_dump") else value


def pack_listed(boxes: Sequence[ListedBox | _SpelledBox]) -> Marks:
    check_count(len(boxes))
    numbers: list[float] = []
    for box in boxes:
        numbers += box.bbox
    return Marks.pack(numbers, (), [box.label for box in boxes])


def _is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and (
        value.get("type") == "message"
        or ("content" in value and ("role" in value or "stop_reason" in value))
        or (isinstance(value.get("content"), list) and any(map(_is_block, value["content"])))
    )


def _is_block(value: Any) -> bool:
    if not (isinstance(value, Mapping) and value.get("type") in _BLOCKS):
        return False
    # A box may well be labelled {"type": "text", "text": "Total"}, but then it has more keys.
    filled = {key for key, field in value.items() if field is not None}
    return value["type"] != "text" or (
        "text" in filled and filled <= {"type", "text", "citations", "parsed_output"}
    )


def _message(message: Mapping[str, Any]) -> Reply:
    if isinstance(stop := message.get("stop_reason"), str) and stop in _STOPPED:
        raise ReplyError(f"{_STOPPED[stop]} (stop_reason {stop})")
    content, model, usage = message.get("content"), message.get("model"), message.get("usage")
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise ReplyError("the message has no content")
    counts = [usage.get(key) for key in _INPUT_TOKENS] if isinstance(usage, dict) else []
    tokens = sum(count for count in counts if isinstance(count, int))
    return Reply(_content(content), model if isinstance(model, str) else None, tokens or None)


def _content(content: list[Any]) -> Marks:
    blocks = [block for block in map(as_plain, content) if isinstance(block, dict)]
    calls = []
    for block in blocks:
        if block.get("type") == "tool_use":
            try:
                marks_in(block.get("input"))
            except NoCoordinates:
                continue
            calls.append(block["input"])
    if calls:
        return marks_in(calls)
    texts = [block.get("text") for block in blocks if block.get("type") == "text"]
    return _marks_in_text("".join(text for text in texts if isinstance(text, str)))


def _text(text: str) -> Reply:
    if '"content"' in text and len(text) <= facts()["input"]["line_bytes"]:  # A message saved as JSON.
        try:
            value = msgspec.json.decode(text)
        except (ValueError, RecursionError):
            value = None
        if _is_message(value):
            return _message(value)
    return Reply(_marks_in_text(text))


def _marks_in_text(text: str) -> Marks:
    if len(text) > (limit := facts()["input"]["line_bytes"]):
        raise ReplyError(f"the reply is longer than the limit of {limit:,} characters")
    bare = text.strip().removeprefix("```json").removesuffix("```")
    if not bare:
        raise ReplyError("the reply has no text")
    try:
        answer = (_SPELLED if '"x1"' in bare else _LISTED).decode(bare)
    except (ValueError, RecursionError):
        return marks_in_text(text)
    return pack_listed(answer if isinstance(answer, list) else answer.boxes)
