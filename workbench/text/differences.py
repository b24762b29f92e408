"""Which characters of two values differ, for a person to see."""

from __future__ import annotations

from rapidfuzz.distance import Levenshtein

from workbench.text.amounts import parse_amount
from workbench.text.characters import Span, fold
from workbench.text.compare import same_value, significant
from workbench.text.dates import parse_date


def differences(claimed: str, found: str) -> tuple[list[Span], list[Span]]:
    """The spans of `claimed` and of `found` that really differ. Both are empty for the same value."""
    if same_value(claimed, found):
        return [], []
    if (our_date := parse_date(fold(claimed))) and (their_date := parse_date(fold(found))):
        return our_date.differences(their_date)
    whole = significant(claimed), significant(found)
    trimmed = _without_last_zeros(claimed), _without_last_zeros(found)
    (ours, our_positions), (theirs, their_positions) = min(
        whole, trimmed, key=lambda pair: Levenshtein.distance(pair[0][0], pair[1][0])
    )
    edits = [edit for edit in Levenshtein.opcodes(ours, theirs) if edit.tag != "equal"]
    in_claimed = _spans([at for edit in edits for at in our_positions[edit.src_start : edit.src_end]])
    in_found = _spans([at for edit in edits for at in their_positions[edit.dest_start : edit.dest_end]])
    if in_claimed or in_found:
        return in_claimed, in_found
    return _spans(list(range(len(claimed)))), _spans(list(range(len(found))))


def _without_last_zeros(text: str) -> tuple[str, list[int]]:
    """As `significant`, without the zeros that end the fraction of an amount."""
    characters, positions = significant(text)
    if (amount := parse_amount(fold(text))) and amount.has_fraction:
        characters = characters.rstrip("0").removesuffix(".")
    return characters, positions[: len(characters)]


def _spans(positions: list[int]) -> list[Span]:
    spans: list[Span] = []
    for position in positions:
        if spans and position <= spans[-1][1]:
            spans[-1] = spans[-1][0], position + 1
        else:
            spans.append((position, position + 1))
    return spans
