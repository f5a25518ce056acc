"""What the peers are asked to do. As a script: `python -m benchmarks.peers TOOL INPUT OUTPUT FORMATS_AS_JSON`."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def polars_dates(name: str, formats: Sequence[str], cache: bool) -> Any:
    import polars as pl

    text = pl.col(name).str
    if "%S" in formats[0]:
        tries = [text.to_datetime(form, strict=False, cache=cache, time_unit="us") for form in formats]
    else:
        tries = [text.to_date(form, strict=False, cache=cache) for form in formats]
    return pl.coalesce(tries).alias(name)


def polars_script(source: Path, target: Path, formats: Mapping[str, Sequence[str]], cache: bool) -> None:
    """`source` is a file, or a folder of them."""
    import polars as pl

    if source.is_dir():
        for path in sorted(source.iterdir()):
            polars_script(path, target / path.name, formats, cache)
        return
    parquet = source.suffix == ".parquet"
    frame = pl.scan_parquet(source) if parquet else pl.scan_csv(source, infer_schema=False)
    frame = frame.with_columns(polars_dates(name, layouts, cache) for name, layouts in formats.items())
    if parquet:
        frame.sink_parquet(target)
    else:
        frame.sink_csv(target, compression="gzip" if target.suffix == ".gz" else "uncompressed")


def pandas_script(source: str, target: str) -> None:
    import pandas as pd

    frame = pd.read_csv(source)
    frame["date0"] = pd.to_datetime(frame["date0"], format="mixed", errors="coerce")
    frame.to_csv(target, index=False)


if __name__ == "__main__":
    tool, source, target, formats = sys.argv[1:]
    if tool == "pandas":
        pandas_script(source, target)
    else:
        polars_script(Path(source), Path(target), json.loads(formats), cache=tool == "polars, cache")
