"""Tokens, the lexicon, and the networks that read them."""

from datenorm.model.folder import SHIPPED
from datenorm.model.pointer import Model, load_model, preload_model

__all__ = ["SHIPPED", "Model", "load_model", "preload_model"]
