"""Read a reply: an SDK `Message`, its dict, its text, or boxes that are already parsed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from workbench.data.item import Problem
from workbench.data.marks import Marks
from workbench.data.packing import writable
from workbench.data.usage import Usage
from workbench.errors import Kind
from workbench.facts.table import facts
from workbench.io.replies import gateways, lenient_json
from workbench.io.replies.listed import listed_marks
from workbench.io.replies.pieces import joined, pieces_of
from workbench.io.replies.reply import NO_MARKS, Reply
from workbench.io.replies.reply_json import read_answer, read_value
from workbench.io.replies.reply_text import read_text
from workbench.io.replies.values import OverLimit, check_count

_STOPPED = {
    "refusal": (Kind.REFUSED, "Claude refused the request"),
    "max_tokens": (Kind.CUT_OFF, "the reply was cut off by max_tokens; raise it and ask again"),
    "model_context_window_exceeded": (Kind.CUT_OFF, "the reply was cut off by the context window"),
    "schema_enforcement_failed": (
        Kind.UNREADABLE_REPLY,
        "the API could not hold the reply to the schema; ask again",
    ),
    "pause_turn": (Kind.CUT_OFF, "the turn was paused before Claude had finished"),
    "malformed_tool_use": (Kind.UNREADABLE_REPLY, "the reply's tool call is malformed"),
    "malformed_model_output": (Kind.UNREADABLE_REPLY, "the reply is malformed"),
    "several_choices": (Kind.UNREADABLE_REPLY, "the response holds rival answers; pass only one choice"),
}
_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking")
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_reply(reply: Any) -> Reply:
    """The reply's numbers as given. An unreadable reply has a `problem`, and is never "no boxes"."""
    try:
        return _read(reply)
    except OverLimit as error:
        return Reply.failed(str(error))


def parse_reply(reply: Any) -> Reply:
    """The same, but a problem is an error."""
    return read_reply(reply).whole()


def read_batch_result(result: Any) -> Reply:
    """The reply in a Message Batches result, or the reason why it has none."""
    outcome = result.get("type") if isinstance(result, dict | Mapping) else None
    if outcome == "succeeded" and result.get("message") is not None:
        reply = read_reply(result["message"])
        return reply.replace(usage=reply.usage and reply.usage.at_batch_prices())
    if outcome == "errored":
        return errored(result.get("error"))
    if outcome == "expired":
        return Reply.failed("the request expired before it ran", Kind.EXPIRED)
    if outcome == "canceled":
        return Reply.failed("the request was canceled before it ran", Kind.CANCELED)
    return Reply.failed("the result is not succeeded, errored, expired or canceled, or has no message")


def errored(error: Any) -> Reply:
    """For a request that failed, in the words of whichever platform served it."""
    while isinstance(error, Mapping) and isinstance(error.get("error"), Mapping):
        error = error["error"]
    if isinstance(error, Mapping):
        code = error.get("type") or error.get("code") or error.get("errorCode")
        error = f"{code}: {error.get('message') or error.get('errorMessage') or error.get('error')}"
    return Reply.failed(writable(f"the request errored ({error})"), Kind.ERRORED)


def as_plain(value: Any) -> Any:
    """An SDK or pydantic object as a dict; anything else as it is."""
    return value.model_dump(warnings=False) if hasattr(value, "model_dump") else value


def message_in(value: Any) -> Mapping[str, Any] | None:
    """The value as a message, if it is the response of any API that serves Claude."""
    if not isinstance(value, Mapping):
        return None
    if value.get("type") == "message":
        return value
    content = value.get("content")
    is_message = ("content" in value and ("role" in value or "stop_reason" in value)) or (
        isinstance(content, list) and any(map(_is_block, content))
    )
    return gateways.as_message(value) or (value if is_message else None)


def _read(reply: Any) -> Reply:
    if isinstance(reply, dict) and reply.get("type") == "message":
        return _message(reply)
    if isinstance(reply, bytes):
        try:
            reply = reply.decode("utf-8-sig")
        except UnicodeDecodeError:
            return Reply.failed("the reply is not UTF-8 text; decode it first")
    if isinstance(reply, str):
        return _text(reply) if (message := _saved_message(reply)) is None else _message(message)
    if isinstance(reply, Marks):
        return Reply(reply)
    reply = as_plain(reply)
    if isinstance(reply, list | tuple):
        reply = [as_plain(entry) for entry in reply]
        if reply and all(map(_is_block, reply)):
            return _content(reply)
    elif _is_block(reply):
        return _content([reply])
    elif (message := message_in(reply)) is not None:
        return _message(message)
    return read_answer(reply)


def _saved_message(text: str) -> Mapping[str, Any] | None:
    """The message that this text is, as JSON or as Python prints a dict."""
    might_be = text.lstrip().startswith("{") and ("content" in text or "choices" in text)
    if not might_be or len(text) > facts()["input"]["line_bytes"]:
        return None
    try:
        return message_in(lenient_json.loads(text))
    except (ValueError, RecursionError):
        return None


def _is_block(value: Any) -> bool:
    if not (isinstance(value, Mapping) and value.get("type") in _BLOCKS):
        return False
    # A box may well be labelled {"type": "text", "text": "Total"}, but then it has more keys.
    filled = {key for key, field in value.items() if field is not None}
    return value["type"] != "text" or (
        "text" in filled and filled <= {"type", "text", "citations", "parsed_output"}
    )


def _message(message: Mapping[str, Any]) -> Reply:
    content, model, usage = message.get("content"), message.get("model"), message.get("usage")
    if isinstance(content, str):
        reply = _text(content)
    else:
        reply = _content(content) if isinstance(content, list) else Reply.failed("the message has no content")
    if isinstance(stop := message.get("stop_reason"), str) and stop in _STOPPED:
        kind, reason = _STOPPED[stop]
        # The API says to discard a reply that it could not hold to the schema.
        marks = NO_MARKS if stop == "schema_enforcement_failed" else reply.marks
        reply = reply.replace(marks=marks, problem=Problem(kind, f"{reason} (stop_reason {stop})"))
    counts = [usage.get(key) for key in _INPUT_TOKENS] if isinstance(usage, dict) else []
    tokens = sum(count for count in counts if isinstance(count, int))
    model = model if isinstance(model, str) else None
    return reply.replace(model=model, input_tokens=tokens or None, usage=Usage.of(usage))


def _content(content: list[Any]) -> Reply:
    match content:
        case [{"type": "text", "text": str(text)}]:
            return _text(text)
    blocks = [block for block in map(as_plain, content) if isinstance(block, dict)]
    calls = [_tool_input(block.get("input")) for block in blocks if block.get("type") == "tool_use"]
    texts = [block.get("text") for block in blocks if block.get("type") == "text"]
    text = "".join(text for text in texts if isinstance(text, str))
    if not (answers := [call for call in calls if call]):
        return _text(text)
    reply = joined(answers)
    check_count(len(reply.marks))
    if not len(reply.marks) and any(len(piece.reply.marks) for piece in pieces_of(text)):
        return _text(text)  # An empty list in some tool's input is no answer beside boxes in the text.
    return reply


def _tool_input(value: Any) -> Reply | None:
    """Gateways give a tool's input as text, which may be cut off."""
    if not isinstance(value, str):
        return read_value(value)
    return read_text(value) if any(pieces_of(value)) else None


def _text(text: str) -> Reply:
    if len(text) > (limit := facts()["input"]["line_bytes"]):
        raise OverLimit(f"the reply is longer than the limit of {limit:,} characters")
    bare = text.strip().removeprefix("```json").removesuffix("```")
    if not bare:
        return Reply.failed("the reply has no text")
    listed = listed_marks(bare)
    return read_text(text) if listed is None else Reply(listed)
