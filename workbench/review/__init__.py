"""A person's review of a batch: the random sample, the verdicts, and the error rate that follows."""
