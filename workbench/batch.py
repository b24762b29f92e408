"""Many results with their images: open them, review them, state the error rate, export them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from workbench.errors import InputError
from workbench.formats import exports
from workbench.formats.disk import atomic
from workbench.formats.folder import Folder, Images, finder
from workbench.formats.images import SUFFIXES
from workbench.formats.items import Item
from workbench.formats.results import Results, read_items
from workbench.geometry.models import tier_of
from workbench.result import Result
from workbench.review.filters import problem_kind, select
from workbench.review.ledger import Ledger
from workbench.review.rate import ErrorRate
from workbench.review.sampling import Plan
from workbench.review.store import Store
from workbench.work import progress

if TYPE_CHECKING:
    import pandas

    from workbench.diagnosis.suspicion import Suspicion
    from workbench.views.diagnosis import Diagnosis
    from workbench.views.gallery import Gallery

FORMATS = (*exports.WRITERS, "yolo")
_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".csv": "csv", ".json": "coco"}


def load(
    results: Results,
    images: Images | None = None,
    *,
    model: str | None = None,
    mapped: bool = False,
    verdicts: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
) -> Batch:
    """Open a batch. No pixel is decoded, and a bad item is kept with its `problem`.

    Args:
        results: A Message Batches results file, a records or CSV file, or a list of SDK results or dicts.
        images: The image folder (by default that of the results file), or a mapping or a function
            from an id to its image.
        model: A model id, "standard" or "high". It serves results that name no model.
        mapped: Whether the numbers are already in original pixels, for results that do not say.
        verdicts: Where verdicts are saved. By default, beside the results.
        executor: Runs the work on each image. By default, a thread for each core.
    """
    source = Path(results).expanduser().absolute() if isinstance(results, str | os.PathLike) else None
    if images is None:
        if source is None:
            raise InputError("give the image folder, or a mapping from ids to images, as `images`")
        images = source.parent
    if model is not None:
        tier_of(model)
    found = finder(images)
    items = read_items(results, found, model, mapped)
    if verdicts is None:
        beside = source or (Path(found.root) if isinstance(found, Folder) else Path.cwd() / "workbench")
        verdicts = beside.parent / f"{beside.stem}.verdicts.sqlite"
    store = Store(Path(verdicts).expanduser().absolute())
    return Batch(Ledger(items, store), None, [*filter(None, [source]), store.path], executor)


class Batch:
    """A sequence of results. Filters and slices give parts that share its verdicts and its sample."""

    def __init__(
        self, ledger: Ledger, indices: Sequence[int] | None, inputs: list[Path], executor: Executor | None
    ) -> None:
        """`inputs` are the files that no output may replace. The results file, if any, is the first."""
        self._ledger, self._part, self._inputs, self._executor = ledger, indices, inputs, executor
        self._indices = range(len(ledger.items)) if indices is None else indices

    @property
    def items(self) -> list[Item]:
        return [self._ledger.items[index] for index in self._indices]

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Result]:
        return map(self._result, self._indices)

    @overload
    def __getitem__(self, key: int | str) -> Result: ...
    @overload
    def __getitem__(self, key: slice) -> Batch: ...
    def __getitem__(self, key: int | str | slice) -> Result | Batch:
        """A result by position, id or image name, which displays as the viewer; or a slice."""
        if isinstance(key, slice):
            return self._only(self._indices[key])
        return self._result(self._index(key))

    def filter(
        self,
        where: Callable[[Result], object] | None = None,
        *,
        label: str | None = None,
        flag: str | bool | None = None,
        problem: str | bool | None = None,
        model: str | None = None,
        verdict: str | None = None,
    ) -> Batch:
        """The items that meet every condition. `flag` and `problem` also take True (any) and False."""
        kept = select(
            self._ledger, self._indices, label=label, flag=flag, problem=problem, model=model, verdict=verdict
        )
        return self._only([index for index in kept if where is None or where(self._result(index))])

    def gallery(
        self, order: Literal["sample", "all", "suspicion"] | None = None, *, crops: bool = False
    ) -> Gallery:
        """Review by keyboard. It opens on the random sample, unless this is only a part of a batch."""
        from workbench.views.gallery import Gallery
        from workbench.views.pages import Pages

        pages = Pages(self._ledger, self._part, self._executor)
        views = pages.views()
        if order is not None and order not in views:
            raise InputError(f"order is one of {', '.join(views)} here, not {order!r}")
        return Gallery(pages, self.diagnose, order or ("sample" if views.get("sample") else "all"), crops)

    def sample(
        self,
        max_bad: float | None = None,
        confidence: float | None = None,
        *,
        tolerate: int | None = None,
        seed: int | None = None,
    ) -> Batch:
        """The random sample of the whole batch. Arguments set its plan, which is saved with the verdicts.

        By default it can show that under 5% are bad (`max_bad=0.05`) with 95% confidence, if none
        of it is bad (`tolerate=0`).
        """
        wishes = {"max_bad": max_bad, "confidence": confidence, "tolerate": tolerate, "seed": seed}
        given: dict[str, Any] = {name: value for name, value in wishes.items() if value is not None}
        return self._only(sorted(self._ledger.sample(Plan(**given) if given else None)))

    def mark(self, key: int | str, verdict: str | None, note: str | None = None) -> None:
        """Save a verdict (good, bad, unsure or None) on one item, as a key in the gallery does."""
        index, ledger = self._index(key), self._ledger
        changes = {"verdict": verdict} | ({} if note is None else {"note": note})
        ledger.refresh()
        ledger.store.add([ledger.draft(index, ledger.seen(index), ledger.items[index].reading.key, changes)])

    def error_rate(self) -> ErrorRate:
        """The bound that the random sample supports. It is always about the whole batch."""
        return self._ledger.error_rate()

    def diagnose(self, truth: Any = None, *, sample: int | None = None) -> Diagnosis[Batch]:
        """Say whether the marks are aligned, and if not, why. Reads only as many images as it needs.

        `truth` is COCO or records, in original pixels. `sample` caps the images that are read.
        """
        from workbench.diagnosis.verdict import diagnose
        from workbench.formats.truth import read_truth
        from workbench.views.diagnosis import Diagnosis

        items = self.items
        known = None if truth is None else read_truth(truth, items)
        if isinstance(truth, str | os.PathLike):
            self._inputs.append(Path(truth).expanduser().absolute())
        return Diagnosis(diagnose(items, truth=known, sample=sample, executor=self._executor), items, self)

    def suspicion(self) -> list[Suspicion | None]:
        """For each item, how misplaced its marks look. None for one that is unusable."""
        from workbench.review.ranking import suspicions

        found = progress(suspicions(self.items, self._executor), "Scoring", len(self))
        return [None if isinstance(outcome, str) else outcome for outcome in found]

    def rows(self) -> Iterator[exports.Row]:
        """Each item with the verdict that counts for it."""
        verdicts, items = self._ledger.verdicts(self._indices), self._ledger.items
        for index in self._indices:
            said = verdicts.get(index)
            yield exports.Row(items[index], said.verdict, said.note) if said else exports.Row(items[index])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each box or point, in original pixels. An item with none has one row all the same."""
        from workbench.formats.frames import to_frame

        return to_frame(progress(self.rows(), "Converting", len(self)))

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> Path:
        """Write original pixels as "jsonl", "csv", "coco" or "yolo" (a folder). The suffix may say which."""
        target = self._output(path)
        format = (format or _FORMAT_OF_SUFFIX.get(target.suffix.lower(), "")).lower()
        if format not in FORMATS:
            raise InputError(f"format must be one of {', '.join(FORMATS)}")
        rows = progress(self.rows(), "Exporting", len(self))
        if format == "yolo":
            from workbench.formats.yolo import write_yolo

            write_yolo(rows, target)
        else:
            with atomic(target) as file:
                exports.WRITERS[format](rows, file)
        return target

    def report(self, path: str | os.PathLike[str], diagnosis: Diagnosis[Batch] | None = None) -> Path:
        """Write one HTML file about the whole batch: summary, bound, diagnosis and pictures."""
        from workbench.views.report import write_report

        target, whole = self._output(path), self._only(None)
        title = "a batch" if self._inputs[0] == self._ledger.store.path else self._inputs[0].name
        with atomic(target) as file:
            write_report(
                file, title, repr(whole), self._ledger, diagnosis or whole.diagnose(), self._executor
            )
        return target

    def __repr__(self) -> str:
        items = self.items
        usable = [item for item in items if not item.problem]
        marks = sum(len(item.marks) for item in usable)
        lines = [f"Items: {len(items):,} ({len(usable):,} usable). Boxes and points: {marks:,}"]
        tallies: dict[str, Counter[Any]] = {
            "Sizes": Counter(item.picture.size for item in usable if item.picture),
            "Models": Counter(item.model or "not given" for item in usable),
            "Fixed": Counter(item.reading.id for item in usable if item.reading.id != "resized"),
        }
        for name, tally in tallies.items():
            common = [f"{value!s} ({count:,})" for value, count in tally.most_common(5)]
            lines += [
                f"{name}: {', '.join(common)}" + f" and {len(tally) - 5:,} more" * (len(tally) > 5)
            ] * bool(tally)
        problems: dict[str, list[Item]] = {}
        for item in items:
            if item.problem:
                problems.setdefault(problem_kind(item.problem), []).append(item)
        lines += [f"Unusable: {len(items) - len(usable):,}"] * bool(problems)
        for kind, failed in sorted(problems.items(), key=lambda entry: (-len(entry[1]), entry[0])):
            lines.append(f"  {kind} ({len(failed):,}): {failed[0].problem}")
        return "\n".join(lines)

    def _index(self, key: int | str) -> int:
        if not isinstance(key, str):
            return self._indices[key]
        items = self._ledger.items
        found = [index for index in self._indices if key in (items[index].id, items[index].image)]
        if len(found) != 1:
            raise InputError(f"{len(found)} items have the id or the image {key!r}; give a position instead")
        return found[0]

    def _result(self, index: int) -> Result:
        items = self._ledger.items
        return Result(items[index], on_fix=partial(items.__setitem__, index))

    def _only(self, indices: Sequence[int] | None) -> Batch:
        return Batch(self._ledger, indices, self._inputs, self._executor)

    def _with(self, items: Sequence[Item]) -> Self:
        ledger = Ledger(list(self._ledger.items), self._ledger.store)
        copy = type(self)(ledger, self._part, self._inputs, self._executor)
        copy._take(items)
        return copy

    def _take(self, items: Sequence[Item]) -> None:
        for index, item in zip(self._indices, items, strict=True):
            self._ledger.items[index] = item

    def _output(self, path: str | os.PathLike[str]) -> Path:
        """Where to write, unless that would replace an input."""
        target = Path(path).expanduser()
        real = target.resolve()
        is_image = real.is_file() and real.suffix.lower() in SUFFIXES
        if is_image or any(real == known.resolve() or _same_file(real, known) for known in self._inputs):
            raise InputError(f"{path} is an input or an image, and is never overwritten; choose another name")
        return target


def _same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)
