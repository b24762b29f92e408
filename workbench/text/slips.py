"""Weigh a reading by the recogniser's own probabilities: what is sure, what is a slip, what is in doubt."""

from __future__ import annotations

import re
import unicodedata
from math import prod
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from workbench.text.amounts import parse_amount
from workbench.text.characters import UNREAD, fold
from workbench.text.compare import significant
from workbench.text.dates import parse_date
from workbench.text.lines import CERTAIN, Chances, Line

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
LIKELY = 0.1
"""In a short word, or between a letter and a digit, a slip is forgiven from this probability."""
LEGIBLE = 0.9
"""Text is legible if its characters have this mean probability."""
CRISP = 0.99
"""A character is beyond doubt from this probability."""
LETTERS_FOR_A_SLIP = 6
"""One slip is forgiven for each of this many characters of a value."""
SIMILAR = 60
"""Text is a possible misreading of a value from this similarity, out of 100."""

_LOOK_ALIKES = ({"0", "o"}, {"1", "l", "i"})
_END_SLACK = 2
_CODE_DIGITS = 6
_NUMBER = re.compile(r"[0-9]+")
_SPACED_NUMBER = re.compile(r"[0-9]+(?:[ \t.,'/:-][0-9]+)*")


class Edit(NamedTuple):
    """One character in which a reading differs from a value. Either side may be empty."""

    claimed: str
    read: str
    claimed_chance: float
    read_chance: float
    in_long_word: bool
    in_code: bool = False
    """Whether the value is a date or a code, and long enough for its digits alone to tell it from another."""

    @property
    def is_firm(self) -> bool:
        if self._is_look_alike or self.is_accent:
            return False
        return self.read_chance >= FIRM and self.claimed_chance < PLAUSIBLE

    @property
    def is_forgivable(self) -> bool:
        """Never a digit for a digit, a digit more or less, a sign or a decimal point."""
        both = self.claimed + self.read
        if self.is_accent or self.is_faded_separator:
            return True
        if self._is_look_alike:
            return self.claimed_chance > 0 or both in ("il", "li")
        if all(unicodedata.category(character)[0] in "LM" for character in both):
            if self.in_long_word:
                return self.claimed_chance >= PLAUSIBLE or self.read_chance < FIRM
            return self.claimed_chance >= LIKELY
        return len(both) == 2 and both.isalnum() and not both.isdecimal() and self.claimed_chance >= LIKELY

    @property
    def is_accent(self) -> bool:
        """A speck makes one, and faint print loses one."""
        return all("\u0300" <= character <= "\u036f" for character in self.claimed + self.read)

    @property
    def is_faded_separator(self) -> bool:
        """Whether the thin stroke between two parts of a date or a code was read as another, or missed."""
        is_separator = self.claimed in ("/", "-") and self.read in ("/", "-", ":", ".", "")
        return self.in_code and is_separator and self.claimed_chance > 0

    @property
    def _is_look_alike(self) -> bool:
        return any({self.claimed, self.read} <= group for group in _LOOK_ALIKES)


class Alignment(NamedTuple):
    """The part of a line that is most like a value, and how the two differ."""

    start: int
    end: int
    edits: list[Edit]
    length: int
    """How many significant characters the value has."""
    sources: dict[int, int]
    """For each position in the value, the position in the line that was read in its place, if any."""

    @property
    def is_forgivable(self) -> bool:
        if not self.edits or not all(edit.is_forgivable for edit in self.edits):
            return False
        slips = [edit for edit in self.edits if not (edit.is_accent or edit.is_faded_separator)]
        allowed = min(max(1, self.length // LETTERS_FOR_A_SLIP), self.length - 1)
        if all(edit.in_long_word for edit in slips) and prod(e.claimed_chance for e in slips) >= PLAUSIBLE:
            allowed += 1
        return len(slips) <= allowed


def align(value: str, line: Line) -> Alignment | None:
    """None if no part of `line` is similar to `value`."""
    (ours, our_positions), (theirs, positions) = significant(value), significant(line.text)
    window = fuzz.partial_ratio_alignment(ours, theirs, score_cutoff=SIMILAR)
    if not ours or not theirs or window is None:
        return None
    starts = range(max(0, window.dest_start - _END_SLACK), window.dest_start + _END_SLACK + 1)
    ends = range(window.dest_end - _END_SLACK, min(len(theirs), window.dest_end + _END_SLACK) + 1)

    def cuts_word(index: int) -> bool:
        return 0 < index < len(theirs) and positions[index] - positions[index - 1] <= 1

    def cost(span: tuple[int, int]) -> tuple[int, int, int]:
        part = theirs[slice(*span)]
        return Levenshtein.distance(ours, part), sum(map(cuts_word, span)), abs(len(part) - len(ours))

    start, end = min(((start, end) for start in starts for end in ends if start < end), key=cost)
    if Levenshtein.normalized_similarity(ours, theirs[start:end]) * 100 < SIMILAR:
        return None
    assert line.chances is not None
    long_words = [word.span() for word in re.finditer(rf"[^\W\d]{{{LETTERS_FOR_A_SLIP - 1},}}", value)]
    is_code = sum(map(str.isdecimal, ours)) >= _CODE_DIGITS and not parse_amount(fold(value))
    steps, edits = Levenshtein.editops(ours, theirs[start:end]), []
    for step in steps:
        tag, our_index, their_index = step.tag, step.src_pos, step.dest_pos
        index, our_position = start + their_index, our_positions[min(our_index, len(ours) - 1)]
        in_long_word = any(first <= our_position < last for first, last in long_words)
        claimed = "" if tag == "insert" else ours[our_index]
        spelled = claimed and fold(value[our_position])
        in_code = is_code and our_position > 0 and value[our_position - 1].isdecimal()
        if tag == "insert" and theirs[index] == "." and value[:our_position].rstrip().endswith(","):
            continue  # The comma of a date or of thousands, without its tail.
        if tag == "delete":
            after = positions[index - 1] + 1 if index else 0
            until = positions[index] + 1 if index < len(theirs) else len(line.text)
            nearby = [odds for each in line.chances[max(0, after - 1) : until] for odds in each]
            chance = max(_chance(odds, spelled) for odds in nearby)
            edits.append(Edit(claimed, "", chance, 1 - chance, in_long_word, in_code))
        else:
            here = line.chances[positions[index]].here
            read_chance = max(_chance(here, theirs[index]), *here.values())
            chance = _chance(here, spelled)
            edits.append(Edit(claimed, theirs[index], chance, read_chance, in_long_word, in_code))
    sources = {
        our_positions[block.src_start + offset]: positions[start + block.dest_start + offset]
        for block in steps.as_opcodes()
        if block.tag in ("equal", "replace")
        for offset in range(block.src_end - block.src_start)
    }
    return Alignment(positions[start], positions[end - 1] + 1, edits, len(ours), sources)


def conflicts(value: str, line: Line) -> list[Edit] | None:
    """The characters of `line` that speak against `value`. None if nothing in it is similar."""
    alignment = align(value, line)
    if alignment is None:
        return None
    return alignment.edits or _neighbours(line, alignment.start, alignment.end)


def is_contradicted(value: str, line: Line) -> bool | None:
    """Whether a sure character of `line` speaks against `value`. None if nothing in it is similar."""
    edits = conflicts(value, line)
    return None if edits is None else any(edit.is_firm for edit in edits)


def corrected(value: str, line: Line, alignment: Alignment) -> Line:
    """`line` with `value` written over the aligned part, so that its neighbours can be checked as usual."""
    assert line.chances is not None
    positions = significant(value)[1]
    core, start, end = value[positions[0] : positions[-1] + 1], alignment.start, alignment.end
    boxes = np.vstack([line.boxes[:start], np.tile(line[start:end].box, (len(core), 1)), line.boxes[end:]])
    own = []
    for position, character in enumerate(fold(core), positions[0]):
        source = alignment.sources.get(position)
        here, before = CERTAIN if source is None else line.chances[source]
        if source is not None and character.isdecimal() and not line.text[source].isdecimal():
            here = _among_digits(here)
        own.append(Chances(here, before))
    chances = [*line.chances[:start], *own, *line.chances[end:]]
    return Line(line.text[:start] + core + line.text[end:], boxes, chances)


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
            is_faded = len(fraction) <= 2 if digit[0] else _chance(passed_over, ".") >= STRAY_MARK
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


def _among_digits(chances: dict[str, float]) -> dict[str, float]:
    """The probabilities for a character, given that it is a digit."""
    digits = {digit: chances.get(digit, 0) + _look_alike_chance(chances, digit) for digit in "0123456789"}
    total = sum(digits.values())
    return {digit: chance / total for digit, chance in digits.items()} if total else chances


def _new_digit_chance(chances: dict[str, float], known: str) -> float:
    return max(
        (chance for other, chance in chances.items() if other.isdecimal() and other not in known), default=0
    )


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
    return len(chances) >= LETTERS_FOR_A_SLIP or min(chances) >= FIRM


def is_crisp(line: Line) -> bool:
    """Whether every letter and digit of a reading is beyond doubt."""
    return is_legible(line) and min(_letter_chances(line)) >= CRISP


def _letter_chances(line: Line) -> list[float]:
    pairs = zip(line.text, line.chances or (), strict=True)
    return [max(each.here.values()) for character, each in pairs if character.isalnum()]


def _neighbours(line: Line, start: int, end: int) -> list[Edit]:
    """What touches a span, as a further digit or a sign does. A lone dot before it may be a speck."""
    assert line.chances is not None
    text, edits = line.searchable.folded, []
    for at in (start - 1, end):
        if 0 <= at < len(text) and not text[at].isspace():
            is_speck = text[at] == "." and not text[at - 1 : at].isdecimal()
            chance = 0 if is_speck else _chance(line.chances[at].here, text[at])
            edits.append(Edit("", text[at], 0, chance, False))
    return edits


def _chance(chances: dict[str, float], character: str) -> float:
    if character in (".", ","):
        return chances.get(".", 0) + chances.get(",", 0)
    return chances.get(character, 0)


def _look_alike_chance(chances: dict[str, float], digit: str) -> float:
    return sum(chances.get(other, 0) for group in _LOOK_ALIKES if digit in group for other in group - {digit})
