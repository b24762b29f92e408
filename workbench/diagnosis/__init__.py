"""Find out, from the pixels or from truth, whether the marks are where they belong, and if not why."""
