"""Whether two clean strings say the same thing."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from workbench.text.amounts import is_grouped, parse_amount
from workbench.text.characters import essence, fold
from workbench.text.dates import parse_date

_LONG_NUMBER_DIGITS = 7
"""From this many digits, hyphens and spaces only make a number easier to read, as in a phone number."""
_SHORT_NUMBER = re.compile(r"[0-9]{1,4}")
_DIGIT_GROUPS = re.compile(r"[0-9]+(?:[\s).,'/:-]+[0-9]+)+")
_DASH = re.compile(r"(?<![0-9])-(?= ?¤? ?[0-9])")
"""May be a minus that stands apart from its number, or only a dash."""
_SIGN = re.compile(
    r"(?<![\w.,)-])-(?=¤? ?\.?[0-9])"  # -5
    r"|(?<=[a-z])-(?=¤?[0-9,]+\.[0-9]{2}(?![0-9.]))"  # Tax-5.00
    r"|(?<=[0-9][.,][0-9]{2})-(?![\w-])"  # 5.00-
    r"|\((?=¤? ?[0-9.,]*[0-9][.,][0-9]{2}\))"  # (5.00)
    r"|(?<![\w.,)])\.(?=[0-9])"  # .5, where the point matters as much as a sign
)


class _Separator(NamedTuple):
    """A sign, or punctuation between digits."""

    symbol: str
    position: int
    optional: bool


def same_value(a: str, b: str) -> bool:
    """Whether `a` and `b` are one value.

    Case, spacing, character width, currency signs, thousands separators, decimal commas and the
    spelling of a date do not matter. Letters, digits, signs and the decimal point do.
    """
    a, b = fold(a), fold(b)
    if a.split() == b.split():
        return True
    amount_a, amount_b = parse_amount(a), parse_amount(b)
    if amount_a and amount_b:
        return amount_a.equals(amount_b)
    date_a, date_b = parse_date(a), parse_date(b)
    if date_a and date_b:
        return date_a.equals(date_b)
    for amount, text, other in ((amount_a, a, b), (amount_b, b, a)):
        may_be_two_numbers = re.search(r"[0-9]\s+[0-9]", other)  # A quantity and a price, say.
        if amount and may_be_two_numbers and (amount.has_fraction or _SHORT_NUMBER.fullmatch(text)):
            return False
    return _same_writing(a, b)


@lru_cache(maxsize=1024)
def significant(text: str) -> tuple[str, list[int]]:
    """The characters of `text` that make its value, folded, and the position of each."""
    folded = fold(text)
    letters, positions = essence(folded)
    kept = list(zip(positions, letters, strict=True))
    kept += [(each.position, each.symbol) for each in _separators(folded) if not each.optional]
    if (amount := parse_amount(folded)) and amount.value < 0:
        known = {position for position, _ in kept}
        kept += [(at, symbol) for at, symbol in enumerate(folded) if symbol in "()-△▲" and at not in known]
    kept.sort(key=lambda pair: pair[0])
    return "".join(character for _, character in kept), [position for position, _ in kept]


def _same_writing(a: str, b: str) -> bool:
    letters = essence(a).text
    if not letters:
        return "".join(a.split()) == "".join(b.split())
    if letters != essence(b).text:
        return False
    (needed_a, all_a), (needed_b, all_b) = _separator_places(a), _separator_places(b)
    return needed_a <= all_b and needed_b <= all_a and (all_a <= all_b or all_b <= all_a)


def _separator_places(folded: str) -> tuple[set[tuple[int, str]], set[tuple[int, str]]]:
    """The separators that cannot be left out, and all of them, each after how many letters and digits."""
    positions = essence(folded).positions
    needed, every = set(), set()
    for separator in _separators(folded):
        place = sum(position < separator.position for position in positions), separator.symbol
        every.add(place)
        if not separator.optional:
            needed.add(place)
    return needed, every


def _separators(folded: str) -> list[_Separator]:
    found = [_Separator(sign[0].replace("(", "-"), sign.start(), False) for sign in _SIGN.finditer(folded)]
    signs = {sign.position for sign in found}
    found += [
        _Separator("-", dash.start(), True) for dash in _DASH.finditer(folded) if dash.start() not in signs
    ]
    for run in _DIGIT_GROUPS.finditer(folded):
        is_long = sum(map(str.isdecimal, run[0])) >= _LONG_NUMBER_DIGITS
        grouped = [
            number.span()
            for number in re.finditer(r"[0-9](?:[0-9.,']*[0-9])?", run[0])
            if is_grouped(number[0])
        ]
        for before, after in pairwise(re.finditer(r"[0-9]+", run[0])):
            between = run[0][before.end() : after.start()]
            if not (symbol := re.search(r"[.,'/:-]", between)):
                continue
            in_grouped = any(start < after.start() < end for start, end in grouped)
            optional = (
                (in_grouped and len(after[0]) == 3)
                or (is_long and symbol[0] == "-")
                or (symbol[0] == "," and between != "," and len(after[0]) != 2)
            )
            position = run.start() + before.end() + symbol.start()
            found.append(_Separator("." if symbol[0] in ",'" else symbol[0], position, optional))
    return found
