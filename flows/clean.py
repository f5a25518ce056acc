"""The entry point of the `incoming` deployment."""

from datenorm.pipeline.batch import clean_incoming

__all__ = ["clean_incoming"]
