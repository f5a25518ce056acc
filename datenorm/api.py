"""The Python API."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datenorm.errors import UsageError, require_extra
from datenorm.model import SHIPPED, load_model
from datenorm.reading import Options, Result, normalize_column, shared_reader

if TYPE_CHECKING:
    import pyarrow as pa

    from datenorm.lake import Run


def find_model(model: str | Path | None) -> tuple[Path, dict[str, Any]]:
    """The folder of a model, and where it came from. MLflow is loaded only for one of its URIs."""
    if model is None:
        return SHIPPED, {"uri": "shipped"}
    if not str(model).startswith(("models:/", "runs:/")):
        return Path(model), {"uri": str(model)}
    require_extra("flows", f"The model {model}")
    from datenorm import registry

    return registry.fetch(str(model))


def normalize(
    values: Any,
    order: str | None = None,
    locale: str | None = None,
    calendar: str | None = None,
    timezone: str | None = None,
    century_start: int | None = None,
    numbers: str | None = None,
    model: str | Path | None = None,
) -> Result:
    """Read one column of dates. A bad cell gets a status; a bad option raises UsageError.

    Args:
        values: A list, a NumPy array, a pandas or Polars series, or an Arrow array.
        order: `DMY`, `MDY` or `YMD`, for all-numeric layouts that leave it open.
        locale: Such as `de` or `en-GB`: a preference for words, order and calendar.
        calendar: `gregorian`, `buddhist`, `roc`, `japanese`, `persian` or `islamic`, for years without an era.
        timezone: An IANA name, for times written without a zone.
        century_start: The first year of the window for two-digit years.
        numbers: `excel`, `excel1904` or `epoch`.
        model: A model folder or an MLflow URI such as `models:/datenorm@champion`. By default, the shipped model.
    """
    options = Options(order, locale, calendar, timezone, century_start, numbers)
    return normalize_column(values, options, shared_reader(load_model(find_model(model)[0]), locale))


def clean_frame(
    frame: Any, columns: Sequence[str] | None = None, model: str | Path | None = None, **options: Any
) -> Any:
    """A copy of a pandas, Polars or Arrow table with its date columns typed, each with a `<column>_raw`.

    `columns` names the date columns; by default they are found. The options are those of `normalize`.
    """
    from datenorm import lake

    if unknown := options.keys() - Options.__dataclass_fields__:
        raise UsageError(f"{unknown.pop()!r} is not an option: use {', '.join(Options.__dataclass_fields__)}")
    return lake.clean_frame(frame, columns, Options(**options), load_model(find_model(model)[0]))


def clean(inputs: Any, output: str | Path = "cleaned", *, model: str | Path | None = None, **options: Any) -> "Run":
    """Write a copy of each CSV or Parquet file with its date columns normalised, and its sidecars.

    `inputs` is one or several files, folders or URLs. The options are those of `normalize`, and `columns`, `to`, `raw`,
    `max_unresolved`, `encoding`, `delimiter`, `header`, `records`, `mirror`, `quarantine`, `config` and `force`.
    A bad file does not raise: the run lists it as failed.
    """
    from datenorm import lake

    folder, source = find_model(model)
    return lake.clean(inputs, output, model=load_model(folder), model_source=source, **options)


def attention(output: str | Path, column: str, row: int, records: str | Path | None = None) -> "pa.Table":
    """The attention behind one cell of a cleaned file, from its sidecars. Rows count from 0.

    `records` says where the sidecars are, if they have been moved by hand or the output folder is a mount point.
    """
    from datenorm import lake

    return lake.open_output(output, records=records or lake.load_config().records).attention_of(column, row)
