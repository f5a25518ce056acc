"""List the folders under a place. A path is always taken literally."""

import functools
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from datenorm.lake.storage.place import Place

MANY_FILES = 100  # in one folder. Past this, listing the folder is quicker than checking each file for a link


class Entry(NamedTuple):
    place: Place
    is_folder: bool
    listed: dict[str, Any] | None = None  # what the listing of a remote file says of it
    is_special: bool = False  # local, and neither a regular file nor a link to one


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


def _local_entry(folder: Place, found: os.DirEntry[str]) -> Entry:
    is_file = os.path.isfile(found.path) if found.is_symlink() else found.is_file()  # noqa: PTH113
    return Entry(folder / found.name, found.is_dir(follow_symlinks=False), None, not is_file)


class Tree:
    """Lists folders. On S3 it makes one listing of the whole prefix, limited to root names that start with `stem`."""

    def __init__(self, root: Place, stem: str = "") -> None:
        self._objects = _object_tree(root, stem) if root.is_s3 else None

    def entries(self, folder: Place) -> list[tuple[str, Entry]]:
        """What a folder holds, by name. Raises if it cannot be listed."""
        if self._objects is not None:
            found = list(self._objects.get(folder.path, {}).values())
        elif folder.local:
            with os.scandir(folder.path) as scanned:
                return sorted((each.name, _local_entry(folder, each)) for each in scanned)
        else:
            paths = {each["name"].rstrip("/"): each for each in folder.fs.ls(folder.path, detail=True)}
            found = [
                Entry(folder / posixpath.basename(path), each["type"] == "directory", each)
                for path, each in paths.items()
                if path != folder.path
            ]
        return sorted(((posixpath.basename(each.place.path), each) for each in found), key=lambda pair: pair[0])


def _links_in(folder: str) -> set[str] | None:
    """The symlinks in a folder, casefolded for case-insensitive disks. None if the folder cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name.casefold() for entry in entries if entry.is_symlink()}
    except FileNotFoundError, NotADirectoryError:
        return set()
    except OSError:
        return None


class RealPaths:
    """`Place.real` for many files, which follows the links above each folder only once."""

    def __init__(self) -> None:
        self._folder, self._links = functools.cache(os.path.realpath), functools.cache(_links_in)
        self._asked = Counter[str]()

    def _may_be_link(self, folder: str, name: str) -> bool:
        self._asked[folder] += 1
        if self._asked[folder] > MANY_FILES and name.isascii() and (links := self._links(folder)) is not None:
            return name.lower() in links
        return os.path.islink(f"{folder}/{name}")  # noqa: PTH114

    def of(self, place: Place) -> str:
        folder, _, name = place.path.rpartition("/")
        if not place.local or os.name == "nt" or self._may_be_link(folder or "/", name):
            return place.real
        return f"{self._folder(folder or '/').rstrip('/')}/{name}"


def names_from(root: Place) -> Callable[[Place], str]:
    """`root.name_of` for many files, which finds the way to each folder only once."""
    folders: dict[str, str] = {}

    def name_of(file: Place) -> str:
        folder, _, name = file.path.rpartition("/")
        if not (root.local and file.local) or f"{root.path}/".startswith(f"{file.path}/"):
            return root.name_of(file)
        if folder not in folders:
            folders[folder] = root.name_of(file).removesuffix(name)
        return folders[folder] + name

    return name_of


def files_under(root: Place) -> Iterator[tuple[str, Place]]:
    """Every file with its path below `root`. A missing folder has none."""
    tree = Tree(root)

    def walk(folder: Place, inside: str) -> Iterator[tuple[str, Place]]:
        for name, entry in tree.entries(folder):
            yield from walk(entry.place, f"{inside}{name}/") if entry.is_folder else [(inside + name, entry.place)]

    return walk(root, "") if root.exists() else iter(())
