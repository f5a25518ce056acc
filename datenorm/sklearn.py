"""A scikit-learn transformer that decides on the training data, and reads all later rows by those rules."""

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
from datenorm.lake.frames.containers import Frame, is_frame
from datenorm.reading.containers import library_of


def _table(data: Any, names: Sequence[str] | None = None) -> Any:
    """A series or an array as a frame. An array's columns take `names`, or else scikit-learn's x0, x1 and so on."""
    if is_frame(data):
        return data
    if hasattr(data, "to_frame"):
        return data.to_frame()
    import pandas as pd

    frame = pd.DataFrame(data)
    if names is not None and len(names) != frame.shape[1]:
        raise UsageError(f"X has {frame.shape[1]} features, but DateNormalizer was fitted on {len(names)}")
    return frame.set_axis(names or [f"x{index}" for index in range(frame.shape[1])], axis=1)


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

    def fit(self, X: Any, y: Any = None) -> "DateNormalizer":
        table = _table(X)
        self.rules_ = fit(table, **self.get_params())
        self.feature_names_in_ = np.array(Frame(table).names, object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = _table(X, list(self.feature_names_in_))
        self._check_names(Frame(table).names)
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return _converted(self.rules_.apply(table), output)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is not None:
            self._check_names(input_features)
        schema = pa.schema(dict.fromkeys(self.feature_names_in_, pa.string()))
        return np.array(self.rules_.schema(schema).names, object)

    def _check_names(self, names: Sequence[str]) -> None:
        if list(names) != (fitted := list(self.feature_names_in_)):
            raise UsageError(f"the columns are {list(names)}: give those that fit had, in their order, {fitted}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags
