"""The error rate that a reviewed sample supports, as numbers and as a sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass

from workbench.plurals import counted
from workbench.review.bounds import most_bad
from workbench.review.plan import Plan


@dataclass(frozen=True, repr=False)
class ErrorRate:
    plan: Plan
    population: int
    """The usable items, from which the sample was drawn."""
    unusable: int
    good: int
    bad: int
    unsure: int
    unreviewed: int
    edited: int = 0
    """How many of the `bad` count as bad because a person edited them."""
    known_bad: int = 0
    """How many items of the whole batch are bad or edited, in the sample or outside it."""
    attempt: int = 1
    """How many samples have been begun, this one included."""

    @property
    def sampled(self) -> int:
        return self.good + self.bad + self.unsure + self.unreviewed

    @property
    def upper(self) -> float:
        """The exact one-sided upper bound on the bad share. Whatever is not good counts as bad."""
        if not self.population:
            return 1.0
        found = self.sampled - self.good
        return most_bad(self.population, self.sampled, found, self.plan.confidence) / self.population

    @property
    def met(self) -> bool:
        """Whether the bound is under the plan's `max_bad`, and no other verdicts show it to be wrong."""
        return self.upper < self.plan.max_bad and not self._is_refuted

    @property
    def _is_refuted(self) -> bool:
        return self.upper < self.plan.max_bad <= self.known_bad / max(self.population, 1)

    def __repr__(self) -> str:
        sentences = [self._finding() if self.population else "No item is usable, so there is no sample."]
        if self.attempt > 1:
            sentences.append(
                f"This is attempt {self.attempt}, with a fresh sample for changed results or a changed plan. "
                "The confidence holds for each attempt by itself."
            )
        if self.unusable:
            verb = "item is" if self.unusable == 1 else "items are"
            sentences.append(f"{self.unusable:,} unusable {verb} outside this figure.")
        return " ".join(sentences)

    def _finding(self) -> str:
        confidence, goal = f"{self.plan.confidence * 100:g}%", f"under {self.plan.max_bad * 100:g}%"
        usable = counted(self.population, "usable item")
        if self.unreviewed == self.sampled:
            return (
                f"Nothing in the random sample is reviewed yet. Its {counted(self.sampled, 'item')} can "
                f"show that {goal} of the {usable} are bad, with {confidence} confidence."
            )
        # Rounded up, so that the sentence never claims more than the bound does.
        share = f"{math.ceil(self.upper * 10_000 - 1e-6) / 100:g}%"
        counts = {"good": self.good, "bad": self.bad, "unsure": self.unsure, "unreviewed": self.unreviewed}
        tally = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name == "bad")
        sentences = [f"With {confidence} confidence, at most {share} of the {usable} are bad"]
        if self._is_refuted:
            sentences[0] += f", but {self.known_bad:,} are known to be, so the goal of {goal} is not met."
        else:
            sentences[0] += f", which {'meets' if self.met else 'does not meet'} the goal of {goal}."
        sentences.append(f"Random sample of {self.sampled:,}: {tally}.")
        if self.edited:
            sentences.append(f"Edited items count as bad; the sample has {self.edited:,}.")
        if self.unsure or self.unreviewed:
            sentences.append("Unsure and unreviewed items count as bad.")
        return " ".join(sentences)
