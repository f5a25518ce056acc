"""Generate and encode, once for each content: a folder is named by a hash of all that it was made from."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from filelock import FileLock

import datenorm
from datenorm.errors import FileError
from datenorm.training.recipes import package_of

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
GENERATED, SHARDS = Path("data/generated"), Path("data/shards")
PACKAGE = Path(datenorm.__file__).parent
# Parameters that do not affect the data. Changing any other makes a new dataset.
_FIT_ONLY = ("epochs", "batch_size", "learning_rate", "decay", "clip_norm", "width")
_DATA_LIBRARIES = ("babel", "faker", "hijridate", "persiantools", "tzdata", "unicode-rbnf")


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _file_hashes(paths: Iterable[Path], root: Path) -> dict[str, str]:
    return {path.relative_to(root).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(paths)}


def _contents(folder: Path) -> dict[str, str]:
    return _file_hashes((path for path in folder.iterdir() if path.name != MANIFEST), folder)


def source_hash(recipe: str, package: Path = PACKAGE) -> str:
    """A hash of the recipe's own code, `shards.py` and `model`. What they import from `reading` is not covered."""
    patterns = (f"training/{recipe}/**/*.py", "training/shards.py", "model/*.py", "reading/shapes/zones.py")
    paths = (path for pattern in patterns for path in package.glob(pattern) if path.name != "network.py")
    return _hash(_file_hashes(paths, package))


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise FileError(f"{folder} has format {manifest['format_version']}, from a later release: upgrade datenorm")
    return manifest


def _is_whole(folder: Path) -> bool:
    try:
        return read_manifest(folder)["files"] == _contents(folder)
    except OSError, ValueError, KeyError:
        return False


def _made_once(root: Path, origin: dict[str, Any], make: Callable[[Path], dict[str, Any]]) -> Path:
    """The folder made from `origin`. Its manifest is written last, so a half-made or altered one is made again."""
    folder = root / f"{origin['recipe']}-{_hash(origin)[:16]}"
    with FileLock(root / f".{folder.name}.lock"):
        if not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
            facts = make(folder)
            files = _contents(folder)
            manifest = {"format_version": FORMAT_VERSION, **origin, "hash": _hash(files), "files": files, **facts}
            (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return folder


def generate_dataset(recipe: str, parameters: Any, corrections: dict[str, str], root: Path = GENERATED) -> Path:
    def make(folder: Path) -> dict[str, Any]:
        package_of(recipe).generate(parameters, lessons, folder)
        return {"counts": {path.stem: pq.read_metadata(path).num_rows for path in sorted(folder.glob("*.parquet"))}}

    # A correction to an empty value has no layout to learn, and seq2seq takes no corrections.
    lessons = {text: iso for text, iso in corrections.items() if iso and recipe == "pointer"}
    origin = {
        "recipe": recipe,
        "parameters": {name: value for name, value in dataclasses.asdict(parameters).items() if name not in _FIT_ONLY},
        "corrections": {"count": len(lessons), "hash": _hash(lessons)},
        "source": source_hash(recipe),
        "libraries": {name: version(name) for name in _DATA_LIBRARIES},
    }
    return _made_once(root, origin, make)


def encode_dataset(dataset: Path, root: Path = SHARDS) -> Path:
    manifest = read_manifest(dataset)
    recipe = manifest["recipe"]
    origin = {"recipe": recipe, "dataset": manifest["hash"], "source": source_hash(recipe)}
    return _made_once(root, origin, lambda folder: package_of(recipe).encode(dataset, folder))
