"""List the folders under a place. A path is always taken literally."""

import functools
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from datenorm.lake.storage.place import Place


class Entry(NamedTuple):
    place: Place
    is_folder: bool
    listed: dict[str, Any] | None = None  # what the listing of a remote file says of it


def _object_tree(root: Place, stem: str) -> dict[str, dict[str, Entry]]:
    """The folders that an object store's keys imply. Markers are no files, and `a//b` is `b` in the folder `a`."""
    tree: dict[str, dict[str, Entry]] = defaultdict(dict)
    for key, listed in sorted(root.fs.find(root.path, detail=True, prefix=stem).items(), reverse=True):
        names = [name for name in key[len(root.path) :].split("/") if name]
        if not names or key.endswith(("/", "_$folder$")) or listed["type"] != "file":
            continue
        folder = root
        for name in names[:-1]:
            tree[folder.path][f"{name}/"] = Entry(folder / name, True)
            folder /= name
        # In reverse order, a folder's keys have come before an empty object that has its name.
        if listed["size"] or f"{names[-1]}/" not in tree[folder.path]:
            place = replace(root, path=key, name=root.name + key[len(root.path) :])
            tree[folder.path][key] = Entry(place, False, listed)
    return tree


class Tree:
    """One listing answers for all of an S3 prefix. `stem` starts every name that is wanted in the root."""

    def __init__(self, root: Place, stem: str = "") -> None:
        self._objects = _object_tree(root, stem) if root.is_s3 else None

    def entries(self, folder: Place) -> list[tuple[str, Entry]]:
        """What a folder holds, by name. Raises if it cannot be listed."""
        if self._objects is not None:
            found = list(self._objects.get(folder.path, {}).values())
        elif folder.local:
            with os.scandir(folder.path) as scanned:
                found = [Entry(folder / each.name, each.is_dir(follow_symlinks=False)) for each in scanned]
        else:
            paths = {each["name"].rstrip("/"): each for each in folder.fs.ls(folder.path, detail=True)}
            found = [
                Entry(folder / posixpath.basename(path), each["type"] == "directory", each)
                for path, each in paths.items()
                if path != folder.path
            ]
        return sorted(((posixpath.basename(each.place.path), each) for each in found), key=lambda pair: pair[0])


class RealPaths:
    """`Place.real` for many files, which follows the links above each folder only once."""

    def __init__(self) -> None:
        self._folder = functools.cache(os.path.realpath)

    def of(self, place: Place) -> str:
        if not place.local or os.name == "nt" or os.path.islink(place.path):  # noqa: PTH114
            return place.real
        folder, _, name = place.path.rpartition("/")
        return f"{self._folder(folder or '/').rstrip('/')}/{name}"


def files_under(root: Place) -> Iterator[tuple[str, Place]]:
    """Every file with its path below `root`. A missing folder has none."""
    tree = Tree(root)

    def walk(folder: Place, inside: str) -> Iterator[tuple[str, Place]]:
        for name, entry in tree.entries(folder):
            yield from walk(entry.place, f"{inside}{name}/") if entry.is_folder else [(inside + name, entry.place)]

    return walk(root, "") if root.exists() else iter(())
