"""Find the image file that a result refers to."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from workbench.errors import ImageError, InputError
from workbench.formats.images import SUFFIXES

Images = str | os.PathLike[str] | Mapping[str, Any] | Callable[[str], Any]


class Folder:
    """Images below one folder. No name, link or `..` in a results file leads outside it."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.realpath(os.path.expanduser(root))
        if not os.path.isdir(self.root):
            raise InputError(f"the image folder {root} does not exist, or is not a folder")
        self._prefix = os.path.join(self.root, "")
        self._real_folders = {"": self._prefix}

    def by_name(self, name: str) -> tuple[str, str]:
        """The name relative to the folder, and the file's path. A bare stem serves as a name too."""
        folder, slash, file = name.replace("\\", "/").rpartition("/")
        if (real := self._real_folders.get(folder + slash)) is None:
            real = os.path.join(os.path.realpath(os.path.join(self.root, folder + slash)), "")
            self._real_folders[folder + slash] = real
        path = real + file
        if "." not in file and not slash and not os.path.isfile(path):
            return self.by_id(name)
        target = os.path.realpath(path) if file == ".." or ":" in file or os.path.islink(path) else path
        if not (target.startswith(self._prefix) and path.startswith(self._prefix)):
            raise ImageError(
                f"{name} leads outside the image folder; if that is meant, pass a function as `images`"
            )
        return path[len(self._prefix) :].replace(os.sep, "/"), path

    def by_id(self, identifier: str) -> tuple[str, str]:
        """The same for the one image, at any depth, whose name without its suffix is `identifier`."""
        names = self._stems.get(identifier, ())
        if not names:
            raise ImageError(f"the image is missing: no file in the image folder is named {identifier}.*")
        if len(names) > 1:
            raise ImageError(f"several images match the id {identifier}: {', '.join(sorted(names)[:5])}")
        return self.by_name(names[0])

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for folder, subfolders, files in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            relative = os.path.join(folder, "")[len(self._prefix) :]
            for file in files:
                stem, dot, suffix = file.rpartition(".")
                if dot + suffix.lower() in SUFFIXES:
                    stems[stem].append(relative + file)
        return stems


class Lookup:
    """Images from the user's own mapping or function, which may point anywhere."""

    def __init__(self, images: Mapping[str, Any] | Callable[[str], Any]) -> None:
        self._find = images.get if isinstance(images, Mapping) else images

    def by_name(self, name: str) -> tuple[str, Any]:
        try:
            image = self._find(name)
        except Exception as error:  # The user's code; one id that it cannot serve must not stop the rest.
            raise ImageError(f"the `images` function failed for {name}: {error!r}") from error
        if image is None:
            raise ImageError(f"the image is missing: `images` gives nothing for {name}")
        return name, image

    def by_id(self, identifier: str) -> tuple[str, Any]:
        image = self.by_name(identifier)[1]
        return (os.fspath(image) if isinstance(image, str | os.PathLike) else identifier), image


def finder(images: Images) -> Folder | Lookup:
    if isinstance(images, str | os.PathLike):
        return Folder(images)
    if isinstance(images, Mapping) or callable(images):
        return Lookup(images)
    raise InputError(f"`images` must be a folder, a mapping or a function, not {type(images).__name__}")
