"""Delimited text. It may touch the protocol and the buffers."""
