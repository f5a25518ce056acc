"""A scikit-learn transformer that decides on the training data, and reads all later rows by those rules."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from datenorm.api import fit
from datenorm.errors import UsageError
from datenorm.lake.frames.containers import Frame, is_frame, is_lazy
from datenorm.reading.containers import library_of
from datenorm.tables.nesting import added_suffix


def _table(data: Any) -> Any:
    """A series, an array, a dict of columns or a list of dicts as a frame."""
    if is_frame(data):
        return data
    if is_lazy(data):
        raise UsageError("DateNormalizer takes no lazy frame: collect it, or use datenorm.fit")
    if hasattr(data, "to_frame"):
        return data.to_frame()
    import pandas as pd

    return pd.DataFrame(data)


def _is_named(table: Any) -> bool:
    """pandas numbers the columns that have no name."""
    return library_of(table) != "pandas" or list(table.columns) != list(range(table.shape[1]))


def _renamed(table: Any, names: Sequence[str]) -> Any:
    match library_of(table):
        case "pyarrow":
            return table.rename_columns(names)
        case "polars":
            return table.rename(dict(zip(table.columns, names, strict=True)))
    return table.set_axis(names, axis=1)


def _converted(table: Any, output: str) -> Any:
    """scikit-learn would go from one library to another through NumPy, which turns dates into numbers."""
    if output == library_of(table) or output not in ("pandas", "polars"):
        return table
    if output == "pandas":
        return table.to_pandas(date_as_object=False)
    import polars as pl

    return pl.DataFrame(table)


@dataclass(eq=False, repr=False)
class DateNormalizer(TransformerMixin, BaseEstimator):
    """Types the date columns of a table, and passes its other columns through.

    The parameters are those of `datenorm.fit`, but that no `_raw` columns are added unless `raw` asks for them.
    After fitting, `rules_` holds the `Rules`.
    """

    columns: Sequence[str] | None = None
    order: str | None = None
    locale: str | None = None
    calendar: str | None = None
    timezone: str | None = None
    century_start: int | None = None
    numbers: str | None = None
    type: str | None = None
    raw: str = "none"
    max_unresolved: float | None = None
    config: str | Path | None = None
    model: str | Path | None = None
    period: str | None = None
    spans: bool | None = None
    reference: dt.date | str | None = None
    reference_column: str | None = None
    order_by: str | None = None
    time_column: str | None = None
    timezone_column: str | None = None

    def fit(self, X: Any, y: Any = None) -> DateNormalizer:
        table = _table(X)
        self._named = _is_named(table)
        if not (self._named or is_frame(X)):
            table = _renamed(table, [f"x{index}" for index in range(table.shape[1])])
        self.rules_ = fit(table, **self.get_params())
        self.feature_names_in_ = np.array(Frame(table).names, object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table, fitted = _table(X), list(self.feature_names_in_)
        if _is_named(table) and not (is_frame(X) or hasattr(X, "to_frame")) and set(table.columns) == set(fitted):
            table = table[fitted]  # the keys of a dict come in any order
        names = Frame(table).names
        self._check_names(names, _is_named(table))
        table = table if names == fitted else _renamed(table, fitted)
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return _converted(self.rules_.apply(table), output)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        fitted = list(self.feature_names_in_)
        names = fitted if input_features is None else list(input_features)
        self._check_names(names, named=True)
        added = self.rules_.schema(pa.schema(dict.fromkeys(fitted, pa.string()))).names[len(fitted) :]
        if names != fitted:  # a ColumnTransformer names an array's columns only now
            renamed = dict(zip(fitted, names, strict=True))
            added = [renamed[each.removesuffix(added_suffix(each))] + added_suffix(each) for each in added]
        return np.array([*names, *added], object)

    def _check_names(self, names: Sequence[str], named: bool) -> None:
        """Columns go by position if either these or those of the fit have no names."""
        if named and self._named and list(names) != (fitted := list(self.feature_names_in_)):
            raise UsageError(f"the columns are {list(names)}: give those that fit had, in their order, {fitted}")
        if len(names) != self.n_features_in_:
            raise UsageError(f"X has {len(names)} features, but DateNormalizer was fitted on {self.n_features_in_}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags
