"""How sure a reading is, going by the probabilities that the recogniser gave its characters."""

from __future__ import annotations

import re

from workbench.text.amounts import parse_amount
from workbench.text.characters import UNREAD, fold
from workbench.text.dates import parse_date
from workbench.text.lines import Chances, Line

SURE_DIGIT = 0.6
"""A digit confirms a value from this probability."""
RIVAL = 0.15
"""Another digit stops a match from this probability."""
STRAY_MARK = 0.05
"""A sign or a decimal point that was passed over stops a match from this probability."""
FIRM = 0.9
"""A character contradicts a value from this probability, if the value's own is below `PLAUSIBLE`."""
PLAUSIBLE = 0.005
"""The value's own character may be the printed one from this probability."""
LEGIBLE = 0.9
"""Text is legible if its characters have this mean probability."""
CRISP = 0.99
"""A character is beyond doubt from this probability."""
LOOK_ALIKES = ({"0", "o"}, {"1", "l", "i"})

_SHORT_READING = 6
"""A reading of fewer characters is legible only if each of them is `FIRM`."""
_NUMBER = re.compile(r"[0-9]+")
_SPACED_NUMBER = re.compile(r"[0-9]+(?:[ \t.,'/:-][0-9]+)*")


def digits_are_sure(line: Line, start: int, end: int) -> bool:
    """Whether no digit of the span has a rival, and no digit or sign may be missing from it."""
    if line.chances is None:
        return True
    text = line.searchable.folded
    for number in re.finditer(r"[0-9]+(?:[.,][0-9]+)*", text[start:end]):
        first, last = start + number.start(), start + number.end()
        if not all(_is_sure(text, at, line.chances[at]) for at in range(first, last)):
            return False
        after = line.chances[last].before if last < len(text) else {}
        if _new_digit_chance(after, text[last - 1 : last + 1]) >= RIVAL:
            return False
        outside = [at for at in (first - 1, last) if 0 <= at < len(text) and not start <= at < end]
        if any(_may_be_digit(text[at], line.chances[at]) for at in outside):
            return False
        is_price = re.search(r"[.,][0-9]{2}$", number[0])
        if first == start and line.chances[first].before.get("-", 0) >= STRAY_MARK:
            return False
        if is_price and (first, last) == (start, end) and _may_be_bracketed(line, first, last):
            return False
        beside = [first - 1] if first == start or is_price else []
        if is_price:  # Some tills print the minus last.
            beside.append(last)
        if any(_may_be_minus(text[at], line.chances[at]) for at in beside if 0 <= at < len(text)):
            return False
    return True


def digits_are_crisp(line: Line) -> bool:
    """Whether every digit of a reading is beyond doubt."""
    pairs = zip(line.searchable.folded, line.chances or (), strict=False)
    return all(each.here.get(character, 0) >= CRISP for character, each in pairs if character.isdecimal())


def may_lack_point(value: str, line: Line, start: int, end: int) -> bool:
    """Whether the span may be an amount with a faded decimal point, where `value` has none."""
    if line.chances is None or parse_date(fold(value)):
        return False
    text, numbers = line.searchable.folded[start:end], _NUMBER.findall(fold(value))
    for number in _SPACED_NUMBER.finditer(text):
        for digit in re.finditer(r"(?<=[0-9])\s?(?=[0-9])", number[0]):
            whole, fraction = number[0][: digit.start()], number[0][digit.end() :]
            passed_over = line.chances[start + number.start() + digit.end()].before
            is_faded = len(fraction) <= 2 if digit[0] else chance_of(passed_over, ".") >= STRAY_MARK
            is_amount = any(parse_amount(whole + point + fraction) for point in ".,")
            digits = re.sub(r"\D", "", whole)[-1] + fraction
            if is_faded and is_amount and any(each.endswith(digits) for each in numbers):
                return True
    return False


def _is_sure(text: str, at: int, chances: Chances) -> bool:
    here, before = chances
    if not here or not text[at].isdecimal():
        return True
    return (
        here.get(text[at], 0) + _look_alike_chance(here, text[at]) >= SURE_DIGIT
        and _new_digit_chance(here, text[at]) < RIVAL
        and _new_digit_chance(before, text[max(0, at - 1) : at + 1]) < RIVAL
    )


def among_digits(chances: dict[str, float]) -> dict[str, float]:
    """The probabilities for a character, given that it is a digit."""
    digits = {digit: chances.get(digit, 0) + _look_alike_chance(chances, digit) for digit in "0123456789"}
    total = sum(digits.values())
    return {digit: chance / total for digit, chance in digits.items()} if total else chances


def _new_digit_chance(chances: dict[str, float], known: str) -> float:
    return max(
        (chance for other, chance in chances.items() if other.isdecimal() and other not in known), default=0
    )


def _may_be_bracketed(line: Line, first: int, last: int) -> bool:
    """Whether a price may stand in the brackets that make it negative, of which one or both were missed."""
    assert line.chances is not None
    before, after = line.text[:first], line.text[last:]
    lacks_opening = after.startswith(")") and "(" not in before
    lacks_closing = before.endswith("(") and ")" not in after
    return lacks_opening or lacks_closing or line.chances[first].before.get("(", 0) >= STRAY_MARK


def _may_be_digit(character: str, chances: Chances) -> bool:
    """A worn 1 is often read as a bracket or a bar."""
    return not character.isspace() and _new_digit_chance(chances.here, "") >= RIVAL


def _may_be_minus(character: str, chances: Chances) -> bool:
    """In small print, a minus is often read as a dot, a tilde or an equals sign."""
    if character not in ".,·=~_" or not chances.here:
        return False
    return chances.here.get("-", 0) >= PLAUSIBLE or (character in "=~" and max(chances.here.values()) < FIRM)


def confidence(line: Line) -> float:
    """The mean probability of the letters and digits of a reading, or 0 if it has none."""
    chances = _letter_chances(line)
    return sum(chances) / len(chances) if chances else 0


def is_legible(line: Line) -> bool:
    """Whether a reading can be quoted against a value. One doubtful character spoils a short one."""
    chances = _letter_chances(line)
    if UNREAD in line.text or confidence(line) < LEGIBLE:
        return False
    return len(chances) >= _SHORT_READING or min(chances) >= FIRM


def is_crisp(line: Line) -> bool:
    """Whether every letter and digit of a reading is beyond doubt."""
    return is_legible(line) and min(_letter_chances(line)) >= CRISP


def _letter_chances(line: Line) -> list[float]:
    pairs = zip(line.text, line.chances or (), strict=True)
    return [max(each.here.values()) for character, each in pairs if character.isalnum()]


def chance_of(chances: dict[str, float], character: str) -> float:
    """The probability of `character`. A point and a comma count as one."""
    if character in (".", ","):
        return chances.get(".", 0) + chances.get(",", 0)
    return chances.get(character, 0)


def _look_alike_chance(chances: dict[str, float], digit: str) -> float:
    return sum(chances.get(other, 0) for group in LOOK_ALIKES if digit in group for other in group - {digit})
