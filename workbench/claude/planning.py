"""Decide what a job asks about, and notice later if a file is no longer what it was."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from workbench.claude.manifest import VERSION, Content, JobFolder, Manifest, ManifestImage, State, Submission
from workbench.claude.question import Question
from workbench.claude.sources import files_in, is_folder, pages_of
from workbench.data.picture import Picture
from workbench.errors import ImageError, InputError
from workbench.geometry.tiers import tier_of
from workbench.io.images.opening import open_image
from workbench.work import each, progress

_BEST_FIRST = ("answered", "running", "unsure", "unusable", "failed", "unsent")


def plan(store: JobFolder, images: Any, question: Question, dpi: float) -> None:
    """Write the manifest. Content that an earlier plan knew keeps its id, and so its answer, by any name."""
    root, files = _listed(images)
    with store.locked():
        token, known, earlier = secrets.token_hex(8), {}, None
        if store.manifest_path.exists():
            earlier = store.manifest()
            _require_same(earlier, question, dpi, store.folder)
            token, known = earlier.token, earlier.files
        else:
            store.require_unused()
        # Images beside the job's folder can be moved with it.
        near = root.is_relative_to(store.folder.parent)
        place = Path(os.path.relpath(root, store.folder)) if near else root
        manifest = Manifest(VERSION, token, question, dpi, place.as_posix(), {}, [])
        ids = _Ids(token, earlier, store.submissions())
        tier = tier_of(question.sized_for)

        def inspect(name: str) -> tuple[str, Content | None, list[Picture | ImageError]]:
            pages = list(pages_of(root / name, dpi))
            return name, _content(pages[0], known.get(name)) if isinstance(pages[0], Picture) else None, pages

        for name, content, pages in progress(each(inspect, files), "Planning", len(files)):
            if content:
                manifest.files[name] = content
            for number, page in enumerate(pages, 1):
                entry = ManifestImage(ids.of(name, number, content), name, number)
                if isinstance(page, Picture):
                    entry.sent = tier.resize(page.size)
                else:
                    entry.problem = str(page)
                manifest.entries.append(entry)
        if not manifest.files:
            raise ImageError(str(manifest.entries[0].problem))
        manifest.ids = ids.by_content
        store.save(manifest)


class _Ids:
    """Gives each content and page one id, for as long as the job's folder lasts."""

    def __init__(self, token: str, earlier: Manifest | None, submissions: list[Submission]) -> None:
        self._token = token
        self.by_content = earlier.ids if earlier else {}
        self._states: dict[str, State] = {}
        for submission in submissions:
            for custom_id in submission.sent:
                if self._states.get(custom_id) != "answered":
                    self._states[custom_id] = submission.outcome(custom_id).state
        if earlier and not earlier.ids:  # Version 1
            for entry in earlier.entries:
                if content := earlier.files.get(entry.image):
                    self.by_content.setdefault(f"{content.sha256} {entry.page}", []).append(entry.id)

    def of(self, name: str, page: int, content: Content | None) -> str:
        own = _custom_id(self._token, name, page, content)
        if content is None:
            return own
        known = self.by_content.setdefault(f"{content.sha256} {page}", [])
        if not known or (own in self._states and own not in known):
            known.append(own)
        if self._states.get(own) == "answered":
            return own
        return min(known, key=lambda custom_id: _BEST_FIRST.index(self._states.get(custom_id, "unsent")))


def as_planned(root: Path, entry: ManifestImage, content: Content, dpi: float) -> Picture:
    """The entry's picture, or an error if its file has changed since the job was planned."""
    picture = open_image(root / entry.image, entry.page, dpi)
    if _content(picture, content).sha256 != content.sha256:
        raise ImageError(f"{entry.image} has changed since the job was planned; run Job.plan again")
    return picture


def _listed(images: Any) -> tuple[Path, list[str]]:
    """The folder that holds all the files, and their names within it."""
    if is_folder(images):
        root = Path(images).expanduser().resolve()
        files = files_in(root)
    else:
        paths = [images] if isinstance(images, str) or not isinstance(images, Iterable) else list(images)
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InputError("a job needs a folder, a file or a list of files")
        files = [path.parent.resolve() / path.name for path in (Path(p).expanduser() for p in paths)]
        if not any(path.exists() for path in files):
            raise InputError(f"there is no file or folder {paths[0]}")
        root = Path(os.path.commonpath([path.parent for path in files]))
    return root, [path.relative_to(root).as_posix() for path in dict.fromkeys(files)]


def _require_same(earlier: Manifest, question: Question, dpi: float, folder: Path) -> None:
    before = msgspec.structs.asdict(earlier.question) | {"dpi": earlier.dpi}
    for name, value in (msgspec.structs.asdict(question) | {"dpi": dpi}).items():
        if name != "max_tokens" and value != before[name]:
            raise InputError(
                f"{folder} holds a job whose {name} is {before[name]!r:.80}, not {value!r:.80}; "
                "give the new job a folder of its own"
            )


def _content(picture: Picture, known: Content | None) -> Content:
    info = os.stat(picture.source)
    stamp = info.st_size, info.st_mtime_ns, info.st_ctime_ns
    return known if known and known.stamp == stamp else _hashed(picture.source, stamp)


@lru_cache(maxsize=8)  # Once for all the pages of a file.
def _hashed(path: str, stamp: tuple[int, ...]) -> Content:
    return Content(open_image(path, dpi=1).digest(), stamp)


def _custom_id(token: str, name: str, page: int, content: Content | None) -> str:
    readable = re.sub(r"[^a-zA-Z0-9]+", "_", name)[-32:]
    unique = hashlib.sha256(ascii((token, name, page, content and content.sha256)).encode()).hexdigest()
    return f"{readable}-{page}-{unique[:20]}"
