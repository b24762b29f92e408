"""Find a value in a longer text, as whole words and whole numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from workbench.text.amounts import CURRENCY_CODES, Amount, amounts_in, parse_amount, spaced_numbers
from workbench.text.characters import UNREAD, Essence, Span, essence, fold, is_word_letter
from workbench.text.compare import same_value
from workbench.text.dates import Date, dates_in, parse_date
from workbench.text.lazy import lazy

BESIDE_UNREAD = "a character beside it could not be read"

_UNITS = CURRENCY_CODES | frozenset("x g kg mg lb lbs oz l ml mm cm km pc pcs ea h st nd rd th".split())
"""Letters that may touch a whole number without making it an identifier."""
_MULTIPLIERS = "千万億만"
_LIKE_A_MINUS = "~一ー△▲"
_CONTEXT_CHARACTERS = 12
_NUMBER_BEFORE = re.compile(r"(?:[0-9][.,']?|(?<![\w.,)])\.|(?<![0-9a-z-])-¤?)\Z")
_BRACKETED_PRICE = re.compile(r"[0-9.,]*[0-9][.,][0-9]{2}\)")
_NUMBER_AFTER = re.compile(r"[.,']?[0-9]|(?<=[.,][0-9]{2})-(?![\w-])")


class Occurrence(NamedTuple):
    start: int
    end: int
    attached: tuple[int, ...] = ()
    """The positions of neighbours that may belong to it, such as the `A` of `A-17` for `17`."""
    doubt: str = ""
    """Why it cannot count as the value, wherever the box lies."""
    note: str = ""


class Searchable:
    """A text, prepared to be searched for many values."""

    def __init__(self, text: str) -> None:
        self.folded = fold(text)

    def find(self, value: str) -> list[Occurrence]:
        """Every place where `value` is written, in any of the ways that `same_value` allows."""
        value, letters, amount, date = _prepared(value)
        if not value:
            return []
        notes: dict[Span, str] = {}
        if amount:
            notes = {each.span: "" for each in self._amounts.get(amount.value, ()) if each.equals(amount)}
        elif date:
            for each in dates_in(self.folded, date.readings[0].year):
                if each.equals(date):
                    unsure = each.is_ambiguous and not date.is_ambiguous
                    notes[each.span] = "the day and the month could be either way round" if unsure else ""
        for start, end in self._as_written(value, letters):
            is_new = not any(start < stop and begin < end for begin, stop in notes)
            if is_new and not (amount and self._is_one_amount(start, end)):
                notes[start, end] = ""
        is_price = bool(amount and amount.has_fraction)
        return [self._occurrence(value, span, is_price, notes[span]) for span in sorted(notes)]

    @lazy
    def essence(self) -> Essence:
        return essence(self.folded)

    @lazy
    def _amounts(self) -> dict[Decimal, list[Amount]]:
        by_value = defaultdict(list)
        for amount in amounts_in(self.folded):
            by_value[amount.value].append(amount)
        return by_value

    def _is_one_amount(self, start: int, end: int) -> bool:
        """Whether the span is an amount, which is compared by its value alone, with the sign around it."""
        return parse_amount(self.folded[start:end]) is not None

    @lazy
    def _spaced_numbers(self) -> list[Span]:
        return spaced_numbers(self.folded)

    def _as_written(self, value: str, wanted: str) -> Iterator[Span]:
        """The places that have the letters and digits of `value`, and punctuation that agrees with it."""
        letters, positions = self.essence
        if not wanted:
            yield from (
                found.span() for found in re.finditer(rf"(?<!\S){re.escape(value)}(?!\S)", self.folded)
            )
            return
        at = letters.find(wanted)
        while at >= 0:
            span = positions[at], positions[at + len(wanted) - 1] + 1
            start, end = self._with_punctuation(value, span)
            if self._is_whole(start, end) and same_value(value, self.folded[start:end]):
                yield start, end
            at = letters.find(wanted, at + 1)

    def _with_punctuation(self, value: str, span: Span) -> Span:
        """The span, with the punctuation that both `value` and the text have at its ends."""
        (start, end), text, positions = span, self.folded, essence(value).positions
        if not positions:
            return span
        for symbol in reversed(value[: positions[0]].replace(" ", "")):
            if text.endswith((symbol, symbol + " "), 0, start):
                start = text.rindex(symbol, 0, start)
        for symbol in value[positions[-1] + 1 :].replace(" ", ""):
            if text.startswith((symbol, " " + symbol), end):
                end = text.index(symbol, end) + 1
        return start, end

    def _is_whole(self, start: int, end: int) -> bool:
        """Whether the span cuts neither a word nor a number, and leaves out no sign."""
        text = self.folded
        for at in (start, end):
            if 0 < at < len(text) and is_word_letter(text[at - 1]) and is_word_letter(text[at]):
                return False
        if text[start].isdecimal() and _NUMBER_BEFORE.search(text, max(0, start - 2), start):
            return False
        if text[start - 1 : start] == "(" and _BRACKETED_PRICE.match(text, start):
            return False
        return not (text[end - 1].isdecimal() and _NUMBER_AFTER.match(text, end))

    def _occurrence(self, value: str, span: Span, is_price: bool, note: str) -> Occurrence:
        (start, end), text = span, self.folded
        before = text[max(0, start - _CONTEXT_CHARACTERS) : start][::-1]
        after = text[end : end + _CONTEXT_CHARACTERS]
        attached = []
        if distance := _attachment(text[start], before, is_price, backwards=True):
            attached.append(start - distance)
        if distance := _attachment(text[end - 1], after, is_price, backwards=False):
            attached.append(end - 1 + distance)
        doubt = ""
        if any(first < start < last or first < end < last for first, last in self._spaced_numbers):
            doubt = "it may be part of a longer number"
        if UNREAD in before[:1] + after[:1]:
            doubt = BESIDE_UNREAD
        return Occurrence(*self._with_punctuation(value, span), tuple(attached), doubt, note)


@lru_cache(maxsize=256)
def _prepared(value: str) -> tuple[str, str, Amount | None, Date | None]:
    folded = fold(value).strip()
    return folded, essence(folded).text, parse_amount(folded), parse_date(folded)


def _attachment(edge: str, beyond: str, is_price: bool, *, backwards: bool) -> int:
    """How far from a value's last character, `edge`, is one that may belong to it. 0 if none is.

    `beyond` holds the characters that follow, leading away from the value.
    """
    if not edge.isalnum() or not beyond:
        return 0
    if re.match(r"[-/_][0-9a-z]", beyond) or (edge.isdecimal() and re.match(r":[0-9]", beyond)):
        return 2
    if not edge.isdecimal():
        return int(is_word_letter(edge) and beyond[0].isdecimal())
    if backwards and re.match(r" -(?:\s|$)", beyond):  # A minus, or only a dash.
        return 2
    if beyond[0] in (_LIKE_A_MINUS if backwards else _MULTIPLIERS):
        return 1
    if not is_price and (letters := re.match(r"[a-z]+", beyond)):
        return int((letters[0][::-1] if backwards else letters[0]) not in _UNITS)
    return 0
