import gzip
import json
import unicodedata
import zipfile
from datetime import datetime

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.making import blank, message, succeeded, write_lines
from workbench.facts.table import facts
from workbench.io.datasets import csv_reader, mark_rows

BOX = [10, 20, 30, 40]
HEADER = "image,label,x1,y1,x2,y2\n"
SAVERS = {
    "frame": lambda frame, path: frame,
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "t.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2),
}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for name in ("a.png", "b.png", "c.png"):
        blank((100, 80)).save(folder / name)
    return folder


@pytest.fixture
def load(images, tmp_path):
    def loaded(text, name="t.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return wb.load(tmp_path / name, images, **options)

    return loaded


@pytest.fixture(params=SAVERS)
def load_frame(request, images, tmp_path):
    def loaded(rows, **options):
        frame = SAVERS[request.param](pandas.DataFrame(rows), tmp_path / request.param)
        return wb.load(tmp_path / request.param if frame is None else frame, images, **options)

    return loaded


def test_a_mark_on_each_row_with_the_users_own_columns(load_frame):
    corners = dict(zip(["x1", "y1", "x2", "y2"], [10.5, 20, 30, 40], strict=True))
    batch = load_frame(
        [
            {"image": "a.png", "class_name": "cat", **corners, "shop": "north", "by": "Ann", "score": 0.5},
            {"image": "b.png", "shop": "south"},
            {"image": "a.png", "class_name": "dog", "x": 5, "y": 6, "shop": "north", "by": "Bo"},
        ]
    )
    assert [one.marks.tolist() for one in batch] == [[[10.5, 20, 30, 40], [5, 6]], []]
    marks = batch[0].marks
    assert (marks.labels, marks.scores, marks.field("by")) == (["cat", "dog"], [0.5, None], ["Ann", "Bo"])
    assert batch.to_pandas().groupby("shop")["by"].count().to_dict() == {"north": 2, "south": 0}
    assert [len(batch.filter(fields=wanted)) for wanted in ({"shop": "south"}, {"by": "Bo"})] == [1, 1]


def test_a_reply_on_each_row(load_frame):
    rows = [
        {"file": "a.png", "predicted": f"Here,\n```\n{json.dumps({'total': BOX})}\n```", "w": 50, "h": 40},
        {"file": "b.png", "predicted": json.dumps(message(str(BOX))), "page": 1},
        {"file": "c.png"},
    ]
    batch = load_frame(rows, columns={"image": "file", "reply": "predicted", "sent": ("w", "h")})
    assert [one.boxes.tolist() for one in batch[:2]] == [[[20, 40, 60, 80]], [BOX]]
    assert "no boxes, points, reply" in batch[2].problem
    with pytest.raises(wb.InputError, match="no column 'answer'"):
        load_frame(rows, columns={"image": "file", "reply": "answer"})


def test_records_in_a_table(load_frame):
    rows = [
        {"image": "a.png", "boxes": [{"label": "t", "bbox": BOX}], "sent": [50, 40]},
        {"image": "b.png", "boxes": []},
    ]
    assert [one.boxes.tolist() for one in load_frame(rows)] == [[[20, 40, 60, 80]], []]


def test_batch_results_in_a_table(load_frame):
    assert load_frame([succeeded("a")])[0].boxes.tolist() == [BOX]


def test_the_table_of_a_batch_loads_again(images):
    boxes = [{"label": "t", "bbox": BOX, "text": "007", "page": 4}]
    batch = wb.load([{"image": "a.png", "sent": [50, 40], "boxes": boxes, "n": 3, "label": "x"}], images)
    [again] = wb.load(batch.to_pandas(), images)
    assert (again.marks, again.fields) == (batch[0].marks, {"n": 3, "label": "x"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("image,label,x,y,x2,y2\na.png,t,10,20,30,40", [BOX]),
        ("image,width,height,label,x,y\na.png,100,80,t,10,20", [[10, 20]]),
        ("image,label,x,y,width,height\na.png,t,10,20,100,80", [[10, 20]]),
        ("image,width,height,label,x,y\na.png,20,20,t,10,20", [BOX]),
        ("image,label,x,y,width,height\na.png,t,0,0,100,80", [[0, 0, 100, 80]]),
        ("filename,width,height,class,xmin,ymin,xmax,ymax\na.png,100,80,t,10,20,30,40", [BOX]),
        ("image,label,cx,cy,w,h\na.png,t,20,30,20,20", [BOX]),
        ('image,label,bbox\na.png,t,"[10, 20, 30, 40]"', [BOX]),
        ('image,label,x1,y1,x2,y2,remark\na.png,t,10,20,30,40,"two\nlines"', [BOX]),
    ],
)
def test_columns_that_say_what_they_are(load, text, expected):
    [result] = load(text)
    assert (result.marks.tolist(), result.marks.labels) == (expected, ["t"])


@pytest.mark.parametrize(
    ("rows", "problems"),
    [
        ('a.png,"t,1,2,3,4\nb.png,t,1,2,3,4\nc.png,t,1,2,3,4\n', ["line 2 has a quote", None, None]),
        ('a.png,"t,1,2,3,4\nb.png,t,1,2,3,4\nc.png,"t",1,2,3,4\n', ["line 2 has a quote", None, None]),
        ('a.png,"t,1,2,3,4\nb.png,5",1,2,3,4\n', ["line 2 has a quote", None]),
        ('a.png,t,1,2,3,4\nb.png,"to', [None, "line 3 has a quote"]),
        ("a.png,t,1,2,3,4\nb.png,to", [None, "line 3 is cut off"]),
        ("a.png,t,1,2,3,4\nb.png,total,\n", [None, "line 3 is cut off"]),
        ("a.png,t,1,2,3,4\nb.png", [None, "line 3 is cut off"]),
        ("a.png,t,1,2,3,4\na.png,t,1,2", ["line 3 is cut off"]),
        ("a.png\nb.png,,,,,", [None, None]),
    ],
)
def test_a_damaged_row_names_its_line_and_costs_no_other(load, rows, problems):
    found = [result.problem for result in load(HEADER + rows)]
    assert [
        text and text[: len(start or "")] for text, start in zip(found, problems, strict=True)
    ] == problems


def test_a_size_that_fits_neither_reading_is_a_problem(load):
    assert "neither the image's size" in load("image,width,height,x,y\na.png,640,480,10,20")[0].problem


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("Größe", "cp1252"),
        ("pièce à côté", "cp1252"),
        ("Año", "cp1252"),
        ("合計", "cp932"),
        ("請求書の金額", "cp932"),
    ],
)
def test_an_encoding_is_told_and_named(load, label, encoding):
    line = json.dumps({"image": "a.png", "boxes": [{"label": label, "bbox": BOX}]}, ensure_ascii=False)
    for text, name in ((f"{HEADER}a.png,{label},1,2,3,4\n", "t.csv"), (line, "t.jsonl")):
        batch = load(text, name, encoding)
        assert batch[0].boxes.labels == [label]
        assert f"Encoding: {encoding}" in repr(batch)
        assert "Encoding" not in repr(load(text, name))


def test_an_encoding_can_be_given(load):
    text = f"{HEADER}a.png,Σύνολο,1,2,3,4\n"
    assert load(text, saved_as="cp1253", encoding="cp1253")[0].boxes.labels == ["Σύνολο"]
    with pytest.raises(wb.InputError, match="not utf-8"):
        load(text, saved_as="cp1253", encoding="utf-8")
    with pytest.raises(wb.InputError, match="not a text encoding"):
        load(text, encoding="greek-ish")


def test_one_stray_byte_does_not_turn_a_utf8_file_into_another_encoding(images, tmp_path):
    line = '{"image": "a.png", "boxes": [{"label": "Größe", "bbox": [1, 2, 3, 4]}]}\n'
    (tmp_path / "r.jsonl").write_bytes(line.encode() + line.encode("cp1252"))
    batch = wb.load(tmp_path / "r.jsonl", images)
    assert batch[0].boxes.labels == ["Größe"]
    assert "line 2 is not UTF-8" in batch[1].problem


def test_packed_files_that_are_damaged_or_too_large_say_so(images, tmp_path, monkeypatch):
    monkeypatch.setitem(facts()["input"], "unpacked_bytes", 10_000)
    (tmp_path / "bomb.jsonl.gz").write_bytes(gzip.compress(b" " * 10**6))
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 100)[:-9])
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet1.xml", b" " * 10**6)
    for name in ("text.xlsx", "text.parquet", "old.xls"):
        (tmp_path / name).write_text(HEADER)
    causes = {"bomb": "limit", "cut": "cut off", "text": "damaged", "old": "save it as"}
    for path in tmp_path.iterdir():
        with pytest.raises(wb.InputError, match=causes[path.name.partition(".")[0]]):
            wb.load(path, images)


def test_every_sheet_with_a_header_is_read(images, tmp_path):
    with pandas.ExcelWriter(tmp_path / "t.xlsx") as book:
        pandas.DataFrame({"About": ["March"]}).to_excel(book, sheet_name="notes")
        for name in ("a", "b"):
            pandas.DataFrame([{"image": f"{name}.png", "x": 1, "y": 2}]).to_excel(book, sheet_name=name)
    assert [item.image for item in wb.load(tmp_path / "t.xlsx", images).items] == ["a.png", "b.png"]


def test_truth_with_one_box_on_each_line(images, tmp_path):
    for entry in (lambda box: {"boxes": [box]}, lambda box: {"label": "t", "bbox": box}):
        truth = write_lines(
            tmp_path / "t.jsonl", [{"image": "a.png"} | entry(box) for box in (BOX, [1, 2, 3, 4])]
        )
        assert wb.show(images / "a.png", [], truth=truth).truth.tolist() == [BOX, [1, 2, 3, 4]]


def test_links_in_the_image_folder_are_followed_but_no_name_leads_out(images, tmp_path):
    (tmp_path / "linked").symlink_to(images)
    (tmp_path / "one.png").symlink_to(images / "a.png")
    (tmp_path / "loop").symlink_to(tmp_path)
    blank((100, 80)).save(tmp_path / unicodedata.normalize("NFD", "café.png"))
    names = ["one.png", "linked/b.png", "c", "café.png", "café", str(tmp_path / "linked" / "b.png")]
    assert [item.problem for item in wb.load([{"image": n, "boxes": []} for n in names], tmp_path).items] == [
        None
    ] * 6
    outside = [f"linked/../{images.name}/a.png", f"linked/../../{images.name}/a.png", str(images / "a.png")]
    assert not any(
        item.picture for item in wb.load([{"image": n, "boxes": []} for n in outside], tmp_path).items
    )


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8).map(str.strip)


@given(st.lists(st.tuples(texts, texts.filter(bool)), min_size=1, max_size=3), texts.filter(bool))
def test_any_words_come_back_from_csv(images, tmp_path_factory, words, own):
    boxes = [{"label": label, "text": text, "bbox": BOX} for label, text in words]
    path = tmp_path_factory.getbasetemp() / "words.csv"
    [again] = wb.load(wb.load([{"image": "a.png", "boxes": boxes, "own": own}], images).export(path), images)
    assert (list(zip(again.marks.labels, again.marks.texts, strict=True)), again.fields) == (
        words,
        {"own": own},
    )


@pytest.mark.parametrize("at_once", [1, 70, 10_000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_csv_reads_the_same_wherever_its_blocks_of_lines_end(load, monkeypatch, at_once, end):
    monkeypatch.setattr(csv_reader, "_CHARACTERS_AT_ONCE", at_once)
    monkeypatch.setattr(mark_rows, "_IMAGES_AT_ONCE", 2)
    lines = [
        *["a.png,合計,1.5,2,30,40"] * 5,
        'b.png,"x, y",01,2,30,40',
        HEADER.strip(),
        'b.png,"two',
        'lines",1,2,3e1,40',
        *["a.png,late,1,2,30,40.25"] * 5,
        "c.png,a,1,2,30,40,extra",
        "c.png,one cell too few,1,2,30",
    ]
    a, b, c = load(end.join([HEADER.strip(), *lines, ""]), mapped=True)
    assert a.marks.labels == ["合計"] * 5 + ["late"] * 5
    assert a.marks.tolist() == [[1.5, 2, 30, 40]] * 5 + [[1, 2, 30, 40.25]] * 5
    assert (b.marks.labels, b.marks.tolist()) == (["x, y", f"two{end}lines"], [[1, 2, 30, 40]] * 2)
    assert c.problem.startswith("line 16 has more cells than the header")


def test_a_problem_that_quotes_half_a_character_can_still_be_written(images):
    stray = {"image_id": "\ud800", "category_id": 1, "bbox": [1, 2, 3, 4]}
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": [stray], "categories": []}
    assert "\\ud800" in wb.load(coco, images).to_pandas()["problem"].iloc[-1]


def test_cells_that_differ_only_late_or_only_in_length_stay_apart(load):
    labels = ["12345678", "123456789", "12345678", "1234567", "a" * 30 + "x", "a" * 30 + "y", "é" * 400, ""]
    for count in (4, 6, 8):
        [item] = load(HEADER + "".join(f"a.png,{label},1,2,30,40\n" for label in labels[:count]))
        assert item.marks.labels == labels[:count]


@pytest.mark.parametrize("box", [{"x1": "a", "y1": "b", "x2": "c", "y2": "d"}, {"bbox": tuple("abcd")}])
def test_a_row_that_ends_before_its_numbers_is_a_problem_under_the_users_own_names_too(load, box):
    text = "scan,label,a,b,c,d\na.png,total\nb.png,total,1,2,30,40\n"
    cut, whole = load(text, columns={"image": "scan", **box})
    assert "line 2 is cut off" in cut.problem
    assert whole.item.marks.tolist() == [[1, 2, 30, 40]]


@pytest.mark.parametrize("is_sheet", [True, False])
def test_values_of_several_types_in_one_column_keep_their_own_text(images, tmp_path, is_sheet):
    values = [True, 1, 0, False, datetime(2026, 10, 3), datetime(2026, 10, 3, 12, 30)]
    table = pandas.DataFrame([{"image": "a.png", "x": 1, "y": 2, "text": value} for value in values])
    table.to_excel(sheet := tmp_path / "values.xlsx", index=False)
    [item] = wb.load(sheet if is_sheet else table, images)
    assert item.marks.texts == ["True", "1", "0", "False", "2026-10-03", "2026-10-03 12:30:00"]


def test_a_cell_of_the_users_own_may_hold_any_container(images):
    cells = [(1, [2]), pandas.Series([3, 4]), {"a": 5}]
    [item] = wb.load([{"image": "a.png", "x": 1, "y": 2, "own": cell} for cell in cells], images)
    assert [fields["own"] for fields in item.marks.fields] == [[1, [2]], [3, 4], {"a": 5}]
