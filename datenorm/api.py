"""The Python API."""

import datetime as dt
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datenorm.errors import UnresolvedWarning, UsageError
from datenorm.model import load_model
from datenorm.model_source import find_model
from datenorm.reading import Options, Result, normalize_column, shared_reader

if TYPE_CHECKING:
    import pyarrow as pa

    from datenorm.lake import Run
    from datenorm.lake.settings.config import Settings
    from datenorm.rules import Rules


def normalize(
    values: Any,
    order: str | None = None,
    locale: str | None = None,
    calendar: str | None = None,
    timezone: str | None = None,
    century_start: int | None = None,
    numbers: str | None = None,
    model: str | Path | None = None,
    *,
    period: str | None = None,
    spans: bool = False,
    reference: dt.date | str | None = None,
) -> Result:
    """Read one column of dates. A bad cell gets a status; a bad option raises UsageError.

    Args:
        values: A list, a NumPy array, a pandas or Polars series, or an Arrow array.
        order: `DMY`, `MDY` or `YMD`, for layouts that leave it open. `YMD` also reads `14-Mar-21` as 2014-03-21.
        locale: Such as `de` or `en-GB`: a preference for words, order and calendar.
        calendar: Such as `gregorian`, `buddhist`, `persian` or `islamic`, for years without an era.
        timezone: An IANA name, for times written without a zone.
        century_start: The first year of the window for two-digit years.
        numbers: What bare numbers count, such as `excel`, `epoch` or `unix_days`.
        model: A model folder or an MLflow URI such as `models:/datenorm@champion`. By default, the shipped model.
        period: `month`, `week` or `quarter`, for `2023-03` and the like.
        spans: Read ranges and approximate dates, such as `3-5 May 2021` and `c. 1920`.
        reference: The day or the moment from which `3 days ago` and `Mar 14` count.
    """
    options = Options(order, locale, calendar, timezone, century_start, numbers, period, spans, reference)
    return normalize_column(values, options, shared_reader(load_model(find_model(model)[0]), locale))


def _table_settings(call: str, columns: Any, config: str | Path | None, options: dict[str, Any]) -> Settings:
    """Unlike `clean`, a call on a table reads no ./datenorm.toml unless it is told to."""
    from datenorm.lake.settings.config import Config, load_config

    known = (*Options.__dataclass_fields__, "raw", "type", "max_unresolved")
    if unknown := sorted(options.keys() - known):
        raise UsageError(f"{unknown[0]!r} is not an option of {call}: use {', '.join(known)}")
    if isinstance(columns, Mapping):
        raise UsageError("columns takes only names: put one column's options in a [[rule]] of config")
    names = [columns] if isinstance(columns, str | int) else [] if columns is None else columns
    return (load_config(config) if config else Config()).overridden(list(map(str, names)), **options).settings("")


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, UnresolvedWarning, stacklevel=3)


def clean_frame(
    frame: Any,
    columns: Sequence[str] | None = None,
    model: str | Path | None = None,
    *,
    config: str | Path | None = None,
    **options: Any,
) -> Any:
    """A copy of a pandas, Polars or Arrow table with its date columns typed, each with a `<column>_raw`.

    `columns` names the date columns; by default they are found. The options are those of `normalize`; those that
    name another column of the row, `reference_column`, `order_by`, `time_column` and `timezone_column`; and `raw`,
    `type` and `max_unresolved`. A column with more unresolved cells than that gives an UnresolvedWarning.
    """
    from datenorm.lake.discovery.scan import Readers
    from datenorm.lake.frames import cleaning

    settings = _table_settings("clean_frame", columns, config, options)
    cleaned, messages = cleaning.clean_frame(frame, settings, Readers(load_model(find_model(model)[0])))
    _warn(messages)
    return cleaned


def fit(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
    **options: Any,
) -> Rules:
    """Decide once how the dates are read, and return rules that read any later batch in the same way.

    `data` is a column, a pandas, Polars or Arrow table, a lazy frame, or a stream of batches, which is kept in a
    temporary file while it is read. The other arguments are those of `clean_frame`.
    """
    from datenorm.lake.frames import fitting
    from datenorm.lake.frames.applying import shared_readers
    from datenorm.rules import Rules

    settings, folder = _table_settings("fit", columns, config, options), find_model(model)[0]
    fitted, messages = fitting.fit(data, settings, shared_readers(load_model(folder)))
    _warn(messages)
    return Rules(fitted, folder)


def clean(inputs: Any, output: str | Path = "cleaned", *, model: str | Path | None = None, **options: Any) -> Run:
    """Write a copy of each file with its date columns normalised, and its sidecars.

    `inputs` is one or several files, folders or URLs: CSV, Parquet, JSON Lines, workbooks or Delta tables. The options
    are those of `clean_frame`, and `to`, `required`, `earliest`, `latest`, `encoding`, `delimiter`, `header`,
    `records`, `mirror`, `quarantine`, `storage_options` and `force`. A bad file does not raise: the run lists it as
    failed.
    """
    from datenorm import lake

    folder, source = find_model(model)
    return lake.clean(inputs, output, model=load_model(folder), model_source=source, **options)


def check(inputs: Any, output: str | Path | None = None, *, model: str | Path | None = None, **options: Any) -> Run:
    """Test files against their limits and rules, and write nothing. Each is `passed`, `rejected` or `failed`.

    Given `output`, a folder that `clean` wrote, drift from its datasets rejects a file too. The options are those of
    `clean`, but for `mirror`, `quarantine` and `force`.
    """
    from datenorm import lake

    return lake.check(inputs, output, model=load_model(find_model(model)[0]), **options)


def attention(output: str | Path, column: str, row: int, records: str | Path | None = None, item: int = 0) -> pa.Table:
    """The attention behind one cell of a cleaned file, from its sidecars. Rows, and the items of a list, count from 0.

    `records` says where the sidecars are, if they have been moved by hand or the output folder is a mount point.
    """
    from datenorm import lake

    return lake.open_output(output, records=records or lake.load_config().records).attention_of(column, row, item)
