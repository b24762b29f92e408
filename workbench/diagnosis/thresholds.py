"""Every limit that a verdict depends on.

Odds are natural logarithms, so a lead of 2.3 is ten to one. Working pixels are those that Claude saw,
or fewer for a very large image. A prior cost is minus the log of a hypothesis's prior odds.
"""

from __future__ import annotations

from typing import NamedTuple


class Distances(NamedTuple):
    """How far a reading has to move some mark, in working pixels, to count."""

    named: float
    """Below this, a reading of the table is not called a fault."""
    fitted: float
    """Below this, a free fit only restates a named reading."""
    rival: float
    """From this up, a reading has to be ruled out before another is believed."""


class Thresholds(NamedTuple):
    # Prior costs

    table_cost: float = 2.5
    """Log odds. A row of the table of readings."""
    guess_cost: float = 4.5
    """Log odds. A common size or pixel ratio that nobody declared."""
    pair_cost: float = 5
    """Log odds. Two rows of the table at once."""
    triple_cost: float = 7.5
    """Log odds. A unit with two faults."""
    scale_cost: float = 8
    """Log odds. A free fit of one scale, which is the cheapest free fit."""
    shift_cost: float = 11
    """Log odds. A free fit of an offset."""
    squeeze_cost: float = 12
    """Log odds. A free fit of a scale for each axis."""
    crop_cost: float = 16
    """Log odds. A free fit of one scale and an offset."""
    any_fit_cost: float = 21
    """Log odds. A free fit of a scale for each axis and an offset."""
    wrong_unit_cost: float = 30
    """Log odds. Any other unit than fractions, for numbers that all lie between 0 and 1."""
    billed_tokens_bonus: float = 2
    """Log odds. For a reading that explains why fewer tokens were billed than expected."""
    max_table_cost: float = 4
    """Log odds. Hypotheses that cost more than this are not rows of the table."""
    cost_step: float = 1
    """Log odds. Hypotheses whose costs differ by more than this are of different kinds."""

    # Distances

    box_distances: Distances = Distances(named=1.5, fitted=4, rival=7)
    """For boxes, and for anything that is checked against truth."""
    click_distances: Distances = Distances(named=8, fitted=24, rival=32)
    """For clicks that are checked against pixels."""
    same_place: float = 1
    """Working pixels. Readings that agree this closely give the same numbers."""

    # Ranking. Some hypothesis always gains a little on every mark, by suiting the style of the boxes.

    guess_gain_per_mark: float = 0.1
    """Log odds. What a guess has to gain on every mark before it gains in rank."""
    fit_gain_per_mark: float = 0.35
    """Log odds. The same for a free fit."""
    print_gain_per_mark: float = 0.04
    """Log odds. What any change has to gain on every mark of a page or a screen, besides."""
    photo_gain_per_mark: float = 0.08
    """Log odds. What any change has to gain on every mark of a photograph to be called a fault."""
    busy_discount: float = 0.7
    """The share of the support for merely lying near content that is ignored on a page or a screen."""

    # Beating chance

    lead_over_chance: float = 4
    """Log odds. A hypothesis needs this score, beyond what lying near content would earn."""
    photo_lenience: float = 1.2
    """Log odds. A row of the table needs this much less on photographs."""
    paired_fit_lead: float = 6
    """Log odds. A free offset in another unit needs this much more, since each unit gets a search."""
    whole_box_score: float = 1
    """Log odds. With this score, a named reading may also beat chance by its whole boxes ..."""
    whole_box_odds: float = 3
    """Log odds. ... if they are in place by this much, beyond its prior cost ..."""
    whole_box_odds_per_mark: float = 0.4
    """Log odds. ... and by this much more for each of them."""
    max_axis_shortfall: float = 8
    """Log odds. How far the weaker axis's support may fall short of its share of the stronger one's."""
    weak_axis_share: float = 0.25
    """That share."""
    photo_axis_floor: float = -5
    """Log odds. The least support on either axis for a row of the table on photographs. Otherwise it is 0."""
    photo_fitting_share: float = 0.31
    """The share of very many marks that has to fit, on photographs."""
    print_fitting_share: float = 0.38
    """The same on pages and screens, where unrelated boxes may share a layout."""
    photo_luck: float = 0.1
    """What is added to that share for one mark on a photograph. It falls with the root of their number."""
    print_luck: float = 0.33
    """The same on pages and screens."""
    cost_per_fitting_mark: float = 10
    """Log odds. For each this much of prior cost, one more mark has to fit."""
    max_fitting_share: float = 0.8
    """No hypothesis needs more than this share of the marks to fit."""
    min_click_hit_rate: float = 0.78
    """A free fit to clicks is believed only if this share of them lands on content."""
    min_click_spread: float = 100
    """Working pixels. Nor is it believed if it gathers all clicks within this distance."""
    max_fraction: float = 1.5
    """Numbers that are all below this are fractions. A fault may push some past 1."""

    # Beating other hypotheses

    lead_over_in_force: float = 2.5
    """Log odds. A fix has to beat the reading in force by this much."""
    lead_over_rival: float = 1
    """Log odds. The answer has to beat each hypothesis that puts the marks elsewhere by this much."""
    lead_over_mistake_on_photo: float = 5
    """Log odds. The same over the table's rows, for mapped boxes that are on photographs ..."""
    few_photo_boxes: int = 6
    """... and fewer than this."""

    # Testing the answer, mark by mark

    max_stray_share: float = 0.25
    """With more than this share of the marks out of place, the frame has a fault."""
    typical_stray_share: float = 0.15
    """An ordinary reply grows less likely by a factor of e with each such share of stray marks."""
    max_fault_odds: float = 0
    """Log odds of a fault against strays. Above this, no answer is given."""
    max_fault_odds_on_photos: float = -2
    """The same on photographs, where a box that is a little off looks much like a right one."""
    max_fault_odds_per_photo_mark: float = -0.25
    """A few boxes can never show that much, so for them the limit is this much for each."""
    max_fault_odds_of_clicks: float = 0
    """The same for clicks alone."""
    free_fit_strictness: float = 0.5
    """Log odds. The limit is this much lower for a free fit, which was chosen to make marks look right."""
    fractions_lenience: float = 1.5
    """Log odds. It is this much higher for plain fractions, which the numbers themselves speak for."""
    poor_half_shares: tuple[float, ...] = (0.35, 0.5, 0.75, 0.95)
    """The shares of misplaced marks in one half of the images, if that half has a fault."""
    fine_half_shares: tuple[float, ...] = (0, 0.05, 0.1, 0.15)
    """The same if it has none."""
    poor_half_odds: float = 2.5
    """Log odds of the first against the second. From here up a half is poor, if the other is fine."""
    min_warp: float = 11
    """Working pixels. A warp does harm if it moves more than a quarter of the boxes further than this."""
    warp_gain_per_mark: float = 0.05
    """Log odds. What a warp has to gain on every box before it counts."""
    max_warp_loss_per_mark: float = 0.3
    """Log odds. On pages, a warp does not count if it takes this much from each box's being in place."""
    max_warp_odds: float = 2
    """Log odds of a harmful warp against none. Above this, no answer is given."""
    max_warp_odds_on_photos: float = -0.5
    """The same on photographs, where a warp shows less clearly."""
    max_warp_odds_of_fit: float = -0.5
    """The same for a free fit, which can take up most of a warp."""
    click_doubt: float = 1
    """Log odds. This much is taken off the odds that a click is misplaced, since the middle of a wide
    target may well be empty."""
    min_printed: float = 0.5
    """From 0 for a photograph to 1 for a page or a screen. From here up, an image counts as the latter."""
    repeat_share: float = 0.9
    """A shift by a row fits as well if it has this share of the support."""
    symmetry_share: float = 0.7
    """Marks are not moved far if they have this share of the fix's support where they stand."""
    min_row_height: float = 10
    """Working pixels. A smaller shift is not one by a row."""
    min_row_share: float = 0.5
    """Nor is a shift by less than this share of a typical box's extent."""

    # Stopping early

    convincing_score: float = 12
    """Log odds. With this score and most marks fitting, no search for a better place is made."""
    convincing_share: float = 0.7
    """The share that counts as most marks."""
    overwhelming_score: float = 36
    """Log odds. With this score no search is made, however few marks fit."""
    final_score: float = 24
    """Log odds. With this score and `final_lead`, no more images are read."""
    final_lead: float = 6
    """Log odds, over every hypothesis that puts the marks elsewhere."""
    hopeless_marks: int = 100
    """If this many marks fit worse than chance under every hypothesis, no more images are read."""

    # Groups of images

    split_gain: float = 9
    """Log odds. What two groups have to gain by having a reading each."""
    split_hint: float = 1
    """Log odds. With this much to gain from a split, more images are read."""
    max_splits: int = 3
    """A group is described by at most this many conditions."""
    min_group: int = 3
    """Images. Fewer than this are not worth reporting as an undecided group."""
    min_undecided_share: float = 0.125
    """Nor is less than this share of the images that were read."""
    max_undecided_share: float = 0.25
    """The share of a batch that may stay undecided while the batch is called aligned."""
    shared_fit_share: float = 0.8
    """One group's free fit is taken for the whole batch if this share of all marks fits it."""
    trait_share: float = 0.8
    """Images with another frame are put down to a size or a model if this share of its images has it."""
    min_images_for_group_fix: int = 6
    """A group's fix reaches images that were not read only after this many of the group were."""

    # Single images that do not fit the rest

    outlier_prior: float = 0.1
    """The share of the images that is expected to have another frame, if any has."""
    other_frame_odds: float = 4
    """Log odds. What a second frame has to gain on all the images that prefer it, beyond its prior cost."""
    member_lead: float = 3
    """Log odds. An image goes with the second frame if it fits that better by this much."""
    click_cluster_score: float = 11
    """Log odds. Some of a batch's images, with clicks alone, need this score to get a fix of their own."""
    unexplained_cost: float = 3
    """Log odds. The prior cost of an image's fitting no frame at all."""
    outlier_shares: tuple[float, ...] = (0.6, 0.8, 0.98)
    """The shares of misplaced marks on an image that does not fit."""
    inlier_shares: tuple[float, ...] = (0.05, 0.15, 0.3)
    """The same on an image that does."""
    poor_photo_support_per_mark: float = -0.8
    """Log odds. On a photograph the odds of the first against the second are the support below this ..."""
    photo_outlier_cost: float = 3
    """Log odds. ... less this much."""
    guess_outlier_odds: float = -1
    """Those odds. From here up, the common sizes and pixel ratios are tried on an image."""
    search_outlier_odds: float = 2
    """The same. From here up, an image's own frame is searched for."""
    outlier_odds: float = 4.2
    """Log odds. From here up, it is named even if no frame fits it. Three marks can never show this much."""
    outlier_support_per_mark: float = 0.7
    """Log odds. An image with more support than this for each mark is not named, all the same."""
    min_accounted_share: float = 0.75
    """The share of the images that has to fit some frame before any fix is offered."""
    min_boxes_alone: int = 3
    """An image with fewer boxes gets no search of its own."""
    max_searched_alone: int = 24
    """Images. At most this many get a search of their own."""
    max_failed_searches: int = 2
    """No more images are searched once failures outnumber successes by this many."""

    # An agent's clicks, on the screenshots that it saw

    min_aim_support: float = 6
    """Log10 of odds. A tie is settled for the clicks as they stand if they have this much support ..."""
    max_aim_shortfall: float = 2.5
    """Log10 of odds. ... and no other reading has this much more."""

    # Marks that a person moved

    min_corrections: int = 2
    """Marks. One moved mark says nothing about the others."""
    max_slip: float = 2.5
    """Original pixels. A mark that was moved no further than this on either axis was only clicked."""
    hand_error: float = 0.002
    """How far a drag typically misses, as a share of the image's long edge."""
    min_hand_error: float = 1.5
    """Original pixels. The same on a small image."""
    max_hand_errors: float = 3
    """A reading explains a correction if it puts the mark within this many hand errors of it."""
    min_explained_share: float = 0.8
    """The share of the corrections that a reading has to explain."""
    correction_lead: float = 2
    """Log odds. By this much it has to beat each other reading that puts the marks elsewhere."""
    rival_hand_errors: float = 6
    """Two readings put the marks elsewhere if some mark is this many hand errors apart."""
    same_hand_errors: float = 0.3
    """They give the same numbers if none is this many apart."""
    max_pixel_objection: float = 4
    """Log odds. A fix from moved marks is dropped if the pixels speak against it by more than this."""
    spare_measurements: int = 2
    """A free fit needs this many more measurements than it has unknowns."""
    min_located_values: int = 4
    """Fewer values than this, found on their pages, say nothing about the frame."""
    min_agreeing_share: float = 0.5
    """The share of the located values that must lie in their boxes for the pixels' verdict to stand."""


THRESHOLDS = Thresholds()
