"""Ask one question of many images through Message Batches, in a way that survives any interruption."""

from __future__ import annotations

import json
import os
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from workbench.claude import batches, planning
from workbench.claude.answer import OUT_OF_DATE
from workbench.claude.client import connect, platform_of
from workbench.claude.cost import Estimate, estimate
from workbench.claude.manifest import Content, JobFolder, Manifest, ManifestImage, State, Submission
from workbench.claude.prepare import prepare
from workbench.claude.question import MAX_TOKENS, Question
from workbench.claude.status import UNSURE_ADVICE, Standing, Status
from workbench.errors import ApiError, ImageError, Kind, UnsureError
from workbench.facts.table import facts
from workbench.geometry.spaces import Size
from workbench.io.images.opening import DEFAULT_DPI
from workbench.plurals import counted
from workbench.work import each, progress

# Well under the API's limit, as a batch is in memory three times over while the SDK sends it.
_BATCH_BYTES = 64_000_000


class _Request(NamedTuple):
    body: dict[str, Any]
    sent: Size
    length: int


class BatchJob:
    """A job in its folder. All that it knows is on disk, so any process can carry on with it."""

    def __init__(self, folder: str | os.PathLike[str], *, client: Any = None) -> None:
        """Open the job in `folder`."""
        self.folder = Path(folder).expanduser().resolve()
        self._store, self._client = JobFolder(self.folder), client
        self._store.manifest()

    @classmethod
    def plan(
        cls,
        images: Any,
        prompt: str = "",
        *,
        model: str,
        folder: str | os.PathLike[str],
        labels: Sequence[str] | None = None,
        fields: Sequence[str] | None = None,
        points: bool = False,
        max_tokens: int = MAX_TOKENS,
        tier: str | None = None,
        dpi: float = DEFAULT_DPI,
        client: Any = None,
    ) -> Self:
        """Plan to ask about every image and page in a folder, a file or a list of files. Nothing is sent.

        Planning again in the same `folder` keeps the answers, and takes in new and changed files. An answer
        belongs to a file's content, so a copy, a move or a new name costs nothing.
        """
        question = Question(prompt, model, points, max_tokens, tier, labels, fields)
        planning.plan(JobFolder(Path(folder).expanduser().resolve()), images, question, dpi)
        return cls(folder, client=client)

    def files(self) -> dict[str, Path]:
        """The file behind each record's `image`."""
        manifest = self._store.manifest()
        root = self._root(manifest)
        return {entry.name: root / entry.image for entry in manifest.entries}

    def status(self) -> Status:
        """Where each image stands, as last saved. This asks the API nothing."""
        return Status.of(self._store.manifest().entries, self._store.submissions())

    def estimate(self, *, resend_unusable: bool = False, resend_unsure: bool = False) -> Estimate:
        """What `submit` would send now, and its cost."""
        question = self._store.manifest().question
        sizes = Counter(standing.size for standing in self._due(resend_unusable, resend_unsure))
        return estimate(sizes, question.model, tier=question.tier, batch=True)

    def submit(
        self, *, resend_unusable: bool = False, resend_unsure: bool = False, executor: Executor | None = None
    ) -> Status:
        """Send what was never sent, and what failed without being billed.

        What may have been paid for goes again only on request: `resend_unusable` for refusals and
        cut-off replies, `resend_unsure` for batches that may or may not have been accepted.
        """
        client = connect(self._client)
        with self._store.locked():
            self._refresh()
            due = self._due(resend_unusable, resend_unsure)
            if shrunk := sum(standing.size != standing.entry.sent for standing in due):
                message = (
                    f"refused as too large, and sent again smaller: {counted(shrunk, 'image')}. {OUT_OF_DATE}"
                )
                warnings.warn(message, stacklevel=2)
            number = max((submission.number for submission in self._store.submissions()), default=0)
            batch: list[_Request] = []
            room = limit = _batch_bytes(platform_of(client)) - len('{"requests": []}')
            for request in self._requests(due, executor):
                if batch and (request.length > room or len(batch) == facts()["api"]["batch_requests"]):
                    self._send(client, number := number + 1, batch)
                    batch, room = [], limit
                batch.append(request)
                room -= request.length
            if batch:
                self._send(client, number + 1, batch)
        return self._reported()

    def refresh(self) -> Status:
        """Ask the API how the batches stand, and save the results of those that have ended."""
        with self._store.locked():
            self._refresh()
        return self.status()

    def wait(self, poll: float = 30) -> Status:
        """Refresh every `poll` seconds until no batch is running. Interrupting this loses nothing."""
        total = self.refresh().counts["running"]

        def ending() -> Iterator[int]:
            running = total
            while running:
                time.sleep(poll)
                before, running = running, self.refresh().counts["running"]
                yield from range(before - running)

        for _ in progress(ending(), "Waiting for Claude", total):
            pass
        return self._reported()

    def cancel(self) -> Status:
        """Ask the API to stop the running batches. What it has answered by then is still collected."""
        self.refresh()
        for submission in self._store.submissions():
            if not (submission.finished or submission.doubt):
                batches.cancel(connect(self._client), submission)
        return self.refresh()

    def records(self) -> Iterator[dict[str, Any]]:
        """One record for each image or page, in the planned order, with its reply or its problem."""
        manifest = self._store.manifest()
        question, root = manifest.question, self._root(manifest)
        offsets = cache(self._store.result_offsets)
        for entry, outcome, submission in self.status().standings:
            record: dict[str, Any] = {
                "id": entry.id,
                "image": entry.name,
                "page": entry.page,
                "model": question.model,
            }
            if question.tier:
                record["tier"] = question.tier
            failure = {
                "problem": f"{outcome.state}: {outcome.reason or 'no answer yet'}",
                "problem_kind": outcome.problem_kind.value,
            }
            is_cut_off = outcome.state == "unusable" and outcome.kind is Kind.CUT_OFF
            if submission is None or not (outcome.state == "answered" or is_cut_off):
                yield record | failure
                continue
            try:
                picture = planning.as_planned(root, entry, manifest.files[entry.image], manifest.dpi)
            except ImageError as error:
                yield record | {"problem": str(error), "problem_kind": error.kind.value}
                continue
            if (offset := offsets(submission.number).get(entry.id)) is None:
                lost = f"the saved results of batch {submission.number} no longer hold its answer"
                yield record | {"problem": lost, "problem_kind": Kind.OTHER.value}
                continue
            # Whichever model answered, it saw the image as it was sent. Nothing about that is assumed.
            message = self._store.result_at(submission.number, offset)["message"] | {"model": question.model}
            record |= {"dpi": picture.dpi, "size": picture.size, "sent": submission.sent[entry.id]}
            yield record | {"assumptions": [], "reply": question.with_own_spelling(message)}

    def __repr__(self) -> str:
        question = self._store.manifest().question
        return f"Job {question.prompt!r:.80} for {question.model}: {self.status()!r}"

    def _root(self, manifest: Manifest) -> Path:
        return (self.folder / manifest.images).resolve()

    def _due(self, unusable: bool, unsure: bool) -> list[Standing]:
        wanted: dict[State, bool] = {"unsent": True, "failed": True, "unusable": unusable, "unsure": unsure}
        due: dict[str, Standing] = {}
        for standing in self.status().standings:
            if wanted.get(standing.outcome.state):
                due.setdefault(standing.entry.id, standing)
        return list(due.values())

    def _requests(self, due: list[Standing], executor: Executor | None) -> Iterator[_Request]:
        manifest = self._store.manifest()
        build = partial(_request, self._root(manifest), manifest.question, manifest.dpi)
        tasks = ((s.entry, manifest.files[s.entry.image], s.size) for s in due)
        problems = {}
        built = progress(each(build, tasks, executor), "Sending", len(due))
        for request, standing in zip(built, due, strict=True):
            if isinstance(request, str):
                problems[standing.entry.image, standing.entry.page] = request
            else:
                yield request
        if problems:
            for entry in manifest.entries:
                entry.problem = problems.get((entry.image, entry.page), entry.problem)
            self._store.save(manifest)

    def _send(self, client: Any, number: int, requests: list[_Request]) -> None:
        sent = {request.body["custom_id"]: request.sent for request in requests}
        submission = Submission(number, datetime.now(UTC), sent)
        self._store.save(submission)
        try:
            submission.batch = batches.create(client, [request.body for request in requests])
        except UnsureError as error:
            raise UnsureError(
                f"a batch of {len(sent):,} may or may not have been accepted: {error}. {UNSURE_ADVICE}",
                error.status,
            ) from None
        except ApiError:
            self._store.discard(submission)
            raise
        submission.doubt = None
        self._store.save(submission)

    def _refresh(self) -> None:
        submissions = self._store.submissions()
        unfinished = [submission for submission in submissions if not submission.finished]
        if not unfinished:
            return
        client = connect(self._client)
        in_force = {s.submission.number for s in self.status().standings if s.submission}
        for submission in progress(unfinished, "Checking batches"):
            if submission.batch is None and submission.number in in_force:
                batches.search(client, submission, {other.batch for other in submissions})
                self._store.save(submission)
            if submission.batch is not None:
                batches.follow(client, self._store, submission)

    def _reported(self) -> Status:
        status = self.status()
        if unsure := status.counts["unsure"]:
            warnings.warn(
                f"the fate of {counted(unsure, 'image')} is not known. {UNSURE_ADVICE}", stacklevel=3
            )
        return status


def _batch_bytes(platform: str) -> int:
    api = facts()["api"]
    limit: int = min(api["batch_bytes"], api["request_bytes"][platform], _BATCH_BYTES)
    return limit


def _request(
    root: Path, question: Question, dpi: float, task: tuple[ManifestImage, Content, Size]
) -> _Request | str:
    """The entry's request, or why there can be none."""
    entry, content, size = task
    try:
        image = prepare(planning.as_planned(root, entry, content, dpi), question.sized_for, sent=size)
    except ImageError as error:
        return str(error)
    body = {"custom_id": entry.id, "params": question.request(image)}
    return _Request(body, image.size, len(json.dumps(body)) + len(", "))
