"""Take a column out of the container that it came in, and put the values back into one of the same kind."""

import datetime as dt
import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.errors import UsageError


def library_of(values: Any) -> str:
    """The library that a container comes from, by its module's name, so that pandas and Polars need no import."""
    return _library_of_class(values.__class__)


@functools.lru_cache(maxsize=64)
def _library_of_class(kind: type) -> str:
    return next((name for base in kind.__mro__ if (name := base.__module__.split(".")[0]) in _LIBRARIES), "")


_LIBRARIES = ("pandas", "polars", "pyarrow", "numpy")


@functools.lru_cache(maxsize=256)
def class_has(kind: type, name: str) -> bool:
    """Cached, as Polars is slow to say what it lacks."""
    return hasattr(kind, name)


def dimensions(values: Any) -> int:
    return values.ndim if class_has(values.__class__, "ndim") else 1


def _spelled(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):  # as `as_text` spells a column of them
        return None if math.isnan(value) else str(int(value) if value.is_integer() and abs(value) < 9e18 else value)
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return None if missing else str(value).encode(errors="replace").decode()


def _from_objects(values: Any) -> pa.Array | pa.ChunkedArray:
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, TypeError, ValueError, OverflowError:
        # Mixed types, as a spreadsheet's column has, or broken text: the one case that goes cell by cell.
        return pa.array([_spelled(value) for value in values], pa.large_string())


def to_arrow(values: Any) -> pa.ChunkedArray:
    library = library_of(values)
    tabular = class_has(values.__class__, "columns") or dimensions(values) != 1
    if tabular or isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__"):
        raise UsageError(f"normalize takes one column, not a {type(values).__name__}: pass a list, or use clean_frame")
    if library == "polars":
        import polars

        if values.dtype.is_object():
            return to_arrow(values.to_list())
        if str(values.dtype).endswith("Int128"):  # Arrow has no such type
            values = values.cast(polars.String)
        array = values.to_arrow(compat_level=polars.CompatLevel.newest())  # no copy: chunks are converted in parallel
    elif library == "pyarrow":
        array = values
    else:
        array = _from_objects(values if library or isinstance(values, list) else list(values))
        if pa.types.is_temporal(array.type) and getattr(values, "dtype", object) == object:  # noqa: E721
            # Arrow would give dates and times of several kinds and zones the type of the first.
            array = pa.array([_spelled(value) for value in values], pa.large_string())
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def as_text(array: pa.Array) -> pa.Array:
    """Any column as strings, with a blank for each null."""
    if pa.types.is_dictionary(array.type):
        array = (
            array.dictionary.cast(pa.large_string()).take(array.indices)
            if pa.types.is_string_view(array.type.value_type)
            else array.dictionary_decode()
        )
    if pa.types.is_floating(array.type):
        # Arrow writes a large float with an exponent, which no epoch has.
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 9e18))
        text = pc.if_else(whole, array.cast(pa.int64(), safe=False).cast(pa.string()), array.cast(pa.string()))
        if pa.types.is_float32(array.type):  # it has already rounded 20210403 to 20210404
            text = pc.if_else(pc.greater(pc.abs(array), 2.0**24), pc.binary_join_element_wise("≈", text, ""), text)
        array = text
    elif pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type):
        array = array.cast(pa.large_binary()).view(pa.large_string())
    elif array.type not in (pa.string(), pa.large_string()):
        try:
            array = array.cast(pa.large_string())
        except pa.ArrowException:
            array = pc.if_else(array.is_valid(), "#", "")  # lists and structs are no dates
    return array.fill_null("") if array.null_count else array


def as_bytes(array: pa.Array) -> pa.Array:
    """Like `as_text`, for cells that may not be valid UTF-8."""
    text = as_text(array)
    return text.view(pa.binary() if text.type == pa.string() else pa.large_binary())


def _to_list(typed: pa.ChunkedArray) -> list[Any]:
    if not pa.types.is_date(typed.type):
        if typed.type.tz is None:
            return typed.to_numpy().tolist()
        since = typed.cast(pa.int64()).fill_null(0).to_numpy().astype("m8[us]")
        moments = since + np.datetime64("1970")
        # In UTC, `9999-12-31T23:59-08:00` is past Python's last year. At another offset the same instant is not.
        edge = (moments >= np.datetime64("10000")).astype(int) - (moments < np.datetime64("0001"))
        zones = (dt.UTC, dt.timezone(dt.timedelta(hours=-16)), dt.timezone(dt.timedelta(hours=16)))
        epochs = np.array([dt.datetime(1970, 1, 1, tzinfo=dt.UTC).astimezone(zone) for zone in zones], object)
        objects = since.astype(object) + epochs[edge]
        objects[typed.is_null().to_numpy()] = None
        return objects.tolist()
    # Dates repeat, so each object is made once.
    encoded = typed.combine_chunks().dictionary_encode(null_encoding="encode")
    return encoded.dictionary.to_numpy(zero_copy_only=False).astype(object).take(encoded.indices.to_numpy()).tolist()


def like(values: Any, typed: pa.ChunkedArray) -> Any:
    match library_of(values):
        case "pyarrow":
            return typed if isinstance(values, pa.ChunkedArray) else typed.combine_chunks()
        case "polars":
            import polars

            if typed.num_chunks < 2:
                return polars.Series(values.name, typed)
            return polars.from_arrow(typed, rechunk=False).alias(values.name)  # type: ignore[union-attr]
        case "numpy":
            return typed.to_numpy()
        case "pandas":
            import pandas

            # pandas has no date type of its own, and its `.dt` accessor wants this one.
            series = (typed.cast(pa.timestamp("us")) if pa.types.is_date(typed.type) else typed).to_pandas()
            if isinstance(values, pandas.Series):
                return series.set_axis(values.index).rename(values.name)
            return pandas.DatetimeIndex(series, name=getattr(values, "name", None))
    return _to_list(typed)
