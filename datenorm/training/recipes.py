"""The recipes by name, and their parameters.

A recipe is a package with `Parameters`, the sizes `FULL`, `QUICK` and `TINY`, `generate`, `encode` and `predict`, and
a `network` module with `fit` and `export`.
"""

import dataclasses
import importlib
import math
from collections.abc import Mapping
from types import ModuleType
from typing import Any, Literal

from datenorm.errors import UsageError

Recipe = Literal["pointer", "seq2seq"]
Size = Literal["full", "quick", "tiny"]
MODEL_NAMES = {"pointer": "datenorm", "seq2seq": "datenorm-seq2seq"}
_MAY_BE_ZERO = ("seed", "decay", "clip_norm")


def package_of(recipe: str) -> ModuleType:
    if recipe not in MODEL_NAMES:
        raise UsageError(f"recipe is {recipe!r}: use one of {', '.join(MODEL_NAMES)}")
    return importlib.import_module(f"datenorm.training.{recipe}")


def parameters_of(recipe: str, size: Size, changes: Mapping[str, float] | None = None) -> Any:
    """The parameters of one size of a recipe, with the user's changes."""
    parameters = getattr(package_of(recipe), size.upper())
    defaults = dataclasses.asdict(parameters)
    for name, value in (changes or {}).items():
        if name not in defaults:
            raise UsageError(f"the {recipe} recipe has no parameter {name!r}: use {', '.join(defaults)}")
        kind = type(defaults[name])
        limit = 1 if name.endswith("_share") else 2**32
        usable = math.isfinite(value) and kind(value) == value and 0 <= value < limit
        if not usable or (value == 0 and name not in _MAY_BE_ZERO):
            wanted = "whole number" if kind is int else "number"
            raise UsageError(f"{name} is {value:g}: use a positive {wanted} below {limit}, such as {defaults[name]}")
        parameters = dataclasses.replace(parameters, **{name: kind(value)})
    return parameters
