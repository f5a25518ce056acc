"""Make a registered version the model that the package ships: `python -m datenorm.registry.ship URI`."""

import argparse
import shutil
import sys
from pathlib import Path

from datenorm.errors import DatenormError, ModelError
from datenorm.model import SHIPPED, load_model
from datenorm.registry.fetching import fetch

MOST_BYTES = 4_000_000


def ship(uri: str, target: Path = SHIPPED) -> int:
    """Copy a version's folder over the shipped one, and return its size in bytes."""
    folder, _ = fetch(uri)
    load_model(folder)  # refuses a model that cannot clean
    size = sum(path.stat().st_size for path in folder.iterdir())
    if size > MOST_BYTES:
        raise ModelError(f"{uri} takes {size:,} bytes, and {MOST_BYTES:,} may be shipped: train with a smaller width")
    shutil.copytree(folder, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uri", help="such as models:/datenorm/3")
    try:
        print(f"{SHIPPED}: {ship(parser.parse_args().uri):,} bytes")
    except DatenormError as error:
        sys.exit(str(error))
