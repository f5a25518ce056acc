"""Parquet. It may touch `protocol`, `formats` and `arrow`."""
