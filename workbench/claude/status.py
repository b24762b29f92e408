"""Where each image of a job stands, worked out from the manifest and the submissions."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, get_args

from workbench.claude.client import size_wanted
from workbench.claude.manifest import ManifestImage, Outcome, State, Submission
from workbench.geometry.spaces import Size

UNSURE_ADVICE = (
    "Nothing is sent twice unasked: job.refresh() looks for the batch and says what it finds, "
    "and job.submit(resend_unsure=True) sends it again at the risk of paying twice"
)


class Standing(NamedTuple):
    entry: ManifestImage
    outcome: Outcome
    submission: Submission | None
    """The one that holds the entry's answer, or else the last that it was sent in."""

    @property
    def size(self) -> Size:
        """The size at which to send the entry: as planned, unless the API asked for another."""
        size = size_wanted(self.outcome.reason or "") or self.entry.sent
        assert size, "an unreadable entry is never sent"
        return size


@dataclass(frozen=True, repr=False)
class Status:
    standings: list[Standing]

    @classmethod
    def of(cls, entries: list[ManifestImage], submissions: list[Submission]) -> Status:
        deciding: dict[str, Submission] = {}
        for submission in submissions:
            for custom_id in submission.sent:
                earlier = deciding.get(custom_id)
                if not (earlier and earlier.outcome(custom_id).state == "answered"):
                    deciding[custom_id] = submission
        standings = []
        for entry in entries:
            last = deciding.get(entry.id)
            outcome = last.outcome(entry.id) if last else Outcome("unsent")
            if entry.problem and outcome.state != "answered":
                outcome = Outcome("unreadable", entry.problem)
            standings.append(Standing(entry, outcome, last))
        return cls(standings)

    @property
    def counts(self) -> Counter[State]:
        """How many images are in each state."""
        return Counter(standing.outcome.state for standing in self.standings)

    def __repr__(self) -> str:
        counts = self.counts
        states = [state for state in get_args(State) if counts[state]]
        lines = [", ".join(f"{counts[state]:,} {state}" for state in states)]
        for state in states:
            entry, outcome, _ = next(s for s in self.standings if s.outcome.state == state)
            if outcome.reason:
                page = f" page {entry.page}" if entry.page > 1 else ""
                lines.append(f"  first {state}, {entry.name}{page}: {outcome.reason}")
        return "\n".join(lines)
