"""One self-contained HTML page about a batch, for a colleague without Jupyter."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

from workbench.errors import ImageError
from workbench.formats.items import Item
from workbench.review.filters import flags_of
from workbench.review.ledger import Ledger
from workbench.review.store import Verdict
from workbench.views.diagnosis import Diagnosis
from workbench.views.scene import Scene
from workbench.views.stills import still
from workbench.work import each, progress

MOST_PICTURES, MOST_PROBLEMS = 400, 1000

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def write_report(
    file: BinaryIO,
    title: str,
    summary: str,
    ledger: Ledger,
    diagnosis: Diagnosis[Any],
    executor: Executor | None,
) -> None:
    for part in _parts(title, summary, ledger, diagnosis, executor):
        file.write(part.encode(errors="replace") + b"\n")


def _parts(
    title: str, summary: str, ledger: Ledger, diagnosis: Diagnosis[Any], executor: Executor | None
) -> Iterator[str]:
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    yield f"{_HEAD}<title>Review of {escape(title)}</title>\n<style>{style}</style>"
    yield f"<h1>Review of {escape(title)}</h1>"
    yield f'<p class="lead">{escape(repr(ledger.error_rate()))}</p>'
    yield f'<pre class="summary">{escape(summary)}</pre>'
    yield f"<h2>Alignment</h2><p>{escape(diagnosis.to_json()['explanation'])}</p>"
    if diagnosis.change:
        yield f"<pre>{escape(diagnosis.change)}</pre>"
        yield _image(diagnosis.figure().to_jpeg(), "The evidence, and an image before and after the fix")

    verdicts, sample = ledger.verdicts(), set(ledger.sample())
    bad = [index for index, said in verdicts.items() if said.verdict == "bad"]
    sections = {
        "Marked bad": bad,
        "The rest of the random sample" if bad else "Random sample": sorted(sample - {*bad}),
    }
    for heading, indices in sections.items():
        if indices:
            yield f"<h2>{heading} {_count(len(indices), MOST_PICTURES)}</h2><div class='tiles'>"
            shown = indices[:MOST_PICTURES]
            drawn = progress(
                each(_picture, [ledger.items[i] for i in shown], executor), "Drawing", len(shown)
            )
            for index, picture in zip(shown, drawn, strict=True):
                yield _figure(ledger.items[index], picture, verdicts.get(index), index in sample)
            yield "</div>"
    yield from _problems([item for item in ledger.items if item.problem])


def _picture(item: Item) -> str:
    try:
        return _image(still(Scene(item), (720, 720)), f"{item.image} with its boxes")
    except ImageError as error:
        return f"<p>{escape(str(error))}</p>"


def _image(jpeg: bytes, text: str) -> str:
    return f'<img src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" alt="{escape(text)}">'


def _figure(item: Item, picture: str, said: Verdict | None, sampled: bool) -> str:
    verdict, labels = (
        (said and said.verdict) or "unreviewed",
        list(dict.fromkeys(filter(None, item.marks.labels))),
    )
    page = f", page {item.picture.page}" if item.picture and item.picture.kind == "pdf" else ""
    details = [
        str(item.usable()[0].size),
        item.model,
        *sorted(flags_of(item)),
        None if sampled else "outside the sample",
    ]
    lines = [" · ".join(filter(None, details)), ", ".join(labels[:30])[:600] + " …" * (len(labels) > 30)]
    note = f"<q>{escape(said.note)}</q>" if said and said.note else ""
    return (
        f'<figure>{picture}<figcaption><span class="{verdict}">{verdict}</span>'
        f"<b>{escape(item.image + page)}</b>{note}"
        f"{''.join(f'<small>{escape(line)}</small>' for line in lines)}</figcaption></figure>"
    )


def _problems(items: Sequence[Item]) -> Iterator[str]:
    if items:
        yield f"<h2>Unusable items {_count(len(items), MOST_PROBLEMS)}</h2><table>"
        for item in items[:MOST_PROBLEMS]:
            yield f"<tr><td>{escape(item.image or item.id or '–')}<td>{escape(item.problem or '')}"
        yield "</table>"


def _count(number: int, most: int) -> str:
    return f"<small>{f'the first {most:,} of ' * (number > most)}{number:,}</small>"
