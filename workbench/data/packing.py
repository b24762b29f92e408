"""Text and JSON values in a compact form that can always be written out again."""

from __future__ import annotations

import json
import re
from typing import Any

import msgspec


def writable(text: str) -> str:
    """Text without the half surrogate pairs that JSON and file names can hold, but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def trimmed(encoded: bytes) -> bytes:
    """A copy that is fit to be kept. What msgspec has encoded holds on to up to half as much room again."""
    return bytes(memoryview(encoded))


def pack_json(value: Any) -> bytes:
    """Any value as JSON. What JSON has no type for becomes text."""
    try:
        return trimmed(msgspec.json.encode(value, enc_hook=_as_json))
    except (TypeError, UnicodeEncodeError):
        return msgspec.json.encode(json.loads(_lenient_json(value)))


def _lenient_json(value: Any) -> bytes:
    """JSON in which half a surrogate pair is spelled out, as `writable` does it."""
    text = json.dumps(value, ensure_ascii=False, skipkeys=True, default=_as_json)
    return re.sub("[\ud800-\udfff]", lambda half: f"\\{writable(half[0])}", text).encode()


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
