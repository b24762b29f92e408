"""Cut a reply's text into the pieces that hold numbers: JSON, tables, and numbers among words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from workbench.data.item import Problem
from workbench.data.marks import Marks
from workbench.errors import Kind
from workbench.io.replies import lenient_json, prose
from workbench.io.replies.listed import listed_marks
from workbench.io.replies.reply import Reply
from workbench.io.replies.reply_json import read_value
from workbench.io.replies.values import NUMBER, OverLimit, number_in

_GAP = rf"(?:\s|{lenient_json.COMMENT})*+"
_NAMED = rf"\b(?:[xy][012]?|width|height)\s*[=:]\s*{NUMBER}"
_OPENING = re.compile(
    rf"""(?P<json>\{{{_GAP}(?:["']|\w++\s*+:|\Z) | \[{_GAP}(?:[\[{{("'\d.-]|null|NaN|\Z) | \[\s*+\])
    | (?P<round>\((?!\d{{1,3}},\d{{3}}(?:,\d{{3}})*\))\s*+{NUMBER}(?:\s*+,\s*+{NUMBER})++[\s,]*+(?:\)|\Z))
    | (?P<named>{_NAMED}(?:[,;\ ]++{_NAMED})++)
    | (?P<plain>(?<=:\ ){NUMBER}(?:,\ {NUMBER}){{3}}(?=[.\ \r]*+(?:\n|\Z)))""",
    re.DOTALL | re.VERBOSE,
)
_INTERVAL = re.compile(r"\[[-\d\s.,]++[^-\d\s.,\]\"'nNeE`/#]")
_SPOILT_BOX = re.compile(rf"\[\s*+{NUMBER}(?:\s*+,\s*+{NUMBER}){{2}}")
_DIGIT = re.compile(r"(?<![\w.])\d")
_RANGES = ([0, 1], [0, 100], [0, 255], [0, 999], [0, 1000], [0, 0])
_MOST_PIECES = 5_000
_CUT_OFF = Problem(Kind.CUT_OFF, "the reply's JSON is cut off before its end; raise max_tokens and ask again")
_SHORTENED = Problem(Kind.CUT_OFF, "a comment in the reply's JSON says that entries were left out")


class Form(IntEnum):
    """How a piece is written. A later form is better evidence of being the answer."""

    EMPTY = 0
    NUMBERS = 1
    TABLE = 2
    STRUCTURE = 3


class Piece(NamedTuple):
    reply: Reply
    form: Form
    span: range
    fence: int
    """Which code block it stands in, from 1. It is 0 outside them."""
    line: int
    is_listed: bool
    """Whether it is one entry among others: an object, or numbers with a label or a line of their own."""
    in_list_item: bool = False


def pieces_of(text: str) -> Iterator[Piece]:
    position = fences = line = 0
    length = len(text.strip())
    tables = [*_tables(text)][::-1]
    for _ in range(_MOST_PIECES):
        opening = _OPENING.search(text, position)
        if tables and (not opening or tables[-1].span.start <= opening.start()):
            if (table := tables.pop()).span.start >= position:
                position = table.span.stop
                yield table
            continue
        if not opening:
            return
        start = opening.start()
        before = text[position:start]
        fences, line = fences + before.count("```"), line + before.count("\n")
        if (interval := _INTERVAL.match(text, start)) and not _SPOILT_BOX.match(text, start):
            position = interval.end() - 1  # Prose such as "[0, 1)" or "[3 items]".
            continue
        end = lenient_json.end_of_value(text, start) if opening["json"] else opening.end()
        is_cut_off = end is None or bool(opening["round"] and not opening[0].endswith(")"))
        position = len(text) if end is None else end
        fence = fences // 2 + 1 if fences % 2 or position - start == length else 0
        place = Piece(Reply(), Form.STRUCTURE, range(start, position), fence, line, False)
        if is_cut_off:
            yield place._replace(reply=_damaged(text[start:], _CUT_OFF))
        elif piece := _piece(text[start:position], opening.lastgroup, before.rpartition("\n")[2], place):
            yield piece
    raise OverLimit(f"the reply has more separate pieces of JSON than the limit of {_MOST_PIECES:,}")


def joined(replies: list[Reply]) -> Reply:
    """Several replies as one, with the first of their problems."""
    if len(replies) == 1:
        return replies[0]
    return Reply(
        Marks(mark._replace(id="") for reply in replies for mark in reply.marks.rows()),
        next((reply.problem for reply in replies if reply.problem), None),
        other_numbers={k: v for reply in replies for k, v in (reply.other_numbers or {}).items()} or None,
        pages=tuple(sorted({page for reply in replies for page in reply.pages})),
    ).assuming(*(assumption for reply in replies for assumption in reply.assumptions))


def _tables(text: str) -> Iterator[Piece]:
    for span, rows in prose.tables(text):
        if (reply := read_value(rows)) and (len(reply.marks) or reply.problem):
            yield Piece(reply, Form.TABLE, span, 0, -span.start, True)


def _piece(source: str, written_as: str | None, lead: str, place: Piece) -> Piece | None:
    is_flat = written_as != "json" or (source.startswith("[") and not re.search(r"[\[{(]", source[1:]))
    if not is_flat and (marks := listed_marks(source)) is not None:
        return place._replace(reply=Reply(marks), is_listed=source.startswith("{") and len(marks) <= 1)
    label = prose.label_before(lead) if is_flat else ""
    if is_flat:
        is_listed = bool(label) or prose.is_blank(lead)
        place = place._replace(
            form=Form.NUMBERS, is_listed=is_listed, in_list_item=prose.starts_list_item(lead)
        )
    try:
        value = _value(source, written_as)
    except (ValueError, RecursionError) as error:
        # A template such as {"bbox": [x1, y1, x2, y2]} is not a failed answer.
        if not _DIGIT.search(source) or (is_flat and not (place.fence or label)):
            return None
        problem = Problem(Kind.UNREADABLE_REPLY, f"the reply's JSON is malformed: {error}")
        return place._replace(reply=_damaged(source, problem))
    if is_flat and isinstance(value, list) and _is_aside(value, lead, label, place):
        return None
    if (reply := read_value(value, label)) is None:
        return None
    if lenient_json.admits_omission(source):
        reply = reply.replace(problem=reply.problem or _SHORTENED)
    if not is_flat:
        place = place._replace(is_listed=isinstance(value, dict) and len(reply.marks) <= 1)
    return place._replace(reply=reply, form=Form.EMPTY if value == [] else place.form)


def _is_aside(numbers: list[Any], lead: str, label: str, place: Piece) -> bool:
    """Whether these numbers are a range, a footnote or the image's size."""
    if len(numbers) == 2 and prose.announces_a_size(lead):
        return True
    if place.fence:
        return False
    if len(numbers) in (3, 5) and label:  # A damaged box, unless the label says otherwise.
        return bool(re.search(r"colou?r|rgb|pages?|rows|lines|sources?", label, re.IGNORECASE))
    return (numbers in _RANGES and not (label and numbers == [0, 0])) or len(numbers) not in (0, 2, 4)


def _value(source: str, written_as: str | None) -> Any:
    if written_as == "named":
        return {name: number_in(number) for name, number in re.findall(rf"(\w+)\s*[=:]\s*({NUMBER})", source)}
    return lenient_json.loads(f"[{source}]" if written_as == "plain" else source)


def _damaged(source: str, problem: Problem) -> Reply:
    parts = [reply for part in lenient_json.sound_parts(source) if (reply := read_value(part))]
    return joined(parts).replace(problem=problem)
