"""Parquet. It may import the top-level modules of `tables`."""
