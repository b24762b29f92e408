"""Feed a reader damaged input: `python -m benchmarks.fuzz READER [SECONDS] [SEED]`.

READER is reply, records, logs, coco, csv, xlsx, parquet, gzip or transcript; or for the truth, truth (all
that is JSON), voc or yolo.
Anything that comes out other than a `WorkbenchError` is printed with its input, and fails the run.
"""

from __future__ import annotations

import gzip
import io
import json
import random
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import pandas
from PIL import Image

import workbench as wb
from workbench.io.datasets.export import FILE_FORMATS
from workbench.samples import runs

_ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    1e308,
    10**30,
    float("nan"),
    "",
    "7",
    "\ud800",
    "\0",
    "..",
    "/",
    [],
    {},
    [[]],
    [None] * 4,
]
_JUNK = [
    *(bytes([byte]) for byte in b'[]{}",:;\\\n\r\t\0\xff-.e9 '),
    b"```",
    b"null",
    b"\\ud800",
    b"9" * 5000,
]
_BOX = {"label": "total", "bbox": [1, 2, 30, 40]}
_MESSAGE = {
    "type": "message",
    "model": "claude-opus-5",
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 9},
    "content": [
        {"type": "text", "text": f"Not [0, 1):\n```json\n{json.dumps([_BOX])}\n```"},
        {
            "type": "tool_use",
            "input": {"points": [{"x": 1, "y": 2}], "a": {"x1": 1, "y1": 2, "x2": 3, "y2": 4}},
        },
    ],
}
_RECORD = {
    "image": "a.png",
    "id": 1,
    "model": "high",
    "page": 1,
    "dpi": 72,
    "mapped": False,
    "size": [64, 48],
}
_RECORD |= {
    "sent": [32, 24],
    "crop": [0, 0, 60, 40],
    "screen": [32, 24],
    "boxes": [_BOX],
    "points": [{"point": [1, 2]}],
}
_CSV = b"Title\nimage;label;x1;y1;x2;y2;x;y;model;page;sent\n"
_CSV += b'a.png;"t";1,5;2;30;40;;;high;1;32 24\na;p;;;;;1;2.500;;;\n'


_NESTED = {
    "pages": [
        {"page": 1, "total": {"value": 1, "bbox": [1, 2, 3, 4], "value_bbox": [1, 2, 3, 5], "rates": [7, 19]}}
    ],
    "logo": {"position": {"x": 1, "y": 2}, "size": [3, 4], "polygon": [[1, 2], [3, 4], [5, 6]]},
    "more": {"boxes": [[1, 2, 3, 4]], "labels": ["a"], "scores": [0.5], "image": 1},
}
_PROSE = b"<thinking>[1]</thinking>1. **A**: (1, 2, 3, 4)\nB: x=1, y=2\n"
_PROSE += b"| n | box |\n|-|-|\n| a | [1, 2, 3, 4] |\n{'a': (1, 2), // c\n}"
_REQUEST = {
    "messages": [{"role": "user", "content": [{"type": "image", "source": {"data": "iVBORw0KGgo="}}]}]
}
_CHOICE = {
    "finish_reason": "stop",
    "message": {"content": "[1, 2]", "tool_calls": [{"function": {"arguments": "[3, 4]"}}]},
}
_LOGS = [
    {"recordId": "a", "modelInput": _REQUEST, "modelOutput": _MESSAGE, "error": None},
    {"custom_id": "a", "body": _REQUEST, "response": {"body": {"choices": [_CHOICE]}}, "status": ""},
    {
        "image": "a.png",
        "output": {"message": {"content": [{"toolUse": {"input": _BOX}}]}},
        "stopReason": "tool_use",
    },
    {"image": "a.png", **_BOX, "own": 1},
]
_COCO = {
    "images": [{"id": 1, "file_name": "a.png", "source_file": "b.pdf", "fields": {"a": 1}}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "text": "t", "fields": {"page": 1}}
    ],
    "categories": [{"id": 1, "name": "total"}],
}
_RECTANGLE = {"x": 1, "y": 2, "width": 30, "height": 40, "rotation": 9, "rectanglelabels": ["a"]}
_REGIONS = [
    {"id": "a", "original_width": 64, "original_height": 48, "value": _RECTANGLE},
    {"id": "a", "value": {"text": ["t"]}},
    {"value": {"points": [[1, 2], [3, 4], [5, 6]], "polygonlabels": ["b"]}},
]
_TRUTHS = [
    _COCO,
    [{"data": {"image": "/data/upload/1/a.png"}, "annotations": [{"result": _REGIONS, "updated_at": "2"}]}],
    [{"id": 1, "image": "a.png", "annotation_id": 1, "annotator": 1, "label": [_RECTANGLE]}],
    [{"img_filename": "a.png", "instruction": "a", "bbox": [1, 2, 3, 4], "img_size": [64, 48], "id": 1}],
    _RECORD | {"mapped": True, "verdict": "bad", "edited": True},
]
_VOC = b"<annotation><filename>a.png</filename><size><width>64</width><height>48</height></size><object>"
_VOC += b"<name>a</name><difficult>0</difficult><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax>"
_VOC += b"<ymax>40</ymax></bndbox></object></annotation>"
_YOLO = b"0 0.5 0.5 0.2 0.1\n1 0.1 0.1 0.3 0.1 0.2 0.4\n"
_FILE_NAMES = {
    "csv": "input.csv",
    "xlsx": "input.xlsx",
    "parquet": "input.parquet",
    "voc": "a.xml",
    "yolo": "a.txt",
}


def saved(method: str) -> bytes:
    table = pandas.DataFrame(
        [{"image": "a.png", "label": "t", "x1": 1, "y1": 2, "x2": 3, "y2": 4.5, "own": 1}]
    )
    getattr(table, method)(file := io.BytesIO())
    return file.getvalue()


def changed(value, dice):
    """`value` with one part, at a random depth, replaced, dropped or repeated."""
    if not (isinstance(value, list | dict) and value) or dice.random() < 0.12:
        return dice.choice([*_ODD, [value], {"content": value}, _BOX])
    copy, key = value.copy(), dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (roll := dice.random()) < 0.1:
        del copy[key]
    elif roll < 0.15 and isinstance(copy, list):
        copy.insert(key, dice.choice(copy))
    else:
        copy[key] = changed(copy[key], dice)
    return copy


def damaged(seed, dice) -> bytes:
    if not isinstance(seed, bytes):
        for _ in range(dice.randrange(4)):
            seed = changed(seed, dice)
        if dice.random() < 0.6:
            return json.dumps(seed).encode()
    data = seed if isinstance(seed, bytes) else json.dumps(seed).encode()
    for _ in range(dice.randrange(1, 4)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice(_JUNK) + data[at + dice.choice((0, 1, 1, 5, 40)) :]
    return data


def use_batch(path):
    batch = wb.load(path)
    repr(batch), batch.error_rate()
    batch.to_pandas()
    with warnings.catch_warnings(action="ignore", category=wb.ExportNotice):
        for format in FILE_FORMATS:
            batch.export(io.BytesIO(), format)


def use_truth(path):
    batch = wb.load([{"image": "a.png", "boxes": [_BOX]}], path.parent, mapped=True)
    score = batch.evaluate(path if path.suffix == ".json" else path.parent)
    json.dumps(score.to_json()), score.by("size"), score.to_pandas()


def use_reply(path):
    repr(wb.show(path.with_name("a.png"), path.read_bytes()))


def use_transcript(path):
    json.dumps(wb.replay(path, screen=(1440, 900)).audit().to_json())


def main(reader: str, seconds: str = "180", seed: str = "0") -> int:
    batch_line = {"custom_id": "a", "result": {"type": "succeeded", "message": _MESSAGE}}
    use, seeds = {
        "reply": lambda: (
            use_reply,
            [_MESSAGE, _MESSAGE["content"][0]["text"].encode(), {"boxes": [_BOX] * 2}, _NESTED, _PROSE],
        ),
        "records": lambda: (use_batch, [_RECORD, batch_line, {"image": "a.png", "reply": _MESSAGE}]),
        "logs": lambda: (use_batch, _LOGS),
        "coco": lambda: (use_batch, [_COCO]),
        "csv": lambda: (
            use_batch,
            [
                _CSV,
                b'image,reply,sent\na.png,"[1, 2]\n",32x24\n',
                b"image,width,height,x,y,own\na,64,48,1,2,3",
            ],
        ),
        "xlsx": lambda: (use_batch, [saved("to_excel")]),
        "parquet": lambda: (use_batch, [saved("to_parquet")]),
        "gzip": lambda: (use_batch, [gzip.compress(json.dumps(_RECORD).encode())]),
        "truth": lambda: (use_truth, _TRUTHS),
        "voc": lambda: (use_truth, [_VOC]),
        "yolo": lambda: (use_truth, [_YOLO]),
        "transcript": lambda: (use_transcript, [runs.missed_clicks(), runs.browser(), runs.desktop(2)]),
    }[reader]()
    dice, failures, count, end = random.Random(seed), set(), 0, time.monotonic() + float(seconds)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        Image.new("L", (64, 48)).save(Path(folder, "a.png"))
        path = Path(folder, _FILE_NAMES.get(reader, "input.json"))
        while time.monotonic() < end:
            path.write_bytes(data := damaged(dice.choice(seeds), dice))
            count += 1
            try:
                use(path)
            except wb.WorkbenchError:
                pass
            except Exception as error:
                if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in failures:
                    failures.add(place)
                    print(f"{error!r:.200} at {place}\n  {data!r:.700}")
    print(f"{reader}: {count:,} inputs, {len(failures)} kinds of failure")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
