"""The entry point of the `weekly` deployment."""

from datenorm.pipeline.training import train

__all__ = ["train"]
