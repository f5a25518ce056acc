"""Parquet. It may touch the protocol and the buffers."""
