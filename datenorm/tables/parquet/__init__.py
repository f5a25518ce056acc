"""Parquet. It may touch the loose modules of `tables`."""
