"""The verdicts in plain sentences. `faults` has those for a fault that was found."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from workbench.data.marks import OUT_OF_BOUNDS, REVERSED
from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.hypotheses import are_fractions, largest_number, too_few_tokens
from workbench.diagnosis.misfits import FitCount
from workbench.diagnosis.outliers import Cluster
from workbench.diagnosis.scores import IN_FORCE
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.readings import RESIZED

_FEW_MARKS = 5
_NEARLY_AS_GOOD = 3
"""Log odds."""
_WORTH_SAYING = 3
"""Original pixels."""
_UNSEEN_ON_PHOTOS = 0.2
"""On one photograph, a fault may move boxes by this share of their size without showing."""


def paragraph(verdict: str, sentences: Sequence[str]) -> str:
    first, *others = sentences
    return " ".join([f"{verdict.capitalize()}: {first}", *(text[0].upper() + text[1:] for text in others)])


def noun(images: Sequence[ImageEvidence]) -> str:
    kinds = [kind for kind in ("boxes", "points") if any(len(getattr(e.item.marks, kind)) for e in images)]
    return " and ".join(kinds)


def title(hypothesis: Hypothesis, image: ImageEvidence) -> str:
    """On mapped numbers, to try a pipeline's mistake is to undo it."""
    reading = hypothesis or image.item.reading
    if not image.item.mapped or reading.about != "pipeline":
        return reading.title
    return "As given" if reading == RESIZED else f"Undo {reading.title.lower()}"


def aligned(cluster: Cluster) -> str:
    table, images, count = cluster.table, cluster.table.images, cluster.decision.fit_count
    where = f" on the {len(cluster.members):,} images read" if len(cluster.members) > 1 else ""
    text = (
        f"the {noun(images)}{where} fit {_checked_against(images)} well beyond chance, "
        "and no known mistake, scale or offset fits better."
    )
    if count and count.fitting < count.marks:
        text += f" Of the {count.marks:,} that were checked, {count.marks - count.fitting:,} may be strays."
    fits_as_well = table.support.total > table.support.total[IN_FORCE] - _NEARLY_AS_GOOD
    unseen = table.apart(IN_FORCE)[fits_as_well].max() / images[0].zoom.min()
    if table.support.printed_share[IN_FORCE] < THRESHOLDS.min_printed:
        boxes = np.vstack([image.item.place().boxes.array for image in images])
        extent = np.median(boxes[:, 2:] - boxes[:, :2])
        unseen = max(unseen, _UNSEEN_ON_PHOTOS * extent / math.sqrt(len(images)))
    if unseen >= _WORTH_SAYING:
        text += f" A fault of up to {unseen:,.0f} px could go unseen."
    return text


def undecided(cluster: Cluster) -> str:
    table, images, decision = cluster.table, cluster.table.images, cluster.decision
    marks, basis = noun(images), _checked_against(images)
    more = "More true boxes" if images[0].has_truth else "More images, or two or three true boxes,"
    if decision.repeat:
        across, down = decision.repeat
        line, length = ("column", across) if across else ("row", down)
        return (
            f"the layout repeats, and a shift by a {line} ({abs(length):,.0f} px) fits as well, so these "
            f"{marks} may be a whole {line} off. Two or three true boxes would settle it."
        )
    if decision.rivals:
        first, second = (title(hypothesis, images[0]) for hypothesis in decision.rivals)
        doubt = f"the {marks} look misplaced, but " if all(decision.rivals) else ""
        return f'{doubt}"{first}" and "{second}" fit {basis} about equally well. {more} would settle it.'
    if decision.is_warped:
        return (
            f"{_under(cluster)}, many of the boxes would fit better a little to one side, and no reading, "
            "scale or offset clearly puts them all right. A skew does that, or a part of the image in a "
            f"frame of its own. {more} would tell more."
        )
    if decision.fit_count:
        return _partial_fit(cluster, decision.fit_count)
    if table.support.marks[IN_FORCE] < _FEW_MARKS or table.support.fitting_share[table.best] > 0.5:
        text = f"these {marks} fit {basis} too weakly to rule out chance."
        if table.scores[table.best] > 0:
            text += f" They fit best {_under(cluster, 'under')}."
        return f"{text} {more} would settle it."
    text = f"no reading, scale or offset makes these {marks} fit {basis}."
    if table.support.printed_share[IN_FORCE] < THRESHOLDS.min_printed or table.clicks_only:
        return f"{text} The pixels say little about marks like these. {more} would settle it."
    if are_fractions(images) or images[0].has_truth or _flagged(images):
        return f"{text} Check what was sent, and which unit and order the prompt asks for."
    return (
        f"{text} The {marks} themselves look poor, or belong to other images, or mark things that have no "
        "clear outline."
    )


def _partial_fit(cluster: Cluster, count: FitCount) -> str:
    marks = noun(cluster.table.images)
    if count.fitting >= (1 - THRESHOLDS.max_stray_share) * count.marks:
        text = f"too few of the {count.marks:,} {marks} checked are clearly in place {_under(cluster)}."
    else:
        text = f"only {count.fitting:,} of the {count.marks:,} {marks} checked fit {_under(cluster)}."
    if count.poor_half:
        text += f" Those in the {count.poor_half} half fit worst."
    return (
        f"{text} They may have a fault that no scale or offset can undo, such as a skew, or come from "
        "another page of the same layout."
    )


def _under(cluster: Cluster, under: str = "under the best reading,") -> str:
    best = cluster.table.best_hypothesis
    return f'{under} "{title(best, cluster.table.images[0])}"' if best else "as they stand"


def clues(images: Sequence[ImageEvidence]) -> list[str]:
    """What can be said without the pixels."""
    found = []
    if are_fractions(images):
        found.append("The numbers are fractions, not pixels.")
    elif (largest := largest_number(images)) <= 100 and min(images[0].framing.resized) > 200:
        found.append(f"No number is above {largest:.3g}.")
    found += _flagged(images)
    if short := next(filter(too_few_tokens, images), None):
        found.append(
            f"The request had {short.item.input_tokens:,} input tokens, but a {short.framing.resized} image "
            f"alone takes {short.framing.tokens:,}, so Claude saw a smaller one."
        )
    return found


def _flagged(images: Sequence[ImageEvidence]) -> list[str]:
    """A sentence for each flag that more than the odd mark has."""
    flags, sentences = [flag for image in images for flag in image.item.place().flags], []
    for flag, text in ((OUT_OF_BOUNDS, "Reaching outside the image"), (REVERSED, "With swapped corners")):
        if (count := sum(flag in own for own in flags)) > len(flags) / 8:
            sentences.append(f"{text}: {count:,} of {len(flags):,}.")
    return sentences


def _checked_against(images: Sequence[ImageEvidence]) -> str:
    return "the truth" if images[0].has_truth else "the pixels"
