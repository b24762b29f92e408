"""What several readings of one box say, together, about a value."""

from __future__ import annotations

from collections.abc import Iterable

from rapidfuzz.distance import Hamming

from workbench.text import certainty, slips
from workbench.text.amounts import parse_amount
from workbench.text.characters import UNREAD, fold, is_wide
from workbench.text.checks import Box
from workbench.text.compare import significant
from workbench.text.lazy import lazy
from workbench.text.lines import Line
from workbench.text.occurrences import BESIDE_UNREAD
from workbench.text.places import LOST_POINT, BoxContents, Place, look_in

UNCLEAR = "the print is too unclear to tell"
DISAGREE = "two readings disagree"

_USUAL_READINGS = 4
"""More readings than this are taken only of a box that may well hold the value."""
_DISTINCT_LENGTH = 4
"""A value of fewer letters is too likely to stand elsewhere by chance. A Japanese one counts as two."""
_SMALL_PRINT = 12
"""In text lower than this many pixels, every reading may lose the same thin character."""
_NEAR_MISS = 0.25
"""A box that holds the value with at most this share of it changed was misread, not misplaced."""


class Votes:
    def __init__(self, value: str, box: Box, readings: Iterable[list[Line]]) -> None:
        """Take `readings` one at a time, until they settle whether `value` is in `box`.

        A reading that shows the value is a vote for it, or two if its digits are beyond doubt. One that
        shows another number is a vote against, and one with room for a faded point is two. A lead of two
        ends the reading, and any lead confirms.
        """
        self.value = value
        self.place: Place | None = None
        """Set if the value is confirmed."""
        self.words: list[Line] = []
        """What each reading shows in the box, if anything."""
        self._seen: list[BoxContents] = []
        lead = 0
        place: Place | None = None
        for lines in readings:
            contents = look_in(box, value, lines)
            if place and not contents.words:  # The box barely reaches the text, and this reading is off it.
                contents = look_in(place.box, value, lines)
            self._seen.append(contents)
            if contents.words:
                self.words.append(contents.words)
            place = place or contents.place
            lead += self._vote(contents)
            if lead >= 2 or self._plainly_show_other_text():
                break
            if len(self._seen) >= _USUAL_READINGS and not (place or any(map(self._may_be_value, self.words))):
                break
        if lead > 0:
            self.place = place

    @property
    def found(self) -> str | None:
        """The surest reading."""
        return max(self.words, key=certainty.confidence).plain if self.words else None

    @property
    def doubt(self) -> str:
        """Why the value may be in the box after all, if it may."""
        if any(contents.place for contents in self._seen):
            return DISAGREE
        if doubt := next((contents.doubt for contents in self._seen if contents.doubt), ""):
            return doubt
        if not significant(self.value)[0]:
            return "the recogniser is unreliable on a lone symbol"
        like = [words for words in self.words if self._may_be_value(words)]
        against = [words for words in self.words if self._speaks_against(words)]
        return UNCLEAR if like and len(like) >= len(against) else ""

    @property
    def agreed(self) -> Line | None:
        """A legible reading that at least two, and at least half, of the readings share."""
        texts = [significant(words.text)[0] for words in self.words]
        for words, text in zip(self.words, texts, strict=True):
            if texts.count(text) >= max(2, len(texts) / 2) and certainty.is_legible(words):
                return words
        return None

    @property
    def is_near_miss(self) -> bool:
        """Whether a reading is the value with a character or a few changed."""
        if any(0 < len(each.mismatches) <= _NEAR_MISS * each.length for each in self._alignments):
            return True
        return any(_is_one_off(self.value, words.text) for words in self.words)

    @property
    def is_unlike_value(self) -> bool:
        """Whether no reading is like the value, and that is unlikely to be due to bad print."""
        if self._alignments:
            return False
        length = sum(2 if is_wide(character) else 1 for character in significant(self.value)[0])
        if length >= _DISTINCT_LENGTH:
            return True
        sure_enough = certainty.CRISP if self.is_near_miss else certainty.LEGIBLE
        return any(certainty.confidence(words) >= sure_enough for words in self.words)

    def may_be_blurred(self, words: Line) -> bool:
        """Whether `words` are small print that is like the value, but for a lost or a misread character."""
        if words.height >= _SMALL_PRINT or not self._alignments:
            return False
        mismatches = [each for alignment in self._alignments for each in alignment.mismatches]
        only_letters = all((each.claimed + each.read).isalpha() for each in mismatches)
        return _shape(words.text) != _shape(self.value) or (only_letters and not certainty.is_crisp(words))

    @property
    def has_other_number(self) -> bool:
        return any(map(self._is_other_number, self.words))

    @lazy
    def _alignments(self) -> list[slips.Alignment]:
        return [alignment for words in self.words if (alignment := slips.align(self.value, words))]

    def _vote(self, contents: BoxContents) -> int:
        if contents.place:
            return 2 if contents.is_crisp else 1
        if contents.doubt == LOST_POINT:
            return -2
        is_other_number = contents.words is not None and self._is_other_number(contents.words)
        return -1 if is_other_number or contents.doubt == BESIDE_UNREAD else 0

    def _may_be_value(self, words: Line) -> bool:
        return slips.is_contradicted(self.value, words) is False

    def _speaks_against(self, words: Line) -> bool:
        is_contradicted = slips.is_contradicted(self.value, words)
        return certainty.is_legible(words) if is_contradicted is None else is_contradicted

    def _plainly_show_other_text(self) -> bool:
        are_crisp = len(self.words) == len(self._seen) and all(map(certainty.is_crisp, self.words))
        return are_crisp and bool(self.agreed) and not any(map(self._may_be_value, self.words))

    def _is_other_number(self, words: Line) -> bool:
        """Whether `words` have a digit, a sign or a decimal point where the value has another, or none."""
        conflicts = slips.conflicts(self.value, words)
        if conflicts is None:  # One wrong digit leaves nothing similar in a short number.
            read = words.plain.strip(UNREAD + " ")
            is_sure = certainty.confidence(words) >= certainty.SURE_DIGIT
            return is_sure and bool(parse_amount(fold(read)) and parse_amount(fold(self.value)))
        marks = ("-", ".", "(") if parse_amount(fold(self.value)) else ("-", ".")
        has_other_mark = any(
            each.read in marks and not each.claimed and each.read_chance for each in conflicts
        )
        return has_other_mark or any(each.is_other_digit for each in conflicts)


def _is_one_off(value: str, read: str) -> bool:
    """Whether they differ in one digit or one letter. Short values that do are too unlike to be aligned."""
    return (
        _shape(value) == _shape(read) and Hamming.distance(significant(value)[0], significant(read)[0]) == 1
    )


def _shape(text: str) -> list[str]:
    """The significant characters of `text`, with all digits alike and all letters alike."""
    return ["0" if each.isdecimal() else "a" if each.isalpha() else each for each in significant(text)[0]]
