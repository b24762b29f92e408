"""Find out, from the pixels or from truth, whether the marks are where they belong, and if not why.

verdict.diagnose      reads images (parts, docket), has them ruled on (inquiry), and reports (assessment)
inquiry               holds a hearing of the suspects, searches for free fits, and splits a batch
suspects, fits        the readings that are tried
support               the odds for one placement of the marks, from a witness
edges, matching       the two witnesses: the pixels (outlines, ink) and the truth
suspicion             a score for each mark, from the same pixels
"""
