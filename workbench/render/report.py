"""One self-contained HTML page about a batch, for a colleague without Jupyter."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from html import escape
from pathlib import Path
from typing import BinaryIO, Protocol

from workbench.data.item import Item
from workbench.errors import ImageError
from workbench.geometry.readings import RESIZED
from workbench.plurals import counted
from workbench.render.diagnosis_figure import fix_figure
from workbench.render.doubts import CROP_SIZE, marked_texts, places, remark
from workbench.render.drawing import Figure
from workbench.render.item_layers import ItemLayers
from workbench.render.stills import still, to_jpeg
from workbench.review.events import Judgement
from workbench.review.filters import flags_of, present_marks
from workbench.review.fixes import Fix
from workbench.review.history import Opinion, opinions
from workbench.review.review import Review
from workbench.review.summary import summary
from workbench.review.values import Value, sentence, tally
from workbench.work import each, progress

MOST_PICTURES, MOST_PROBLEMS = 400, 1000
_MOST_LABELS = 30

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


class ReportedDiagnosis(Protocol):
    change: str | None

    @property
    def applied(self) -> bool: ...

    @property
    def text(self) -> str: ...

    def figure(self) -> Figure: ...


def write_report(
    file: BinaryIO,
    review: Review,
    diagnosis: ReportedDiagnosis,
    executor: Executor | None,
    opening: Iterable[str] | None = None,
) -> None:
    """`opening` is HTML that comes before the review."""
    for part in _parts(review, diagnosis, executor, opening):
        file.write(part.encode(errors="replace") + b"\n")


def _parts(
    review: Review, diagnosis: ReportedDiagnosis, executor: Executor | None, opening: Iterable[str] | None
) -> Iterator[str]:
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    title = escape(f"Review of {review.dataset.source.name if review.dataset.source else 'a batch'}")
    yield f"{_HEAD}<title>{title}</title>\n<style>{style}</style>\n<h1>{title}</h1>"
    if opening:
        yield from opening
        yield "<h2>Review</h2>"
    yield f'<p class="lead">{escape(repr(review.error_rate()))}</p>'
    yield f'<pre class="summary">{escape(summary(review, range(len(review.items))))}</pre>'
    fixes = [fix for fix in review.fixes if fix.indices]
    for fix in fixes:
        yield from _fix(review, fix)
    if not diagnosis.applied:  # Otherwise it has just been told, as the fix.
        yield f"<h2>{'Alignment after the fix' if fixes else 'Alignment'}</h2><p>{escape(diagnosis.text)}</p>"
        if diagnosis.change:
            yield f"<pre>{escape(diagnosis.change)}</pre>"
            yield image_tag(
                diagnosis.figure().to_jpeg(), "The evidence, and an image before and after the fix"
            )
    if review.is_verified:
        yield from _values(review, executor)
    yield from _pictures(review, executor)
    if notes := list(_notes(review)):
        yield from _table(f"Notes <small>{len(notes):,}</small>", notes)
    if problems := [(item.name, item.problem.message) for item in review.items if item.problem]:
        yield from _table(
            f"Unusable items {count_heading(len(problems), MOST_PROBLEMS)}", problems[:MOST_PROBLEMS]
        )


def _fix(review: Review, fix: Fix) -> Iterator[str]:
    event = fix.event
    extent = f"{len(fix.indices):,} of {counted(len(review.items), 'item')}"
    yield f"<h2>Fix applied: {escape(event.cause)} <small>{extent}</small></h2>"
    yield f"<p>What was found before the fix. {escape(event.explanation)}</p>"
    if event.change:
        yield f"<p>The change to make in the code:</p><pre>{escape(event.change)}</pre>"
    examples = [*set(review.identities.find(event.example)).intersection(fix.indices), *fix.indices[:1]]
    after = review.items[examples[0]]
    if not after.problem:
        try:
            figure = fix_figure(after.replace(reading=RESIZED), after)
            yield image_tag(figure.to_jpeg(), f"{after.name} before and after the fix")
        except ImageError as error:
            yield f"<p>{escape(str(error))}</p>"


def _values(review: Review, executor: Executor | None) -> Iterator[str]:
    values = list(review.all_values(range(len(review.items))))
    verified = review.count_verified(range(len(review.items)))
    yield f"<h2>Values <small>{verified:,} of {counted(len(review.items), 'item')} verified</small></h2>"
    yield f"<p>{escape(sentence(tally(value for _, value in values)))}</p>"
    doubts = [(review.items[index], value) for index, value in values if value.is_doubt]
    if doubts:
        yield f"<h2>Values in doubt {count_heading(len(doubts), MOST_PICTURES)}</h2>"
        yield "<div class='tiles doubts'>"
        shown = doubts[:MOST_PICTURES]
        yield from progress(each(_doubt, shown, executor), "Drawing", len(shown))
        yield "</div>"


def _doubt(doubt: tuple[Item, Value]) -> str:
    item, value = doubt
    try:
        crops = [
            image_tag(to_jpeg(still(scene, CROP_SIZE, window)), title)
            for title, scene, window in places(item.usable()[0], value)
        ]
    except ImageError as error:
        crops = [f"<p>{escape(str(error))}</p>"]
    claude, page = (
        "".join(f"<mark>{escape(text)}</mark>" if differs else escape(text) for text, differs in runs)
        for runs in marked_texts(value)
    )
    status, name = value.check.status, escape(f"{item.name}, {value.mark.path or value.mark.label}")
    return (
        f'<figure>{"".join(crops)}<figcaption><span class="{status}">{status}</span><b>{name}</b>'
        f"<div>Claude: <samp>{claude}</samp></div><div>Page: <samp>{page}</samp></div>"
        f"<small>{escape(remark(value))}</small></figcaption></figure>"
    )


def _pictures(review: Review, executor: Executor | None) -> Iterator[str]:
    """Each item is shown once, in the first section that it belongs to."""
    said, sample = review.opinions(), set(review.sample().members)
    sections: dict[str, Iterable[int]] = {
        "Marked bad": [index for index, opinion in said.items() if opinion.verdict == "bad"],
        "Edited": [index for index in review.history.edited if review.items[index].edits],
        "Marked unsure": [index for index, opinion in said.items() if opinion.verdict == "unsure"],
        "Random sample": sample,
    }
    shown: set[int] = set()
    for heading, members in sections.items():
        indices = sorted(set(members) - shown)
        if not indices:
            continue
        if heading == "Random sample" and shown & sample:
            heading = "The rest of the random sample"
        shown.update(indices)
        yield f"<h2>{heading} {count_heading(len(indices), MOST_PICTURES)}</h2><div class='tiles'>"
        items = {index: review.items[index] for index in indices[:MOST_PICTURES]}
        drawn = progress(each(_picture, items.values(), executor), "Drawing", len(items))
        for (index, item), picture in zip(items.items(), drawn, strict=True):
            yield _figure(item, picture, said.get(index, Opinion()), index in sample)
        yield "</div>"


def _picture(item: Item) -> str:
    try:
        return image_tag(to_jpeg(still(ItemLayers(item).scene(), (720, 720))), f"{item.name} with its boxes")
    except ImageError as error:
        return f"<p>{escape(str(error))}</p>"


def image_tag(jpeg: bytes, text: str) -> str:
    return f'<img src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" alt="{escape(text)}">'


def _figure(item: Item, picture: str, opinion: Opinion, sampled: bool) -> str:
    details = [str(item.usable()[0].size), item.model_or_tier, *sorted(flags_of(item))]
    if not sampled:
        details.append("outside the sample")
    labels = list(dict.fromkeys(filter(None, present_marks(item).labels)))
    listed = ", ".join(labels[:_MOST_LABELS])[:600] + (" …" if len(labels) > _MOST_LABELS else "")
    badges = [badge for badge in (opinion.verdict, "edited" if item.edits else None) if badge]
    parts = [f'<span class="{badge}">{badge}</span>' for badge in badges or ["unreviewed"]]
    parts.append(f"<b>{escape(item.name)}</b>")
    if opinion.note:
        parts.append(f"<q>{escape(opinion.note)}</q>")
    parts += [f"<small>{escape(line)}</small>" for line in (" · ".join(filter(None, details)), listed)]
    return f"<figure>{picture}<figcaption>{''.join(parts)}</figcaption></figure>"


def _notes(review: Review) -> Iterator[tuple[str, str]]:
    """Every note in the log, also those on marks or items that have changed since."""
    for index in sorted(review.history.judged):
        in_force = review.opinion(index)
        for opinion in dict.fromkeys(review.all_opinions(index).values()):
            remark = opinion.verdict if opinion == in_force else "on other marks than the present ones"
            if opinion.note:
                yield review.items[index].name + (f" ({remark})" if remark else ""), opinion.note
    if review.dataset.source is None:
        return  # Its log may be shared with other batches, whose notes do not belong here.
    gone: dict[str, list[Judgement]] = {}
    for judgement in review.history.homeless():
        gone.setdefault(judgement.item.image, []).append(judgement)
    for image, judgements in gone.items():
        for opinion in opinions(judgements).values():
            if opinion.note:
                yield f"{image} (no longer among the usable results)", opinion.note


def _table(heading: str, rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    yield f"<h2>{heading}</h2><table>"
    for name, text in rows:
        yield f"<tr><td>{escape(name)}<td>{escape(text)}"
    yield "</table>"


def count_heading(number: int, most: int) -> str:
    return (
        f"<small>the first {most:,} of {number:,}</small>" if number > most else f"<small>{number:,}</small>"
    )
