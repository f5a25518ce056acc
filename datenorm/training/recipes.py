"""The recipes by name, and their parameters.

A recipe is a package with `Parameters`, the sizes `FULL`, `QUICK` and `TINY`, `generate`, `encode` and `predict`, and
a `network` module with `fit` and `export`.
"""

import dataclasses
import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import Any, Literal

from datenorm.errors import UsageError

Recipe = Literal["pointer", "seq2seq"]
Size = Literal["full", "quick", "tiny"]
MODEL_NAMES = {"pointer": "datenorm", "seq2seq": "datenorm-seq2seq"}
# What a parameter may be, where that is not any count.
_RANGES = {
    "seed": (0, 2**32 - 1),
    "examples": (100, 10**8),
    "test_examples": (20, 100_000),
    "validation_share": (0.001, 0.5),
    "width": (4, 4096),
    "learning_rate": (1e-9, 1),
    "decay": (0, 1),
    "clip_norm": (0, 1000),
}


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
        kind, (least, most) = type(defaults[name]), _RANGES.get(name, (1, 10**6))
        if not (least <= value <= most and kind(value) == value):
            wanted = "whole number" if kind is int else "number"
            raise UsageError(f"{name} is {value:g}: use a {wanted} from {least:,} to {most:,}")
        parameters = dataclasses.replace(parameters, **{name: kind(value)})
    return parameters
