"""Find out, from the pixels or from truth, whether the marks are where they belong, and if not why.

verdict       `diagnose`, the entry point, which returns an `assessment`
sampling      which images are read, by the `strata` of the batch and the `ranges` of its numbers
evidence/     the odds that one image gives for one placement of its marks
hypotheses    the readings that are tried, with their priors
search/       scales and offsets that no hypothesis has
scores        every hypothesis scored on every image
decide        what the scores allow one to say; every limit is in `thresholds`
misfits       the test of an answer, mark by mark; `warps` and `repeats` look for other places that fit
groups        a decision for each size or model that has a frame of its own
outliers      the images of a group that do not fit the rest; `sorting` reads on once there are any
explain/      the decisions in sentences, with the change to make
landmarks     diagnosis from marks whose right place is known: by `corrections` or by `printed_values`
comparison    marks against truth, as counts
suspicion     a score for each mark, from the same evidence
"""
