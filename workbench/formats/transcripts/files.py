"""The files of a transcript, in a folder or a ZIP archive. Nothing outside it is ever opened."""

from __future__ import annotations

import io
import json
import os
import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from workbench.errors import ImageError, InputError
from workbench.formats.images import Picture, open_image
from workbench.geometry.facts import facts

_TRANSCRIPTS = ("transcript.jsonl", "transcript.json", "traj.jsonl")


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))

    def size(self, name: str) -> int | None:
        """The length of a file, or None if there is no such file."""
        path = self.root / name
        return path.stat().st_size if path.is_file() else None

    def open(self, name: str) -> IO[bytes]:
        return (self.root / name).open("rb")

    def holds(self, name: str) -> bool:
        """Whether a name that came from inside a transcript stays in here, links included."""
        return Path(os.path.realpath(self.root / name)).is_relative_to(self.root)

    def picture(self, name: str) -> Picture:
        if not self.holds(name):
            raise ImageError(f"{name} lies outside the transcript's folder")
        return open_image(self.root / name)


class Archive(Folder):
    def __init__(self, path: Path) -> None:
        self._zip = zipfile.ZipFile(path)
        names = [name for name in self._zip.namelist() if posixpath.basename(name) in _TRANSCRIPTS]
        self._prefix = posixpath.dirname(min(names, key=len, default=""))

    def size(self, name: str) -> int | None:
        try:
            return self._zip.getinfo(self._member(name)).file_size
        except KeyError:
            return None

    def open(self, name: str) -> IO[bytes]:
        try:
            return io.BufferedReader(_Member(self._zip.open(self._member(name))))
        except Exception as error:  # zipfile raises many kinds for a damaged or encrypted archive.
            raise OSError(f"the archive is damaged ({error})") from error

    def holds(self, name: str) -> bool:
        return not posixpath.normpath(name).startswith(("/", "../"))

    def picture(self, name: str) -> Picture:
        size = self.size(name) if self.holds(name) else None
        limit = facts()["input"]["zipped_image_bytes"]
        if size is None or size > limit:
            raise ImageError(f"the archive holds no image {name} of up to {limit:,} bytes")
        try:
            with self.open(name) as file:
                return open_image(file.read())
        except OSError as error:
            raise ImageError(f"cannot read {name}: {error}") from error

    def _member(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._prefix, name))


class _Member(io.RawIOBase):
    """A file in an archive, whose damage shows as an OSError whatever its compression."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read(len(buffer))
        except Exception as error:
            raise OSError(f"the archive is damaged ({error})") from error
        buffer[: len(data)] = data
        return len(data)


def locate(path: Path) -> tuple[Folder, str]:
    """The folder or archive that holds a transcript, and the transcript's name in it."""
    if path.is_dir():
        folder = Folder(path)
    elif not path.is_file():
        raise InputError("it is not a file" if path.exists() else "the file is missing")
    elif path.suffix.lower() == ".zip":
        try:
            folder = Archive(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"it is not a readable ZIP archive ({error})") from error
    else:
        return Folder(path.parent), path.name
    for name in _TRANSCRIPTS:
        if folder.holds(name) and folder.size(name) is not None:
            return folder, name
    raise InputError(f"it holds none of {', '.join(_TRANSCRIPTS)}; name the transcript's own file")


def json_values(folder: Folder, name: str, notes: list[str]) -> Iterator[Any]:
    """The one value of a JSON file, or each value of a JSON Lines file in turn."""
    document, line_limit = (facts()["input"][key] for key in ("json_bytes", "transcript_line_bytes"))
    whole = (folder.size(name) or 0) <= document
    limit = document if whole else line_limit
    too_large = f"the limit is {document:,} bytes for a JSON file, and then {line_limit:,} for a line"
    with io.TextIOWrapper(folder.open(name), encoding="utf-8-sig") as file:
        number, first = 0, True
        while line := file.readline(limit + 1):
            number += 1
            if len(line) > limit:
                raise InputError(f"line {number} is too long; {too_large}")
            if line.isspace():
                continue
            try:
                value = json.loads(line)
            except json.JSONDecodeError as error:
                if first and not whole:
                    raise InputError(f"it is too large; {too_large}") from error
                if first:
                    yield _document("\n" * (number - 1) + line + file.read())
                elif line.endswith("\n"):
                    raise InputError(f"line {number} is not JSON: {error.msg}") from error
                else:
                    notes.append(f"The last line ({number}) is cut off and was left out.")
                return
            first, line = False, ""
            yield value


def _document(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON: {error.msg} (column {error.colno})") from error
