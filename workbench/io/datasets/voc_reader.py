"""Pascal VOC as truth: an XML file for each image."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException, ElementTree

from workbench.checks import LARGEST_NUMBER
from workbench.data.marks import Mark, Marks
from workbench.data.truth import TruthRecord
from workbench.errors import InputError
from workbench.io.text_file import TextFile

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(files: Mapping[str, Path]) -> list[TruthRecord]:
    """`files` has each XML file by its name without the suffix, which is that of its image too.

    The `filename` inside is only the second choice, since it goes stale when files are renamed.
    XML of any other kind is passed over.
    """
    roots = ((name, path, _parsed(path)) for name, path in files.items())
    return [_record(name, path, root) for name, path, root in roots if root.tag == "annotation"]


def _parsed(path: Path) -> Element:
    # Tools write the system's encoding without declaring it, or declare one that the parser lacks.
    text = TextFile(str(path)).read().lstrip()
    try:
        # Its own tree builder is written in Python, and makes elements that are slow to search.
        parser = ElementTree.DefusedXMLParser(target=TreeBuilder())
        parser.feed(text)
        root: Element = parser.close()
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which are not expanded; remove them") from None
    except ParseError as error:
        raise InputError(f"{path} is not valid XML: {error}") from error
    return root


def _record(name: str, path: Path, root: Element) -> TruthRecord:
    marks: list[Mark] = []
    difficult: list[Mark] = []
    for number, element in enumerate(root.findall("object"), 1):
        box = element.find("bndbox")  # Quicker than a path such as "bndbox/xmin".
        corners = [_number(None if box is None else box.findtext(edge)) for edge in _EDGES]
        for edge, value in zip(_EDGES, corners, strict=True):
            if not abs(value) <= LARGEST_NUMBER:
                raise InputError(f"object {number} of {path} has no number for <{edge}> in its <bndbox>")
        is_difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
        (difficult if is_difficult else marks).append(Mark(corners, element.findtext("name", "").strip()))
    size = tuple(_number(root.findtext(f"size/{edge}")) for edge in ("width", "height"))
    is_measured = all(edge > 0 for edge in size)  # Tools write 0 for a file that they cannot measure.
    return TruthRecord(
        name,
        Marks(marks),
        size=size if is_measured else None,
        ignored=Marks(difficult),
        has_suffix=False,
        other_name=PureWindowsPath(root.findtext("filename", "").strip()).name,
    )


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan
