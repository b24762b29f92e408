"""Pick items of a batch by what they hold, what went wrong, or what the reviewer said."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from workbench.errors import InputError
from workbench.formats.items import Item
from workbench.geometry.coordinates import OUT_OF_BOUNDS, REVERSED
from workbench.review.ledger import VERDICTS, Ledger

FLAGS = (OUT_OF_BOUNDS, REVERSED)

# A problem is a sentence, also in exported files. The first kind with a phrase in it is its kind.
_PROBLEM_KINDS = (
    ("unreadable reply", ("a coordinate is missing",)),
    ("errored", ("the request errored",)),
    ("expired", ("the request expired",)),
    ("canceled", ("the request was canceled",)),
    ("not answered yet", ("unsent: ", "running: ", "unsure: ")),
    ("refused", ("Claude refused",)),
    ("cut off", ("cut off",)),
    ("missing image", ("is missing",)),
    ("ambiguous image", ("several images match", "has several pages")),
    ("outside the folder", ("leads outside",)),
    ("unreadable image", ("cannot read ", "has changed", "unreadable: ")),
    ("unknown model", ("name the tier",)),
    ("broken line", ("not valid JSON", "not a JSON object", "has a wrong value", "no image", "line ")),
    ("unreadable reply", ("reply", "number", "coordinates")),
)


def problem_kind(problem: str) -> str:
    kinds = (kind for kind, phrases in _PROBLEM_KINDS if any(part in problem for part in phrases))
    return next(kinds, "other")


def flags_of(item: Item) -> set[str]:
    with suppress(InputError):
        return {flag for marks in item.place() for flags in marks.flags for flag in flags}
    return set()


def select(
    ledger: Ledger,
    indices: Iterable[int],
    *,
    label: str | None = None,
    flag: str | bool | None = None,
    problem: str | bool | None = None,
    model: str | None = None,
    verdict: str | None = None,
) -> list[int]:
    """The indices whose items meet every condition that is given. True means any, False none."""
    if isinstance(flag, str) and flag not in FLAGS:
        raise InputError(f"a flag is {' or '.join(FLAGS)}, not {flag!r}")
    if verdict not in (None, *VERDICTS, "unreviewed"):
        raise InputError(f"a verdict is {', '.join(VERDICTS)} or unreviewed, not {verdict!r}")
    items, kept = ledger.items, list(indices)
    if model is not None:
        kept = [i for i in kept if items[i].model == model]
    if isinstance(problem, str):
        kept = [i for i in kept if (text := items[i].problem) and problem_kind(text) == problem]
    elif problem is not None:
        kept = [i for i in kept if bool(items[i].problem) == problem]
    if label is not None:
        kept = [i for i in kept if label in items[i].marks.labels]
    if isinstance(flag, str):
        kept = [i for i in kept if flag in flags_of(items[i])]
    elif flag is not None:
        kept = [i for i in kept if bool(flags_of(items[i])) == flag]
    if verdict is not None:
        said = {index: given.verdict for index, given in ledger.verdicts(kept).items()}
        kept = [i for i in kept if not items[i].problem and (said.get(i) or "unreviewed") == verdict]
    return kept
