"""Where a reading differs from a value, and whether that is only a slip of the recogniser."""

from __future__ import annotations

import re
import unicodedata
from math import prod
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from workbench.text.amounts import amounts_in, parse_amount
from workbench.text.certainty import FIRM, LOOK_ALIKES, PLAUSIBLE, SURE_DIGIT, among_digits, chance_of
from workbench.text.characters import Span, essence, fold
from workbench.text.compare import significant
from workbench.text.dates import parse_date
from workbench.text.lines import CERTAIN, Chances, Line

LIKELY = 0.1
"""In a short word, or between a letter and a digit, a slip is forgiven from this probability."""
LETTERS_FOR_A_SLIP = 6
"""One slip is forgiven for each of this many characters of a value."""
SIMILAR = 60
"""Text is a possible misreading of a value from this similarity, out of 100."""

_END_SLACK = 2
"""The ends of the most similar part of a line are tried this many characters to each side."""
_LONG_WORD = re.compile(r"[^\W\d]{5,}")
_CODE_DIGITS = 6
"""With this many digits, a date or a code can be told from another by its digits alone."""


class Mismatch(NamedTuple):
    """One character in which a reading differs from a value. Either side may be empty."""

    claimed: str
    read: str
    claimed_chance: float
    read_chance: float
    in_long_word: bool
    in_code: bool = False
    """Whether it stands between two digits of a long date or code."""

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
    def is_other_digit(self) -> bool:
        """Whether a sure digit was read where the value has another, or none."""
        return self.read.isdecimal() and self.read_chance >= SURE_DIGIT and not self.claimed.isalpha()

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
        return any({self.claimed, self.read} <= group for group in LOOK_ALIKES)


class Alignment(NamedTuple):
    """The part of a line that is most like a value, and how the two differ."""

    start: int
    end: int
    mismatches: list[Mismatch]
    length: int
    """How many significant characters the value has."""
    sources: dict[int, int]
    """For each position in the value, the position in the line that was read in its place, if any."""

    @property
    def is_forgivable(self) -> bool:
        if not self.mismatches or not all(each.is_forgivable for each in self.mismatches):
            return False
        slips = [each for each in self.mismatches if not (each.is_accent or each.is_faded_separator)]
        allowed = min(max(1, self.length // LETTERS_FOR_A_SLIP), self.length - 1)
        chance_of_all = prod(each.claimed_chance for each in slips)
        if chance_of_all >= PLAUSIBLE and all(each.in_long_word for each in slips):
            allowed += 1
        return len(slips) <= allowed


def align(value: str, line: Line) -> Alignment | None:
    """None if no part of `line` is similar to `value`."""
    (ours, our_positions), (theirs, positions) = significant(value), significant(line.text)
    span = _most_similar_span(ours, theirs, positions)
    if span is None:
        return None
    start, end = span
    steps = Levenshtein.editops(ours, theirs[start:end])
    sources = {
        our_positions[block.src_start + offset]: positions[start + block.dest_start + offset]
        for block in steps.as_opcodes()
        if block.tag in ("equal", "replace")
        for offset in range(block.src_end - block.src_start)
    }
    first, last = positions[start], positions[end - 1] + 1
    is_code = _is_code(value, line.text[first:last])
    found = [_mismatch(value, line, step.tag, step.src_pos, start + step.dest_pos, is_code) for step in steps]
    return Alignment(first, last, list(filter(None, found)), len(ours), sources)


def is_similar(a: str, b: str) -> bool:
    """Whether one text could be a misreading of the other, or of a part of it."""
    return fuzz.partial_ratio(essence(fold(a)).text, essence(fold(b)).text) >= SIMILAR


def conflicts(value: str, line: Line) -> list[Mismatch] | None:
    """The characters of `line` that speak against `value`. None if nothing in it is similar."""
    alignment = align(value, line)
    if alignment is None:
        return None
    return alignment.mismatches or _neighbours(line, alignment.start, alignment.end)


def is_contradicted(value: str, line: Line) -> bool | None:
    """Whether a sure character of `line` speaks against `value`. None if nothing in it is similar."""
    mismatches = conflicts(value, line)
    return None if mismatches is None else any(each.is_firm for each in mismatches)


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
            here = among_digits(here)
        own.append(Chances(here, before))
    chances = [*line.chances[:start], *own, *line.chances[end:]]
    return Line(line.text[:start] + core + line.text[end:], boxes, chances)


def _is_code(value: str, read: str) -> bool:
    """Whether `value` is a long date or code, so that a dot in what was `read` is no decimal point."""
    value = fold(value)
    if sum(map(str.isdecimal, value)) < _CODE_DIGITS or parse_amount(value):
        return False
    return bool(parse_date(value)) or not any(amount.has_fraction for amount in amounts_in(fold(read)))


def _most_similar_span(ours: str, theirs: str, positions: list[int]) -> Span | None:
    """The part of `theirs` that is most like `ours`. `positions` say where its characters are in the line."""
    window = fuzz.partial_ratio_alignment(ours, theirs, score_cutoff=SIMILAR)
    if not ours or not theirs or window is None:
        return None
    starts = range(max(0, window.dest_start - _END_SLACK), window.dest_start + _END_SLACK + 1)
    ends = range(window.dest_end - _END_SLACK, min(len(theirs), window.dest_end + _END_SLACK) + 1)

    def cuts_word(index: int) -> bool:
        return 0 < index < len(theirs) and positions[index] - positions[index - 1] <= 1

    def cost(span: Span) -> tuple[int, int, int]:
        part = theirs[slice(*span)]
        return Levenshtein.distance(ours, part), sum(map(cuts_word, span)), abs(len(part) - len(ours))

    start, end = min(((start, end) for start in starts for end in ends if start < end), key=cost)
    return (
        (start, end) if Levenshtein.normalized_similarity(ours, theirs[start:end]) * 100 >= SIMILAR else None
    )


def _mismatch(value: str, line: Line, tag: str, our_index: int, index: int, is_code: bool) -> Mismatch | None:
    """One step of the edit from `value` to `line`. The indices count the significant characters of each."""
    assert line.chances is not None
    (ours, our_positions), (theirs, positions) = significant(value), significant(line.text)
    at = our_positions[min(our_index, len(ours) - 1)]
    if tag == "insert" and theirs[index] == "." and value[:at].rstrip().endswith(","):
        return None  # The comma of a date or of thousands, without its tail.
    claimed = "" if tag == "insert" else ours[our_index]
    if tag == "insert" and theirs[index] in ".:" and value[:at].endswith("-") and is_code:
        claimed, at = "-", at - 1  # The hyphens of a long code are not among its significant characters.
    spelled = claimed and fold(value[at])
    in_long_word = any(word.start() <= at < word.end() for word in _LONG_WORD.finditer(value))
    in_code = is_code and value[at - 1 : at].isdecimal() and value[at + 1 : at + 2].isdecimal()
    if tag != "delete":
        here = line.chances[positions[index]].here
        read_chance = max(chance_of(here, theirs[index]), *here.values())
        return Mismatch(claimed, theirs[index], chance_of(here, spelled), read_chance, in_long_word, in_code)
    previous = positions[index - 1] if index else 0
    following = positions[index] if index < len(theirs) else len(line.text)
    nearby = [odds for each in line.chances[previous : following + 1] for odds in each]
    if in_code and not claimed.isalnum():  # One digit further on, a separator would make another date.
        nearby = nearby[2:]
    chance = max((chance_of(odds, spelled) for odds in nearby), default=0)
    return Mismatch(claimed, "", chance, 1 - chance, in_long_word, in_code)


def _neighbours(line: Line, start: int, end: int) -> list[Mismatch]:
    """What touches a span, as a further digit or a sign does. A lone dot before it may be a speck."""
    assert line.chances is not None
    text, mismatches = line.searchable.folded, []
    for at in (start - 1, end):
        if 0 <= at < len(text) and not text[at].isspace():
            is_speck = text[at] == "." and not text[at - 1 : at].isdecimal()
            chance = 0 if is_speck else chance_of(line.chances[at].here, text[at])
            mismatches.append(Mismatch("", text[at], 0, chance, False))
    return mismatches
