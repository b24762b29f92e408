"""Dates as they are printed. Every function here takes folded text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from workbench.text.characters import Span

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_ENGLISH = "january february march april may june july august september october november december".split()
_LAST_SHORT_YEAR = 49
"""A year of two digits up to this one is in the 2000s, and any other in the 1900s."""
_YEAR_BEFORE_ERA = {"令和": 2018, "平成": 1988, "昭和": 1925}

_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er|o)?"
_NAME = r"(?P<name>[^\W\d_]{3,10})"
_YEAR = r"'?(?P<year>[0-9]{4}|[0-9]{2})"
_GAP = r"(?: de | of |[\s,./-]{0,3})"
_FORMS = [
    re.compile(rf"(?<![0-9])(?:{form})(?![0-9])")
    for form in (
        r"(?P<year>[0-9]{4}) ?(?P<by>[./-]) ?(?P<month>[0-9]{1,2}) ?(?P=by) ?(?P<day>[0-9]{1,2})",
        rf"(?P<day>[0-9]{{1,2}}) ?(?P<by>[./-]) ?(?P<either>[0-9]{{1,2}}) ?(?P=by) ?{_YEAR}",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}[\s,./-]{{1,3}}{_YEAR}",
        r"(?P<era>令和|平成|昭和)? ?(?P<year>[0-9]{1,4}) ?[年년] ?(?P<month>[0-9]{1,2}) ?[月월] ?"
        r"(?P<day>[0-9]{1,2}) ?[日일]",
    )
]


class Date(NamedTuple):
    readings: tuple[date, ...]
    """Two if the day and the month could be either way round, and then the day-first one leads."""
    span: Span
    parts: tuple[tuple[Span, Span, Span], ...]
    """For each reading, where its year, month and day are written."""

    @property
    def is_ambiguous(self) -> bool:
        return len(self.readings) > 1

    def equals(self, other: Date) -> bool:
        if self.is_ambiguous and other.is_ambiguous:  # 01/02/2024 is not 02/01/2024.
            return self.readings == other.readings
        return not set(self.readings).isdisjoint(other.readings)

    def differences(self, other: Date) -> tuple[list[Span], list[Span]]:
        """Where each date has a year, month or day that the other has not, under their closest readings."""
        options = []
        for ours, our_parts in zip(self.readings, self.parts, strict=True):
            for theirs, their_parts in zip(other.readings, other.parts, strict=True):
                if unequal := [at for at in range(3) if ours.timetuple()[at] != theirs.timetuple()[at]]:
                    options.append(
                        (sorted(our_parts[at] for at in unequal), sorted(their_parts[at] for at in unequal))
                    )
        return min(options, key=lambda option: len(option[0]), default=([], []))


def parse_date(text: str) -> Date | None:
    """The date that `text` is, as a whole."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    whole = filter(None, (form.fullmatch(text, start, end) for form in _FORMS))
    return next(filter(None, map(_date, whole)), None)


def dates_in(text: str, year: int) -> Iterator[Date]:
    """The dates of `year` in `text`."""
    for form in _FORMS:
        position = 0
        while found := form.search(text, position):
            parsed = _date(found) if _year(found) == year else None
            if parsed:
                yield parsed
            position = found.end() if parsed else found.start() + 1


def _year(found: re.Match[str]) -> int:
    year = int(found["year"])
    if era := found.groupdict().get("era"):
        return year + _YEAR_BEFORE_ERA[era]
    if len(found["year"]) == 2:
        return year + (2000 if year <= _LAST_SHORT_YEAR else 1900)
    return year


def _date(found: re.Match[str]) -> Date | None:
    parts, year = found.groupdict(), _year(found)
    orders: list[tuple[str, str]] = [
        (next(group for group in ("name", "month", "either") if group in parts), "day")
    ]
    if "either" in parts:
        first, second = int(parts["day"]), int(parts["either"])
        if first != second and (parts["by"] != "." or second > 12):  # With dots, the day comes first.
            orders.append(("day", "either"))
    readings, spans = [], []
    for month, day in orders:
        with suppress(ValueError):
            readings.append(date(year, _month(parts[month]), int(parts[day])))
            spans.append((found.span("year"), found.span(month), found.span(day)))
    return Date(tuple(readings), found.span(), tuple(spans)) if readings else None


def _month(name: str) -> int:
    """The number of the month, or 0."""
    if name.isdecimal():
        return int(name)
    for language in _LANGUAGES:
        if number := _month_names(language).get(name):
            return number
    return 0


@cache
def _month_names(language: str) -> dict[str, int]:
    if language == "en":  # Loading Babel would take longer than checking a whole page.
        return {name[:length]: number for number, name in enumerate(_ENGLISH, 1) for length in (3, None)}
    from babel.dates import get_month_names

    names = [
        *get_month_names("wide", locale=language).items(),
        *get_month_names("abbreviated", locale=language).items(),
    ]
    return {name.casefold().rstrip("."): number for number, name in names}
